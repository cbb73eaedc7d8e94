"""Triangles as ground: how high it is under any point, on the storey that the character is on."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Array

WALL = 0.02  # a face whose unit normal rises less than this is no ground
ON_EDGE = 1e-7  # barycentric slack, so that no point slips between two triangles
MOST_CELLS = 512  # along a side of the grid
MOST_PAIRS = 200_000  # of points and triangles that are tested at once


class Terrain:
    """Which way a face points is ignored, since sets are full of flipped normals."""

    def __init__(self, triangles: Array, low: Array, high: Array) -> None:
        """`triangles` is (n, 3 corners, 3). Only the ground between the corners `low` and `high` (2,) is kept."""
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        starts, ends = triangles[..., :2].min(axis=1), triangles[..., :2].max(axis=1)
        kept = np.abs(normals[:, 2]) > WALL * np.linalg.norm(normals, axis=1)
        kept &= ((ends >= low) & (starts <= high)).all(axis=1)
        self._origins, edges = triangles[kept, 0], triangles[kept, 1:] - triangles[kept, :1]
        self._to_shares, self._rises = np.linalg.inv(edges[..., :2]), edges[..., 2]
        self._low, self._span = low, high - low
        self._fill_grid(starts[kept], ends[kept])

    def heights(self, points: Array, ceiling: Array | float, otherwise: float) -> Array:
        """(...) the highest ground at points (..., 2 or 3) that is not above `ceiling`; `otherwise` where none is."""
        ceilings = np.broadcast_to(ceiling, points.shape[:-1]).ravel()
        best = np.full(len(ceilings), -np.inf)
        for hit, height in self._hits(points[..., :2].reshape(-1, 2)):
            below = height <= ceilings[hit]
            np.maximum.at(best, hit[below], height[below])
        return np.where(np.isfinite(best), best, otherwise).reshape(points.shape[:-1])

    def overhead(self, points: Array) -> tuple[Array, Array]:
        """For each of (n, 3) points, how many surfaces are above it, and the height of the lowest, or infinity."""
        count, lowest = np.zeros(len(points), dtype=int), np.full(len(points), np.inf)
        for hit, height in self._hits(points[:, :2]):
            above = height > points[hit, 2]
            np.add.at(count, hit[above], 1)
            np.minimum.at(lowest, hit[above], height[above])
        return count, lowest

    def layers(self, points: Array) -> list[Array]:
        """For each of (n, 2 or 3) points, the heights of all surfaces there."""
        hit, height = map(np.concatenate, zip(*self._hits(points[:, :2]), strict=True))
        return np.split(height, hit.searchsorted(np.arange(1, len(points))))

    def _fill_grid(self, starts: Array, ends: Array) -> None:
        """List the triangles whose boxes touch each cell. Long ones are in many cells, and so make the grid coarser."""
        self._side = int(np.clip(2 * np.sqrt(len(starts)), 1, MOST_CELLS))
        while True:
            first = self._cells(starts)
            sizes = self._cells(ends) - first + 1
            counts = sizes.prod(axis=1)
            if counts.sum() <= 8 * len(starts) + MOST_PAIRS:
                break
            self._side //= 2
        owners, places = _spread(counts)
        across, along = np.divmod(places, sizes[owners, 1])
        cells = (first[owners, 0] + across) * self._side + first[owners, 1] + along
        self._members = owners[np.argsort(cells, kind="stable")]
        self._counts = np.bincount(cells, minlength=self._side**2)
        self._firsts = np.cumsum(self._counts) - self._counts

    def _cells(self, points: Array) -> Array:
        return np.clip((points - self._low) / self._span * self._side, 0, self._side - 1).astype(int)

    def _hits(self, points: Array) -> Iterator[tuple[Array, Array]]:
        """In batches: the indices of points, in order, and the height of a triangle at each."""
        cells = self._cells(points) @ (self._side, 1)
        counts = self._counts[cells]
        cuts = np.flatnonzero(np.diff(np.cumsum(counts) // MOST_PAIRS)) + 1
        for batch in np.split(np.arange(len(points)), cuts):
            owners, places = _spread(counts[batch])
            point = batch[owners]
            triangle = self._members[self._firsts[cells[point]] + places]
            shares = np.einsum("ni,nij->nj", points[point] - self._origins[triangle, :2], self._to_shares[triangle])
            u, v = shares.T
            inside = (u >= -ON_EDGE) & (v >= -ON_EDGE) & (u + v <= 1 + ON_EDGE)
            triangle = triangle[inside]
            yield point[inside], self._origins[triangle, 2] + (shares[inside] * self._rises[triangle]).sum(axis=1)


def _spread(counts: Array) -> tuple[Array, Array]:
    """Each index as often as its count, and 0, 1, 2, ... beside it."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
