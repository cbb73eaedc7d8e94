"""Toes, which the models leave out because most of their training data has none."""

from functools import lru_cache

import numpy as np

from ..arrays import Array
from ..rigs import roles
from ..rigs.humanoid import FORWARD, LEFT, Humanoid
from . import rotations as rot
from .contacts import sole_points
from .motion import Motion

TOE_LENGTH = 0.08  # leg lengths
MOST_BEND = np.radians(65)


@lru_cache(maxsize=32)
def toe_joints(body: Humanoid) -> tuple[list[int], list[int]]:
    """The sides that have a toe joint, and those joints."""
    found = {side: body.skeleton.index.get(f"toe.{name}") for side, name in enumerate(roles.SIDES)}
    return [side for side, joint in found.items() if joint is not None], [j for j in found.values() if j is not None]


def toe_bends(body: Humanoid, motion: Motion, floor: float) -> Array:
    """(frames, toes, 3, 3) local rotations that keep straight toes from going through the floor."""
    return rot.exp(-toe_angles(body, motion, floor)[..., None] * LEFT)


def toe_angles(body: Humanoid, motion: Motion, floor: float | Array) -> Array:
    """(frames, toes) how far up `toe_bends` turns them."""
    sides, _ = toe_joints(body)
    clearance = np.maximum(sole_points(body, motion)[:, sides, 1, 2] - floor, 0) / (TOE_LENGTH * body.leg_length)
    downward = -(motion.rotations[:, :, 2] @ FORWARD).take([body.feet[side] for side in sides], 1)
    bend = np.arcsin(np.minimum(np.maximum(downward, 0), 1)) - np.arcsin(np.minimum(clearance, 1))
    return np.minimum(np.maximum(bend, 0), MOST_BEND)
