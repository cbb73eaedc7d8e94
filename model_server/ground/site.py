"""The ground along a character's way, and the level on which its motion was made."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..arrays import Array
from .terrain import Terrain

# In leg lengths and seconds.
HIGHEST_STEP = 0.7  # anything taller is a wall or a roof
SURROUNDINGS = 4.0
LONGEST_LEAP = 1.0


@dataclass(frozen=True, eq=False)
class Site:
    terrain: Terrain
    floor: float  # counts wherever no mesh lies
    levels: Array  # (frames,) of the ground under the character
    ceilings: Array  # (frames,) above which a surface belongs to another storey
    is_met: bool  # whether the way leads over any mesh

    @classmethod
    def along(cls, triangles: Array, times: Array, points: Array, floor: float, leg: float) -> "Site":
        """Follow the ground under a body's `points` (frames, n, 3), of which the first is its middle."""
        around = SURROUNDINGS * leg
        terrain = Terrain(triangles, points.min(axis=(0, 1))[:2] - around, points.max(axis=(0, 1))[:2] + around)
        layers, lowest = terrain.layers(points[:, 0]), points[..., 2].min(axis=1)
        recent = times.searchsorted(times - LONGEST_LEAP)
        levels = np.empty(len(times))
        for frame, surfaces in enumerate(layers):
            if frame:
                before = slice(min(recent[frame], frame - 1), frame)
                ceiling = levels[before].max() + max(lowest[frame] - lowest[before].min(), 0) + HIGHEST_STEP * leg
            else:  # a character may start sunk into a hill, or wholly under it
                ceiling = max(points[0, :, 2].max(), surfaces.min() if len(surfaces) else floor)
            below = surfaces[surfaces <= ceiling]
            levels[frame] = below.max() if len(below) else floor
        window = int((np.arange(len(times)) - recent).max()) | 1
        ceilings = maximum_filter1d(levels, window, mode="nearest") + HIGHEST_STEP * leg
        is_met = bool(np.isfinite(terrain.heights(points, ceilings[:, None], np.nan)).any())
        return cls(terrain, floor, levels, ceilings, is_met)

    def under(self, points: Array, frames: Array | slice | int = slice(None)) -> Array:
        """The ground's height at points (frames, ..., 3), or at any points on one frame."""
        ceilings = np.asarray(self.ceilings[frames])
        return self.terrain.heights(points, ceilings.reshape(-1, *[1] * (points.ndim - 2)), self.floor)
