"""The path of the centre of mass: the nearest to the original that gravity and the ground could produce.

The unknown is the shift from the original path, in the units of `forces`. At less than full strength a rule
forgives that share of what the original does against it.
"""

import numpy as np

from ..arrays import Array
from ..creatures.creature import Creature
from ..motion import rotations as rot
from ..motion.contacts import runs
from ..motion.motion import Motion
from ..steps import Steps, finish
from . import forces
from .banded import BEND, VALUE, Terms, minimise_in_steps
from .forces import SLACK, strongest_push, weight_of
from .paws import rest_centre
from .shot import Shot

EFFORT = 0.35  # seconds that a take-off or a landing lasts
LULL = 0.65  # the share of the peaks on either side to which its force may drop
PREPARATION = 0.5  # seconds that it takes to shift the weight
DEEPEST_FOLD = 0.42  # the shortest distance from hip to ankle, as a share of the straight leg
STRAIGHT = 0.99
LOWEST_BELLY = 0.65  # of the height of a creature's centre at rest
LIMB_LAG = 1.2  # the hips move this much for each unit that the centre does, since planted legs stay behind
# An impact of 1 adds a dip as deep as the body travels in these seconds, and deepest after these.
DIP, DIP_DELAY = 0.045, 0.16
# Weights of what exceeds each limit, against 1 for the shift itself.
PUSH_WEIGHT, EFFORT_WEIGHT, FRICTION_WEIGHT, BALANCE_WEIGHT, REACH_WEIGHT = 30.0, 5.0, 5.0, 6.0, 100.0


def feasible_shift(shot: Shot, posed: Motion, *, roughly: bool = False) -> Array:
    """`shift_in_steps`, all at once."""
    return finish(shift_in_steps(shot, posed, roughly=roughly))


def shift_in_steps(shot: Shot, posed: Motion, *, roughly: bool = False, wanted: Array | None = None) -> Steps[Array]:
    """(frames, 3) shift of the original centre of mass, in scene units. Limits are linearised about `posed`.

    `roughly` leaves out those that need `posed` to have about the right forces already. The shift stays near
    `wanted`, or else small.
    """
    leg, style = shot.body.leg_length, shot.style
    shift = (shot.mass.centre(posed) - shot.centre) / leg
    force = _force(shot)
    lacking = forces.acceleration_of(shot) + np.outer(shot.pulls * shot.pace**2 / leg, rot.UP)
    falling = _along(shot, rot.IDENTITY, style.flight * lacking).times(shot.flight_weights)
    directions = forces.outline_directions(shot)
    limits = _reach_limits(shot, posed, shift)
    if isinstance(shot.body, Creature):
        limits.append(_belly_limit(shot, shot.body))
    if style.force:
        least = np.zeros(len(shift)) if roughly else style.force * _least_push(shot, _force(shot, shift)[:, 2])
        limits += [_relaxed(terms, style.force) for terms in _force_limits(shot, force, least, directions[:, :8])]
    if style.balance and not roughly:
        limits.append(_relaxed(_balance_limits(shot, posed, shift, force, directions), style.balance))
    astray = np.zeros_like(shift) if wanted is None else -wanted / leg
    return leg * (yield from minimise_in_steps([falling, *shot.keep_close(astray)], limits))


def impact_dips(shot: Shot, shift: Array) -> Array:
    """(frames, 3) how much deeper than under `shift` the body sinks before each flight and after it."""
    dips, speeds = np.zeros(len(shift)), np.diff(shot.centre[:, 2] + shift[:, 2]) * shot.motion.fps
    for start, stop in runs(~shot.flying):
        since = np.arange(stop - start) / shot.motion.fps / DIP_DELAY
        # A short stand between two flights, as in a run, has room for one shallower dip.
        bump = since**2 * np.exp(2 * (1 - since)) * np.minimum(since[::-1], 1)
        landing = max(-speeds[start - 1], 0) if start else 0
        take_off = max(speeds[stop - 1], 0) if stop < len(shift) else 0
        dips[start:stop] = np.maximum(landing * bump, take_off * bump[::-1] / 2)
    return -np.outer(shot.style.impact * DIP * dips * shot.standing * shot.away_from(shot.pinned, DIP_DELAY), rot.UP)


def _relaxed(limits: Terms, strength: float) -> Terms:
    return Terms(limits.slopes, limits.offsets - (1 - strength) * np.maximum(limits.offsets, 0))


def _force(shot: Shot, shift: Array | None = None) -> Array:
    return forces.acceleration_of(shot, shift) + weight_of(shot) * rot.UP


def _along(shot: Shot, directions: Array, force: Array) -> Terms:
    """The force on the shifted path along each direction, given the original `force`."""
    return Terms.of(BEND * shot.pace**2, directions, rot.dot(directions, force[:, None])[..., 0])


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
            least[effort] = LULL * np.clip(np.minimum(before, after), 0, strongest_push(shot) * weight_of(shot))
    return least


def _force_limits(shot: Shot, force: Array, least: Array, directions: Array) -> list[Terms]:
    """The ground only pushes, no harder than legs can, and within the cone of friction."""
    weight, up = weight_of(shot), rot.UP[None]
    pulls = _along(shot, -up, force - least[:, None] * rot.UP)
    strains = _along(shot, up, force - strongest_push(shot) * weight * rot.UP)
    slips = _along(shot, directions - shot.style.friction * up, force + SLACK * weight * rot.UP)
    # A hand that holds on can pull the body down or aside.
    return [
        pulls.times(PUSH_WEIGHT * shot.unaided),
        strains.times(EFFORT_WEIGHT * shot.standing),
        slips.times(FRICTION_WEIGHT * shot.unaided),
    ]


def _balance_limits(shot: Shot, posed: Motion, shift: Array, force: Array, directions: Array) -> Terms:
    """The centre of pressure stays within the support.

    With the centre c at height h, force f and torque t, it lies at c + (up x t - h f) / f_z. Each limit is
    multiplied through by f_z; that and h are taken from `posed`, which makes it linear.
    """
    leg, weight = shot.body.leg_length, weight_of(shot)
    push = np.maximum(_force(shot, shift)[:, 2:], 0)
    height = shift[:, 2:] + (shot.centre[:, 2:] - shot.supports.ground[:, None]) / leg
    torque = rot.cross(rot.UP, forces.torque_on(shot, posed))
    tipping = rot.dot(directions, torque[:, None])[..., 0] - SLACK * np.maximum(weight - push, 0)
    # A pin leaves no time to prepare for a jolt beside it, and catching that fall would take the body far away.
    prepared = np.minimum(shot.seconds_from(shot.pinned) / PREPARATION, 1) ** 2
    leaning = Terms.of(VALUE, directions * push[..., None], forces.outside_support(shot, directions) * push + tipping)
    limits = leaning + _along(shot, directions, force).times(-height)
    return limits.times(BALANCE_WEIGHT / weight * shot.unaided * prepared)


def _belly_limit(shot: Shot, body: Creature) -> Terms:
    """Legs that sprawl or zigzag could fold until the trunk is in the ground."""
    room = np.maximum(shot.centre[:, 2] - shot.supports.ground - LOWEST_BELLY * rest_centre(body)[2], 0)
    return Terms.of(VALUE, -rot.UP[None], -room[:, None] / body.leg_length).times(REACH_WEIGHT * shot.standing)


def _reach_limits(shot: Shot, posed: Motion, shift: Array) -> list[Terms]:
    """A limb on the ground neither stretches nor folds flat, unless the original already does."""
    used = np.flatnonzero(shot.supports.fixed.any(axis=0) | (np.arange(len(shot.limbs)) < len(shot.body.legs)))
    upper, end = [shot.limbs[limb].upper for limb in used], [shot.limbs[limb].end for limb in used]
    at, full = shot.motion.positions / shot.body.leg_length, shot.limb_lengths[:, used] / shot.body.leg_length
    original = rot.length(at[:, upper] - at[:, end])[..., 0]
    spans = posed.positions[:, upper] / shot.body.leg_length - at[:, end]
    slopes = LIMB_LAG * rot.unit(spans)
    unshifted = rot.length(spans)[..., 0] - rot.dot(slopes, shift[:, None])[..., 0]
    too_long = Terms.of(VALUE, slopes, unshifted - np.maximum(original, STRAIGHT * full))
    too_short = Terms.of(VALUE, -slopes, np.minimum(original, DEEPEST_FOLD * full) - unshifted)
    return [terms.times(REACH_WEIGHT * shot.supports.fixed[:, used]) for terms in (too_long, too_short)]
