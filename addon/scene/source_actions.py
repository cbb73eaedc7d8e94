"""Which of the file's actions can play on an armature."""

from typing import Any

import bpy

from ...model_server.errors import PoiseError
from .requirements import why_gone


def fitting_slot(action: Any, armature: Any) -> Any:
    """The action's slot that animates the armature's bones, or None. One that it already uses comes first."""
    paths = {bone.path_from_id() for bone in armature.pose.bones}

    def share(slot: Any) -> float:
        bags = (strip.channelbag(slot) for layer in action.layers for strip in layer.strips)
        owners = {curve.data_path.rpartition(".")[0] for bag in bags if bag for curve in bag.fcurves}
        bones = {owner for owner in owners if owner.startswith("pose.bones[") and owner.endswith('"]')}
        return len(bones & paths) / max(len(bones), 1)

    slots = [slot for slot in action.slots if slot.target_id_type in ("OBJECT", "UNSPECIFIED") and share(slot) > 0.5]
    return max(slots, key=lambda slot: (armature in slot.users(), slot.name_display == armature.name), default=None)


def fitting_actions(armature: bpy.types.Object) -> list[bpy.types.Action]:
    return [action for action in bpy.data.actions if fitting_slot(action, armature)]


def given_action(armature: bpy.types.Object, wanted: object) -> bpy.types.Action:
    """The action that a caller gave or named, which must fit the armature."""
    if reason := why_gone(wanted, "action"):
        raise PoiseError(reason)
    action = bpy.data.actions.get(wanted) if isinstance(wanted, str) else wanted
    if not isinstance(action, bpy.types.Action):
        raise PoiseError(f"There is no action {wanted!r}. Give actions, or their names.")
    if fitting_slot(action, armature) is None:
        raise PoiseError(f'The action "{action.name}" does not animate the bones of "{armature.name}". Leave it out.')
    return action
