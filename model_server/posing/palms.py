"""Lays the hands of a finished pose on the floor, where their fingers would otherwise go through."""

from collections.abc import Container
from dataclasses import replace

from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from .floor import HAND_LENGTH, with_palms_laid
from .targets import NO_TARGETS

__all__ = ["HAND_LENGTH", "with_palms_on_floor"]


def with_palms_on_floor(body: Humanoid, pose: Motion, current: Motion, floor: float, fixed: Container[str]) -> Motion:
    """Only wrists turn, and not those in `fixed`. A hand may stay as deep as it is in `current`."""
    kept = {arm.end: pose.rotations[0, arm.end] for arm in body.arms if body.skeleton.names[arm.end] in fixed}
    return with_palms_laid(body, pose, current, replace(NO_TARGETS, rotations=kept), floor)
