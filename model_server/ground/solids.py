"""Things of the set that stand still, such as a box or a table. Hands rest on them, and limbs pass over them."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from ..arrays import Array
from .terrain import Terrain

# Of its size. A line of sight exactly along an edge would count both triangles there.
OFF_THE_EDGES = np.array([1.3e-5, 0.7e-5, 0.0])


class Solid:
    def __init__(self, name: str, triangles: Array) -> None:
        """`triangles` is (n, 3 corners, 3) in the world. The mesh may be open below, and its normals flipped."""
        self.name, self.low, self.high = name, triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
        size = float((self.high - self.low).max())
        self._aside = OFF_THE_EDGES * size
        self._terrain = Terrain(triangles, self.low[:2], self.high[:2] + self._aside[:2])

    def depths(self, points: Array) -> Array:
        """(...) how far each of the points (..., 3) must rise to get out. It is zero outside, as under a table."""
        depths, near = np.zeros(points.shape[:-1]), ((points > self.low) & (points < self.high)).all(axis=-1)
        if near.any():
            count, lowest = self._terrain.overhead(points[near] + self._aside)
            depths[near] = np.where(count % 2, lowest - points[near, 2], 0)
        return depths

    def tops(self, points: Array, sunk: float) -> Array:
        """(...) its height under each point, which may be `sunk` that far into it; -inf where it is not there."""
        return self._terrain.heights(points, points[..., 2] + sunk, -np.inf)


def ground_under(solids: Sequence[Solid], floor: float, points: Array, sunk: float = 0.0) -> Array:
    """(...) the level of the floor, or of the highest solid under each of the points (..., 3)."""
    return reduce(np.maximum, (solid.tops(points, sunk) for solid in solids), np.full(points.shape[:-1], floor))
