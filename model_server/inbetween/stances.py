"""When each foot is planted, in the shot's own time: the planned footwork, and the animator's edits over it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from ..motion.direction import FEET, Contact
from .features import CONTACT_BINS
from .pace import Pace

RATE = 120  # samples a second, whatever the frame rate
EDGE_BLUR = 0.035  # seconds


@dataclass(frozen=True, eq=False)
class Stances:
    times: Array  # (samples,) evenly spaced
    down: Array  # (samples, foot)
    weights: Array  # (samples, foot) from 0 to 1, with soft edges

    @classmethod
    def of(cls, plan: Array, guides: Array, pace: Pace, edits: Sequence[Contact], span: Array) -> "Stances":
        """Over `span`. `plan` (gaps, foot, CONTACT_BINS) runs between the `guides`, in the motion's time."""
        times = _times_over(span)
        place = np.interp(pace(times), guides, np.arange(len(guides)))
        gap = np.minimum(place.astype(int), len(plan) - 1)
        return cls._edited(times, plan[gap, :, np.rint((place - gap) * (CONTACT_BINS - 1)).astype(int)], edits)

    @classmethod
    def sampled(cls, frames: Array, chances: Array, edits: Sequence[Contact]) -> "Stances":
        """From each foot's chance (frames, foot) of being planted at those times."""
        times = _times_over(frames)
        return cls._edited(times, np.transpose([np.interp(times, frames, foot) for foot in chances.T]) > 0.5, edits)

    @classmethod
    def _edited(cls, times: Array, down: Array, edits: Sequence[Contact]) -> "Stances":
        exact = np.full(down.shape, np.nan)
        for edit in edits:
            if edit.part in FEET:
                inside = slice(*times.searchsorted((edit.start - 0.5 / RATE, edit.end + 0.5 / RATE)))
                down[inside, FEET.index(edit.part)] = exact[inside, FEET.index(edit.part)] = edit.planted
        weights = gaussian_filter1d(down.astype(float), EDGE_BLUR * RATE, axis=0, mode="nearest")
        return cls(times, down, np.where(exact == 1, 1, weights))

    def firmness(self, times: Array) -> Array:
        """(frames, foot) from 0 to 1."""
        return np.stack([np.interp(times, self.times, foot) for foot in self.weights.T], axis=1)

    def planted(self, times: Array) -> Array:
        """(frames, foot)."""
        return self.down[self._rows(times)]

    def swings(self, foot: int, times: Array) -> tuple[Array, Array]:
        """When the foot last left the floor and when it next lands. For a planted foot, both are the time itself."""
        down, rows = self.down[:, foot], self._rows(times)
        lifts = np.maximum.accumulate(np.where(down, self.times, -np.inf))
        lands = np.minimum.accumulate(np.where(down, self.times, np.inf)[::-1])[::-1]
        return np.where(down[rows], times, lifts[rows]), np.where(down[rows], times, lands[rows])

    def _rows(self, times: Array) -> Array:
        return np.rint((times - self.times[0]) * RATE).astype(int)


def _times_over(span: Array) -> Array:
    return np.arange(np.floor(span[0] * RATE) - 1, span[-1] * RATE + 2) / RATE
