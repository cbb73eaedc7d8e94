"""Replaying and removing passes."""

import bpy

from ...model_server.steps import Steps
from ..scene import match_slot, pass_changes, replay
from ..scene.nearby import refresh_in_steps
from ..scene.replay import Outcome
from .arguments import frame_range, require_posable
from .pass_function import stepped


@stepped
def update(armature: bpy.types.Object, *, nearby: bool = False) -> Steps[Outcome]:
    """Run the action slot's passes again from the animator's keys, holding the poses that they have edited since.

    With `nearby`, only the gaps next to the edits are refreshed, as live update does.
    """
    require_posable(armature)
    return refresh_in_steps(armature) if nearby else replay.update_in_steps(armature)


@stepped
def clear_generated(armature: bpy.types.Object, start: float | None = None, end: float | None = None) -> Steps[Outcome]:
    """Remove what passes have made in the gaps of a range. The animator's keys there are exactly as they set them."""
    require_posable(armature)
    first, last = frame_range(start, end)
    return _cleared(armature, first, last)


def _cleared(armature: bpy.types.Object, first: float, last: float) -> Steps[Outcome]:
    outcome = yield from replay.revise(armature, lambda work, rig: pass_changes.clear(work, rig, first, last))
    match_slot.give_back(armature)
    return outcome


@stepped
def revert(armature: bpy.types.Object) -> Steps[None]:
    """Undo all passes, and unbaking: the curves are the animator's again, with the edits that they have made since."""
    require_posable(armature)
    yield from replay.revert_in_steps(armature)
    match_slot.give_back(armature)
