"""A 3D view's projection, as arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot


@dataclass(frozen=True, eq=False)
class View:
    matrix: Array  # (4, 4) from the world to clip space
    size: Array  # (2,) pixels; the origin is at the bottom left

    def pixels(self, points: Array) -> Array:
        """(..., 2); not a number for a point behind the viewer."""
        clip = points @ self.matrix[:, :3].T + self.matrix[:, 3]
        return (clip[..., :2] / np.where(clip[..., 3:] > rot.TINY, clip[..., 3:], np.nan) + 1) * self.size / 2

    def pixel_size(self, point: Array) -> float:
        """The length in the world that one pixel covers at a point."""
        distance = self.matrix[3, :3] @ point + self.matrix[3, 3]
        return float(2 * abs(distance) / (self.size[0] * np.linalg.norm(self.matrix[0, :3] - self._lens_shift[0])))

    def toward_viewer(self, point: Array) -> Array:
        """The unit vector along which a point keeps its pixel."""
        clip = self.matrix @ np.r_[point, 1]
        rows = self.matrix[:2, :3] * clip[3] - clip[:2, None] * self.matrix[3, :3]
        return rot.unit(rot.cross(*rot.unit(rows)))

    @cached_property
    def axes(self) -> Array:
        """Rows: right, up, and toward the viewer."""
        right, up = rot.unit(self.matrix[:2, :3] - self._lens_shift)
        return np.array([right, up, rot.cross(right, up)])

    @cached_property
    def _lens_shift(self) -> Array:
        """The part of the first two rows that lies along the line of sight, as in a panned camera view."""
        ahead = rot.unit(self.matrix[3, :3])
        return rot.dot(self.matrix[:2, :3], ahead) * ahead
