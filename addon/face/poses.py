"""Poses that the user assigns to cues: values of shape keys and of bones' channels, kept on the character."""

import json
import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import bpy

from ...model_server.errors import PoiseError
from ...model_server.face.cues import CUES, REST
from ..scene.channels import Channel, bone_path, columns_of
from ..scene.layer_values import neutral, with_siblings
from ..scene.reader import value_of
from ..scene.requirements import why_gone
from .character import Character, shape_path

PROPERTY = "poise_face_poses"
VERSION = 1
SMALL = 1e-5
ALIASES = {"rest": REST, "a": "aa", "i": "ih", "o": "oh", "u": "ou", "ee": "E"} | {cue.lower(): cue for cue in CUES}

Pose = dict[Channel, float]  # channels of shape keys and of the armature alike


def cue_named(name: object) -> str:
    if isinstance(name, str) and name.lower() in ALIASES:
        return ALIASES[name.lower()]
    raise PoiseError(f"There is no face pose {name!r}. Use one of: {', '.join(CUES)}.")


def is_shape(channel: Channel) -> bool:
    return channel[0].startswith("key_blocks[")


def resting(channel: Channel, poses: Mapping[str, Pose]) -> float:
    return poses.get(REST, {}).get(channel, neutral(channel))


def load(owner: Any) -> dict[str, Pose]:
    try:
        stored = json.loads(owner.get(PROPERTY, '{"version": 1, "poses": {}}'))
        if stored["version"] > VERSION:
            raise PoiseError(f'The face poses of "{owner.name}" are from a newer Poise. Update the add-on.')
        poses = {
            cue: {(str(path), int(index)): float(value) for path, index, value in rows}
            for cue, rows in stored["poses"].items()
        }
        if not (poses.keys() <= set(CUES) and all(math.isfinite(sum(pose.values())) for pose in poses.values())):
            raise ValueError("not a pose")
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
        raise PoiseError(f'The face poses of "{owner.name}" are damaged. Clear them all, and assign them.') from error
    return poses


def save(owner: Any, poses: Mapping[str, Pose]) -> None:
    if poses:
        rows = {cue: [[*channel, value] for channel, value in pose.items()] for cue, pose in poses.items()}
        owner[PROPERTY] = json.dumps({"version": VERSION, "poses": rows})
    elif PROPERTY in owner:
        del owner[PROPERTY]


def read_pose(character: Character, source: Any) -> Pose:
    """From an action's first frame, a shape key's name, names and values of shape keys, or None: as it stands."""
    if reason := why_gone(source, "pose"):
        raise PoiseError(reason)
    if source is None:
        pose = _as_it_stands(character)
    elif isinstance(source, bpy.types.Action):
        pose = _of_action(character, source)
    elif isinstance(source, str | bpy.types.ShapeKey):
        pose = _of_shapes(character, {getattr(source, "name", source): 1.0})
    elif isinstance(source, Mapping):
        pose = _of_shapes(character, source)
    else:
        raise PoiseError(f"The pose is {source!r}. Give an action, a shape key's name, or names with values.")
    # The long way round would swing a bone about as the pose blends in.
    flipped = {path for (path, index), value in pose.items() if path.endswith("quaternion") and not index and value < 0}
    return {channel: -value if channel[0] in flipped else value for channel, value in pose.items()}


def holds(holder: Any, channel: Channel) -> bool:
    try:
        value_of(holder, channel)
    except (ValueError, TypeError, IndexError):
        return False
    return True


def _of_shapes(character: Character, values: Mapping[Any, Any]) -> Pose:
    for name, value in values.items():
        if not (isinstance(name, str) and any(name in keys.key_blocks for keys in character.shape_keys)):
            raise PoiseError(f'"{character.owner.name}" has no shape key {name!r}. Check its spelling.')
        if not (isinstance(value, Real) and -10 <= float(value) <= 10):
            raise PoiseError(f'The value of "{name}" is {value!r}. Give a number from -10 to 10.')
    return {(shape_path(name), 0): float(value) for name, value in values.items()}


def _of_action(character: Character, action: Any) -> Pose:
    holders = character.holders
    bags = (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)
    curves = {(curve.data_path, curve.array_index): curve for bag in bags for curve in bag.fcurves}
    pose = {
        channel: curve.evaluate(action.frame_range[0])
        for channel, curve in curves.items()
        if channel[0].startswith(("key_blocks[", "pose.bones[")) and any(holds(one, channel) for one in holders)
    }
    if not pose:
        raise PoiseError(f'The action "{action.name}" moves nothing of "{character.owner.name}". Choose another.')
    return pose


def _as_it_stands(character: Character) -> Pose:
    """The shape keys that are not at zero, and the selected bones' channels that are not at rest."""
    blocks = (block for keys in character.shape_keys for block in keys.key_blocks[1:])
    pose = {(shape_path(block.name), 0): block.value for block in blocks if abs(block.value) > SMALL}
    armature = character.armature
    for bone in armature.pose.bones if armature else ():
        if (bone if hasattr(bone, "select") else bone.bone).select:
            channels = columns_of(f"{bone_path(bone.name)}.", bone.rotation_mode)
            moved = [channel for channel in channels if abs(value_of(armature, channel) - neutral(channel)) > SMALL]
            pose |= {channel: value_of(armature, channel) for channel in with_siblings(moved)}
    return pose
