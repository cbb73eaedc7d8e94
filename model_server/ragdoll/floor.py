"""Where a ragdoll's floor is, when the animator has not said."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..creatures.creature import Body
from ..motion import rotations as rot
from ..motion.contacts import SAME_FLOOR, find_floor, lowest_points, sole_points
from ..motion.motion import Motion
from .nearest import crosses
from .scenery import Obstacle


def standing_level(body: Body, poses: Motion, rest_floor: float) -> float:
    """A level above the rest pose's counts only if two poses stand on it. A single pose up there is in the air."""
    level = find_floor(body, poses, rest_floor)
    soles = sole_points(body, poses)[..., 2].max(axis=2).min(axis=1) if body.legs else lowest_points(body, poses)
    stands = (soles < level + 1.5 * SAME_FLOOR * body.leg_length).sum() >= 2
    return level if stands else min(level, rest_floor)


def under_obstacles(level: float, obstacles: Sequence[Obstacle], points: Array) -> float:
    """Over an obstacle, such as a staircase, the floor is at the foot of it. `points` (n, 3) are the body's."""
    for obstacle in obstacles:
        corners = obstacle.corners(0)
        lowest = float(corners[..., 2].min())
        if lowest < level:
            drop = 2 * (points[:, 2].max() - lowest) * rot.UP
            if any(crosses(point, point - drop, corners).any() for point in points):
                return min(level, *(_lowest(one) for one in obstacles))
    return level


def _lowest(obstacle: Obstacle) -> float:
    samples = np.unique(np.linspace(0, len(obstacle.times) - 1, 9).astype(int)) if obstacle.moves else [0]
    return min(float(obstacle.corners(sample)[..., 2].min()) for sample in samples)
