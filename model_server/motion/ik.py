"""Full-body IK for one pose: damped Gauss-Newton over a sum of tasks.

The unknowns are the root's move, in units of `size`, then a rotation vector in each joint's own axes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.linalg.lapack import dposv

from ..arrays import Array
from . import rotations as rot
from .motion import Motion

LARGEST_STEP = 0.5  # radians, or sizes
SETTLED, NEARLY_SETTLED = 0.0007, 0.015
FIRST_DAMPING = 1e-3


@dataclass(frozen=True, eq=False)
class State:
    """A pose and its derivatives. `size` is the length that counts as one."""

    pose: Motion
    size: float

    @cached_property
    def points(self) -> Array:
        """(joints, 3) in sizes."""
        return self.pose.positions[0] / self.size

    @cached_property
    def turn_jacobian(self) -> Array:
        """(joints, 3, unknowns): each joint's turn about the world's axes."""
        joints = len(self.pose.skeleton)
        blocks = self.pose.skeleton.ancestry[:, None, :, None] * self.pose.rotations[0].transpose(1, 0, 2)
        return np.concatenate([np.zeros((joints, 3, 3)), blocks.reshape(joints, 3, -1)], axis=2)

    @cached_property
    def point_jacobian(self) -> Array:
        """(joints, 3, unknowns): each joint's move. A bone adds its parent's turn crossed with itself."""
        skeleton = self.pose.skeleton
        parents = skeleton.parent_index
        bones = rot.skew(self.points[parents] - self.points) @ self.turn_jacobian[parents]
        bones[0, :, :3] = rot.IDENTITY
        return (skeleton.ancestry @ bones.reshape(len(skeleton), -1)).reshape(bones.shape)

    def moved(self, step: Array) -> "State":
        pose = self.pose
        local = pose.local @ rot.exp(step[3:].reshape(-1, 3))
        return State(replace(pose, root=pose.root + step[:3] * self.size, local=local), self.size)


class Task(Protocol):
    def linearise(self, state: State) -> tuple[Array, Array]:
        """The weighted error (rows,), which the solver drives to zero, and its Jacobian (rows, unknowns)."""


def solve(start: State, tasks: Sequence[Task], most_steps: int = 50) -> Motion:
    """The pose near `start` with the least sum of squared task errors."""
    state, damping, previous = start, FIRST_DAMPING, 0.0
    error, jacobian = _stacked(tasks, state)
    for _ in range(most_steps):
        normal: Array = jacobian.T @ jacobian
        normal.flat[:: len(normal) + 1] += damping
        step = -dposv(normal.T, error @ jacobian, overwrite_a=True)[1]  # Cholesky, without the wrappers' checks
        largest = np.abs(step).max()
        trial = state.moved(step * min(1.0, LARGEST_STEP / max(largest, rot.TINY)))
        # When steps shrink fast, the one after this would be too small to see.
        if largest < SETTLED or largest < min(NEARLY_SETTLED, previous / 6):
            return trial.pose
        previous = largest
        trial_error, trial_jacobian = _stacked(tasks, trial)
        if trial_error @ trial_error < error @ error:
            state, error, jacobian, damping = trial, trial_error, trial_jacobian, damping / 2
        else:
            damping = max(6 * damping, 0.1)
    return state.pose


def _stacked(tasks: Sequence[Task], state: State) -> tuple[Array, Array]:
    errors, jacobians = zip(*(task.linearise(state) for task in tasks), strict=True)
    return np.concatenate(errors), np.concatenate(jacobians)
