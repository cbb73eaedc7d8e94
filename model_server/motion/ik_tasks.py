"""Tasks for `ik.solve`. Lengths are in the state's sizes, angles in radians."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from . import rotations as rot
from .ik import State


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
    least: Array  # (n,)
    most: Array  # (n,)
    weight: float

    def bends(self, state: State) -> Array:
        turned = rot.apply(state.pose.local[0, self.joints], self.bones)
        # Measured from a right angle, so that the seam at half a turn lies far outside the range.
        return np.pi / 2 - np.arctan2(rot.dot(turned, self.bones), rot.dot(turned, self._inward))[:, 0]

    def linearise(self, state: State) -> tuple[Array, Array]:
        bends = self.bends(state)
        excess = bends - np.clip(bends, self.least, self.most)
        outside = np.flatnonzero(excess)
        jacobian = np.zeros((len(outside), 1 + len(state.points), 3))
        for row, hinge in enumerate(outside):
            jacobian[row, 1 + self.joints[hinge]] = self.hinges[hinge] @ state.pose.local[0, self.joints[hinge]]
        return self.weight * excess[outside], self.weight * jacobian.reshape(-1, 3 + state.points.size)

    @property
    def _inward(self) -> Array:
        return rot.cross(self.hinges, self.bones)
