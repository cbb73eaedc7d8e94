"""A light copy of a character's surface that any frame of a `Reel` can pose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot

MOST_POINTS = 5000
INFLUENCES = 3  # bones for each point


class Patch(NamedTuple):
    """A surface at rest, in the armature's space."""

    points: Array  # (points, 3)
    triangles: Array  # (triangles, 3)
    rows: Array  # (points, INFLUENCES) of the reel, the strongest first
    weights: Array  # (points, INFLUENCES), summing to one

    @classmethod
    def rigid(cls, points: Array, triangles: Array, row: int) -> "Patch":
        shape = len(points), INFLUENCES
        return cls(points, triangles, np.full(shape, row), np.broadcast_to(np.eye(INFLUENCES)[0], shape))


class Posed(NamedTuple):
    points: Array
    normals: Array
    triangles: Array


@dataclass(frozen=True, eq=False)
class Figure:
    surface: Patch
    normals: Array
    from_rest: Array  # (bones + 1, 4, 4) the inverse of each row's rest matrix

    @classmethod
    def of(cls, patches: Sequence[Patch], rest: Array) -> "Figure":
        """`rest` is (bones, 4, 4), in the reel's order."""
        starts = np.cumsum([0, *(len(patch.points) for patch in patches)])
        shifted = [one._replace(triangles=one.triangles + start) for one, start in zip(patches, starts, strict=False)]
        surface = simplified(Patch(*map(np.concatenate, zip(*shifted, strict=True))), MOST_POINTS)
        faces = _face_normals(surface)
        corners, count = surface.triangles.ravel(), len(surface.points)
        normals = np.stack([np.bincount(corners, along.repeat(3), count) for along in faces.T], axis=1)
        from_rest = np.linalg.inv(np.concatenate([rest, np.eye(4)[None]]))
        return cls(surface, rot.unit(normals).astype(np.float32), from_rest.astype(np.float32))

    def posed(self, matrices: Array) -> Posed:
        """Linear blend skinning by one frame of a reel."""
        points, triangles, rows, weights = self.surface
        moves = np.einsum("pb,pbij->pij", weights, (matrices @ self.from_rest)[rows])
        turned = np.einsum("pij,pj->pi", moves[..., :3], points)
        return Posed(turned + moves[..., 3], rot.unit(np.einsum("pij,pj->pi", moves[..., :3], self.normals)), triangles)


def simplified(patch: Patch, most: int) -> Patch:
    """Merge the points in each cell of a grid, fine enough to leave about `most`. Bones are kept apart."""
    extent = max(float(np.ptp(patch.points, axis=0).max()), rot.TINY)
    area = float(rot.length(_face_normals(patch)).sum()) / 2
    cell = max(np.sqrt(area / most) if len(patch.points) > most else 0.0, 1e-4 * extent)
    bones = np.unique(patch.rows[:, 0], return_inverse=True)[1].ravel()
    while True:
        grid = np.c_[(patch.points - patch.points.min(axis=0)) // cell, bones].astype(np.int64)
        _, first, merged = np.unique(np.ravel_multi_index(grid.T, grid.max(axis=0) + 1), True, True)
        if len(first) <= most or cell > extent:
            break
        cell *= max(np.sqrt(len(first) / most), 1.05)
    points = np.stack([np.bincount(merged, along) for along in patch.points.T], axis=1) / np.bincount(merged)[:, None]
    triangles = merged[patch.triangles]
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    weights = patch.weights[first].astype(np.float32)
    return Patch(points.astype(np.float32), triangles.astype(np.int32), patch.rows[first], weights)


def _face_normals(patch: Patch) -> Array:
    """Each as long as twice its triangle's area."""
    first, second, third = (patch.points[corner] for corner in patch.triangles.T)
    return rot.cross(second - first, third - first)
