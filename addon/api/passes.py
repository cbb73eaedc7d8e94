"""Replaying and removing passes."""

import bpy

from ..scene import replay
from ..scene.replay import Outcome
from .arguments import require_posable

__all__ = ["revert", "update"]


def update(armature: bpy.types.Object) -> Outcome:
    """Run the action slot's passes again from the animator's keys, holding the poses that they have edited since."""
    require_posable(armature)
    return replay.update(armature)


def revert(armature: bpy.types.Object) -> None:
    """Undo all passes: the curves are the animator's again, with the edits that they have made since."""
    require_posable(armature)
    replay.revert(armature)
