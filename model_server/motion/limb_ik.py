"""Exact two-bone IK for whole shots at once."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..rigs.humanoid import Limb
from . import rotations as rot
from .motion import Motion

# Within this share of full reach a limb straightens ever more slowly, since a knee's speed is unbounded there.
SOFT_ZONE = 0.015
# How far off the straight line a knee must be, in limb lengths, to outvote the anatomical hinge.
HINGE_VOTE = 0.03


def reach(motion: Motion, limbs: Sequence[Limb], targets: Array, *, soft: bool = False) -> Motion:
    """Bring each limb's end to `targets` (frames, limbs, 3), or as near as it reaches.

    The ends keep their world rotation, knees keep their side, and a limb that is already on its
    target does not move. `soft` gives up a little reach to keep knees from popping straight.
    """
    upper, middle, end = (np.array([getattr(limb, part) for limb in limbs]) for part in ("upper", "middle", "end"))
    at, world = motion.positions, motion.rotations
    first, second = at[:, middle] - at[:, upper], at[:, end] - at[:, middle]
    wanted = targets - at[:, upper]
    full = rot.length(first) + rot.length(second)
    distance = rot.length(wanted)
    if soft:
        distance = softened(distance, rot.length(first + second), full)

    hinge = rot.apply(world[:, upper], np.array([limb.hinge for limb in limbs], dtype=float))
    axis = rot.unit(4 * rot.cross(first, second) / full**2 * _flexed(first, second, hinge) + HINGE_VOTE * hinge)
    bent = rot.exp(axis * _turn_for_distance(first, second, axis, distance))
    swing = rot.between(first + rot.apply(bent, second), wanted)

    result = world.copy()
    result[:, upper] = rot.compose(swing, world[:, upper])
    result[:, middle] = rot.compose(rot.compose(swing, bent), world[:, middle])
    return motion.with_rotations(result)


def straight_lengths(motion: Motion, limbs: Sequence[Limb]) -> Array:
    """(frames, limbs) how far each would reach. Bones may stretch."""
    joints = motion.positions[:, [(limb.upper, limb.middle, limb.end) for limb in limbs]]
    return rot.length(np.diff(joints, axis=2)).sum(axis=(2, 3))


def _flexed(first: Array, second: Array, hinge: Array) -> Array:
    """1 for a limb bent the natural way, fading to 0 for one bent backward, which uses the hinge alone."""
    return np.clip(1 + 2 * rot.dot(rot.unit(rot.cross(first, second)), hinge), 0, 1)


def _turn_for_distance(first: Array, second: Array, axis: Array, distance: Array) -> Array:
    """The angle about `axis` for `second` that makes |first + second| = distance.

    first . R(angle) second = fixed + amplitude * cos(angle + bend), where `bend` is the present one.
    """
    fixed = rot.dot(first, axis) * rot.dot(second, axis)
    cosine: Array = rot.dot(first, second) - fixed
    sine = rot.dot(rot.cross(first, second), axis)
    needed = (distance**2 - rot.dot(first, first) - rot.dot(second, second)) / 2 - fixed
    bend = np.arctan2(sine, cosine)
    new_bend = np.arccos(np.clip(needed / np.maximum(np.hypot(sine, cosine), rot.TINY), -1, 1))
    # An overstretched knee may stay as far back as it is. More bend brings it through straight, without a jump.
    side = np.clip(2 * new_bend / np.maximum(-bend, rot.TINY) - 3, -1, 1)
    return side * new_bend - bend


def softened(distance: Array, present: Array, full: Array) -> Array:
    """How far a limb reaches toward `distance` without snapping straight. It may stay as long as it is at `present`."""
    start = np.maximum(present, (1 - SOFT_ZONE) * full)
    room = np.maximum(full - start, rot.TINY)
    return np.where(distance > start, start + room * np.tanh((distance - start) / room), distance)
