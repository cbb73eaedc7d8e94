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
ON_FLOOR, NEAR_FLOOR, FLESH, SCRAPE = 0.06, 0.14, 0.04, 0.8
KEY_REACH, LEVEL_BLUR, LIFT_BLUR = 0.3, 0.1, 0.15
CLEARANCE, SKIM_BLUR = 0.07, 0.025
HAND_ON_FLOOR, STILL_HAND = (0.1, 0.18), (0.35, 0.7)


def with_supports(body: Humanoid, poses: Array, times: Array, contacts: Array) -> Array:
    """A slow foot that is alone on the floor bears the body, even where the network is not sure of it."""
    is_down, speeds = _heights(body, poses) < ON_FLOOR, _speeds(body, poses, times)
    pace = rot.length(np.gradient(poses[:, features.PELVIS, :2], times, axis=0))
    bears = is_down & (speeds < SCRAPE + pace / 2) & (speeds < speeds[:, ::-1]) & (contacts[:, ::-1] < 0.5)
    return np.maximum(contacts, bears)


def settle(body: Humanoid, poses: Array, times: Array, is_key: Array, stances: Stances) -> None:
    """Lower or raise each planted foot in `poses` onto the floor, and the pelvis with them."""
    heights = _heights(body, poses)
    stands = stances.planted(times) & (heights < NEAR_FLOOR)
    if not stands.any():
        return
    # A foot that stands takes its own error off, and carries it through the air to the next.
    errors = [
        np.interp(times, times[on], own[on]) if on.any() else 0 * own
        for on, own in zip(stands.T, heights.T, strict=True)
    ]
    drops = blurred(np.transpose(errors), times, LEVEL_BLUR / 2)
    freedom = _freedom(times, is_key)
    poses[:, features.ANKLES, 2] -= drops * freedom[:, None]
    weights = stances.firmness(times) + 0.05
    poses[:, features.PELVIS, 2] -= (
        blurred((drops * weights).sum(axis=1) / weights.sum(axis=1), times, LEVEL_BLUR) * freedom
    )


def lift_skimming_feet(body: Humanoid, poses: Array, times: Array, is_key: Array, stances: Stances) -> None:
    """In flight, as between a run's steps, a fast foot in `poses` keeps clear of the floor."""
    firmness = stances.firmness(times)
    clearance = np.interp(_speeds(body, poses, times), (SCRAPE, 3 * SCRAPE), (0, CLEARANCE)) * (1 - firmness[:, ::-1])
    needed = np.maximum(clearance - np.maximum(_heights(body, poses), 0), 0)
    poses[:, features.ANKLES, 2] += spread(needed, times, SKIM_BLUR) * _freedom(times, is_key)[:, None]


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


def _soles(body: Humanoid, poses: Array) -> Array:
    return poses[:, features.ANKLES, None] + sole_levers(body, poses[:, FOOT_AXES])


def _heights(body: Humanoid, poses: Array) -> Array:
    """(frames, foot) of each sole's lower end above the floor."""
    return _soles(body, poses)[..., 2].min(axis=2) + body.ankle_height / body.leg_length


def _speeds(body: Humanoid, poses: Array, times: Array) -> Array:
    """(frames, foot) of each sole's slower end over the floor."""
    return rot.length(np.gradient(_soles(body, poses)[..., :2], times, axis=0)).min(axis=(2, 3))


def _freedom(times: Array, is_key: Array) -> Array:
    """0 on a key, and nearly 1 a moment away."""
    return np.tanh((from_nearest(times, times[is_key]) / KEY_REACH) ** 2)
