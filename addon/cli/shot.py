"""Opens a file and finds the character and the animation to work on."""

from collections.abc import Iterable
from pathlib import Path

import bpy

from ...model_server.errors import PoiseError
from . import files, timing

LISTED = 12


def open_shot(
    path: Path,
    *,
    armature: str | None = None,
    action: str | None = None,
    fps: float | None = None,
    unit: float | None = None,
    option: str = "--armature",
    or_face: bool = False,
) -> bpy.types.Object:
    """The file's armature. A .blend keeps its frame range; other formats get their action's.

    With `or_face`, a mesh with shape keys will do, if `armature` names it or the file has no armature.
    """
    files.load(path, fps=fps, unit=unit)
    found = (or_face and _choose_face(path, armature)) or _choose_armature(path, armature, option)
    if action is not None:
        _play(found, choose_action(path, action))
    scene = bpy.context.scene
    if action is not None or not files.is_blend(path):
        timing.fit_range(found)
        scene.frame_set(scene.frame_start)
    return found


def _choose_armature(path: Path, name: str | None, option: str) -> bpy.types.Object:
    armatures = {found.name: found for found in bpy.context.scene.objects if found.type == "ARMATURE"}
    if not armatures:
        raise PoiseError(f'"{path}" has no armature. Poise needs a rigged character.')
    if name is not None:
        if name not in armatures:
            raise PoiseError(f'"{path}" has no armature "{name}". It has {listed(armatures)}.')
        return armatures[name]
    choices = list(armatures.values())
    if len(choices) > 1:  # a Rigify file, for one, also holds the metarig, which moves no mesh
        modifiers = [modifier for found in bpy.context.scene.objects for modifier in found.modifiers]
        skinned = {modifier.object for modifier in modifiers if modifier.type == "ARMATURE"}
        choices = [choice for choice in choices if choice in skinned or timing.action_range(choice)]
    if len(choices) != 1:
        raise PoiseError(f'"{path}" has several armatures: {listed(armatures)}. Choose one with {option}.')
    return choices[0]


def _choose_face(path: Path, name: str | None) -> bpy.types.Object | None:
    objects = bpy.context.scene.objects
    faces = {one.name: one for one in objects if getattr(one.data, "shape_keys", None)}
    if name is not None or any(one.type == "ARMATURE" for one in objects):
        return faces.get(name)
    topmost = [one for one in faces.values() if one.parent not in faces.values()]
    if len(topmost) > 1:
        raise PoiseError(
            f'"{path}" has several faces: {listed(one.name for one in topmost)}. Name one with --armature.'
        )
    return next(iter(topmost), None)


def choose_action(path: Path, name: str) -> bpy.types.Action:
    actions = {action.name: action for action in bpy.data.actions}
    # The FBX importer names an action "object|take|layer".
    matches = [name] if name in actions else [full for full in actions if name in full.split("|")]
    if len(matches) != 1:
        raise PoiseError(f'"{path}" has no one action called "{name}". It has {listed(matches or actions)}.')
    return actions[matches[0]]


def _play(armature: bpy.types.Object, action: bpy.types.Action) -> None:
    data = armature.animation_data_create()
    if data.is_property_readonly("action"):
        raise PoiseError(f'"{armature.name}" is linked or in NLA tweak mode, so its action is fixed. Omit --action.')
    data.action = action
    if data.action_slot is None and len(data.action_suitable_slots) == 1:
        data.action_slot = data.action_suitable_slots[0]


def listed(names: Iterable[str]) -> str:
    quoted = [f'"{name}"' for name in names]
    more = f" and {len(quoted) - LISTED} more" if len(quoted) > LISTED else ""
    return (", ".join(quoted[:LISTED]) or "none") + more
