"""How readily each joint gives, and what a body cannot do, as IK tasks."""

from functools import lru_cache

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.ik import Limit, State, Task
from ..motion.ik_tasks import BendTask, RangeTask
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from .targets import NO_TARGETS

# About each joint's X, Y and Z. Knees hinge about X and elbows about Z.
STIFFNESS = {
    "hips": (0.4, 0.4, 0.4),
    "spine": (0.5, 0.6, 0.6),
    "chest": (0.5, 0.6, 0.6),
    "neck": (0.35, 0.4, 0.4),
    "head": (0.2, 0.2, 0.2),
    "shoulder": (0.5, 0.4, 0.4),
    "upper_arm": (0.2, 0.1, 0.1),
    "forearm": (0.2, 2.0, 0.1),
    "hand": (0.15, 0.15, 0.15),
    "thigh": (0.1, 0.15, 0.25),
    "shin": (0.1, 2.0, 0.6),
    "foot": (0.1, 0.15, 0.15),
}
# Degrees about X, Y and Z from the T-pose, on the left side: the range of the training data, widened.
RANGES = {
    "spine": ((-45, -35, -40), (70, 35, 40)),
    "chest": ((-40, -35, -40), (50, 35, 40)),
    "neck": ((-45, -35, -45), (55, 35, 45)),
    "head": ((-60, -45, -65), (55, 45, 65)),
    "shoulder": ((-25, -45, -35), (25, 20, 30)),
    "hand": ((-140, -90, -60), (140, 90, 60)),
    "thigh": ((-150, -100, -75), (60, 45, 80)),
    "foot": ((-55, -45, -55), (80, 45, 55)),
}
DEEPEST_BEND = np.radians(160)
SOFT_BEND, SOFT_WEIGHT = np.radians(18), 1.2
FLESH = 0.04  # leg lengths between a joint and the floor that it lies on
LIMIT_WEIGHT, RANGE_WEIGHT = 12.0, 2.0


@lru_cache(maxsize=32)
def stiffness(body: Humanoid) -> Array:
    return np.array([STIFFNESS.get(name.partition(".")[0], (1.0, 1.0, 1.0)) for name in body.skeleton.names])


def limits(body: Humanoid, floor: float, allowed: Motion | None) -> list[Task]:
    """`joint_limits` and the floor's limit together, for a solve that has no targets of its own."""
    from .floor import floor_limit  # it builds on this module

    state = None if allowed is None else State(allowed, body.leg_length)
    return [*joint_limits(body, state), floor_limit(body, floor, NO_TARGETS, state)]


def joint_limits(body: Humanoid, allowed: State | None) -> list[Limit]:
    """Joints stay in range. What the pose `allowed` does is never held against it."""
    bend, ranges = _bend_limits(body, allowed is not None), _range_limits(body)
    if allowed is None:
        return [bend, ranges]
    bends, turns = bend.bends(allowed), ranges.turns(allowed)
    least, most = np.minimum(bend.least, bends), np.maximum(bend.most, bends)
    return [
        BendTask(bend.joints, bend.hinges, bend.bones, bend.inward, least, most, bend.weight),
        RangeTask(ranges.joints, np.minimum(ranges.least, turns), np.maximum(ranges.most, turns), ranges.weight),
    ]


@lru_cache(maxsize=32)
def _bend_limits(body: Humanoid, softened: bool) -> BendTask:
    """A limb that straightens fast pops. When `softened`, a second, weak limit resists the last few degrees."""
    kinds = [(0.0, DEEPEST_BEND, LIMIT_WEIGHT), *[(SOFT_BEND, np.inf, SOFT_WEIGHT)] * softened]
    limbs = body.limbs * len(kinds)
    hinges = np.array([limb.hinge for limb in limbs], dtype=float)
    bones = rot.unit(body.skeleton.offsets[[limb.end for limb in limbs]])
    least, most, weights = np.repeat(kinds, len(body.limbs), axis=0).T.copy()
    joints = np.array([limb.middle for limb in limbs])
    return BendTask(joints, hinges, bones, rot.cross(hinges, bones), least, most, weights)


@lru_cache(maxsize=32)
def _range_limits(body: Humanoid) -> RangeTask:
    bounds = {
        joint: np.sort(np.radians(RANGES[part]) * ((1, -1, -1) if name.endswith(".R") else 1), axis=0)
        for joint, name in enumerate(body.skeleton.names)
        if (part := name.partition(".")[0]) in RANGES
    }
    least, most = np.stack(list(bounds.values()), axis=1)
    return RangeTask(np.array(list(bounds)), least, most, RANGE_WEIGHT)
