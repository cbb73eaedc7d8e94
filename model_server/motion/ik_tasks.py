"""Tasks for `ik.solve`. Lengths are in the state's sizes, angles in radians."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from . import rotations as rot
from .ik import State


def _no_rows(state: State) -> tuple[Array, Array]:
    return np.empty(0), np.empty((0, 3 + state.points.size))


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
    last row, which has no slope, holds the rest of its value.
    """

    joints: Array
    targets: Array  # (n, 3)
    weights: Array  # (n,)
    forces: Array  # (n,)

    def linearise(self, state: State) -> tuple[Array, Array]:
        miss = state.points[self.joints] - self.targets
        strain = np.hypot(1, rot.length(miss)[:, 0] * self.weights**2 / self.forces)
        error, jacobian = _rows(miss, state.point_jacobian[self.joints], self.weights / np.sqrt(strain))
        remainder = np.sqrt(((self.forces / self.weights * (strain - 1)) ** 2 / strain).sum(keepdims=True))
        return np.concatenate([error, remainder]), np.concatenate([jacobian, np.zeros((1, jacobian.shape[1]))])


@dataclass(frozen=True)
class RotationTask:
    """Joints take world rotations. Error: log(rotation @ inverse(target)), linearised at zero."""

    joints: Array
    targets: Array  # (n, 3, 3)
    weights: Array  # (n,)

    def linearise(self, state: State) -> tuple[Array, Array]:
        error = rot.log(state.pose.rotations[0, self.joints] @ rot.inverse(self.targets))
        return _rows(error, state.turn_jacobian[self.joints], self.weights)


@dataclass(frozen=True)
class PostureTask:
    """Joints keep their angles. Error: log(inverse(target) @ local rotation), linearised at zero."""

    targets: Array  # (joints, 3, 3)
    stiffness: Array  # (joints, 3) about each joint's own axes

    def linearise(self, state: State) -> tuple[Array, Array]:
        error = rot.log(rot.inverse(self.targets) @ state.pose.local[0]) * self.stiffness
        return error.ravel(), np.diag(np.concatenate([np.zeros(3), self.stiffness.ravel()]))[3:]


@dataclass(frozen=True)
class FloorTask:
    """Points fixed to joints stay above their levels. Error: the depth of each that is below."""

    joints: Array
    offsets: Array  # (n, 3) from the joint, in its axes
    levels: Array  # (n,)
    weight: float

    def heights(self, state: State) -> Array:
        return state.points[self.joints, 2] + rot.dot(state.pose.rotations[0, self.joints, 2], self.offsets)[:, 0]

    def linearise(self, state: State) -> tuple[Array, Array]:
        depths = self.heights(state) - self.levels
        below = depths < 0
        if not below.any():
            return _no_rows(state)
        joints = self.joints[below]
        levers = rot.apply(state.pose.rotations[0, joints], self.offsets[below])
        jacobian = state.point_jacobian[joints] - rot.skew(levers) @ state.turn_jacobian[joints]
        return self.weight * depths[below], self.weight * jacobian[:, 2]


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
    weight: float

    def bends(self, state: State) -> Array:
        turned = rot.apply(state.pose.local[0, self.joints], self.bones)
        # Measured from a right angle, so that the seam at half a turn lies far outside the range.
        return np.pi / 2 - np.arctan2(rot.dot(turned, self.bones), rot.dot(turned, self.inward))[:, 0]

    def linearise(self, state: State) -> tuple[Array, Array]:
        bends = self.bends(state)
        excess = bends - bends.clip(self.least, self.most)
        outside = excess.nonzero()[0]
        jacobian = np.zeros((len(outside), 1 + len(state.points), 3))
        for row, hinge in enumerate(outside):
            jacobian[row, 1 + self.joints[hinge]] = self.hinges[hinge] @ state.pose.local[0, self.joints[hinge]]
        return self.weight * excess[outside], self.weight * jacobian.reshape(-1, 3 + state.points.size)


@dataclass(frozen=True)
class RangeTask:
    """Joints stay in their range. Error: how far each part of the local rotation vector is outside it."""

    joints: Array
    least: Array  # (n, 3)
    most: Array  # (n, 3)
    weight: float

    def turns(self, state: State) -> Array:
        return rot.log(state.pose.local[0, self.joints])

    def linearise(self, state: State) -> tuple[Array, Array]:
        turns = self.turns(state)
        excess = turns - turns.clip(self.least, self.most)
        rows, axes = np.nonzero(excess)
        jacobian = np.zeros((len(rows), 1 + len(state.points), 3))
        if len(rows):
            jacobian[np.arange(len(rows)), 1 + self.joints[rows]] = _log_jacobian(turns[rows])[
                np.arange(len(rows)), axes
            ]
        return self.weight * excess[rows, axes], self.weight * jacobian.reshape(-1, 3 + state.points.size)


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
        facing = state.pose.rotations[0, self.joints] @ self.axis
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

    def linearise(self, state: State) -> tuple[Array, Array]:
        apart = rot.dot(state.points[self.joints] - state.points[self.others], self.directions)[:, 0]
        short = apart < self.distances
        if not short.any():
            return _no_rows(state)
        moves = state.point_jacobian[self.joints[short]] - state.point_jacobian[self.others[short]]
        jacobian = np.einsum("ni,niu->nu", self.directions[short], moves)
        return self.weight * (apart - self.distances)[short], self.weight * jacobian


@dataclass(frozen=True)
class CentreTask:
    """The centre of some masses lies above a point. Error: its distance from there along X and Y."""

    joints: Array
    offsets: Array  # (n, 3) from the joint, in its axes
    masses: Array  # (n,) summing to one
    point: Array  # (2,)
    weight: float

    def linearise(self, state: State) -> tuple[Array, Array]:
        levers = rot.apply(state.pose.rotations[0, self.joints], self.offsets)
        moves = state.point_jacobian[self.joints] - rot.skew(levers) @ state.turn_jacobian[self.joints]
        centre = self.masses @ (state.points[self.joints] + levers)
        return self.weight * (centre[:2] - self.point), self.weight * np.tensordot(self.masses, moves[:, :2], axes=1)
