"""The frames that tell a motion best: those between which its joints travel in the straightest lines.

They come out at extremes, and where feet land and lift. The choice is exact, by dynamic programming, for
the sum of squared misses of straight interpolation plus a price for each pose.
"""

from itertools import pairwise

import numpy as np

from ..arrays import Array
from ..creatures.creature import Body
from ..motion.motion import Motion
from ..steps import Steps, as_part

PRICE = 6e-4  # of a pose, in square leg lengths times seconds
LONGEST_GAP = 2.0  # seconds
FEET_WEIGHT = 2.0
FRAMES_A_STEP = 2000


def choose_poses(body: Body, motion: Motion, spacing: float, required: Array) -> Steps[Array]:
    """Indices of frames: both ends, those that `required` marks, and others at least `spacing` seconds apart."""
    weights = np.ones(len(body.skeleton))
    weights[body.feet] = FEET_WEIGHT
    weights *= 1 / (body.leg_length * np.linalg.norm(weights))
    points = (motion.positions * weights[:, None]).reshape(len(motion), -1)
    edges = np.union1d(np.flatnonzero(required), [0, len(motion) - 1])
    chosen = [edges]
    for first, last in pairwise(edges):
        times = motion.times[first : last + 1]
        inner = yield from as_part(
            _cheapest(times, points[first : last + 1], spacing), *(np.r_[first, last] / edges[-1])
        )
        chosen.append(first + inner)
    return np.unique(np.concatenate(chosen))


def _cheapest(times: Array, points: Array, spacing: float) -> Steps[Array]:
    count = len(times)
    step = (times[-1] - times[0]) / (count - 1)
    shortest = int(np.clip(np.ceil(spacing / step - 1e-6), 1, count - 1))
    longest = max(round(LONGEST_GAP / step), 2 * shortest)
    totals, previous = np.full(count, np.inf), np.zeros(count, dtype=int)
    totals[0] = 0
    for end in range(shortest, count):
        if end % FRAMES_A_STEP == 0:
            yield end / count
        window = slice(max(end - longest, 0), end)
        costs = totals[window] + step * _misses(times[end] - times[window], points[window] - points[end])
        best = int(costs[: len(costs) - shortest + 1].argmin())
        totals[end], previous[end] = costs[best] + PRICE, window.start + best
    chosen = [count - 1]
    while chosen[-1]:
        chosen.append(previous[chosen[-1]])
    return np.array(chosen)


def _misses(ages: Array, offsets: Array) -> Array:
    """For each sample, how far the later ones lie from the line between it and the origin, as a sum of squares."""

    def from_here_on(terms: Array) -> Array:
        return np.cumsum(terms[::-1], axis=0)[::-1]

    slopes = offsets / ages[:, None]
    along = (slopes * from_here_on(ages[:, None] * offsets)).sum(axis=1)
    return from_here_on((offsets**2).sum(axis=1)) - 2 * along + (slopes**2).sum(axis=1) * from_here_on(ages**2)
