"""Full-body IK for one pose: damped Gauss-Newton over a sum of tasks.

The unknowns are the root's move, in units of `size`, then a rotation vector in each joint's own axes.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Protocol

import numpy as np
from scipy.linalg.lapack import dposv, dpotrs

from ..arrays import Array
from . import rotations as rot
from .motion import Motion
from .skeleton import Skeleton

LARGEST_STEP = 0.5  # radians, or sizes
SETTLED, NEARLY_SETTLED = 0.0007, 0.015
FIRST_DAMPING = 1e-3
SLOW_STEPS = 2  # a solve that takes more is usually straining
# The linear model holds so well over a small step that only exact goals show the difference.
SMALL_STEP, SMALL_CLOSING = 0.08, 0.004
# A twist is the velocity of the world's origin, then the spin. These are the root's, along each axis.
_SLIDES = np.eye(6, 3)
# Linear in a point p: [skew(p); I], which makes the twist of a spin about p, and [I, -skew(p)], which moves p by one.
_CROSSING = np.concatenate([rot.skew(rot.IDENTITY), np.zeros((3, 3, 3))], axis=1)
_LEVER_SLOPES = np.stack([_CROSSING.reshape(3, 18), np.roll(_CROSSING, 3, axis=1).swapaxes(1, 2).reshape(3, 18)])
_LEVER_BASE = np.stack([np.eye(6, 3, -3).reshape(1, 18), np.eye(3, 6).reshape(1, 18)])


class State:
    """A pose and its derivatives. `size` is the length that counts as one."""

    def __init__(self, pose: Motion, size: float) -> None:
        self.pose, self.size = pose, size
        self.local, self.rotations = pose.local[0], pose.rotations[0]
        self.points = pose.positions[0] / size  # (joints, 3)
        self.unknowns = 3 + self.points.size

    @property
    def point_jacobian(self) -> Array:
        """(joints, 3, unknowns): each joint's move."""
        return self._jacobians[0]

    @property
    def turn_jacobian(self) -> Array:
        """(joints, 3, unknowns): each joint's turn about the world's axes."""
        return self._jacobians[1]

    @cached_property
    def _jacobians(self) -> tuple[Array, Array]:
        """Each unknown is a twist, which carries the joints below its own."""
        count, carried = len(self.points), _carried(self.pose.skeleton)
        spins, moves = self.points @ _LEVER_SLOPES + _LEVER_BASE
        turning = (spins.reshape(count, 6, 3) @ self.rotations).swapaxes(0, 1).reshape(6, -1)
        twists = np.concatenate([_SLIDES, turning], axis=1)
        return moves.reshape(-1, 6).dot(twists).reshape(count, 3, -1) * carried, twists[3:] * carried

    def moved(self, step: Array) -> "State":
        pose = self.pose
        root, local = pose.root + step[:3] * self.size, pose.local @ rot.nudge(step[3:].reshape(-1, 3))
        return State(Motion(pose.skeleton, pose.times, root, local, pose.offsets), self.size)


@lru_cache(maxsize=32)
def _carried(skeleton: Skeleton) -> Array:
    """(joints, 3, unknowns): 1 where an unknown moves a joint."""
    return np.c_[np.ones(len(skeleton)), skeleton.ancestry].repeat(3, axis=1)[:, None].repeat(3, axis=1)


class Task(Protocol):
    def linearise(self, state: State) -> tuple[Array, Array]:
        """The weighted error (rows,), which the solver drives to zero, and its Jacobian (rows, unknowns)."""


class Limit(Task, Protocol):
    def passed(self, state: State) -> int:
        """How many bounds are passed. `linearise` has a row for each."""


class Goal(Task, Protocol):
    def closing_pull(self, start: State, end: State) -> Array:
        """The gradient, with the weights and slopes at `start`, of what `end` still misses."""

    def tautness(self, state: State) -> Array:
        """(unknowns, unknowns) the curvature that pulling gives the cost, which its Jacobian does not show."""


def solve(
    start: State, tasks: Sequence[Task], most_steps: int = 50, *, goal: Goal | None = None, limits: Sequence[Limit] = ()
) -> Motion:
    """The pose near `start` with the least sum of squared errors of the tasks, the goal and the limits.

    If the first step is small, and passes or clears no bound, its factorisation serves again to close the goal.
    """
    tasks = [*limits, *tasks, *([goal] if goal else [])]
    state, damping, previous = start, FIRST_DAMPING, 0.0
    error, jacobian, parts = _stacked(tasks, state)
    for count in range(most_steps):
        normal: Array = jacobian.T.dot(jacobian)
        if goal and count >= SLOW_STEPS:  # without it, a stretched limb swings to and fro about the straight line
            normal += goal.tautness(state)
        normal.ravel()[:: len(normal) + 1] += damping
        factor, back, _ = dposv(normal.T, error.dot(jacobian), lower=True, overwrite_a=True)  # bare Cholesky
        largest = max(map(abs, back.tolist()))
        trial = state.moved(back * -min(1.0, LARGEST_STEP / max(largest, rot.TINY)))
        # When steps shrink fast, the one after this would be too small to see.
        if largest < SETTLED or largest < min(NEARLY_SETTLED, previous / 6):
            return trial.pose
        if goal and not count and largest < SMALL_STEP:
            closing = dpotrs(factor, goal.closing_pull(state, trial), lower=True)[0]
            is_near = max(map(abs, closing.tolist())) < SMALL_CLOSING
            if is_near and all(one.passed(trial) == len(part) for one, part in zip(limits, parts, strict=False)):
                return trial.moved(-closing).pose
        previous = largest
        trial_error, trial_jacobian, _ = _stacked(tasks, trial)
        if trial_error.dot(trial_error) < error.dot(error):
            state, error, jacobian, damping = trial, trial_error, trial_jacobian, damping / 2
        else:
            damping = max(6 * damping, 0.1)
    return state.pose


def _stacked(tasks: Sequence[Task], state: State) -> tuple[Array, Array, Sequence[Array]]:
    errors, jacobians = zip(*[task.linearise(state) for task in tasks], strict=True)
    return np.concatenate(errors), np.concatenate(jacobians), errors
