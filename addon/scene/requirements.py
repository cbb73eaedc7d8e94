"""Why a tool cannot run, if so. The API refuses with these reasons, and disabled buttons show them."""

from typing import Any

import bpy

from ...model_server.errors import PoiseError


class Missing(PoiseError):
    """An object that a pass remembers by its name was renamed or deleted."""


def why_gone(block: object, noun: str) -> str | None:
    """Python can hold on to data that Blender has freed."""
    try:
        getattr(block, "name", None)
    except ReferenceError:
        return f"That {noun} was deleted, or replaced by an undo. Look it up again."
    return None


def why_not_posable(armature: Any) -> str | None:
    if not isinstance(armature, bpy.types.Object):
        return f"Poise needs an armature object, and got {'none' if armature is None else repr(armature)}. Select one."
    if reason := why_gone(armature, "armature"):
        return reason
    if armature.type != "ARMATURE":
        return f'"{armature.name}" is not an armature. Select the character\'s armature.'
    if armature.data.is_editmode:
        return f'"{armature.name}" is in Edit Mode. Switch to Pose Mode or Object Mode.'
    return None


def why_linked(armature: Any) -> str | None:
    if not armature.is_editable:
        return f'"{armature.name}" is linked from another file. Make a library override of it.'
    return None


def require_free_for_new_action(armature: Any) -> None:
    """The action that it plays now may be linked, since that stays as it is."""
    if reason := why_linked(armature):
        raise PoiseError(reason)
    if armature.animation_data and armature.animation_data.use_tweak_mode:
        raise PoiseError(f'"{armature.name}" is in NLA tweak mode. Press Tab in the NLA editor to leave it.')


def why_read_only(armature: Any) -> str | None:
    if reason := why_linked(armature):
        return reason
    action = armature.animation_data.action if armature.animation_data else None
    if action and (action.library or action.override_library):
        return f'The action "{action.name}" is linked from another file. Make it local, or assign a copy.'
    return None


def why_no_keys(armature: Any) -> str | None:
    data = armature.animation_data
    if data and data.action:
        if intended_slot(data):
            return None
        return f'"{armature.name}" uses no slot of the action "{data.action.name}". Choose one in the Action Editor.'
    if data and any(track.strips for track in data.nla_tracks):
        return f'"{armature.name}" is animated only by NLA strips. Select one and press Tab in the NLA editor.'
    return f'"{armature.name}" has no keys. Key at least two poses first.'


def intended_slot(data: Any) -> Any:
    """The bound slot; else the only free one of an action that was assigned without a slot; else None."""
    if data.action_slot:
        return data.action_slot
    free = [slot for slot in data.action_suitable_slots if not slot.users()]
    return free[0] if len(free) == 1 else None
