"""Turning the whole body about its centre of mass so that its angular momentum holds in flight."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..creatures.creature import Creature
from ..motion import rotations as rot
from ..motion.motion import Motion
from .banded import Terms, minimise
from .limbs import stature
from .shot import EASE, IN_THE_AIR, Shot

STEPS = 6
LARGEST_STEP, SETTLED = 0.5, 1e-3  # radians
# The poses on the ground are the animator's: how much dearer a radian is there than a leg length of shift.
GROUND_STIFFNESS = 3.0
KEPT_PITCH = 1.0  # the same in the air for a creature, whose pitch is its pose. So it starts to rear on the ground
TYPICAL_INERTIA = 0.045  # of a unit mass, in heights of the body squared


def steady_turns(shot: Shot, posed: Motion, turns: Array) -> Array:
    """(frames, 3, 3) turns of the original that conserve momentum, improving on `turns`, which gave `posed`."""
    weights = shot.flight_weights * shot.mass.unchanged(shot.motion) * (shot.style.spin > 0)
    if not weights.any():
        return turns
    momentum, inertia = shot.mass.spin(posed)
    extra = np.broadcast_to(rot.IDENTITY, turns.shape)
    kept = 0.0 if shot.style.spin == 1 else (1 - shot.style.spin) * shot.mass.spin(shot.motion)[0]
    aloft = KEPT_PITCH if isinstance(shot.body, Creature) else IN_THE_AIR
    for _ in range(STEPS):
        torque = _torque(shot, *_turned(momentum, inertia, extra, posed.fps), kept)
        step = minimise([torque.times(weights), *shot.keep_close(rot.log(extra @ turns), GROUND_STIFFNESS, aloft)])
        size = rot.length(step)
        extra = rot.exp(step * LARGEST_STEP / max(size.max(), LARGEST_STEP)) @ extra
        if size.max() < SETTLED:
            break
    return extra @ turns


def steadied(shot: Shot, posed: Motion) -> Motion:
    """`posed` with what torque is left taken out by turning it rigidly in the air, which upsets nothing else."""
    unturned = np.tile(rot.IDENTITY, (len(posed), 1, 1))
    turns = steady_turns(replace(shot, pinned=shot.pinned | ~shot.flying), posed, unturned)
    return turned_about(posed, shot.mass.centre(posed), turns)


def turned_about(motion: Motion, pivots: Array, turns: Array) -> Motion:
    """The whole body turned by `turns` (frames, 3, 3) about `pivots` (frames, 3)."""
    local = motion.local.copy()
    local[:, 0] = turns @ local[:, 0]
    return replace(motion, root=pivots + rot.apply(turns, motion.root - pivots), local=local)


def _turned(momentum: Array, inertia: Array, turns: Array, fps: float) -> tuple[Array, Array]:
    """Momentum and inertia between frames once each frame is turned: L' = Q L + Q I Q^T w, where Q turns at w."""
    between = rot.log(turns[1:] @ rot.inverse(turns[:-1]))
    halfway = rot.exp(between / 2) @ turns[:-1]
    inertia = halfway @ inertia @ rot.inverse(halfway)
    return rot.apply(halfway, momentum) + rot.apply(inertia, between * fps), inertia


def _torque(shot: Shot, momentum: Array, inertia: Array, kept: Array | float) -> Terms:
    """The change of momentum at each frame beyond that of `kept`, linear in small turns a: dL = a x L + I da/dt."""
    fps = shot.motion.fps
    earlier, later = (sign * inertia * fps - rot.skew(momentum) / 2 for sign in (-1, 1))
    slopes = np.concatenate([-earlier[:-1], earlier[1:] - later[:-1], later[1:]], axis=-1)
    torque = Terms(np.pad(slopes, ((1, 1), (0, 0), (0, 0))), np.pad(np.diff(momentum - kept, axis=0), ((1, 1), (0, 0))))
    return torque.times(fps * EASE**2 / (TYPICAL_INERTIA * stature(shot.body) ** 2))
