"""How readily each joint gives, and what a body cannot do, as IK tasks."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.ik import State, Task
from ..motion.ik_tasks import BendTask, FloorTask, RangeTask
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid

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
    "hand": ((-140, -85, -60), (140, 85, 60)),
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
    """Joints stay in range and out of the floor. What the pose `allowed` does is never held against it."""
    bend, ranges, above = _bend_limits(body), _range_limits(body), _floor_limits(body)
    above = replace(above, levels=above.levels + floor / body.leg_length)
    if allowed is None:
        return [bend, ranges, above]
    state = State(allowed, body.leg_length)
    bends, turns = bend.bends(state), ranges.turns(state)
    # A limb that straightens fast pops. One that was bent resists the last few degrees.
    softening = replace(bend, least=np.minimum(bends, SOFT_BEND), most=bend.most + np.pi, weight=SOFT_WEIGHT)
    return [
        softening,
        replace(bend, least=np.minimum(bend.least, bends), most=np.maximum(bend.most, bends)),
        replace(ranges, least=np.minimum(ranges.least, turns), most=np.maximum(ranges.most, turns)),
        replace(above, levels=np.minimum(above.levels, above.heights(state))),
    ]


@lru_cache(maxsize=32)
def _bend_limits(body: Humanoid) -> BendTask:
    limbs = body.limbs
    hinges = np.array([limb.hinge for limb in limbs], dtype=float)
    bones = rot.unit(body.skeleton.offsets[[limb.end for limb in limbs]])
    return BendTask(
        joints=np.array([limb.middle for limb in limbs]),
        hinges=hinges,
        bones=bones,
        inward=rot.cross(hinges, bones),
        least=np.zeros(len(limbs)),
        most=np.full(len(limbs), DEEPEST_BEND),
        weight=LIMIT_WEIGHT,
    )


@lru_cache(maxsize=32)
def _range_limits(body: Humanoid) -> RangeTask:
    bounds = {
        joint: np.sort(np.radians(RANGES[part]) * ((1, -1, -1) if name.endswith(".R") else 1), axis=0)
        for joint, name in enumerate(body.skeleton.names)
        if (part := name.partition(".")[0]) in RANGES
    }
    least, most = np.stack(list(bounds.values()), axis=1)
    return RangeTask(np.array(list(bounds)), least, most, RANGE_WEIGHT)


@lru_cache(maxsize=32)
def _floor_limits(body: Humanoid) -> FloorTask:
    count = len(body.skeleton)
    resting = np.minimum(FLESH, body.skeleton.rest[:, 2] / body.leg_length / 2)
    return FloorTask(
        joints=np.array([*range(count), *np.repeat(body.feet, 2)]),
        offsets=np.concatenate([np.zeros((count, 3)), body.soles.reshape(4, 3) / body.leg_length]),
        levels=np.concatenate([resting, np.zeros(4)]),
        weight=LIMIT_WEIGHT,
    )
