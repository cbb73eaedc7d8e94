"""The steps, boxes and stages that resting feet give away. These are thresholds, not a trained model."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.contacts import PLANTED_SPEED, TOUCH_HEIGHT, runs
from .stillness import BRIEF_STAND, LONG_STAND, TRUNK_HEIGHT, steady_speeds

# In leg lengths.
TREAD = 0.3  # how far a step is taken to reach around the foot that stands on it
HIGHEST_STEP, FLAT_SLOPE = 0.75, 0.2


class Stand(NamedTuple):
    """A foot at rest above the floor."""

    start: int
    stop: int
    foot: int
    level: float


def stepped_levels(soles: Array, levels: Array, centre: Array, base: float, leg: float, fps: float) -> Array:
    """(frames, feet) `levels`, raised where a foot rests on something higher. `base` is the lowest ground."""
    over_base = (soles - base * rot.UP) / leg
    stands = sorted(_stands(over_base, (centre[:, 2] - base) / leg, fps))
    return np.maximum(levels, base + leg * _levels_under(over_base, stands))


def _stands(soles: Array, centre_height: Array, fps: float) -> Iterator[Stand]:
    """`soles` (frames, foot, 2, 3) are in leg lengths from the floor."""
    lowest = soles[..., 2].min(axis=2)
    still = (steady_speeds(soles, fps).min(axis=2) < PLANTED_SPEED) & (lowest < centre_height[:, None] - TRUNK_HEIGHT)
    for foot in range(lowest.shape[1]):
        others = lowest + np.where(np.arange(lowest.shape[1]) == foot, np.inf, 0)
        for start, stop in runs(still[:, foot]):
            level, middle = float(np.median(lowest[start:stop, foot])), soles[(start + stop) // 2]
            if level < TOUCH_HEIGHT / 2 or _is_passing(lowest[:, foot], start, stop, fps):
                continue
            takes_weight = others[start:stop].min(axis=1).max() > TOUCH_HEIGHT
            if takes_weight or _could_rest_on_step(middle[foot], middle[others[(start + stop) // 2].argmin()]):
                yield Stand(start, stop, foot, level)


def _is_passing(heights: Array, start: int, stop: int, fps: float) -> bool:
    """A foot also pauses at the top of a jump, but it gets there from below and leaves downward."""
    if stop - start >= min(LONG_STAND * fps, len(heights)):
        return False
    around = max(1, round(3 * BRIEF_STAND * fps))
    lifted = heights[max(start - around, 0) : stop + around].max() > heights[start:stop].max() + TOUCH_HEIGHT / 4
    return not (lifted and stop - start >= round(BRIEF_STAND * fps))


def _could_rest_on_step(sole: Array, other: Array) -> bool:
    """While the other foot stands, one that is put up on a step is flat, away from it and not too high."""
    apart = (sole - other).mean(axis=0)
    flat = abs(rot.unit(sole[1] - sole[0])[2]) < FLAT_SLOPE
    return bool(flat and np.hypot(*apart[:2]) > TREAD and apart[2] < HIGHEST_STEP)


def _levels_under(soles: Array, stands: list[Stand]) -> Array:
    """(frames, foot) the height of the step, box or stage under each foot; zero for the floor."""
    lowest = soles[..., 2].min(axis=2)
    levels = np.zeros_like(lowest)

    def lay(start: int, stop: int, feet: slice, level: float) -> None:
        above = lowest[start:stop, feet] > level - TOUCH_HEIGHT / 2
        levels[start:stop, feet] = np.where(
            above, np.maximum(levels[start:stop, feet], level), levels[start:stop, feet]
        )

    for start, stop, foot, level in stands:
        lay(start, stop, slice(None), level)
        middle = (start + stop) // 2
        near = rot.length(soles[:, foot] - soles[middle, foot]).min(axis=(1, 2)) < TREAD
        for first, last in runs(near):
            if first <= middle < last:
                lay(first, last, slice(foot, foot + 1), level)
    for before, after in pairwise(stands):
        if abs(before.level - after.level) < TOUCH_HEIGHT:
            lay(before.stop, after.start, slice(None), min(before.level, after.level))
    return levels
