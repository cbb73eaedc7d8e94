"""Chooses the keys that the network sees around each gap."""

import numpy as np

from ..arrays import Array
from .features import LONGEST_GAP, START, Gaps

# Seconds to the nearer and farther neighbour, at least. They thin dense motion to the spacing of training.
NEAR, FAR = 0.03, 0.19
REST = 0.5  # seconds for which a body at rest is said to have held its pose


def gaps_between(poses: Array, times: Array, firsts: Array, rests: tuple[bool, bool] = (False, False)) -> Gaps:
    """The gaps that start at the keys `firsts`. A gap longer than any in training plays in slow motion."""
    before, after = _later_keys(-times[::-1], len(times) - 1 - firsts), _later_keys(times, firsts + 1)
    keys = np.concatenate([len(times) - 1 - before[:, ::-1], after], axis=1)
    spans = np.diff(times[keys])
    spans *= np.minimum(1, LONGEST_GAP / spans[:, START, None])
    # A missing neighbour repeats its key, so a time apart makes it a hold.
    spans[(firsts == 0) & rests[0], START - 1] = REST
    spans[(firsts == len(times) - 2) & rests[1], START + 1] = REST
    return Gaps(poses[keys], np.minimum(spans, LONGEST_GAP))


def _later_keys(times: Array, keys: Array) -> Array:
    """(gaps, 3): each key, its near neighbour and its far one. Past the end, the last key repeats."""
    last = len(times) - 1
    near = np.minimum(np.searchsorted(times, times[keys] + NEAR), last)
    far = np.minimum(np.maximum(np.searchsorted(times, times[keys] + FAR), near + 1), last)
    return np.stack([keys, near, far], axis=1)
