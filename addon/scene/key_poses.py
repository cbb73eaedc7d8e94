"""Which keyed frames are whole poses, and which constrain only the parts that have keys there."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from . import marks as stored
from .bodiless import Bodiless
from .channels import Channel, bone_path
from .edits import find_edits
from .keys import SAME_FRAME, distinct, frames_of, is_among
from .marks import Marks
from .record import load_outline
from .requirements import why_no_keys
from .rig import Rig
from .slot import Slot, owner_of
from .workspace import Workspace

# They say where the body is and how it stands, so a key on one of them makes a whole pose.
STANCE_PARTS = ("hips", "leg.L", "leg.R")


@dataclass(frozen=True, eq=False)
class KeyPoses:
    """Sorted frames of the scene."""

    whole: Array
    partial: Array
    by_part: Mapping[str, Array]  # where each part has keys
    marks: Marks  # in the action's frames, and following the keys as they are now

    @classmethod
    def of(cls, rig: Rig, slot: Slot, sources: Mapping[Channel, Array], pinned: Array) -> "KeyPoses":
        """From the animator's keys. The `pinned` frames of the scene are whole."""
        roles, lists = rig.channel_roles, defaultdict(list)
        for channel, keys in sources.items():
            if len(keys):
                lists[roles[channel]].append(keys["co"][:, 0])
        by_part: dict[str, Array] = defaultdict(lambda: np.zeros(0))
        for role, frames in lists.items():
            by_part[rig.part_of(role)] = distinct(np.concatenate([by_part[rig.part_of(role)], *frames]))
        poses = distinct(np.concatenate([np.zeros(0), *by_part.values()]))
        marks = stored.load(slot.action, slot.handle)
        marks = marks.following(stored.anchors_of(sources)) if marks else marks

        is_whole = is_among(poses, distinct(np.concatenate([by_part[part] for part in STANCE_PARTS])))
        for frame, choice in marks.poses.items():
            is_whole[is_among(poses, np.array([frame]))] = choice
        is_whole |= is_among(poses, np.sort(slot.from_scene(pinned)))
        poses, is_whole = poses[slot.plays(poses)], is_whole[slot.plays(poses)]
        is_whole[:1] = is_whole[-1:] = True
        whole, partial = (np.sort(slot.to_scene(poses[which])) for which in (is_whole, ~is_whole))
        return cls(whole, partial, {part: np.sort(slot.to_scene(at)) for part, at in by_part.items()}, marks)

    def as_filled(self, slot: Slot) -> "KeyPoses":
        """With every keyed frame whole where Inbetween last ran without partial keys."""
        frames, is_whole = slot.from_scene(self.partial), np.zeros(len(self.partial), dtype=bool)
        for item in load_outline(slot.action, slot.handle).passes:
            if item.tool == "inbetween":
                is_whole[item.covers(frames)] = not item.settings.get("partial_keys")
        return replace(self, whole=np.union1d(self.whole, self.partial[is_whole]), partial=self.partial[~is_whole])

    def partial_on(self, part: str) -> Array:
        return self.partial[is_among(self.partial, self.by_part.get(part, np.zeros(0)))]


def key_poses_of(armature: bpy.types.Object) -> KeyPoses:
    """With the edits that Update has yet to take in. Nothing in the scene changes."""
    if why_no_keys(armature) or armature.animation_data.action_slot is None:
        return KeyPoses(np.zeros(0), np.zeros(0), {}, Marks())
    rig = Rig.of(armature, read_only=True)
    slot = Slot(armature, armature.animation_data.action, armature.animation_data.action_slot)
    return KeyPoses.of(rig, slot, *own_keys(rig, slot)).as_filled(slot)


def own_keys(rig: Rig, slot: Slot) -> tuple[dict[Channel, Array], Array]:
    """The animator's keys on the body as the next replay will find them, and the pinned frames of the scene."""
    work = Workspace(slot, rig.channel_roles)
    edited = find_edits(work.record.tracks, work.found).sources if work.record.passes else work.found
    sources = {channel: edited.get(channel, work.record.tracks[channel].source) for channel in work.body}
    return sources, slot.to_scene(np.array(work.record.pinned))


def gap_ends(work: Workspace, rig: Rig) -> Array:
    """The key poses, in the action's frames, but for those that Inbetween passes through as partial keys."""
    poses = work.key_poses()
    loose = [item for item in work.record.passes if item.settings.get("partial_keys")]
    if not loose or isinstance(rig, Bodiless):
        return poses
    sources = {channel: work.record.tracks[channel].source for channel in work.body}
    partial = KeyPoses.of(rig, work.slot, sources, work.slot.to_scene(np.array(work.record.pinned))).partial
    inside = np.any([item.covers(poses) for item in loose], axis=0)
    return poses[~(inside & is_among(poses, np.sort(work.slot.from_scene(partial))))]


def selected_range(armature: bpy.types.Object) -> tuple[float, float]:
    """The gaps from the first selected key to the last, or on both sides of a single pose.

    Like the Timeline, it looks only at the selected bones' keys if there are any.
    """
    rig = Rig.of(armature)
    with Slot.editing(armature) as slot:
        poses = KeyPoses.of(rig, slot, *own_keys(rig, slot))
        shown = {bone_path(bone.name) for bone in armature.pose.bones if _is_selected(bone)}
        channels = [channel for channel in rig.channel_roles if channel in slot.curves]
        channels = [channel for channel in channels if owner_of(channel[0]) in shown] or channels
        curves = [slot.read(channel) for channel in channels]
    frames = slot.to_scene(np.concatenate([[], *(frames_of(keys)[keys["select_control_point"]] for keys in curves)]))
    frames = distinct(frames[is_among(frames, np.union1d(poses.whole, poses.partial))])
    if not len(frames):
        raise PoiseError("None of your keys on the body is selected. Select some in the Timeline.")
    margin = SAME_FRAME if len(frames) > 1 else -SAME_FRAME
    places = poses.whole.searchsorted((frames[0] + margin, frames[-1] - margin)) - (1, 0)
    first, last = poses.whole.take(places, mode="clip").tolist()
    return first, last


def _is_selected(bone: Any) -> bool:
    return bool((bone if hasattr(bone, "select") else bone.bone).select)  # Blender 5 moved it to the pose bone
