"""How readily each joint gives, and what a body cannot do, as IK tasks."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.ik import State
from ..motion.ik_tasks import BendTask, FloorTask
from ..rigs.humanoid import Humanoid

# About each joint's X, Y and Z. Knees hinge about X and elbows about Z.
STIFFNESS = {
    "hips": (0.4, 0.4, 0.4),
    "spine": (0.5, 0.6, 0.6),
    "chest": (0.5, 0.6, 0.6),
    "neck": (0.35, 0.4, 0.4),
    "head": (0.15, 0.15, 0.15),
    "shoulder": (0.5, 0.4, 0.4),
    "upper_arm": (0.2, 0.1, 0.1),
    "forearm": (0.3, 2.0, 0.1),
    "hand": (0.15, 0.15, 0.15),
    "thigh": (0.1, 0.15, 0.25),
    "shin": (0.1, 2.0, 0.6),
    "foot": (0.1, 0.15, 0.15),
}
DEEPEST_BEND = np.radians(160)
FLESH = 0.04  # leg lengths between a joint and the floor that it lies on
LIMIT_WEIGHT = 5.0


@lru_cache(maxsize=32)
def stiffness(body: Humanoid) -> Array:
    return np.array([STIFFNESS.get(name.partition(".")[0], (1.0, 1.0, 1.0)) for name in body.skeleton.names])


def limits(body: Humanoid, floor: float, allowed: State | None) -> tuple[BendTask, FloorTask]:
    """Knees and elbows bend one way, and nothing goes through the floor, any more than in `allowed`."""
    bend, above = _limits_on_level_zero(body)
    above = replace(above, levels=above.levels + floor / body.leg_length)
    if allowed is None:
        return bend, above
    bends = bend.bends(allowed)
    return (
        replace(bend, least=np.minimum(bend.least, bends), most=np.maximum(bend.most, bends)),
        replace(above, levels=np.minimum(above.levels, above.heights(allowed))),
    )


@lru_cache(maxsize=32)
def _limits_on_level_zero(body: Humanoid) -> tuple[BendTask, FloorTask]:
    limbs, count = (*body.legs, *body.arms), len(body.skeleton)
    bend = BendTask(
        joints=np.array([limb.middle for limb in limbs]),
        hinges=np.array([limb.hinge for limb in limbs], dtype=float),
        bones=rot.unit(body.skeleton.offsets[[limb.end for limb in limbs]]),
        least=np.zeros(len(limbs)),
        most=np.full(len(limbs), DEEPEST_BEND),
        weight=LIMIT_WEIGHT,
    )
    resting = np.minimum(FLESH, body.skeleton.rest[:, 2] / body.leg_length / 2)
    above = FloorTask(
        joints=np.array([*range(count), *np.repeat(body.feet, 2)]),
        offsets=np.concatenate([np.zeros((count, 3)), body.soles.reshape(4, 3) / body.leg_length]),
        levels=np.concatenate([resting, np.zeros(4)]),
        weight=LIMIT_WEIGHT,
    )
    return bend, above
