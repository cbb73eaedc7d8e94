"""Posing the body around a new centre of mass, while whatever is on the ground stays there."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.limb_ik import reach
from ..motion.motion import Motion
from .shot import Shot

RELEASE = 0.15  # seconds in which a limb that leaves the ground begins to travel with the body
STEP_HEIGHT = 0.4  # leg lengths; a foot that swings lower than this keeps much of its path
KEPT_CLEARANCE = 0.3  # the share of its height above the ground that a lowered foot keeps
PASSES = 4
SETTLED = 3e-4  # leg lengths


def carry(shot: Shot, shift: Array, turns: Array) -> Motion:
    """The original with its centre of mass moved by `shift` (frames, 3), and turned about it by `turns`."""
    motion, wanted = shot.motion, shot.centre + shift
    local = motion.local.copy()
    local[:, 0] = turns @ local[:, 0]
    root = wanted + rot.apply(turns, motion.root - shot.centre)
    anchors = _anchors(shot)
    for _ in range(PASSES):
        posed = _replant(shot, replace(motion, root=root, local=local), anchors)
        miss = wanted - shot.mass.centre(posed)
        if np.abs(miss).max() < SETTLED * shot.body.leg_length:
            break
        # Anchored legs follow only halfway, so the hips must go further.
        root = root + miss * (1 + 0.1 * anchors[:, :2].sum(axis=1, keepdims=True))
    return posed


def _anchors(shot: Shot) -> Array:
    """(frames, limbs) from 1 where a limb's end keeps its place in the world to 0 where it goes with the body."""
    supports = shot.supports
    anchors = np.stack([_fade(shot.seconds_from(touching) / RELEASE) for touching in supports.touching.T], axis=1)
    lift = (supports.points[:, :2, :, 2].min(axis=2) - supports.ground[:, None]) / shot.body.leg_length
    stepping = _fade(lift / STEP_HEIGHT) * (1 - _fade(shot.seconds_from(shot.flying) / RELEASE))[:, None]
    anchors[:, :2] = 1 - (1 - anchors[:, :2]) * (1 - stepping)
    return anchors


def _fade(progress: Array) -> Array:
    """From 1 at 0 to 0 at 1, easing at both ends."""
    return (1 + np.cos(np.pi * np.clip(progress, 0, 1))) / 2


def _replant(shot: Shot, moved: Motion, anchors: Array) -> Motion:
    """Bend the limbs of `moved` so that their ends return toward the original's, and stay above the ground."""
    original, supports = shot.motion, shot.supports
    ends = [limb.end for limb in shot.limbs]
    places = original.positions[:, ends]
    targets = moved.positions[:, ends] + anchors[..., None] * (places - moved.positions[:, ends])
    facing = rot.slerp(moved.rotations[:, ends], original.rotations[:, ends], anchors)
    turned = facing @ rot.inverse(original.rotations[:, ends])
    undersides = (targets[:, :, None] + rot.apply(turned[:, :, None], supports.points - places[:, :, None]))[..., 2]
    lowest = supports.points[..., 2].min(axis=2)
    allowed = lowest - (1 - KEPT_CLEARANCE) * np.maximum(lowest - supports.ground[:, None], 0)
    targets[..., 2] += np.maximum(allowed - undersides.min(axis=2), 0)
    bent = reach(moved, shot.limbs, targets, soft=True)
    local = bent.local.copy()
    local[:, ends] = rot.inverse(bent.rotations[:, [limb.middle for limb in shot.limbs]]) @ facing
    return replace(bent, local=local)
