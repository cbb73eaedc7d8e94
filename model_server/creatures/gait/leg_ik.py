"""IK for legs of any number of segments, for whole shots at once.

One number folds or straightens all of a leg's joints together until its paw is as far from the hip as the target is.
The leg then swings onto the target. So a zigzag leg works like a pantograph, and the result never depends on the
frame before.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...arrays import Array
from ...motion import rotations as rot
from ...motion.limb_ik import softened
from ...motion.motion import Motion
from ...motion.skeleton import Skeleton
from ..creature import Leg

# Within this share of full reach a leg straightens ever more slowly, since a knee's speed is unbounded there.
SOFT_ZONE = 0.02
TIGHTEST = np.radians(160)
STRAIGHT = 0.035  # the sine of a rest bend that is too slight to tell which way the joint folds
HINGE_VOTE = 0.08  # the sine of a bend that outvotes the joint's hinge
SPRAWLED = (0.45, 0.7)  # how far to the side a paw rests, as a share of its distance from the hip
LOCKED_KNEE, MOST_KNEE_FOLD, FOLDING_LIFT = np.radians(25), np.radians(85), 0.3
HALVINGS = 11


def reach(motion: Motion, legs: Sequence[Leg], targets: Array, *, soft: bool = False) -> Motion:
    """Bring each leg's paw joint to `targets` (frames, legs, 3), or as near as it reaches.

    The paws keep their world rotation, and a leg that is already on its target does not move.
    `soft` gives up a little reach to keep knees from popping straight.
    """
    skeleton, at, world = motion.skeleton, motion.positions, motion.rotations
    local = motion.local.copy()
    for leg, target in zip(legs, targets.swapaxes(0, 1), strict=True):
        joints, carrier = list(leg.joints), world[:, skeleton.parents[leg.upper]]
        bones, wanted = np.diff(at[:, joints], axis=1), target - at[:, leg.upper]
        axes = rot.apply(world[:, joints[:-2]], hinges(skeleton, leg))
        folds = _folds(bones, axes, _distance(bones, wanted, soft))
        swing = _swing(rot.apply(folds, bones).sum(axis=1), wanted, carrier[..., 2], sprawl(skeleton, leg))
        turned = np.concatenate([swing[:, None] @ folds @ world[:, joints[:-1]], world[:, joints[-1:]]], axis=1)
        local[:, joints] = rot.inverse(np.concatenate([carrier[:, None], turned[:, :-1]], axis=1)) @ turned
    return replace(motion, local=local)


def straight_lengths(motion: Motion, legs: Sequence[Leg]) -> Array:
    """(frames, legs) how far each would reach. Bones may stretch."""
    spans = [rot.length(np.diff(motion.positions[:, leg.joints], axis=1)).sum(axis=(1, 2)) for leg in legs]
    return np.reshape(spans, (len(legs), len(motion))).T


def sprawl(skeleton: Skeleton, leg: Leg) -> float:
    """0 for a leg that stands under its hip, as a dog's does, up to 1 for one that reaches out, as a spider's."""
    chord = rot.unit(skeleton.rest[leg.end] - skeleton.rest[leg.upper])
    return float(np.interp(np.hypot(*chord[:2]), SPRAWLED, (0, 1)))


@lru_cache(maxsize=256)
def hinges(skeleton: Skeleton, leg: Leg) -> Array:
    """(inner joints, 3) the axis about which each folds, in the reference pose.

    A joint that is straight there folds against the one above it, and the first with its knee forward. So does a
    dog's wrist, which rests bent the other way.
    """
    bones = rot.unit(skeleton.offsets[list(leg.joints[1:])])
    bends = rot.cross(bones[:-1], bones[1:])
    axes, last = np.zeros_like(bends), -leg.hinge
    for joint, bend in enumerate(bends):
        along = float(bend @ leg.hinge)
        if rot.length(bend) > max(0.5, 2 * abs(along)):
            last = rot.unit(bend)
        else:
            is_pastern = joint > 0 and along * (last @ leg.hinge) > 0 and sprawl(skeleton, leg) < 0.5
            last = leg.hinge * np.sign(along) if abs(along) > STRAIGHT and not is_pastern else -last
        axes[joint] = last
    return axes


def knee_turns(skeleton: Skeleton, leg: Leg, lifts: Array) -> Array:
    """(frames, joints of the leg, 3) the fold of a knee that stands locked, as a horse's, as its paw is lifted.

    `lifts` are in leg lengths. IK would leave such a joint straight.
    """
    bones = rot.unit(skeleton.offsets[list(leg.joints[1:])])
    turns = np.zeros((len(lifts), len(leg.joints), 3))
    axes = hinges(skeleton, leg)
    bends = np.arctan2(rot.dot(rot.cross(bones[:-1], bones[1:]), axes), rot.dot(bones[:-1], bones[1:]))[:, 0]
    for place in np.flatnonzero(bends[1:] < LOCKED_KNEE)[:1] + 1:
        turns[:, place + 1] = (MOST_KNEE_FOLD - bends[place]) * np.tanh(lifts / FOLDING_LIFT)[:, None] * axes[place]
    return turns


def _distance(bones: Array, wanted: Array, soft: bool) -> Array:
    distance = rot.length(wanted)
    return softened(distance, rot.length(bones.sum(axis=1)), rot.length(bones).sum(axis=1)) if soft else distance


def _folds(bones: Array, hinge_axes: Array, distance: Array) -> Array:
    """(frames, bones, 3, 3) the turn of each bone that makes the chain span `distance` (frames, 1)."""
    folds = np.tile(rot.IDENTITY, (*bones.shape[:2], 1, 1))
    if bones.shape[1] < 2:
        return folds
    directions, lengths = rot.unit(bones), rot.length(bones)
    normals = rot.cross(directions[:, :-1], directions[:, 1:])
    bends = np.arctan2(rot.length(normals), rot.dot(directions[:, :-1], directions[:, 1:]))
    # Joints between long bones, and those that are bent already, do most of the folding: a horse's knee stays locked.
    shares = np.minimum(lengths[:, :-1], lengths[:, 1:]) * (0.03 + np.sin(np.minimum(bends, np.pi / 2)) ** 2)
    shares = shares / np.maximum(shares.max(axis=1, keepdims=True), rot.TINY)
    shorten = (rot.length(bones.sum(axis=1)) > distance)[:, None]
    axes = rot.unit(np.where(shorten, normals + HINGE_VOTE * hinge_axes, -normals))
    most = np.where(shorten, shares * np.maximum(TIGHTEST - bends, 0), bends)
    side = np.where(shorten[:, 0], 1, -1)

    def left_to_go(amount: Array) -> Array:
        angles = most * amount[:, None]
        cosines, sines, span = np.cos(angles), np.sin(angles), bones[:, -1]
        for joint in reversed(range(axes.shape[1])):
            axis = axes[:, joint]
            along = axis * rot.dot(axis, span)
            span = (
                bones[:, joint] + along + cosines[:, joint] * (span - along) + sines[:, joint] * rot.cross(axis, span)
            )
        return side * (rot.length(span) - distance)

    low, width = np.zeros_like(distance), 1.0
    for _ in range(HALVINGS):
        width /= 2
        low = low + width * (left_to_go(low + width) > 0)
    before, after = left_to_go(low), left_to_go(low + width)
    amount = low + width * np.clip(before / np.maximum(before - after, rot.TINY), 0, 1)
    turns = rot.exp(axes * most * amount[:, None])
    for joint in range(turns.shape[1]):
        folds[:, joint + 1] = folds[:, joint] @ turns[:, joint]
    return folds


def _swing(span: Array, wanted: Array, up: Array, sprawled: float) -> Array:
    """From one direction to another. A sprawled leg first turns about the body's `up`, so its knee stays on top."""
    if not sprawled:
        return rot.between(span, wanted)
    ways = rot.unit(np.stack([span, wanted]))
    level: Array = ways - up * rot.dot(ways, up)
    first, second = level
    is_clear = np.clip(3 * np.minimum(rot.length(first), rot.length(second)), 0, 1)
    yaw = rot.exp(up * np.arctan2(rot.dot(rot.cross(first, second), up), rot.dot(first, second)) * sprawled * is_clear)
    return rot.between(rot.apply(yaw, span), wanted) @ yaw
