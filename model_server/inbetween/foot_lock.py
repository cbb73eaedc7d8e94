"""Paths of the feet on which planted heels and balls stand still, and swinging feet clear the floor."""

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.slip import without_slip
from ..rigs import standard
from ..rigs.humanoid import Humanoid
from . import features
from .blending import from_marked, marked_around, spread
from .curves import GapCurves
from .pace import Pace
from .stances import Stances

SAMPLES = 2 * features.CONTACT_BINS - 1  # every bin, and the points half way between
SHARES = np.linspace(0, 1, SAMPLES)
WITHIN_A_STEP = (np.arange(4) + 0.5) / 4
# In leg lengths and seconds.
STEP_HEIGHT, FULL_STEP, STEP_TIME = 0.055, 0.35, 0.35
HEEL_OR_BALL = 0.03  # the difference in height over which the weight goes from one to the other
LIFT_BLUR, KEY_BLUR = 0.03, 0.07
MOST_SWIVEL_HELD = np.radians(35)  # a pivot still turns the foot
FOOT_AXES = np.array([[2 * foot, 2 * foot + 1] for foot in standard.BODY.feet])


def lock_feet(body: Humanoid, poses: Array, times: Array, is_key: Array, stances: Stances) -> None:
    """Correct the feet in `poses` (frames, VECTORS, 3), but for the frames that are keys. Both ends are keys."""
    stance = np.stack([stances.firmness(times[:-1] + share * np.diff(times)) for share in WITHIN_A_STEP], axis=2)
    axes = _without_swivel(poses[:, FOOT_AXES], stance, times, is_key)
    soles, ankles = sole_levers(body, axes), poses[:, features.ANKLES]
    middle = (soles[1:] + soles[:-1]) / 2
    # A flat foot pivots on its ball; about its middle, both ends would scrape.
    on_ball = np.clip(1 + (middle[..., 0, 2:] - middle[..., 1, 2:]) / HEEL_OR_BALL, 0, 1)
    rolls = np.diff(soles, axis=0)
    slip = np.diff(ankles, axis=0) + rolls[..., 0, :] * (1 - on_ball) + rolls[..., 1, :] * on_ball
    # A foot that passes a key in the air keeps its speed there.
    near_key = np.exp(-((from_marked(times, is_key)[:, None] / KEY_BLUR) ** 2)) * (1 - stances.firmness(times))
    path = ankles + without_slip(slip, stance, times, is_key) * (1 - near_key[..., None])
    path[..., 2] = _clear_of_floor(body, path, soles, times, is_key, _arcs(path, times, is_key, stances))
    poses[:, FOOT_AXES], poses[:, features.ANKLES] = axes, path


def ankle_corrections(body: Humanoid, curves: GapCurves, plan: Array) -> Array:
    """(gaps, SAMPLES, 2, 3) what `lock_feet` adds to the ankles in each gap by itself. It is zero at the keys."""
    poses = curves.at(np.tile(SHARES, (len(plan), 1)))
    free = poses[:, :, features.ANKLES].copy()
    for gap, duration in enumerate(curves.durations):
        times = SHARES * duration
        stances = Stances.of(plan[gap : gap + 1], times[[0, -1]], Pace(), (), times)
        lock_feet(body, poses[gap], times, SHARES % 1 == 0, stances)
    return poses[:, :, features.ANKLES] - free


def sole_levers(body: Humanoid, axes: Array) -> Array:
    """(..., foot, heel or ball, 3) from the ankle, in world axes."""
    z = rot.unit(axes[..., 1, :])
    x = rot.unit(axes[..., 0, :] - rot.dot(axes[..., 0, :], z) * z)
    return body.soles / body.leg_length @ np.stack([x, rot.cross(z, x), z], axis=-2)


def _without_swivel(axes: Array, stance: Array, times: Array, is_key: Array) -> Array:
    """A foot with both heel and ball down does not turn. One that is up on its ball may."""
    left = axes[..., 0, :]
    swivel = np.diff(np.unwrap(np.arctan2(left[..., 1], left[..., 0]), axis=0), axis=0)
    flat = np.interp(rot.unit(axes[1:, :, 1] + axes[:-1, :, 1])[..., 2], np.cos(np.radians((30, 15))), (0, 1))
    change = without_slip(swivel[..., None], stance * flat[..., None], times, is_key)[..., 0]
    return axes @ rot.about_z(-change / (1 + (change / MOST_SWIVEL_HELD) ** 4) ** 0.25)


def _clear_of_floor(body: Humanoid, path: Array, soles: Array, times: Array, is_key: Array, arcs: Array) -> Array:
    """Ankle heights that keep soles out of the floor, any more than at the keys, and lift each step."""
    heights = path[..., 2]
    before, after = marked_around(is_key)
    share = ((times - times[before]) / np.maximum(times[after] - times[before], rot.TINY))[:, None]
    resting = -soles[..., 2].min(axis=2) - body.ankle_height / body.leg_length
    sunk, at_keys = np.minimum(heights - resting, 0), np.minimum(heights[before], heights[after])
    lowest = np.maximum(resting + sunk[before] + share * (sunk[after] - sunk[before]), np.minimum(at_keys, 0))
    stepping = np.minimum(at_keys, np.maximum(lowest, 0)) + arcs
    needed = np.maximum(np.maximum(lowest, stepping) - heights, 0) * ~is_key[:, None]
    from_key = from_marked(times, is_key)[:, None]
    return heights + np.maximum(
        spread(needed, times, LIFT_BLUR) * np.tanh(from_key / (2 * LIFT_BLUR)), lowest - heights
    )


def _arcs(path: Array, times: Array, is_key: Array, stances: Stances) -> Array:
    """(frames, foot) least height of each step. One cut short by a key has no time to rise far."""
    arcs = np.zeros(path.shape[:2])
    before, after = marked_around(is_key)
    for foot in range(2):
        lifts, lands = stances.swings(foot, times)
        lifts, lands = np.maximum(lifts, times[before]), np.minimum(lands, times[after])
        stride = np.hypot(*(np.interp(lands, times, way) - np.interp(lifts, times, way) for way in path[:, foot, :2].T))
        height = STEP_HEIGHT * np.minimum(stride / FULL_STEP, 1) * np.minimum((lands - lifts) / STEP_TIME, 1) ** 2
        arcs[:, foot] = height * np.sin(np.pi * (times - lifts) / np.maximum(lands - lifts, rot.TINY)) ** 2
    return arcs
