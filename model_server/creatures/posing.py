"""AutoPose for creatures: the likeliest pose that meets the targets, found by IK with a prior as its posture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from ..arrays import Array
from ..errors import PoiseError
from ..motion import ik
from ..motion import rotations as rot
from ..motion.contacts import sole_points
from ..motion.ik_tasks import AimTask, RotationTask
from ..motion.motion import Motion
from ..one_thread import one_thread
from ..posing.finite import require_finite
from ..rigs.humanoid import FORWARD
from .creature import Creature
from .posing_anatomy import floor_limit, knee_limits, looseness, unlocked
from .posing_goals import STILL, Goals, grounded, over_paws
from .prior import PosePrior, turns_of
from .prior_quadruped import quadruped_prior

POSTURE_WEIGHT, PAW_WEIGHT, FACING_WEIGHT = 0.1, 0.3, 12.0
FREE_HEADING, KEPT_HEADING = 10.0, 0.1  # variances
BLUR = 0.03  # leg lengths to which a prior is expected to explain the targets
MOST_STRETCH = 0.35  # of a leg's length, for a paw that is a loose bone
AT_REST, LEAVES_REST = np.radians(0.5), 0.15  # the latter in leg lengths
NEAR_ENOUGH = 5e-4
ROUGH_STEPS = 8


@dataclass(frozen=True)
class CoupledPostureTask:
    """Joints keep their angles, and give way together. Error: whitening @ log(inverse(target) @ local rotation)."""

    targets: Array  # (joints, 3, 3)
    covariance: Array  # (3 joints, 3 joints)

    def linearise(self, state: ik.State) -> tuple[Array, Array]:
        return self._jacobian[:, 3:] @ rot.log(rot.inverse(self.targets) @ state.local).ravel(), self._jacobian

    @cached_property
    def _jacobian(self) -> Array:
        whitening = dtrtri(dpotrf(self.covariance, lower=True)[0], lower=True)[0]
        return np.c_[np.zeros((len(whitening), 3)), POSTURE_WEIGHT * whitening]


@one_thread()
def pose_creature(
    body: Creature,
    current: Motion,
    targets: Mapping[str, Array],
    *,
    floor: float,
    keep_pose: bool = True,
    rotations: Mapping[str, Array] | None = None,
    look_at: Mapping[str, Array] | None = None,
    balance: bool = False,
    prior: PosePrior | None = None,
) -> Motion:
    """As `solve_pose`. Without a `prior`, a quadruped has the shipped one, and any other creature has IK alone."""
    if not (targets or rotations or look_at):
        raise PoiseError('There is no target. Give at least one, such as {"head": (x, y, z)}.')
    require_finite(current)
    goals = Goals.of(body, current, targets, rotations or {}, look_at or {}, floor)
    return Poser(body, current, goals, keep_pose, prior or quadruped_prior(body)).solved(balance)


@dataclass(frozen=True, eq=False)
class Poser:
    body: Creature
    current: Motion
    goals: Goals
    keep_pose: bool
    prior: PosePrior | None

    def solved(self, balance: bool = False) -> Motion:
        body, pose = self.body, unlocked(self.body, self._start, self.goals.points)
        shares = None if self.prior is None else self._shares_now if self.keep_pose else self.prior.mixture.shares
        if self.prior is not None and len(self.prior.mixture.shares) > 1:
            pose = self._solved(pose, shares, ROUGH_STEPS)
            shares = self._shares(self.prior, pose)
        pose = self._solved(pose, shares)
        if self.goals.worst_miss(pose) > NEAR_ENOUGH * body.leg_length:  # the solver stops early while supports strain
            pose = self._solved(pose, shares)
        if balance:
            pose = self._solved(pose, shares, more=over_paws(body, pose, self.goals.floor))
        return _with_loose_paws_stretched(body, pose, self.goals)

    def _solved(self, start: Motion, shares: Array | None, steps: int = 50, more: Sequence[ik.Task] = ()) -> Motion:
        tasks = [self._posture(shares, start), *self._facings, *more]
        state, pulls = ik.State(start, self.body.leg_length), self.goals.pulls(self.body, self.current)
        return ik.solve(state, tasks, steps, goal=pulls, limits=self._limits)

    @cached_property
    def _start(self) -> Motion:
        """The present pose, or the usual one. Unless it stays on supports, it goes to the targets as one piece."""
        pose = self.current
        if not self.keep_pose:
            turns = np.zeros((len(pose.skeleton), 3)) if self.prior is None else self._usual.reshape(-1, 3)
            local = rot.exp(turns)[None]
            local[0, 0] = rot.about_z(rot.heading(pose.local[0, 0])) @ local[0, 0]
            pose = Motion(pose.skeleton, pose.times, pose.root, local)
        elif self.goals.supports:
            return pose
        turn, shift = self.goals.carrying(self.body, pose)
        local = pose.local.copy()
        local[0, 0] = turn @ local[0, 0]
        return replace(pose, root=pose.root @ turn.T + shift, local=local)

    @cached_property
    def _looseness(self) -> Array:
        return looseness(self.body) * (1 if self.prior is None else np.repeat(self.prior.slack, 3))

    @cached_property
    def _usual(self) -> Array:
        assert self.prior is not None
        return self.prior.mixture.shares @ self.prior.mixture.means

    @cached_property
    def _shares_now(self) -> Array:
        assert self.prior is not None
        return self._shares(self.prior, self.current)

    @cached_property
    def _own_share(self) -> float:
        """Nobody chose the rest pose, so the farther the targets lead from it, the more it gives way to the prior."""
        if np.abs(turns_of(self.current)).max() > AT_REST:
            return 1.0
        moves = [np.linalg.norm(point - self.current.positions[0, joint]) for joint, point in self.goals.places.items()]
        return max(1 - float(max(moves)) / (LEAVES_REST * self.body.leg_length), 0.0)

    def _shares(self, prior: PosePrior, pose: Motion) -> Array:
        """How well each part of the prior explains where the targeted joints lie in a pose, wherever that stands."""
        state = ik.State(pose, self.body.leg_length)
        jacobian = state.point_jacobian[list(self.goals.places)].reshape(-1, state.unknowns)
        jacobian = np.r_[jacobian, state.turn_jacobian[list(self.goals.rotations)].reshape(-1, state.unknowns) / 4]
        view, placing = jacobian[:, 3:], np.c_[jacobian[:, :3], jacobian[:, 3:6] @ state.local[0, 2]]
        noise = view @ self._looseness @ view.T + 100 * placing @ placing.T
        return prior.mixture.given(
            view, view @ turns_of(pose)[0], noise + BLUR**2 * np.eye(len(view)), prior.temperature
        )

    def _posture(self, shares: Array | None, near: Motion) -> CoupledPostureTask:
        """A kept pose changes only by as much as the prior's choice has."""
        mean, covariance = np.zeros(3 * len(near.skeleton)), self._looseness.copy()
        if self.prior is not None and shares is not None:
            mean, learned = self.prior.mixture.blended(shares)
            covariance += learned
            mean = mean - self._own_share * self._shares_now @ self.prior.mixture.means if self.keep_pose else mean
        targets = rot.exp(mean.reshape(-1, 3))
        targets = self.current.local[0] @ targets if self.keep_pose else targets
        heading = self._start.local[0, 0] if self.keep_pose else near.local[0, 0]
        targets[0] = _turned_toward(targets[0], heading)
        upright = targets[0, 2]
        covariance[:3, :3] += (KEPT_HEADING if self.keep_pose else FREE_HEADING) * np.outer(upright, upright)
        return CoupledPostureTask(targets, covariance)

    @cached_property
    def _facings(self) -> list[ik.Task]:
        body, goals = self.body, self.goals
        wanted = self._flat_paws() | {joint: (turn, FACING_WEIGHT) for joint, turn in goals.rotations.items()}
        tasks: list[ik.Task] = []
        for stump in body.stumps & wanted.keys():  # it can only turn with the bone that it ends
            wanted[body.skeleton.parents[stump]] = wanted.pop(stump)
        if wanted:
            turns, weights = zip(*wanted.values(), strict=True)
            tasks.append(RotationTask(np.array(list(wanted)), np.array(turns), np.array(weights)))
        if goals.look_at:
            points = np.array(list(goals.look_at.values())) / body.leg_length
            tasks.append(AimTask(np.array(list(goals.look_at)), FORWARD, points, np.full(len(points), FACING_WEIGHT)))
        return tasks

    def _flat_paws(self) -> dict[int, tuple[Array, float]]:
        """A paw that stays keeps its rotation, and one that is put on the floor lies flat if the body is upright."""
        body, current, found = self.body, self.current, {}
        was_down = grounded(body, sole_points(body, current)[0, ..., 2].min(axis=1), self.goals.floor)
        hips = self._start.local[0, 0]
        flat, upright = _turned_toward(rot.IDENTITY, hips), float(np.clip(2 * (1 - abs(hips[2, 0])) - 0.6, 0, 1))
        for leg, sole, stood in zip(body.legs, body.soles, was_down.tolist(), strict=True):
            if leg.end in body.stumps or (place := self.goals.places.get(leg.end)) is None:
                continue
            weight = upright * body.stands * float(grounded(body, place[2] + sole[0, 2], self.goals.floor))
            turn = flat
            if self.keep_pose:
                moved = np.linalg.norm(place - current.positions[0, leg.end]) / body.leg_length
                stays = float(np.clip(1 - 2 * (moved - STILL), 0, 1))
                turn = rot.slerp(flat, current.rotations[0, leg.end], stays)
                weight = stays * max(stood, weight) + (1 - stays) * weight
            found[leg.end] = turn, PAW_WEIGHT * weight
        return found

    @cached_property
    def _limits(self) -> list[ik.Limit]:
        allowed = ik.State(self.current, self.body.leg_length) if self.keep_pose else None
        return [*knee_limits(self.body, allowed), floor_limit(self.body, self.goals.floor, self.goals.points, allowed)]


def _turned_toward(rotation: Array, other: Array) -> Array:
    """Turned about the vertical to be as near to the other as it can."""
    between = other @ rotation.T
    return rot.about_z(np.arctan2(between[1, 0] - between[0, 1], between[0, 0] + between[1, 1])) @ rotation


def _with_loose_paws_stretched(body: Creature, pose: Motion, goals: Goals) -> Motion:
    """Such a rig is made to stretch, so a paw goes a little past its leg's reach."""
    skeleton = body.skeleton
    legs = [leg for leg in body.legs if leg.end in body.loose and leg.end in goals.points]
    if not legs:
        return pose
    offsets = np.array(skeleton.offsets if pose.offsets is None else pose.offsets[0])
    for leg in legs:
        miss = (goals.points[leg.end] - pose.positions[0, leg.end]) @ pose.rotations[0, leg.joints[-2]]
        present = offsets[leg.end] - skeleton.offsets[leg.end]
        most = max(MOST_STRETCH * leg.length, float(np.linalg.norm(present)))
        stretch = rot.unit(present + miss) * min(float(np.linalg.norm(present + miss)), most)
        offsets[leg.end] = skeleton.offsets[leg.end] + stretch
    return replace(pose, offsets=offsets[None])
