"""Inertialised blends: a cut plays only the new clip, and the jump in pose and velocity dies away as an offset.

A game must put all of the offset after the cut. Here the cuts are known beforehand, so half goes on each side, which
halves the change of speed that it takes. Only where a given pose must be met does all of it go on one side.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from .poses import Poses

QUICKER = 0.6  # the share of the blend in which velocities are matched; longer would overshoot

Weights = tuple[slice, Array, Array]  # the frames, and how much of the jump in value and in velocity each gets


def around(frame: int, count: int, width: float) -> Weights:
    """For a cut, over `width` frames on both sides. The offsets are smooth in acceleration."""
    frames = np.arange(max(int(frame - width), 0), min(int(frame + width) + 1, count))
    # The jump lies between this frame and the one before.
    u, v = (np.minimum(np.abs(frames - frame) / span, 1) for span in (width, QUICKER * width))
    value = (0.5 - (15 * u - 10 * u**3 + 3 * u**5) / 16) * np.where(frames < frame, -1, 1)
    velocity = QUICKER * width * (v / 2 - (15 * v**2 - 5 * v**4 + v**6) / 32 - 5 / 32)
    return slice(frames[0], frames[-1] + 1), value, velocity


def after_start(count: int, width: float) -> Weights:
    frames = np.arange(min(int(width) + 1, count))
    u, v = (np.minimum(frames / span, 1) for span in (width, QUICKER * width))
    return slice(0, len(frames)), 1 - u**3 * (10 - 15 * u + 6 * u * u), QUICKER * width * v * (1 - v) ** 3


def blended(values: Array, frames: Sequence[int], old: Array, new: Array, width: float) -> Array:
    """`values` without the cuts on `frames`. `old` and `new` (cuts, 2, ...) are on that frame and the next."""
    values = values.copy()
    for frame, gaps in zip(frames, old - new, strict=True):
        span, offsets = _offsets(around(frame, len(values), width), gaps)
        values[span] += offsets
    return values


def blended_poses(poses: Poses, frames: Sequence[int], old: Poses, new: Poses, width: float) -> Poses:
    """`old` and `new` have two poses for each cut."""

    def pairs(array: Array) -> Array:
        return array.reshape(len(frames), 2, *array.shape[1:])

    offsets = np.broadcast_to(rot.IDENTITY, poses.turns.shape).copy()
    for frame, gaps in zip(frames, pairs(old.turns @ rot.inverse(new.turns)), strict=True):
        span, value, velocity = around(frame, len(poses), width)
        earlier = offsets[[frame, min(frame + 1, len(poses) - 1)]]  # another blend may still be turning both clips
        now, then = earlier @ gaps @ rot.inverse(earlier)
        back = rot.exp(-(jump := rot.log(now)) / 2)
        offsets[span] = _turns(velocity, rot.log(back @ then @ back)) @ _turns(value, jump) @ offsets[span]
    rest = zip(poses.arrays[1:], old.arrays[1:], new.arrays[1:], strict=True)
    return Poses(offsets @ poses.turns, *(blended(own, frames, pairs(a), pairs(b), width) for own, a, b in rest))


def begun_from(values: Array, lead: Array, width: float) -> Array:
    """`values` that carry on from `lead` (2, ...): the frame before the first, and the first."""
    values = values.copy()
    span, offsets = _offsets(after_start(len(values), width), np.stack([lead[1], 2 * lead[1] - lead[0]]) - values[:2])
    values[span] += offsets
    return values


def poses_begun_from(poses: Poses, lead: Poses, width: float) -> Poses:
    before, first = lead.turns
    now, then = np.stack([first, first @ rot.inverse(before) @ first]) @ rot.inverse(poses.turns[:2])
    (span, value, velocity), turns = after_start(len(poses), width), poses.turns.copy()
    turns[span] = _turns(velocity, rot.log(then @ rot.inverse(now))) @ _turns(value, rot.log(now)) @ turns[span]
    return Poses(turns, begun_from(poses.shifts, lead.shifts, width), begun_from(poses.scales, lead.scales, width))


def _turns(weights: Array, vectors: Array) -> Array:
    return rot.exp(weights[:, None, None] * vectors)


def _offsets(weights: Weights, gaps: Array) -> tuple[slice, Array]:
    span, value, velocity = weights
    return span, np.multiply.outer(value, gaps[0]) + np.multiply.outer(velocity, gaps[1] - gaps[0])
