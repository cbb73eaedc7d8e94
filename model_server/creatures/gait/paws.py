"""Where paws touch the floor, when they stand, and holding them there. These are thresholds, not a trained model."""

from dataclasses import replace

import numpy as np

from ...arrays import Array
from ...motion import rotations as rot
from ...motion.contacts import TOUCH_HEIGHT
from ...motion.motion import Motion
from ...motion.slip import without_slip
from ..creature import Creature
from .leg_ik import reach

# In leg lengths and seconds.
STILL, SLOWEST_WALK, LOWEST = 0.3, 0.15, 0.03
STILL_SHARE = 0.3  # of the body's speed: in a gallop, no paw is as still as in a walk
AGREEMENT = 0.6  # the share of the standing paws' speed that must go one way


def paw_levers(creature: Creature, turns: Array) -> Array:
    """(..., legs, 3) from each paw joint to its ball, given the paws' world rotations. A stump's is right below it."""
    balls = creature.soles[:, 1]
    is_stump = np.array([paw in creature.stumps for paw in creature.feet], dtype=bool)
    return np.where(is_stump[:, None], balls, rot.apply(turns, balls))


def paw_points(creature: Creature, motion: Motion) -> Array:
    """(frames, legs, 3) the point that each paw stands on and rolls over."""
    return motion.positions[:, creature.feet] + paw_levers(creature, motion.rotations[:, creature.feet])


def place_paws(creature: Creature, motion: Motion, points: Array, *, soft: bool = False) -> Motion:
    """Bring the `paw_points` to `points`, or as near as the legs reach."""
    targets = points - paw_levers(creature, motion.rotations[:, creature.feet])
    return with_stumps_aligned(creature, reach(motion, creature.legs, targets, soft=soft))


def with_stumps_aligned(creature: Creature, motion: Motion) -> Motion:
    if not creature.stumps:
        return motion
    local = motion.local.copy()
    local[:, sorted(creature.stumps)] = rot.IDENTITY
    return replace(motion, local=local)


def planted_paws(creature: Creature, motion: Motion, floor: float | None = None, ground: Array | None = None) -> Array:
    """(frames, legs) whether each paw stands still, on `floor` if one is given.

    For a cycle in place, `ground` is its `ground_velocity`. A stance may be as short as two frames.
    """
    points = paw_points(creature, motion)
    planted = np.ones(points.shape[:2], dtype=bool)
    if len(motion) > 1:
        steps, ground = np.diff(motion.times)[:, None, None], np.zeros(3) if ground is None else ground
        speeds = rot.length(np.diff(points, axis=0) / steps + ground)[..., 0]
        pace = rot.length(np.diff(motion.root, axis=0) / steps[:, 0] * (1, 1, 0) + ground)
        still = np.pad(speeds < np.maximum(STILL * creature.leg_length, STILL_SHARE * pace), ((1, 1), (0, 0)))
        planted = still[1:] | still[:-1]
    return planted if floor is None else planted & (points[..., 2] < floor + TOUCH_HEIGHT * creature.leg_length)


def ground_velocity(creature: Creature, motion: Motion) -> Array:
    """(3,) the velocity at which motion in place would travel, told by how its lowest paws slide. Or zero."""
    if len(motion) < 2 or not creature.legs:
        return np.zeros(3)
    points = paw_points(creature, motion) / creature.leg_length
    heights = points[..., 2]
    lowest = heights.min(axis=0)
    down = (heights < lowest + LOWEST) & (lowest < lowest.min() + 2 * TOUCH_HEIGHT)
    slides = (-np.diff(points, axis=0) / np.diff(motion.times)[:, None, None])[down[1:] & down[:-1]] * (1, 1, 0)
    if not len(slides):
        return np.zeros(3)
    velocity = np.median(slides, axis=0)
    agrees = rot.length(velocity) > max(SLOWEST_WALK, AGREEMENT * np.median(rot.length(slides)))
    return velocity * creature.leg_length * agrees


def lock_paws(creature: Creature, motion: Motion, planted: Array, fixed: Array | None = None) -> Motion:
    """Stop each paw from sliding while it is `planted` (frames, legs), and make up the distance in the air.

    `planted` may run from 0 to 1. The `fixed` frames stay as they are.
    """
    if len(motion) < 2 or not creature.legs:
        return motion
    points, firmness = paw_points(creature, motion), planted.astype(float)
    stance = np.minimum(firmness[1:], firmness[:-1])
    points[..., :2] += without_slip(np.diff(points[..., :2], axis=0), stance, motion.times, fixed)
    return place_paws(creature, motion, points, soft=True)
