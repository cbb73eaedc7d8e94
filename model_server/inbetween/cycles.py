"""Loops: the keys of the turns before and after, and the ground's speed under a cycle that stays in place."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..creatures.creature import Body
from ..motion import rotations as rot
from ..motion.contacts import sole_points
from ..motion.direction import Timing
from ..motion.motion import Motion
from ..rigs.humanoid import FORWARD, Humanoid

TURNS = 3  # on each side, so that even a cycle of one gap has a full context
# In leg lengths and seconds.
SAME_POSE, IN_PLACE, ON_FLOOR, SLOWEST_WALK = 0.03, 0.05, 0.05, 0.2
SAME_HEADING = np.radians(2)
AGREEMENT = 0.8  # the share of the standing feet's speed that must go one way


def is_closed(body: Body, keys: Motion) -> bool:
    """Whether the last key is the first pose again, anywhere and facing any way."""
    again = _carried(keys[:1], keys, 1)
    return bool(rot.length(again.positions - keys.positions[-1]).max() < SAME_POSE * body.leg_length)


def walks_in_place(body: Humanoid, keys: Motion) -> bool:
    return len(keys) > 2 and is_closed(body, keys) and bool(treadmill(body, keys).any())


def changes_heading(keys: Motion) -> bool:
    return bool(abs(_turning(keys)) > SAME_HEADING)


def repeated(keys: Motion, count: int) -> Motion:
    """The keys of one turn, with about `count` keys of the turns on each side."""
    turns = range(1, min(TURNS, -(-count // (len(keys) - 1))) + 1)
    before = [_carried(keys[:-1][-count:], keys, -turn) for turn in reversed(turns)]
    return Motion.joined([*before, keys, *(_carried(keys[1:][:count], keys, turn) for turn in turns)])


def repeated_timings(timings: Sequence[Timing], start: float, end: float) -> list[Timing]:
    """Those of one turn, and of the turn on each side, so that the gaps at the seam take up each other's speed."""
    own = [one for one in timings if start < (one.start + one.end) / 2 < end]
    shifts = start - end, 0, end - start
    return [one._replace(start=one.start + shift, end=one.end + shift) for shift in shifts for one in own]


def travelling(motion: Motion, velocity: Array, still_at: float) -> Motion:
    return replace(motion, root=motion.root + (motion.times - still_at)[:, None] * velocity)


def treadmill(body: Humanoid, keys: Motion) -> Array:
    """The velocity at which a cycle that stays in place would travel, told by how its standing feet slide. Or zero."""
    soles, durations = sole_points(body, keys) / body.leg_length, np.diff(keys.times)
    if rot.length(keys.root[-1] - keys.root[0]) > IN_PLACE * body.leg_length:
        return np.zeros(3)
    heights = soles[..., 2].min(axis=2)
    down = heights < heights.min() + ON_FLOOR
    velocities = -np.diff(_footprints(soles), axis=0) / durations[:, None, None]
    stands, way = down[1:] & down[:-1], rot.about_z(rot.heading(keys.local[:, 0].mean(axis=0))) @ FORWARD
    if not stands.any():  # a run, whose feet touch at single keys
        stands, velocities = down[:-1], np.maximum(velocities @ way, 0)[..., None] * way
    if (sure := stands & ~stands[:, ::-1]).any():
        way = rot.unit(velocities[sure].sum(axis=0) + 0.01 * way)
    # With both feet down in both keys, one may have stepped: the one that stood is still, or slides back.
    speeds = rot.length(velocities)[..., 0]
    merit = np.where(speeds < 0.3 * speeds[:, ::-1], np.inf, velocities @ way)
    gaps = np.flatnonzero(stands.any(axis=1))
    if not len(gaps):
        return np.zeros(3)
    found = velocities[gaps, np.where(stands, merit, -np.inf)[gaps].argmax(axis=1)]
    velocity, speed = (np.average(values, axis=0, weights=durations[gaps]) for values in (found, rot.length(found)))
    return velocity * body.leg_length * (rot.length(velocity) > max(SLOWEST_WALK, AGREEMENT * speed))


def _footprints(soles: Array) -> Array:
    """(frames, foot, 3) where the heel would be if the foot rolled down flat from its lower end."""
    heel, ball = soles[:, :, 0], soles[:, :, 1]
    flat = rot.unit((ball - heel) * (1, 1, 0)) * rot.length(ball - heel)
    return np.where(heel[..., 2:] < ball[..., 2:], heel, ball - flat) * (1, 1, 0)


def _turning(keys: Motion) -> Array:
    return rot.heading(keys.local[-1, 0] @ rot.inverse(keys.local[0, 0]))


def _carried(motion: Motion, keys: Motion, turns: int) -> Motion:
    """`motion` as it comes again some turns of the cycle of `keys` later."""
    start, end = keys.root[[0, -1] if turns > 0 else [-1, 0]]
    turn = rot.about_z(np.sign(turns) * _turning(keys))
    root, local = motion.root, motion.local.copy()
    for _ in range(abs(turns)):
        root, local[:, 0] = end + (root - start) @ turn.T, turn @ local[:, 0]
    return replace(motion, times=motion.times + turns * np.ptp(keys.times), root=root, local=local)
