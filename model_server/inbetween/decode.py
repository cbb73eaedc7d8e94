"""From the network's pose vectors back to motion on the character's own skeleton."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.limb_ik import reach, straight_lengths
from ..motion.motion import Motion
from ..motion.toes import toe_bends, toe_joints
from ..rigs import standard
from ..rigs.humanoid import Humanoid
from . import features

_HANDS = [arm.end for arm in standard.BODY.arms]
_SHOULDERS = [arm.upper for arm in standard.BODY.arms]
STRAIGHTEST_LEG = 0.995
MOST_DIP, DIP_BLUR = 0.15, 0.07  # leg lengths, seconds


def decode(body: Humanoid, poses: Array, times: Array, keys: Motion, key_poses: Array, floor: float) -> Motion:
    """The motion that `poses` stand for. What they cannot hold, such as toes, comes from the keys."""
    before = np.clip(np.searchsorted(keys.times, times, side="right") - 1, 0, len(keys) - 2)
    share = (times - keys.times[before]) / np.diff(keys.times)[before]
    eased = share**2 * (3 - 2 * share)

    def between_keys(values: Array) -> Array:
        return values[before] + eased.reshape(-1, *[1] * (values.ndim - 1)) * (values[before + 1] - values[before])

    lost = rot.log(rot.inverse(_local_rotations(body, key_poses)) @ keys.local)
    local = _local_rotations(body, poses) @ rot.exp(between_keys(lost))
    offsets = None if keys.offsets is None else between_keys(keys.offsets)
    motion = Motion(body.skeleton, times, np.zeros((len(times), 3)), local, offsets)

    points = poses[:, features.POINTS] * body.leg_length + (floor + body.ankle_height) * rot.UP
    thighs = motion.positions[:, [leg.upper for leg in body.legs]]
    root = points[:, 0] - thighs.mean(axis=1)
    straightest = np.maximum(between_keys(_leg_extension(body, keys)), STRAIGHTEST_LEG)
    dip = _dip(body, thighs + root[:, None] - points[:, 1:], straightest * straight_lengths(motion, body.legs), times)
    from_key = np.minimum(times - keys.times[before], keys.times[before + 1] - times)
    root[:, 2] -= dip * np.tanh(from_key / DIP_BLUR)
    motion = reach(replace(motion, root=root), body.legs, points[:, 1:])

    if toes := toe_joints(body)[1]:
        bends = rot.log(toe_bends(body, motion, floor)) - between_keys(rot.log(toe_bends(body, keys, floor)))
        local = motion.local.copy()
        local[:, toes] = rot.exp(bends) @ local[:, toes]
        motion = replace(motion, local=local)
    return motion


def _local_rotations(body: Humanoid, poses: Array) -> Array:
    axes = features.axes_of(poses)
    skeleton = standard.SKELETON
    local = skeleton.local_rotations(standard.from_axes(axes))
    motion = Motion(skeleton, np.zeros(len(poses)), poses[:, features.PELVIS], local)
    # Where the network is unsure its axes come out short. Bending the elbow keeps the hand where it meant.
    arms = (features.POSITIONS[_HANDS] - features.POSITIONS[_SHOULDERS]) @ poses
    motion = reach(motion, standard.BODY.arms, motion.positions[:, _SHOULDERS] + arms, soft=True)
    return body.skeleton.local_rotations(standard.conversion(body).from_standard(motion.rotations))


def _leg_extension(body: Humanoid, motion: Motion) -> Array:
    """(frames, 2) hip to ankle, as a share of the straight leg."""
    thighs = motion.positions[:, [leg.upper for leg in body.legs]]
    return rot.length(thighs - motion.positions[:, body.feet])[..., 0] / straight_lengths(motion, body.legs)


def _dip(body: Humanoid, legs: Array, longest: Array, times: Array) -> Array:
    """(frames,) how far the hips must sink for both `legs` (ankle to hip) to reach, spread smoothly in time."""
    level = np.maximum(longest**2 - (legs[..., :2] ** 2).sum(axis=2), 0)
    needed = np.clip((legs[..., 2] - np.sqrt(level)).max(axis=1), 0, MOST_DIP * body.leg_length)
    dip = needed.copy()
    for apart in range(1, len(times)):
        falloff = np.exp(-0.5 * ((times[apart:] - times[:-apart]) / DIP_BLUR) ** 2)
        if falloff.max() < 0.01:
            break
        dip[apart:] = np.maximum(dip[apart:], needed[:-apart] * falloff)
        dip[:-apart] = np.maximum(dip[:-apart], needed[apart:] * falloff)
    return dip
