"""The forces from inside the body: tissue that resists, muscles that follow the animation, and balance.

Balance is not physical. It is an outside hand that holds the hips and feet to the animation, until the body is
pushed too far from it.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.easing import ease
from ..motion.motion import Motion
from . import states
from .anatomy import KNEE_SHARE, THIGH_SLACK, THIGH_TONE
from .doll import Doll
from .units import GRAVITY, KILOGRAMS, LEG

# In the simulation's kilograms, metres, radians and seconds.
ARMATURE = 0.002
LEAST_INERTIA, LEAST_TORQUE = 0.01, 1.0
END_RANGE = 0.6  # the torque of stretched tissue at a limit, as a share of the most that gravity exerts
DRY_FRICTION = 0.025  # likewise
# A limp body that has been slow for a while sets, or a balanced knee would topple seconds after the fall.
SLOW, STIRRED, SETTING_TIMES, SET_FRICTION = 0.4, 1.2, (0.9, 1.6), 0.5
MUSCLE_RATE, MUSCLE_DAMPING = 28.0, 0.8  # radians a second at full strength, and the damping ratio
FEEL = 1.7  # the rate goes with this power of the strength, so that a half is visibly loose
MOST_STRETCH = 0.7  # a muscle pulls no harder for a greater error
BALANCE_RATE = 20.0
FOOT_STIFFNESS, FOOT_DAMPING = 8000.0, 120.0
STEADY, LETTING_GO = 0.2, 0.15  # how far half balance lets the hips stray, twice over, and how fast it then fails
MOST_ACCELERATION = 1500.0
RANGE_SLACK = 0.1


class _Aim(NamedTuple):
    """The animation at one moment."""

    place: Array
    velocity: Array
    acceleration: Array
    forces: Array  # that would make an unsupported body move so
    feet: Array  # (feet, 3)
    overlaps: Array


class Muscles:
    """`strengths` (joints,) and `balance` run from 0 to 1. They start at 1, and take `blend_in` to get there."""

    def __init__(self, doll: Doll, track: Motion | None, strengths: Array, balance: float, blend_in: float) -> None:
        self.doll, self._strengths, self._balance, self._blend_in = doll, strengths, balance, blend_in
        physique, chains = doll.physique, doll.physique.chains
        self._feet = np.array(doll.body.feet, dtype=int)
        inertias, torques = _loads(doll)
        self._relaxed, self._torques = physique.relaxed, torques[1:, None]
        self._tone = physique.tone * chains[1:, None] * self._torques
        viscous = 2 * np.r_[0, physique.damping] * np.sqrt(inertias * torques) * chains
        self._viscous = np.r_[0, viscous]
        rate, standing = MUSCLE_RATE * doll.units.haste, physique.standing
        loads = np.maximum(inertias * chains, standing * KILOGRAMS * GRAVITY * LEG / MUSCLE_RATE**2)
        self._loads = np.r_[KILOGRAMS, loads]  # for the hips' travel, their turn, and each other joint
        self._rates = np.r_[[BALANCE_RATE * doll.units.haste] * 2, [rate] * (len(chains) - 1)]
        self._error = np.zeros(doll.model.nv)
        self._lost_at, self._slow_for = np.inf, 0.0
        self._ends_limp = not (balance or strengths.any())
        self._aims: dict[int, _Aim] = {}
        self.is_limp, self.still_after, self.fastest = track is None, blend_in, 0.0
        if track is not None:
            self._times, self._places = doll.units.times(track.times), states.places(track, doll.units)
            self._moves = states.velocities(track, doll.units)
            self.fastest = float(rot.length(self._moves[:, :3]).max())
            moving = np.flatnonzero(np.abs(np.diff(self._places, axis=0)).max(axis=1) > 1e-6)
            if len(moving) and not self._ends_limp:
                self.still_after = max(blend_in, self._times[moving[-1] + 1])

    def pull(self) -> tuple[Array, Array, Array | float]:
        """Apply this step's forces. Returns the joint ranges and the overlaps that the animation needs."""
        doll, data, step = self.doll, self.doll.data, self.doll.units.step
        keyed = 1 - ease(doll.time / self._blend_in) if self._blend_in else 0.0
        strengths = self._strengths + keyed * (1 - self._strengths)
        grip = (self._balance + keyed * (1 - self._balance)) * (1 - ease((doll.time - self._lost_at) / LETTING_GO))
        levels = np.r_[grip, grip, strengths[1:]]
        limp, rates = (1 - levels) ** 2, levels**FEEL * self._rates
        stiffness = (self._loads * rates**2).repeat(3)
        active, passive = (2 * MUSCLE_DAMPING * self._loads * rates).repeat(3), (limp * self._viscous).repeat(3)
        # As armature, springs and dampers act on the end of the step, which no stiffness can upset.
        added = step * (active + passive) + step**2 * stiffness
        added[6:] += ARMATURE
        doll.weigh(added)
        doll.model.dof_frictionloss[6:] = (self._friction() * self._torques[:, 0] * (limp[2:] + 0.01)).repeat(3)
        forces = -passive * data.qvel
        forces[6:] -= (limp[2:, None] * self._tissue()).ravel()
        data.qfrc_applied, data.xfrc_applied[:] = forces, 0
        if self.is_limp:
            return doll.least, doll.most, 0.0

        aim, foot_velocities = self._aim()
        doll.mujoco.mj_differentiatePos(doll.model, self._error, 1.0, data.qpos, aim.place)
        errors = self._error.reshape(-1, 3)
        sizes = rot.length(errors)
        if self._lost_at == np.inf and sizes[0, 0] * (1 - grip) > STEADY * (1 - grip) + STEADY * grip:
            self._lost_at = doll.time if grip else np.inf
        errors = (errors / np.maximum(sizes / MOST_STRETCH, 1)).ravel()
        lag = aim.velocity - data.qvel
        data.qfrc_applied += stiffness * (errors + step * lag) + active * lag
        data.qfrc_applied += (1 - limp).repeat(3) * (aim.forces + added * aim.acceleration)
        feet = self._feet
        holds, at = np.minimum(grip, strengths[feet, None]), data.xpos[1:][feet]
        slips = foot_velocities - doll.velocity_at(feet, at)
        pulls = FOOT_STIFFNESS * holds**2 * (aim.feet - at).clip(-0.1, 0.1) + FOOT_DAMPING * holds * slips
        pulls *= doll.units.haste * 2 / max(len(feet), 2)
        data.xfrc_applied[feet + 1] = np.c_[pulls, rot.cross(at - data.xipos[1:][feet], pulls)]

        heeded = np.minimum(3 * np.r_[grip, strengths], 1)
        turns = doll.physique.about_axes(states.rotation_vectors(aim.place * np.r_[[1] * 7, self._signs(aim.place)]))
        least = doll.least + heeded[2:, None] * np.minimum(turns - RANGE_SLACK - doll.least, 0)
        most = doll.most + heeded[2:, None] * np.maximum(turns + RANGE_SLACK - doll.most, 0)
        heeded = heeded[doll.model.geom_bodyid]
        return least, most, aim.overlaps * np.minimum(heeded, heeded[:, None])

    def _friction(self) -> float:
        doll = self.doll
        if self._ends_limp and doll.time >= self._blend_in:
            self._slow_for = 0.0 if doll.speed > STIRRED else self._slow_for + doll.units.step * (doll.speed < SLOW)
        return float(np.interp(self._slow_for, SETTING_TIMES, (DRY_FRICTION, SET_FRICTION)))

    def _signs(self, place: Array) -> Array:
        """What makes each of a place's quaternions take the same way round as the doll's."""
        same = rot.dot(place[7:].reshape(-1, 4), self.doll.data.qpos[7:].reshape(-1, 4))
        return np.where(same < 0, -1, 1).repeat(4)

    def _tissue(self) -> Array:
        doll = self.doll
        away = doll.turns - self._relaxed
        room = np.maximum(np.where(away > 0, doll.most - self._relaxed, self._relaxed - doll.least), 0.2)
        reached = (away / room).clip(-1, 1)
        torques = self._tone * away + END_RANGE * self._torques * reached * np.square(reached * reached)
        for upper, middle in doll.physique.thighs:
            hip, knee = upper - 1, middle - 1
            length = math.degrees(doll.turns[hip, 0] + KNEE_SHARE * doll.turns[knee, 0])
            stretch = math.radians(length - min(max(length, THIGH_SLACK[0]), THIGH_SLACK[1]))
            torques[hip, 0] += (pull := THIGH_TONE * self._torques[hip, 0] * stretch)
            torques[knee, 0] += KNEE_SHARE * pull
        return doll.physique.about_joints(torques)

    def _aim(self) -> tuple[_Aim, Array]:
        """The animation now, and the velocities of its feet."""
        times, time = self._times, self.doll.time
        sample = min(int(np.searchsorted(times, time, "right")), len(times) - 1) - 1
        if sample not in self._aims or sample + 1 not in self._aims:
            self._aims = {at: self._aims.get(at) or self._sampled(at) for at in (sample, sample + 1)}
        first, second, span = self._aims[sample], self._aims[sample + 1], times[sample + 1] - times[sample]
        share = min((time - times[sample]) / span, 1.0)
        aim = _Aim(*(one + share * (other - one) for one, other in zip(first, second, strict=True)))
        self.doll.mujoco.mj_normalizeQuat(self.doll.model, aim.place)
        return aim, ((second.feet - first.feet) / span).clip(-20 * self.doll.units.haste, 20 * self.doll.units.haste)

    def _sampled(self, sample: int) -> _Aim:
        doll, spare = self.doll, self.doll.spare
        before, after = self._moves[np.clip([sample - 1, sample], 0, len(self._moves) - 1)]
        most = MOST_ACCELERATION * doll.units.haste**2
        velocity, acceleration = (before + after) / 2, ((after - before) / self._times[1]).clip(-most, most)
        overlaps, forces = doll.overlaps(self._places[sample]), np.zeros(doll.model.nv)
        spare.qvel, spare.qacc = velocity, acceleration
        doll.mujoco.mj_comPos(doll.model, spare)
        doll.mujoco.mj_comVel(doll.model, spare)
        doll.mujoco.mj_rne(doll.model, spare, 1, forces)
        return _Aim(self._places[sample], velocity, acceleration, forces, spare.xpos[1:][self._feet], overlaps)


def _loads(doll: Doll) -> tuple[Array, Array]:
    """(joints,) the inertia of all that hangs from each joint in the T-pose, and the most torque from its weight."""
    model, skeleton = doll.model, doll.body.skeleton
    joints = skeleton.ancestry @ model.body_pos[1:]
    arms, masses = joints + model.body_ipos[1:] - joints[:, None], skeleton.ancestry.T * model.body_mass[1:]
    inertias = (masses * rot.dot(arms, arms)[..., 0]).sum(axis=1) + skeleton.ancestry.T @ model.body_inertia[1:].max(1)
    torques = GRAVITY * rot.length((masses[..., None] * arms).sum(axis=1))[:, 0]
    return np.maximum(inertias, LEAST_INERTIA), np.maximum(torques, LEAST_TORQUE)
