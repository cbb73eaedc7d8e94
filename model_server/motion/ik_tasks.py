"""Tasks for `ik.solve`. Lengths are in the state's sizes, angles in radians."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..arrays import Array
from . import rotations as rot
from .ik import State

_TIPPING = rot.skew(rot.UP)  # lever @ this is lever x up: how a turn lifts the end of the lever


@lru_cache(maxsize=32)
def _no_rows(unknowns: int) -> tuple[Array, Array]:
    return np.empty(0), np.empty((0, unknowns))


def _rows(error: Array, jacobian: Array, weights: Array) -> tuple[Array, Array]:
    return (error * weights[:, None]).ravel(), (jacobian * weights[:, None, None]).reshape(-1, jacobian.shape[-1])


@dataclass(frozen=True)
class PositionTask:
    """Joints go to world points. Error: position - target."""

    joints: Array
    targets: Array  # (n, 3)
    weights: Array  # (n,)

    def linearise(self, state: State) -> tuple[Array, Array]:
        return _rows(state.points[self.joints] - self.targets, state.point_jacobian[self.joints], self.weights)


@dataclass(frozen=True)
class ReachTask:
    """Joints go to world points, but pull no harder than `forces` on one that is out of reach.

    The squared error is the pseudo-Huber cost of each miss. Reweighted misses give its gradient, and a
    last row, which has no slope, holds the rest of its value. An infinite force makes a plain spring.
    """

    joints: Array | slice
    targets: Array  # (n, 3)
    weights: Array  # (n,)
    forces: Array  # (n,)

    def linearise(self, state: State) -> tuple[Array, Array]:
        miss, strain, weights = self._strained(state)
        weighted = miss * weights
        error, jacobian = np.empty(miss.size + 1), np.zeros((miss.size + 1, state.unknowns))
        error[:-1], error[-1] = weighted.ravel(), np.vdot(weighted * ((strain - 1) / (strain + 1)), weighted) ** 0.5
        np.multiply(state.point_jacobian[self.joints], weights[..., None], jacobian[:-1].reshape(len(miss), 3, -1))
        return error, jacobian

    def closing_pull(self, start: State, end: State) -> Array:
        miss = (end.points[self.joints] - self.targets) * (self._stiffness > 0)
        weights = self._strained(start)[2]
        return (miss * weights * weights).ravel().dot(start.point_jacobian[self.joints].reshape(miss.size, -1))

    def tautness(self, state: State) -> Array:
        """A bone under tension resists swinging, by the tension over its length."""
        miss, _, weights = self._strained(state)
        skeleton, pulls = state.pose.skeleton, -miss * weights * weights
        # Until the solve settles, firm targets overstate their pull. None holds more than the weakest one causes.
        sizes = rot.length(pulls)
        pulls *= np.minimum(1, sizes[self.forces.argmin()] / np.maximum(sizes, rot.TINY))
        bones = state.points - state.points.take(skeleton.parent_index, 0)
        tensions = np.maximum(rot.dot(skeleton.ancestry[self.joints].T.dot(pulls), bones), 0)
        swings = state.point_jacobian - state.point_jacobian.take(skeleton.parent_index, 0)
        rows = (swings * np.sqrt(tensions / (rot.dot(bones, bones) + rot.TINY))[..., None]).reshape(-1, state.unknowns)
        return rows.T.dot(rows)

    def _strained(self, state: State) -> tuple[Array, Array, Array]:
        miss = state.points[self.joints] - self.targets
        strain = np.hypot(1, rot.length(miss) * self._stiffness)
        return miss, strain, self.weights[:, None] / np.sqrt(strain)

    @cached_property
    def _stiffness(self) -> Array:
        """(n, 1) one over the miss at which each pull starts to level off."""
        return (self.weights * self.weights / self.forces)[:, None]


@dataclass(frozen=True)
class RotationTask:
    """Joints take world rotations. Error: log(rotation @ inverse(target)), linearised at zero."""

    joints: Array
    targets: Array  # (n, 3, 3)
    weights: Array  # (n,)

    def linearise(self, state: State) -> tuple[Array, Array]:
        turns = state.rotations.take(self.joints, 0)
        is_there = turns.tobytes() == self.targets.tobytes()  # as at the start of most solves
        error = np.zeros((len(turns), 3)) if is_there else rot.log(turns @ rot.inverse(self.targets))
        return _rows(error, state.turn_jacobian.take(self.joints, 0), self.weights)


@dataclass(frozen=True)
class PostureTask:
    """Joints keep their angles. Error: log(inverse(target) @ local rotation), linearised at zero."""

    targets: Array  # (joints, 3, 3)
    stiffness: Array  # (joints, 3) about each joint's own axes

    def linearise(self, state: State) -> tuple[Array, Array]:
        if state.local is self.targets:
            return np.zeros(self.stiffness.size), self._jacobian
        return (rot.log(rot.inverse(self.targets) @ state.local) * self.stiffness).ravel(), self._jacobian

    @cached_property
    def _jacobian(self) -> Array:
        jacobian = np.zeros((self.stiffness.size, 3 + self.stiffness.size))
        jacobian.ravel()[3 :: self.stiffness.size + 4] = self.stiffness.ravel()
        return jacobian


@dataclass(frozen=True)
class FloorTask:
    """Points fixed to joints stay above their levels. Error: the depth of each that is below."""

    joints: Array
    offsets: Array  # (n, 3) from the joint, in its axes
    levels: Array  # (n,)
    weight: float

    def heights(self, state: State) -> Array:
        return self._places(state)[1][:, 2]

    def passed(self, state: State) -> int:
        return np.count_nonzero(self.heights(state) < self.levels)

    def linearise(self, state: State) -> tuple[Array, Array]:
        levers, places = self._places(state)
        depths = places[:, 2] - self.levels
        if not len(below := (depths < 0).nonzero()[0]):
            return _no_rows(state.unknowns)
        joints, tipping = self.joints[below], levers.take(below, 0).dot(_TIPPING)[:, None]
        jacobian = state.point_jacobian[joints, 2] + (tipping @ state.turn_jacobian.take(joints, 0))[:, 0]
        return self.weight * depths[below], self.weight * jacobian

    def _places(self, state: State) -> tuple[Array, Array]:
        levers = rot.apply(state.rotations.take(self.joints, 0), self.offsets)
        return levers, state.points.take(self.joints, 0) + levers


@dataclass(frozen=True)
class BendTask:
    """Hinges stay in their range. Error: how far each bend is outside it.

    A bend is the angle about `hinges`, in the parent's axes, from `bones` to where the joint turns them.
    """

    joints: Array
    hinges: Array  # (n, 3)
    bones: Array  # (n, 3) unit, at right angles to the hinge
    inward: Array  # (n, 3) where a bend of a right angle turns the bone
    least: Array  # (n,)
    most: Array  # (n,)
    weight: Array | float

    def bends(self, state: State) -> Array:
        turned = state.local.take(self.joints, 0) @ self.bones[..., None]
        # Measured from a right angle, so that the seam at half a turn lies far outside the range.
        return np.pi / 2 - np.arctan2(self.bones[:, None] @ turned, self.inward[:, None] @ turned).ravel()

    def passed(self, state: State) -> int:
        return np.count_nonzero(_excess(self.bends(state), self.least, self.most))

    def linearise(self, state: State) -> tuple[Array, Array]:
        excess = _excess(self.bends(state), self.least, self.most)
        if not len(outside := excess.nonzero()[0]):
            return _no_rows(state.unknowns)
        slopes = ((self.hinges.T * self.weight).T[:, None] @ state.local.take(self.joints, 0))[outside, 0]
        return (self.weight * excess)[outside], _on_own_joints(state, self.joints[outside], slopes)


@dataclass(frozen=True)
class RangeTask:
    """Joints stay in their range. Error: how far each part of the local rotation vector is outside it."""

    joints: Array
    least: Array  # (n, 3)
    most: Array  # (n, 3)
    weight: float

    def turns(self, state: State) -> Array:
        return rot.log(state.local.take(self.joints, 0))

    def passed(self, state: State) -> int:
        return np.count_nonzero(_excess(self.turns(state), self.least, self.most))

    def linearise(self, state: State) -> tuple[Array, Array]:
        turns = self.turns(state)
        excess = _excess(turns, self.least, self.most)
        rows, axes = excess.nonzero()
        if not len(rows):
            return _no_rows(state.unknowns)
        slopes = self.weight * _log_jacobian(turns)[rows, axes]
        return self.weight * excess[rows, axes], _on_own_joints(state, self.joints[rows], slopes)


def _excess(values: Array, least: Array, most: Array) -> Array:
    return values - np.minimum(np.maximum(values, least), most)


def _on_own_joints(state: State, joints: Array, slopes: Array) -> Array:
    """The Jacobian of errors that each depend on one joint's rotation, by `slopes` (n, 3)."""
    jacobian = np.zeros((len(joints), state.unknowns))
    jacobian.reshape(len(joints), -1, 3)[np.arange(len(joints)), 1 + joints] = slopes
    return jacobian


def _log_jacobian(turns: Array) -> Array:
    """d log(exp(turn) @ exp(step)) / d step, to second order in the turn."""
    crossed = rot.skew(turns)
    return rot.IDENTITY + crossed / 2 + crossed @ crossed / 12


@dataclass(frozen=True)
class AimTask:
    """An axis of each joint faces a world point. Error: the axis - the direction to the point."""

    joints: Array
    axis: Array  # (3,) unit, in the joints' axes
    points: Array  # (n, 3)
    weights: Array  # (n,)

    def linearise(self, state: State) -> tuple[Array, Array]:
        facing = state.rotations.take(self.joints, 0) @ self.axis
        away = self.points - state.points[self.joints]
        wanted = rot.unit(away)
        sideways = (rot.IDENTITY - wanted[:, :, None] * wanted[:, None]) / np.maximum(rot.length(away), 1e-2)[..., None]
        jacobian = sideways @ state.point_jacobian[self.joints] - rot.skew(facing) @ state.turn_jacobian[self.joints]
        return _rows(facing - wanted, jacobian, self.weights)


@dataclass(frozen=True)
class ClearanceTask:
    """Joints keep a distance from others along fixed directions. Error: each shortfall."""

    joints: Array
    others: Array
    directions: Array  # (n, 3) unit
    distances: Array  # (n,)
    weight: float

    def room(self, state: State) -> Array:
        between = state.points.take(self.joints, 0) - state.points.take(self.others, 0)
        return rot.dot(between, self.directions)[:, 0] - self.distances

    def passed(self, state: State) -> int:
        return np.count_nonzero(self.room(state) < 0)

    def linearise(self, state: State) -> tuple[Array, Array]:
        room = self.room(state)
        if not len(short := (room < 0).nonzero()[0]):
            return _no_rows(state.unknowns)
        moves = state.point_jacobian.take(self.joints[short], 0) - state.point_jacobian.take(self.others[short], 0)
        return self.weight * room[short], self.weight * (self.directions[short, None] @ moves)[:, 0]


@dataclass(frozen=True)
class CentreTask:
    """The centre of some masses lies above a point. Error: its distance from there along X and Y."""

    joints: Array
    offsets: Array  # (n, 3) from the joint, in its axes
    masses: Array  # (n,) summing to one
    point: Array  # (2,)
    weight: float

    def linearise(self, state: State) -> tuple[Array, Array]:
        levers = rot.apply(state.rotations[self.joints], self.offsets)
        moves = state.point_jacobian[self.joints] - rot.skew(levers) @ state.turn_jacobian[self.joints]
        centre = self.masses @ (state.points[self.joints] + levers)
        return self.weight * (centre[:2] - self.point), self.weight * np.tensordot(self.masses, moves[:, :2], axes=1)
