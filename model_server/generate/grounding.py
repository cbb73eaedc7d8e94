"""The network's heights are a centimetre or two off. These put what bears weight on the floor, and nothing under it."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..inbetween import features
from ..inbetween.blending import blurred, from_nearest, spread
from ..inbetween.foot_lock import FOOT_AXES, sole_levers
from ..inbetween.stances import Stances
from ..motion import rotations as rot
from ..motion.limb_ik import reach
from ..motion.motion import Motion
from ..motion.slip import without_slip
from ..rigs.humanoid import Humanoid

# In leg lengths and seconds.
NEAR_FLOOR, FLESH = 0.14, 0.04
KEY_REACH, LEVEL_BLUR, LIFT_BLUR = 0.3, 0.1, 0.15
HAND_ON_FLOOR, STILL_HAND = (0.1, 0.18), (0.35, 0.7)


def settle(body: Humanoid, poses: Array, times: Array, is_key: Array, stances: Stances) -> None:
    """Lower or raise each planted foot in `poses` onto the floor, and the pelvis with them."""
    soles = sole_levers(body, poses[:, FOOT_AXES])[..., 2].min(axis=2)
    heights = poses[:, features.ANKLES, 2] + soles + body.ankle_height / body.leg_length
    stands = stances.planted(times) & (heights < NEAR_FLOOR)
    if not stands.any():
        return
    # A foot that stands takes its own error off, and carries it through the air to the next.
    errors = [np.interp(times, times[on], own[on]) if on.any() else 0 * own for on, own in zip(stands.T, heights.T, strict=True)]
    drops = blurred(np.transpose(errors), times, LEVEL_BLUR / 2)
    freedom = _freedom(times, is_key)
    poses[:, features.ANKLES, 2] -= drops * freedom[:, None]
    weights = stances.firmness(times) + 0.05
    poses[:, features.PELVIS, 2] -= blurred((drops * weights).sum(axis=1) / weights.sum(axis=1), times, LEVEL_BLUR) * freedom


def above_floor(body: Humanoid, motion: Motion, floor: float, is_key: Array) -> Motion:
    """Lifted where the trunk, the head, an elbow or a knee would sink in. Standing feet stay where they are."""
    ends = [limb.end for limb in body.limbs]
    joints = np.flatnonzero(~body.skeleton.ancestry.astype(bool)[:, ends].any(axis=1))
    sunk = np.maximum(floor + FLESH * body.leg_length - motion.positions[:, joints, 2].min(axis=1), 0)
    if not sunk.any():
        return motion
    lift = spread(sunk, motion.times, LIFT_BLUR) * _freedom(motion.times, is_key)
    lifted = replace(motion, root=motion.root + lift[:, None] * rot.UP)
    return reach(lifted, body.legs, motion.positions[:, body.feet])


def planted_hands(body: Humanoid, motion: Motion, floor: float, is_key: Array) -> Motion:
    """Hands that rest on the floor, as in a crawl or a cartwheel, stand still on it."""
    hands, leg, times = motion.positions[:, [arm.end for arm in body.arms]], body.leg_length, motion.times
    heights = (hands[..., 2] - floor) / leg
    if heights.min() > HAND_ON_FLOOR[1]:
        return motion
    slip = np.diff(hands, axis=0)
    speeds = blurred(rot.length(slip)[..., 0] / np.diff(times)[:, None] / leg, times[1:], LEVEL_BLUR / 2)
    stance = np.interp(heights[1:], HAND_ON_FLOOR, (1, 0)) * np.interp(speeds, STILL_HAND, (1, 0))
    goals = hands + without_slip(slip, stance, times, is_key)
    sunk = np.maximum(floor + FLESH * leg - goals[..., 2], 0)
    goals[..., 2] += spread(sunk, times, LEVEL_BLUR / 2) * _freedom(times, is_key)[:, None]
    return reach(motion, body.arms, goals)


def _freedom(times: Array, is_key: Array) -> Array:
    """0 on a key, and nearly 1 a moment away."""
    return np.tanh((from_nearest(times, times[is_key]) / KEY_REACH) ** 2)
