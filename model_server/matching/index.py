"""The exact nearest neighbours among many frames."""

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Array

LEAF = 32
MOST_SAMPLES = 20_000  # that the axes are measured on


def principal_axes(points: Array) -> Array:
    """(features, features) columns, the widest spread first."""
    some = points[:: len(points) // MOST_SAMPLES + 1].astype(float)
    some = some - some.mean(axis=0)
    return np.linalg.eigh(some.T @ some)[1][:, ::-1]


class Index:
    """A k-d tree along the principal axes. Motion spans few of them, so the tree can rule out most of itself."""

    def __init__(self, points: Array) -> None:
        self._axes = principal_axes(points)
        self._tree = cKDTree(points @ self._axes, leafsize=LEAF, balanced_tree=False)

    def nearest(self, query: Array, count: int = 1, below: float = np.inf) -> tuple[Array, Array]:
        """Up to `count` rows whose squared distance is `below` a cost, the nearest first, and those costs."""
        distances, rows = self._tree.query(query @ self._axes, range(1, count + 1), distance_upper_bound=below**0.5)
        found = np.isfinite(distances)
        return rows[found], distances[found] ** 2
