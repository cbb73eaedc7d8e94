"""Posing the body around a new centre of mass, while whatever is on the ground stays there."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from ..creatures.creature import Creature
from ..creatures.tails import with_tails_clear
from ..motion import rotations as rot
from ..motion.motion import Motion
from .compensation import Swing, steadied_upper_body
from .forces import RUNNING, speed_of
from .limbs import reach_with
from .shot import Shot, eased
from .spin import turned_about

# Seconds in which a limb that has left the ground comes to travel with the body, and a stretched one to bend again.
RELEASE, RECOIL = 0.15, 0.3
STEP_HEIGHT = 0.4  # leg lengths; a foot that swings lower than this keeps much of its path
KEPT_CLEARANCE = 0.3  # the share of its height above the ground that a lowered foot keeps
BOW, SHALLOW = 1.3, 0.15  # radians for each leg length of added crouch; a crouch too shallow to need it
# The share of the tilt from feet to centre that the trunk follows. One who stands moves the hips instead.
STANDING_LEAN, RUNNING_LEAN = 0.5, 0.95
STEEPEST_LEAN = 0.7  # radians
LEAN_BLUR, LEAN_EASE = 0.06, 0.3  # seconds
UPRIGHT = (0.45, 0.8)  # heights of the centre, in leg lengths, on all fours and on two feet
PASSES = 4
SETTLED = 3e-4  # leg lengths


def carry(shot: Shot, shift: Array, turns: Array, swing: Swing | None = None) -> Motion:
    """The original with its centre of mass moved by `shift` (frames, 3), and turned about it by `turns`."""
    motion, wanted = shot.motion, shot.centre + shift
    if not shot.limbs:
        return turned_about(replace(motion, root=motion.root + shift), wanted, turns)
    anchors, trailing = _anchors(shot, RELEASE), _anchors(shot, RECOIL)
    bows, leans = _bows(shot, shift, anchors), _leans(shot, shift)
    upper = steadied_upper_body(shot, swing, bows, leans) if swing else motion
    turned = turned_about(replace(upper, root=motion.root + shift), wanted, turns @ rot.exp(leans) @ rot.exp(bows))
    ends = [limb.end for limb in shot.limbs]
    facing = rot.slerp(turned.rotations[:, ends], motion.rotations[:, ends], anchors)
    turned, footholds = _with_ends_facing(shot, turned, facing), shot.footholds(shift)
    lowest = np.where(shot.supports.fixed, footholds[..., 2], _lowest_ends(shot, facing))
    for _ in range(PASSES):
        if isinstance(shot.body, Creature):
            turned = with_tails_clear(shot.body, turned, shot.supports.ground, motion)
        targets = _targets(shot, turned, footholds, anchors[..., None], trailing[..., None])
        targets[..., 2] = np.maximum(targets[..., 2], lowest)
        posed = reach_with(turned, shot.limbs, targets, soft=True)
        miss: Array = wanted - shot.mass.centre(posed)
        if np.abs(miss).max() < SETTLED * shot.body.leg_length:
            break
        # Anchored legs follow only halfway, so the hips must go further.
        turned = replace(turned, root=turned.root + miss * (1 + 0.2 * anchors[:, shot.feet].mean(axis=1)[:, None]))
    return posed


def _anchors(shot: Shot, seconds: float) -> Array:
    """(frames, limbs) from 1 where a limb's end keeps its place in the world to 0 where it goes with the body."""
    supports = shot.supports
    anchors = 1 - np.stack([shot.away_from(fixed, seconds) for fixed in supports.fixed.T], axis=1)
    lift = (supports.points[:, shot.feet, :, 2].min(axis=2) - supports.ground[:, None]) / shot.body.leg_length
    stepping = (1 - eased(lift / STEP_HEIGHT)) * shot.away_from(shot.flying, seconds)[:, None]
    anchors[:, shot.feet] = 1 - (1 - anchors[:, shot.feet]) * (1 - stepping)
    return anchors


def _bows(shot: Shot, shift: Array, anchors: Array) -> Array:
    """(frames, 3) forward turns of the trunk, since people crouch at the hips as well as at the knees."""
    if isinstance(shot.body, Creature):
        return np.zeros_like(shift)
    crouch = np.maximum(-shift[:, 2:], 0) / shot.body.leg_length * anchors[:, :2].max(axis=1, keepdims=True)
    return shot.motion.rotations[:, 0, :, 0] * BOW * crouch**2 / (crouch + SHALLOW)


def _leans(shot: Shot, shift: Array) -> Array:
    """(frames, 3) turns that tilt the trunk along with the legs when the weight moves over the feet."""
    frames, known = np.arange(len(shift)), np.flatnonzero(~shot.flying | shot.pinned)
    if not len(known):
        return np.zeros_like(shift)
    height = (shot.centre[:, 2:] - shot.supports.ground[:, None]) / shot.body.leg_length
    tilts = rot.cross(rot.UP, shift / shot.body.leg_length) / np.maximum(height, UPRIGHT[1])
    tilts *= np.interp(speed_of(shot), (0, RUNNING), (STANDING_LEAN, RUNNING_LEAN)) * np.interp(height, UPRIGHT, (0, 1))
    if isinstance(shot.body, Creature) and len(shot.body.legs) > 2:  # a long body only banks
        ahead = shot.motion.rotations[:, 0, :, 1]
        tilts = ahead * rot.dot(ahead, tilts)
    # A shift in the air has nothing to do with the feet, so the lean of a run carries on through its strides.
    tilts = np.stack([np.interp(frames, known, axis[known]) for axis in tilts.T], axis=1)
    tilts = gaussian_filter1d(tilts, LEAN_BLUR * shot.motion.fps, axis=0, mode="nearest")
    held = shot.away_from(shot.pinned | ~(shot.standing | shot.flying), LEAN_EASE)
    return tilts * held[:, None] / np.maximum(rot.length(tilts) / STEEPEST_LEAN, 1)


def _targets(shot: Shot, moved: Motion, footholds: Array, anchors: Array, trailing: Array) -> Array:
    """(frames, limbs, 3) between where `moved` has each limb's end and its foothold.

    Direction and length blend apart, so that a leg left behind by a take-off eases out of straight.
    """
    upper, ends = [limb.upper for limb in shot.limbs], [limb.end for limb in shot.limbs]
    sockets = moved.positions[:, upper]
    carried, anchored = moved.positions[:, ends] - sockets, footholds - sockets
    longer = np.minimum(rot.length(anchored), shot.limb_lengths[..., None]) - rot.length(carried)
    length = rot.length(carried) + longer * np.where(longer > 0, trailing, anchors)
    return sockets + length * rot.unit(carried + anchors * (anchored - carried))


def _lowest_ends(shot: Shot, facing: Array) -> Array:
    """(frames, limbs) how low each ankle and wrist may go, when it has the world rotation `facing`."""
    original, supports, ends = shot.motion, shot.supports, [limb.end for limb in shot.limbs]
    turned = facing @ rot.inverse(original.rotations[:, ends])
    undersides = rot.apply(turned[:, :, None], supports.points - original.positions[:, ends, None])[..., 2].min(axis=2)
    level = supports.points[..., 2].min(axis=2)
    return level - (1 - KEPT_CLEARANCE) * np.maximum(level - supports.ground[:, None], 0) - undersides


def _with_ends_facing(shot: Shot, moved: Motion, facing: Array) -> Motion:
    local = moved.local.copy()
    parents = moved.rotations[:, [moved.skeleton.parents[limb.end] for limb in shot.limbs]]
    local[:, [limb.end for limb in shot.limbs]] = rot.inverse(parents) @ facing
    return replace(moved, local=local)
