"""Places on the floor as complex numbers, x + iy. A heading is the turn about Z from facing -Y."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from ..motion.rotations import wrapped as wrapped  # released here

FORWARD = -1j


def flat(points: Array) -> Array:
    return points[..., 0] + 1j * points[..., 1]


def raised(places: Array, heights: Array | float = 0.0) -> Array:
    return np.stack(np.broadcast_arrays(places.real, places.imag, heights), axis=-1)


def spin(headings: Any) -> Any:
    return np.exp(1j * headings)


def heading_along(directions: Any) -> Any:
    return np.angle(directions / FORWARD)


def smoothed(values: Array, frames: float) -> Array:
    """A Gaussian blur along the first axis that leaves both ends, and any straight line, where they are."""
    margin = int(4 * frames) + 1
    padded = np.pad(values, [(margin, margin)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")
    return gaussian_filter1d(padded, frames, axis=0)[margin:-margin]


@dataclass(frozen=True, eq=False)
class Track:
    """Where a character stands on each frame, and which way it faces. Headings are unwrapped."""

    places: Array
    headings: Array

    @classmethod
    def of_steps(cls, steps: Array, turns: Array) -> "Track":
        """From the origin. It has one frame more than there are steps."""
        headings = np.r_[0, np.cumsum(turns)]
        return cls(np.r_[0, np.cumsum(steps * spin(headings[:-1]))], headings)

    def __getitem__(self, frames: slice) -> "Track":
        return Track(self.places[frames], self.headings[frames])

    @property
    def steps(self) -> Array:
        """From each frame to the next, as the character sees it."""
        return np.diff(self.places) * spin(-self.headings[:-1])

    @property
    def turns(self) -> Array:
        return np.diff(self.headings)

    @property
    def travel(self) -> Array:
        """The distance covered up to each frame."""
        return np.r_[0, np.cumsum(np.abs(np.diff(self.places)))]

    def anchored(self, frame: int, place: complex, heading: float) -> "Track":
        """The same shape, moved so that it has this place and heading on `frame`."""
        turn = heading - self.headings[frame]
        return Track(place + (self.places - self.places[frame]) * spin(turn), self.headings + turn)
