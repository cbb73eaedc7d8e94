"""Feet that stand where the source's stand, on legs and soles of other proportions.

Both motions share one place here: their floor is z = 0, and the source's lengths times `scale` are the target's.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.contacts import planted_feet, sole_points
from ..motion.limb_ik import SOFT_ZONE, reach
from ..motion.motion import Motion
from ..motion.slip import without_slip
from .humanoid import Humanoid

# In leg lengths: sole heights over which a foot stops touching, and over which the floor stops mattering.
TOUCHING, NEAR_FLOOR = (0.05, 0.12), (0.2, 0.5)
AS_STILL = 0.05  # leg lengths a second
MOST_SWIVEL_HELD = np.radians(20)  # a pirouette still turns the foot
EASING_POWER = 1.3  # at 1, a big foot's ankle would travel about as far as the source's; more errs toward still
# In seconds.
BLUR, DIP_TIME = 0.03, 0.08
# The share of a planted foot's creep that is kept. Removing it all would let a long shuffle leave the body behind.
CREEP_KEPT = 0.25


def plant_feet(
    source: Humanoid, original: Motion, target: Humanoid, motion: Motion, creep: float = CREEP_KEPT
) -> Motion:
    """`motion`, with the target's soles following those of the source in `original`."""
    scale = target.leg_length / source.leg_length
    source_soles = scale * sole_points(source, original)
    heights = source_soles[..., 2].min(axis=2) / target.leg_length
    planted = _blurred(planted_feet(source, original).astype(float), BLUR, original)
    grounded = np.maximum(np.interp(heights, NEAR_FLOOR, (1, 0)), _blurred(planted, 3 * BLUR, original))
    stance = np.maximum(np.interp(heights, TOUCHING, (1, 0)), planted)

    motion = _with_calmer_feet(target, motion, _easing(source, target), grounded, stance)
    levers = rot.apply(motion.rotations[:, target.feet, None], target.soles)
    ankles = _hips(target, motion) + scale * (original.positions[:, source.feet] - _hips(source, original))
    standing = np.maximum(heights, 0) * target.leg_length - levers[..., 2].min(axis=2)
    ankles[..., 2] += grounded * (standing - ankles[..., 2])
    if len(motion) > 1:
        kept = 1 - (1 - creep) * _between_frames(planted)[..., None, None]
        wanted = _steps(scale * original.positions[:, source.feet], source_soles)
        slip = _steps(ankles, ankles[:, :, None] + levers) - kept * wanted
        # The stillest point of the source's foot is its pivot, and the one that must not slip.
        stillness = 1 / (rot.length(wanted) * motion.fps / target.leg_length + AS_STILL) ** 2
        slip = (stillness * slip).sum(axis=2) / stillness.sum(axis=2)
        ankles[..., :2] += without_slip(slip, _between_frames(stance), motion.times)
    return reach(lowered_to_reach(target, motion, ankles, stance), target.legs, ankles)


def _hips(body: Humanoid, motion: Motion) -> Array:
    return motion.positions[:, [leg.upper for leg in body.legs]]


def _blurred(values: Array, seconds: float, motion: Motion) -> Array:
    return gaussian_filter1d(values, seconds * motion.fps, axis=0, mode="nearest") if len(motion) > 1 else values


def _between_frames(values: Array) -> Array:
    return (values[1:] + values[:-1]) / 2


def _easing(source: Humanoid, target: Humanoid) -> float:
    """The share of its roll and swivel that a big foot on a short leg gives up, to move no more than the source's."""
    # Height counts double, since a tall ankle swings forward as soon as the foot tilts.
    sizes = [float(rot.length(body.soles[:, 1] * (1, 1, 2)).mean()) / body.leg_length for body in (source, target)]
    return max(0.0, 1 - (sizes[0] / sizes[1]) ** EASING_POWER)


def _with_calmer_feet(body: Humanoid, motion: Motion, easing: float, grounded: Array, stance: Array) -> Motion:
    world = motion.rotations.copy()
    feet = world[:, body.feet]
    # The feet of someone who sits or lies on the floor are not rolling, nor is one that is upside down.
    hip_height = (_hips(body, motion)[..., 2] - body.ankle_height) / body.leg_length
    share = easing * np.interp(hip_height, (0.2, 0.6), (0, 1)) * np.interp(feet[..., 2, 2], (-0.95, -0.5), (0, 1))
    feet = rot.exp(rot.log(rot.between(feet[..., 2], rot.UP)) * (share * grounded)[..., None]) @ feet
    if len(motion) > 1:
        swivel = np.diff(np.unwrap(rot.heading(feet), axis=0), axis=0) * _between_frames(share)
        change = without_slip(swivel[..., None], _between_frames(stance), motion.times)[..., 0]
        feet = rot.about_z(MOST_SWIVEL_HELD * np.tanh(change / MOST_SWIVEL_HELD)) @ feet
    world[:, body.feet] = feet
    local = motion.local.copy()
    local[:, body.feet] = body.skeleton.local_rotations(world)[:, body.feet]
    return replace(motion, local=local)


def _steps(ankles: Array, soles: Array) -> Array:
    """(frames - 1, foot, ankle | heel | ball, 2) how far each point moves over the floor."""
    return np.diff(np.concatenate([ankles[:, :, None], soles], axis=2)[..., :2], axis=0)


def lowered_to_reach(body: Humanoid, motion: Motion, ankles: Array, stance: Array) -> Motion:
    """The hips dip, smoothly, wherever a standing leg would fall short or snap straight."""
    hips = _hips(body, motion)
    longest = np.maximum(rot.length(motion.positions[:, body.feet] - hips)[..., 0], (1 - SOFT_ZONE) * body.leg_length)
    to_hips = hips - ankles
    highest = np.sqrt(np.maximum(longest**2 - rot.length(to_hips[..., :2])[..., 0] ** 2, (0.5 * longest) ** 2))
    dip = (stance * np.maximum(to_hips[..., 2] - highest, 0)).max(axis=1)
    if len(motion) > 1:
        dip = _blurred(maximum_filter1d(dip, round(3 * DIP_TIME * motion.fps) | 1), DIP_TIME, motion)
    return replace(motion, root=motion.root - dip[:, None] * rot.UP)
