"""The path of the centre of mass: the nearest to the original that gravity and the ground could produce.

The unknown is the shift from the original path. Lengths are in leg lengths and times in `EASE`, and
"force" is the ground's force on a unit mass: acceleration plus gravity.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.contacts import runs
from ..motion.motion import Motion
from .banded import BEND, VALUE, Terms, minimise
from .shot import EASE, Shot

FRICTION = 1.0
# Leg lengths/s^2. A giant, or a rig in centimetres, that is keyed at a person's pace could not take a step
# under true gravity, so the ground never asks more of a body than it would of a very tall person.
LEAST_GRAVITY = 9.0
STRONGEST_PUSH = 2.9  # body weights
EFFORT = 0.35  # seconds that a take-off or a landing lasts
LULL = 0.65  # the share of the peaks on either side to which its force may drop
# How far the support reaches around a heel or a ball: at rest, and at a run, when the toes bear weight too.
FOOT_RADIUS, RUNNING_RADIUS = 0.04, 0.1
RUNNING = 1.5  # leg lengths/s
TORQUE_BLUR = 0.04  # seconds; limbs jitter, and torque is their second derivative
PREPARATION = 0.5  # seconds that it takes to shift the weight
SLACK = 0.1  # of the body's weight, for sideways forces
DEEPEST_FOLD = 0.42  # the shortest distance from hip to ankle, as a share of the straight leg
STRAIGHT = 0.99
LIMB_LAG = 1.2  # the hips move this much for each unit that the centre does, since planted legs stay behind
# Weights of what exceeds each limit, against 1 for the shift itself.
PUSH_WEIGHT, EFFORT_WEIGHT, FRICTION_WEIGHT, BALANCE_WEIGHT, REACH_WEIGHT = 30.0, 5.0, 5.0, 6.0, 100.0


def feasible_shift(shot: Shot, posed: Motion, *, roughly: bool = False) -> Array:
    """(frames, 3) shift of the original centre of mass, in scene units. Limits are linearised about `posed`.

    `roughly` leaves out those that need `posed` to have about the right forces already.
    """
    leg = shot.body.leg_length
    shift = (shot.mass.centre(posed) - shot.centre) / leg
    force = _force(shot, shot.centre / leg)
    gravity = shot.gravity / leg * EASE**2
    falling = _along(shot, rot.IDENTITY, force + (gravity - _weight(shot)) * rot.UP).times(shot.flight_weights)
    directions = _directions(shot)
    least = np.zeros(len(shift)) if roughly else _least_push(shot, _force(shot, shot.centre / leg + shift)[:, 2])
    limits = [*_force_limits(shot, force, least, directions[:, :8]), *_reach_limits(shot, posed, shift)]
    if not roughly:
        limits.append(_balance_limits(shot, posed, shift, force, directions))
    return minimise([falling, *shot.keep_close(np.zeros_like(shift))], limits) * leg


def _weight(shot: Shot) -> float:
    """Gravity as the limits on the ground take it."""
    return max(shot.gravity / shot.body.leg_length, LEAST_GRAVITY) * EASE**2


def _force(shot: Shot, path: Array) -> Array:
    acceleration = np.pad(np.diff(path, 2, axis=0), ((1, 1), (0, 0)), mode="edge") * shot.pace**2
    return acceleration + _weight(shot) * rot.UP


def _along(shot: Shot, directions: Array, force: Array) -> Terms:
    """The force on the shifted path along each direction, given the original `force`."""
    return Terms.of(BEND * shot.pace**2, directions, rot.dot(directions, force[:, None])[..., 0])


def _directions(shot: Shot) -> Array:
    """(frames, 12, 3) level directions that outline the support: eight around the feet, four about their line."""
    facing = rot.heading(shot.motion.rotations[:, shot.body.feet].sum(axis=1))
    left, right = np.moveaxis(shot.supports.points[:, :2].mean(axis=2), 1, 0)
    stance = np.arctan2((left - right)[:, 1], (left - right)[:, 0])
    angles = np.c_[facing[:, None] + np.arange(8) * np.pi / 4, stance[:, None] + np.arange(4) * np.pi / 2]
    return np.stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)], axis=-1)


def _least_push(shot: Shot, push: Array) -> Array:
    """(frames,) a floor under the upward force, so that a take-off or a landing is one effort and not two.

    Keys that ease into the take-off pose leave a lull before the last shove, which shows as a hitch.
    """
    least, window = np.zeros_like(push), round(EFFORT * shot.motion.fps)
    for start, stop in runs(~shot.flying):
        landing, take_off = start > 0, stop < len(push)
        frames = min(window, (stop - start) // max(1, landing + take_off))
        for effort in [slice(start, start + frames)] * landing + [slice(stop - frames, stop)] * take_off:
            before, after = np.maximum.accumulate(push[effort]), np.maximum.accumulate(push[effort][::-1])[::-1]
            least[effort] = LULL * np.clip(np.minimum(before, after), 0, STRONGEST_PUSH * _weight(shot))
    return least


def _force_limits(shot: Shot, force: Array, least: Array, directions: Array) -> list[Terms]:
    """The ground only pushes, no harder than legs can, and within the cone of friction."""
    weight, up = _weight(shot), rot.UP[None]
    pulls = _along(shot, -up, force - least[:, None] * rot.UP)
    strains = _along(shot, up, force - STRONGEST_PUSH * weight * rot.UP)
    slips = _along(shot, directions - FRICTION * up, force + SLACK * weight * rot.UP)
    weighted = ((pulls, PUSH_WEIGHT), (strains, EFFORT_WEIGHT), (slips, FRICTION_WEIGHT))
    return [terms.times(importance * shot.standing) for terms, importance in weighted]


def _balance_limits(shot: Shot, posed: Motion, shift: Array, force: Array, directions: Array) -> Terms:
    """The centre of pressure stays within the support.

    With the centre c at height h, force f and torque t, it lies at c + (up x t - h f) / f_z. Each limit is
    multiplied through by f_z; that and h are taken from `posed`, which makes it linear.
    """
    leg, weight, supports = shot.body.leg_length, _weight(shot), shot.supports
    centre = shot.centre / leg
    push = np.maximum(_force(shot, centre + shift)[:, 2:], 0)
    height = (centre + shift)[:, 2:] - supports.ground[:, None] / leg
    torque = np.pad(np.diff(shot.mass.spin(posed)[0], axis=0), ((1, 1), (0, 0)), mode="edge")
    torque = gaussian_filter1d(torque, TORQUE_BLUR * posed.fps, axis=0, mode="nearest") * posed.fps * (EASE / leg) ** 2
    tipping = rot.dot(directions, rot.cross(rot.UP, torque)[:, None])[..., 0] - SLACK * np.maximum(weight - push, 0)
    unaided = shot.standing & ~supports.gripping
    # A pin leaves no time to prepare for a jolt beside it, and catching that fall would take the body far away.
    prepared = np.minimum(shot.seconds_from(shot.pinned) / PREPARATION, 1) ** 2
    leaning = Terms.of(VALUE, directions * push[..., None], _outside_support(shot, directions) * push + tipping)
    limits = leaning + _along(shot, directions, force).times(-height)
    return limits.times(BALANCE_WEIGHT / weight * unaided * prepared)


def _outside_support(shot: Shot, directions: Array) -> Array:
    """(frames, directions) how far the original centre of mass lies beyond the support; negative inside."""
    supports, leg = shot.supports, shot.body.leg_length
    beyond = np.einsum("tdi,tlpi->tlpd", directions, shot.centre[:, None, None] - supports.points) / leg
    speed = rot.length(np.gradient(shot.centre, axis=0)) * shot.motion.fps / leg
    radius = np.interp(speed, (0, RUNNING), (FOOT_RADIUS, RUNNING_RADIUS))
    # A foot on a higher step can do more than its place on the plan shows.
    radius = radius + (supports.levels - supports.ground[:, None]) / leg / 2
    outside = np.where(supports.bearing[..., None], beyond - radius[..., None, None], np.inf).min(axis=(1, 2))
    return np.where(shot.standing[:, None], outside, 0)


def _reach_limits(shot: Shot, posed: Motion, shift: Array) -> list[Terms]:
    """A limb on the ground neither stretches nor folds flat, unless the original already does."""
    upper, end = [limb.upper for limb in shot.limbs], [limb.end for limb in shot.limbs]
    at, full = shot.motion.positions / shot.body.leg_length, shot.limb_lengths / shot.body.leg_length
    original = rot.length(at[:, upper] - at[:, end])[..., 0]
    spans = posed.positions[:, upper] / shot.body.leg_length - at[:, end]
    slopes = LIMB_LAG * rot.unit(spans)
    unshifted = rot.length(spans)[..., 0] - rot.dot(slopes, shift[:, None])[..., 0]
    too_long = Terms.of(VALUE, slopes, unshifted - np.maximum(original, STRAIGHT * full))
    too_short = Terms.of(VALUE, -slopes, np.minimum(original, DEEPEST_FOLD * full) - unshifted)
    return [terms.times(REACH_WEIGHT * shot.supports.touching) for terms in (too_long, too_short)]
