"""Keying a solved pose so that it, and the animator's other poses, stay as they are seen."""

from collections.abc import Iterable

import bpy
import numpy as np

from ...model_server.arrays import Array
from .channels import Channel
from .curves import Values, key_pose
from .keys import GENERATED, SAME_FRAME, distinct, frames_of, is_among
from .slot import Slot, owner_of


def key_whole_pose(armature: bpy.types.Object, frame: float, before: Values, after: Values) -> None:
    """Key `after` at a scene frame. `before` has all of the body's channels, as they were until now."""
    slot = Slot.ensure(armature)
    # A channel's first key would change it in every pose, so the other poses get its old value.
    first = [channel for channel in after if not slot.has_keys(channel) and slot.is_writable(channel)]
    if old := {channel: before[channel] for channel in first if before[channel][0] != after[channel][0]}:
        poses = slot.to_scene(_own_frames(slot, (channel for channel in before if not _only_places(slot, channel))))
        for other in poses[np.abs(poses - frame) > SAME_FRAME].tolist():
            key_pose(armature, other, old)
    # Without a key, the bones' other animated channels would follow later edits of the neighbouring poses.
    bones = {owner_of(path) for path, _ in after} - {""}
    animated = [channel for channel in before if slot.has_keys(channel) and owner_of(channel[0]) in bones]
    key_pose(
        armature, frame, {channel: before[channel] for channel in animated if slot.is_writable(channel)} | {**after}
    )


def is_keyed(armature: bpy.types.Object, frame: float) -> bool:
    """Whether the animator has a key at a scene frame in the slot that the armature plays."""
    data = armature.animation_data
    if not (data and data.action and data.action_slot):
        return False
    slot = Slot(armature, data.action, data.action_slot)
    return bool(is_among(np.array(slot.from_scene(frame)), _own_frames(slot, slot.curves)))


def _only_places(slot: Slot, channel: Channel) -> bool:
    """Whether it is the object's and never changes. Importers leave such keys, and nobody posed the body on them."""
    return not owner_of(channel[0]) and len(np.unique(slot.read(channel)["co"][:, 1])) < 2


def _own_frames(slot: Slot, channels: Iterable[Channel]) -> Array:
    curves = [slot.read(channel) for channel in channels if slot.has_keys(channel) and not slot.is_muted(channel)]
    return distinct(np.concatenate([[], *(frames_of(keys)[keys["type"] != GENERATED] for keys in curves)]))
