"""Lays a hand on the floor as its wrist comes down, where its fingers would otherwise go through."""

from collections.abc import Container
from dataclasses import replace

import numpy as np

from ..motion import rotations as rot
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from .anatomy import FLESH

HAND_LENGTH = 0.22  # leg lengths from the wrist to the fingertips


def with_palms_on_floor(body: Humanoid, pose: Motion, current: Motion, floor: float, fixed: Container[str]) -> Motion:
    """Only wrists turn, and not those in `fixed`. A hand may stay as deep as it is in `current`."""
    length = HAND_LENGTH * body.leg_length
    level = floor + FLESH * body.leg_length
    for arm, outward in zip(body.arms, (1, -1), strict=True):
        height, turn = pose.positions[0, arm.end, 2], pose.rotations[0, arm.end]
        if height > level + length or body.skeleton.names[arm.end] in fixed:
            continue
        present = current.positions[0, arm.end, 2] + length * outward * current.rotations[0, arm.end, 2, 0]
        fingers, back = outward * turn[:, 0], turn[:, 2]
        pitch, allowed = np.arcsin(np.clip([-fingers[2], (height - min(level, present)) / length], 0, 1))
        if pitch > allowed:
            # A hanging hand folds toward its back.
            heading = (fingers - fingers[2] * back) * (1, 1, 0)
            flat = rot.about_z(np.arctan2(outward * heading[1], outward * heading[0]))
            local = pose.local.copy()
            local[0, arm.end] = rot.inverse(pose.rotations[0, arm.middle]) @ rot.slerp(flat, turn, allowed / pitch)
            pose = replace(pose, local=local)
    return pose
