"""From the network's pose vectors back to motion on the character's own skeleton."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.easing import ease
from ..motion.limb_ik import reach
from ..motion.motion import Motion
from ..motion.toes import toe_angles, toe_joints
from ..rigs import standard
from ..rigs.humanoid import LEFT, Humanoid
from . import features
from .blending import from_nearest, spread
from .flips import mend_flips
from .knees import on_feet
from .swings import swing_wide_arms

_HANDS = [arm.end for arm in standard.BODY.arms]
_SHOULDERS = [arm.upper for arm in standard.BODY.arms]
MARGIN = 0.5  # seconds on each side of a stretch of frames that can change it
AT_KEY, TOE_BLUR = 1e-6, 0.04  # seconds
HAND_SAY = 0.5  # against the elbow's, where they disagree


@dataclass(frozen=True, eq=False)
class Decoder:
    body: Humanoid
    keys: Motion
    key_poses: Array
    floor: float
    poses: Array  # (frames, VECTORS, 3)
    times: Array
    paced: Array  # the times of the predicted motion that those show
    stance: Array  # (frames, foot)

    def motion(self, frames: slice) -> Motion:
        """The motion that these poses stand for. What they cannot hold, such as toes, comes from the keys."""
        first, last = self.times.searchsorted(self.times[frames][[0, -1]] + (-MARGIN, MARGIN))
        motion = self._motion(slice(first, last))
        return motion[frames.start - first : frames.stop - first]

    def _motion(self, frames: slice) -> Motion:
        body, floor, poses, times = self.body, self.floor, self.poses[frames], self.times[frames]
        before = np.clip(self.keys.times.searchsorted(times, side="right") - 1, 0, len(self.keys) - 2)
        near = slice(before[0], before[-1] + 2)
        keys, before = self.keys[near], before - before[0]
        share = np.clip((self.paced[frames] - keys.times[before]) / np.diff(keys.times)[before], 0, 1)
        eased = ease(share)

        def between_keys(values: Array) -> Array:
            return values[before] + eased.reshape(-1, *[1] * (values.ndim - 1)) * (values[before + 1] - values[before])

        local = _local_rotations(body, np.concatenate([poses, self.key_poses[near]]))
        lost = rot.log(rot.inverse(local[len(poses) :]) @ keys.local)
        local = local[: len(poses)]
        if len(joints := np.flatnonzero(np.abs(lost).max(axis=(0, 2)) > 1e-7)):
            local[:, joints] = rot.compose(local[:, joints], rot.exp(between_keys(lost[:, joints])))
        self._swing_arms(local, keys.local, before, share)
        from_key = self._from_key(times)
        mend_flips(body, local, poses, times, from_key < AT_KEY)
        offsets = None if keys.offsets is None else between_keys(keys.offsets)
        motion = Motion(body.skeleton, times, np.zeros((len(times), 3)), local, offsets)

        points = poses[:, features.POINTS] * body.leg_length + (floor + body.ankle_height) * rot.UP
        motion = on_feet(body, motion, points, self.stance[frames], from_key)

        if toes := toe_joints(body)[1]:
            needed = toe_angles(body, motion, floor)
            # A toe that leaves the floor takes a moment to straighten.
            needed += (spread(needed, times, TOE_BLUR) - needed) * np.tanh(2 * from_key / TOE_BLUR)[:, None]
            bends = (between_keys(toe_angles(body, keys, floor)) - needed)[..., None] * LEFT
            local = motion.local.copy()
            local[:, toes] = rot.exp(bends) @ local[:, toes]
            motion = replace(motion, local=local)
        return motion

    def _from_key(self, times: Array) -> Array:
        return from_nearest(times, self.keys.times)

    def _swing_arms(self, local: Array, keys: Array, gaps: Array, shares: Array) -> None:
        swing_wide_arms(self.body, local, keys, gaps, shares)


def decode(body: Humanoid, poses: Array, times: Array, keys: Motion, key_poses: Array, floor: float) -> Motion:
    """All frames at once, with both ankles on their marks."""
    return Decoder(body, keys, key_poses, floor, poses, times, times, np.ones((len(times), 2))).motion(
        slice(0, len(times))
    )


def _local_rotations(body: Humanoid, poses: Array) -> Array:
    axes = features.axes_of(poses)
    skeleton = standard.SKELETON
    local = skeleton.local_rotations(standard.from_axes(axes))
    motion = Motion(skeleton, np.zeros(len(poses)), poses[:, features.PELVIS], local)
    # Where the network is unsure its axes come out short. Bending the elbow keeps the hand near where it meant.
    arms = (features.POSITIONS[_HANDS] - features.POSITIONS[_SHOULDERS]) @ poses
    hands = motion.positions[:, _HANDS]
    motion = reach(
        motion, standard.BODY.arms, hands + HAND_SAY * (motion.positions[:, _SHOULDERS] + arms - hands), soft=True
    )
    return body.skeleton.local_rotations(standard.conversion(body).from_standard(motion.rotations))
