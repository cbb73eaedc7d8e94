"""The contact lock: feet that the network takes to be standing stay still, flat and on the floor."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.special import expit

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.contacts import lowest_points, runs, sole_points
from ..motion.limb_ik import reach
from ..motion.motion import Motion
from ..motion.slip import without_slip
from ..rigs.foot_transfer import lowered_to_reach
from ..rigs.humanoid import Humanoid

# In leg lengths and seconds.
CONTACT_BLUR, SETTLE_TIME = 0.025, 0.07
STANDS = (0.2, 0.4)  # the odds over which a lock takes hold
NEAR_FLOOR = (0.1, 0.22)  # a still foot that is higher is held up in the air
FLATTENED = np.radians([25, 50])  # a standing foot that is tilted more is on its toes
MOST_SWIVEL_HELD = np.radians(25)


def contact_odds(log_odds: Array, fps: float) -> Array:
    return expit(np.clip(_blurred(log_odds, CONTACT_BLUR, fps), -20, 20))


def locked(body: Humanoid, motion: Motion, odds: Array, levels: Array) -> Motion:
    """`odds` (frames, foot, heel or ball) that a point stands, and `levels` (frames,) of the floor."""
    fps, heights = motion.fps, sole_points(body, motion)[..., 2].min(axis=2) - levels[:, None]
    floors = _floors(levels, heights, odds.max(axis=2) > STANDS[0])
    near = np.interp(heights + levels[:, None] - floors, NEAR_FLOOR, (1, 0))
    stance = np.interp(odds.max(axis=2), STANDS, (0, 1)) * near
    motion = _with_still_soles(body, motion, np.interp(odds.min(axis=2), STANDS, (0, 1)) * near, stance)

    levers, ankles = rot.apply(motion.rotations[:, body.feet, None], body.soles), motion.positions[:, body.feet].copy()
    drop = ankles[..., 2] + levers[..., 2].min(axis=2) - floors
    # A swinging foot takes the correction of the stances beside it, and never goes under the floor.
    spread = _blurred(stance * drop, SETTLE_TIME, fps) / (_blurred(stance, SETTLE_TIME, fps) + 0.15)
    ankles[..., 2] -= np.minimum(stance * drop + (1 - stance) * spread, drop)
    pivots = odds**4 + 1e-9
    pivots = (pivots[1:] + pivots[:-1])[..., None]
    slip = (pivots * np.diff(ankles[:, :, None] + levers, axis=0)).sum(axis=2) / pivots.sum(axis=2)
    ankles[..., :2] += without_slip(slip[..., :2], (stance[1:] + stance[:-1]) / 2, motion.times)
    motion = reach(lowered_to_reach(body, motion, ankles, stance), body.legs, ankles, soft=True)
    return _above_floor(body, motion, np.minimum(levels, floors.min(axis=1)))


def _blurred(values: Array, seconds: float, fps: float) -> Array:
    return gaussian_filter1d(values, seconds * fps, axis=0, mode="nearest")


def _floors(levels: Array, heights: Array, stands: Array) -> Array:
    """(frames, foot) the level under each foot. On stairs, each stance has a tread of its own."""
    floors = np.zeros_like(heights)
    for foot in range(2) if levels.any() else ():
        known = np.full(len(levels), np.nan)
        for start, stop in runs(stands[:, foot]):
            known[start:stop] = np.median(levels[start:stop] + heights[start:stop, foot])
            landing = np.median(levels[start:stop])
            if abs(known[start] - landing) < NEAR_FLOOR[0] and np.ptp(levels[start:stop]) < NEAR_FLOOR[0]:
                known[start:stop] = landing
        floors[:, foot] = np.where(np.isnan(known), levels + np.minimum(heights[:, foot], 0), known)
    return floors


def _with_still_soles(body: Humanoid, motion: Motion, flat: Array, stance: Array) -> Motion:
    world = motion.rotations.copy()
    tilts = rot.log(rot.between(world[:, body.feet][..., 2], rot.UP))
    share = _blurred(flat, CONTACT_BLUR, motion.fps) * np.interp(rot.length(tilts)[..., 0], FLATTENED, (1, 0))
    feet = rot.exp(tilts * share[..., None]) @ world[:, body.feet]
    swivel = np.diff(np.unwrap(rot.heading(feet), axis=0), axis=0)
    change = without_slip(swivel[..., None], (stance[1:] + stance[:-1]) / 2, motion.times)[..., 0]
    world[:, body.feet] = rot.about_z(MOST_SWIVEL_HELD * np.tanh(change / MOST_SWIVEL_HELD)) @ feet
    return motion.with_rotations(world)


def _above_floor(body: Humanoid, motion: Motion, levels: Array) -> Motion:
    """Hands that are under the floor come up to it. For a knee or the back, the body rises over its feet."""
    ends = [limb.end for limb in body.limbs]
    places, flesh = motion.positions[:, ends].copy(), 0.04 * body.leg_length
    places[:, 2:, 2] = np.maximum(places[:, 2:, 2], levels[:, None] + flesh)
    for _ in range(2):
        motion = reach(motion, body.limbs, places)
        sunk = np.maximum(levels - lowest_points(body, motion) - flesh / 2, 0)
        rise = _blurred(maximum_filter1d(sunk, round(2 * SETTLE_TIME * motion.fps) | 1), SETTLE_TIME, motion.fps)
        motion = replace(motion, root=motion.root + rise[:, None] * rot.UP)
    return reach(motion, body.limbs, places)
