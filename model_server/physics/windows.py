"""A long shot in overlapping parts, which bounds the memory and the time of one step. Corrections are local."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Array

LENGTH = 600  # frames, or four margins if that is more
MARGIN, BLEND = 2.0, 0.25  # seconds: longer than any correction lingers; over which two parts are mixed


class Window(NamedTuple):
    frames: slice  # that are solved
    shares: Array  # of each of them that replaces what earlier windows made


def windows(flying: Array, fps: float) -> list[Window]:
    """Parts that hold each flight that they touch whole, in the order in which to lay them over one another."""
    count, margin = len(flying), round(MARGIN * fps)
    grounded = np.unique(np.r_[0, np.flatnonzero(~flying), count - 1])
    cuts = np.linspace(0, count, max(round(count / max(LENGTH, 4 * margin)), 1) + 1).round().astype(int)
    found = []
    for start, stop in pairwise(cuts):
        # The margins begin beyond the flights at the cuts, and end on the ground themselves.
        first, last = start, min(stop, count - 1)
        for reach in (0, margin):
            first = grounded[np.searchsorted(grounded, max(first - reach, 0), "right") - 1]
            last = grounded[np.searchsorted(grounded, min(last + reach, count - 1))]
        shares = np.clip((np.arange(first, last + 1) - start) / (BLEND * fps) + 0.5, 0, 1)
        found.append(Window(slice(first, last + 1), shares if start else np.ones_like(shares)))
    return found
