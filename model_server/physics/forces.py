"""What the ground has to do for a motion, and what it can do. The solver and the analysis share these.

Lengths are in leg lengths and times in `EASE`. "Force" is the ground's force on a unit mass: acceleration plus gravity.
"""

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter1d

from ..arrays import Array
from ..creatures.creature import Creature
from ..motion import rotations as rot
from ..motion.motion import Motion
from .paws import rest_centre
from .shot import EASE, Shot

# Leg lengths/s^2. A giant, or a rig in centimetres, that is keyed at a person's pace could not take a step
# under true gravity, so the ground never asks more of a body than it would of a very tall person.
LEAST_GRAVITY = 9.0
STRONGEST_PUSH = 2.9  # body weights
SLACK = 0.1  # of the body's weight, for sideways forces
# How far the support reaches around a heel or a ball: at rest, and at a run, when the toes bear weight too.
FOOT_RADIUS, RUNNING_RADIUS = 0.04, 0.1
RUNNING_WIDTH = 0.2  # the share of that gain which is sideways too
HEEL_INSET = 0.04  # toes reach well past the ball, but little is behind the heel's point
STROLLING, RUNNING = 0.6, 1.5  # leg lengths/s
# A creature on some of its legs tips toward the next ones, so a paw that is down within this time counts too.
STEP = 0.4  # seconds
PAW_RADII = (0.06, 0.15)  # sideways, and lengthwise, where its bones tell little of how its mass lies
TORQUE_BLUR = 0.04  # seconds; limbs jitter, and torque is their second derivative
_EIGHTHS = np.arange(8) * np.pi / 4


def weight_of(shot: Shot) -> float:
    """Gravity as the limits on the ground take it."""
    return max(shot.gravity / shot.body.leg_length, LEAST_GRAVITY) * EASE**2


def strongest_push(shot: Shot) -> float:
    """In body weights. A cartoon that hangs in the air must leave the ground faster."""
    return STRONGEST_PUSH * (1 + 2 * shot.style.hang_time + shot.style.impact / 2)


def acceleration_of(shot: Shot, shift: Array | None = None) -> Array:
    """(frames, 3) of the centre of mass, once it is moved by `shift`."""
    bend = shot.bend / shot.body.leg_length
    if shift is not None:
        bend = bend + np.diff(shift, 2, axis=0)
    return np.pad(bend, ((1, 1), (0, 0)), mode="edge") * shot.pace**2


def torque_on(shot: Shot, posed: Motion) -> Array:
    """(frames, 3) about the centre of mass."""
    torque = np.pad(np.diff(shot.mass.spin(posed)[0], axis=0), ((1, 1), (0, 0)), mode="edge")
    torque = torque * shot.mass.unchanged(posed)[:, None]
    blurred = gaussian_filter1d(torque, TORQUE_BLUR * posed.fps, axis=0, mode="nearest")
    return blurred * posed.fps * (EASE / shot.body.leg_length) ** 2


def outline_directions(shot: Shot) -> Array:
    """(frames, 12, 3) level directions that outline the support: eight around the feet, four about their line.

    A creature has only the eight, around its trunk.
    """
    if isinstance(shot.body, Creature):
        return rot.about_z(rot.heading(shot.motion.rotations[:, 0])[:, None] + _EIGHTHS)[..., 0]
    facing = rot.heading(shot.motion.rotations[:, shot.body.feet].sum(axis=1))
    left, right = np.moveaxis(shot.supports.points[:, :2].mean(axis=2), 1, 0)
    stance = np.arctan2((left - right)[:, 1], (left - right)[:, 0])
    angles = np.c_[facing[:, None] + _EIGHTHS, stance[:, None] + np.arange(4) * np.pi / 2]
    return np.stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)], axis=-1)


def speed_of(shot: Shot) -> Array:
    """(frames, 1) in leg lengths a second. A run on the spot is a run too, so it is also taken against the feet."""
    feet = shot.supports.points[:, shot.feet].mean(axis=2)
    passing = rot.length(np.gradient(shot.centre[:, None] - feet, axis=0)).min(axis=1) if feet.size else 0.0
    return np.maximum(rot.length(np.gradient(shot.centre, axis=0)), passing) * shot.motion.fps / shot.body.leg_length


def support_radii(shot: Shot, directions: Array) -> Array:
    """(frames, limbs, 2, directions) how far the support reaches around each limb's points."""
    supports, leg = shot.supports, shot.body.leg_length
    lengthwise = np.abs(rot.unit(np.diff(supports.points, axis=2)[:, :, 0] * (1, 1, 0)) @ rot.inverse(directions))
    running = np.interp(speed_of(shot), (STROLLING, RUNNING), (0, 1))[..., None] * np.maximum(lengthwise, RUNNING_WIDTH)
    radius = (FOOT_RADIUS + running * (RUNNING_RADIUS - FOOT_RADIUS))[:, :, None].repeat(2, axis=2)
    if isinstance(shot.body, Creature):
        around = np.hypot(PAW_RADII[0] * np.cos(_EIGHTHS), PAW_RADII[1] * np.sin(_EIGHTHS))
        radius = np.maximum(radius, around + _rest_overhang(shot.body))
    else:
        radius[:, :2, 0] -= HEEL_INSET * lengthwise[:, :2]
    # A foot on a higher step can do more than its place on the plan shows.
    return radius + np.maximum(supports.levels - supports.ground[:, None], 0)[..., None, None] / leg / 2


def outside_support(shot: Shot, directions: Array) -> Array:
    """(frames, directions) how far the original centre of mass lies beyond the support; negative inside."""
    supports = shot.supports
    beyond = np.einsum("tdi,tlpi->tlpd", directions, shot.centre[:, None, None] - supports.points)
    beyond = beyond / shot.body.leg_length - support_radii(shot, directions)
    beyond = np.where(supports.bearing[..., None], beyond, np.inf).min(axis=2)
    for paw in np.flatnonzero(supports.touching.any(axis=0)) if isinstance(shot.body, Creature) else ():
        gaps, (nearest,) = distance_transform_edt(~supports.touching[:, paw], return_indices=True)
        beyond[:, paw] = np.where(gaps[:, None] <= STEP * shot.motion.fps, beyond[nearest, paw], np.inf)
    return np.where(shot.standing[:, None], beyond.min(axis=1, initial=np.inf), 0)


def _rest_overhang(body: Creature) -> Array | float:
    """(8,) how far the centre seems to be beyond the paws at rest. A creature is modelled in balance."""
    if not body.stands:
        return 0.0
    arms = rest_centre(body) - (body.skeleton.rest[body.feet, None] + body.soles).reshape(-1, 3)
    return np.maximum((arms @ rot.about_z(_EIGHTHS)[..., 0].T).min(axis=0), 0) / body.leg_length
