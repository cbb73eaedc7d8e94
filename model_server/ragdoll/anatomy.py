"""How far each joint of a limp body turns, where it hangs, and how much it resists."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..posing.anatomy import DEEPEST_BEND, RANGES
from ..rigs.humanoid import Humanoid
from .parts import kind_of

# Posing's ranges are wide enough for any performer on any rig. A limp body reaches this share of them.
SHARES = {"spine": 1.1, "chest": 1.1, "neck": 0.6, "head": 0.6, "shoulder": 0.5, "hand": 0.6, "foot": 0.65}
USUAL_SHARE, MOST_SHARE = 0.8, 0.8
_FOLD = 0.88 * float(np.degrees(DEEPEST_BEND))
# Degrees, as in `RANGES`, for the joints that it leaves out. Knees and elbows never lock, which lets them buckle.
OTHER_RANGES = {
    "upper_arm": ((-70, -75, -115), (90, 95, 50)),
    "forearm": ((-3, -3, -_FOLD), (3, 3, -6)),
    "shin": ((6, -2, -3), (_FOLD, 2, 3)),
    "toe": ((-40, -2, -2), (15, 2, 2)),
}
# An IK pole loses a limb whose upper bone stands square to the line to its end, as a long shin can make it.
SQUAREST = np.radians(76)
# Of `RANGES`, what only muscles reach: a limp back hardly arches, and a limp leg hardly swings behind.
BACKWARD_SHARES = {"spine": (0, 0.55), "chest": (0, 0.55), "neck": (0, 0.7), "head": (0, 0.7), "thigh": (1, 0.5)}


class Tissue(NamedTuple):
    """In units of the torque that gravity can put on the joint."""

    tone: float | tuple[float, float, float]  # per radian away from the relaxed pose, about each axis
    damping: float  # as a share of what would just stop it swinging
    relaxed: tuple[float, float, float] = (0, 0, 0)  # degrees, on the left side


TISSUES = {
    "spine": Tissue(0.25, 0.5, (8, 0, 0)),
    "chest": Tissue(0.35, 0.5, (8, 0, 0)),
    "neck": Tissue(0.6, 1.0, (6, 0, 0)),
    "head": Tissue(0.8, 1.0, (6, 0, 0)),
    "shoulder": Tissue(3.0, 1.0),
    "upper_arm": Tissue(0.08, 0.22, (10, 55, -20)),
    "forearm": Tissue(0.15, 0.3, (0, 0, -35)),
    "hand": Tissue(0.8, 0.6),
    "thigh": Tissue((0.12, 0.3, 0.3), 0.17, (-15, -14, 14)),
    "shin": Tissue(0.15, 0.22, (35, 0, 0)),
    "foot": Tissue(1.5, 0.8, (12, 0, 0)),
    "toe": Tissue(3.0, 1.0),
}
# Muscles that cross both hip and knee: a folded knee flexes the hip, and a flexed hip folds the knee. They are slack
# while the hip's angle about X plus this share of the knee's is between these degrees.
KNEE_SHARE, THIGH_SLACK, THIGH_TONE = 0.6, (-55, 15), 1.3
# No body is symmetric. One that is folds straight down, and ends balanced on its knees. Degrees.
LEANINGS = {
    "chest": (0, 4, 5),
    "head": (0, 6, 12),
    "thigh.L": (-8, -6, 14),
    "thigh.R": (4, 0, 0),
    "shin.L": (15, 0, 0),
    "forearm.R": (0, 0, 15),
}


def joint_ranges(body: Humanoid) -> tuple[Array, Array]:
    """The least and most (joints - 1, 3) of the local rotation vector, for every joint but the hips."""
    names = body.skeleton.names[1:]
    kinds = [kind_of(name) for name in names]
    bounds = []
    for name, kind in zip(names, kinds, strict=True):
        if kind in OTHER_RANGES:
            degrees = np.array(OTHER_RANGES[kind], dtype=float)
        else:
            degrees = np.array(RANGES[kind]) * min(
                SHARES.get(kind, USUAL_SHARE) / chain_length(kind, kinds), MOST_SHARE
            )
        end, share = BACKWARD_SHARES.get(kind, (0, 1))
        degrees[end, 0] *= share
        bounds.append(np.sort(on_side(name, degrees), axis=0))
    least, most = np.stack(bounds, axis=1)
    for limb in body.limbs:
        upper, lower = np.linalg.norm(body.skeleton.offsets[[limb.middle, limb.end]], axis=1)
        deepest = SQUAREST + np.arcsin(min(upper / lower * np.sin(SQUAREST), 1))
        least[limb.middle - 1], most[limb.middle - 1] = np.clip(bounds[limb.middle - 1], -deepest, deepest)
    return least, most


def relaxed_turns(body: Humanoid) -> Array:
    """(joints - 1, 3) local rotation vectors."""
    names = body.skeleton.names[1:]
    return np.array(
        [on_side(name, TISSUES[kind_of(name)].relaxed) + np.radians(LEANINGS.get(name, 0)) for name in names]
    )


def chain_length(kind: str, kinds: list[str]) -> int:
    """How many bones share this one's bend."""
    return next((sum(map(kinds.count, chain)) for chain in (("spine", "chest"), ("neck",)) if kind in chain), 1)


def on_side(role: str, degrees: Array | tuple[float, float, float]) -> Array:
    """Rotation vectors for a joint, from those for the left side."""
    return np.radians(degrees) * ((1, -1, -1) if role.endswith(".R") else 1)
