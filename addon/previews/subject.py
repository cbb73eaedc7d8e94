"""What previews need to know of a character and its keys, as plain data that outlives an undo."""

from collections.abc import Sequence
from dataclasses import dataclass

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion.direction import Contact
from ...model_server.steps import Steps
from ..scene import record
from ..scene.key_poses import key_poses_of
from ..scene.keys import SAME_FRAME
from ..scene.mapping import mapping_of
from ..scene.reader import column
from ..scene.rig import Rig
from .span import Span


@dataclass(frozen=True, eq=False)
class Subject:
    bones: tuple[str, ...]  # all of them, in the pose's order
    joints: dict[str, str]  # role -> bone
    rest: bytes  # differs when the bones' rest pose does
    leg_length: float
    is_plain: bool
    key_poses: Array  # scene frames, whole or partial
    partial: Array  # those of them that constrain only the parts that have keys there
    contacts: Sequence[Contact]  # as the animator has marked them
    generated: Array  # (passes, 2) the first and last scene frame of each

    def is_generated(self, frames: Array) -> Array:
        first, last = self.generated.T[..., None]
        return ((frames >= first - SAME_FRAME) & (frames <= last + SAME_FRAME)).any(axis=0)

    @property
    def whole_poses(self) -> Array:
        return np.setdiff1d(self.key_poses, self.partial)

    def keyed_part(self, span: Span) -> Span:
        """Outside the key poses nothing happens. With none, as under NLA strips, anything may."""
        if not len(self.key_poses):
            return span
        return max(span[0], float(self.key_poses[0])), min(span[1], float(self.key_poses[-1]))

    def has_bones_of(self, other: "Subject") -> bool:
        return (self.bones, self.rest, self.joints) == (other.bones, other.rest, other.joints)


def subject_in_steps(armature: bpy.types.Object) -> Steps[Subject]:
    yield 0.0
    rig, data = Rig.of(armature, read_only=True), armature.animation_data
    passes = record.load_outline(data.action, data.action_slot_handle).passes if data and data.action else []
    yield 0.0
    found = key_poses_of(armature)
    poses = _on_whole_frames(np.union1d(found.whole, found.partial))
    spans = np.array([_in_scene(data, np.array([item.start, item.end])) for item in passes]).reshape(-1, 2)
    return Subject(
        tuple(armature.pose.bones.keys()),
        mapping_of(armature),
        column(armature.data.bones, "matrix_local", 16).tobytes(),
        rig.anatomy.leg_length,
        rig.build.layout.is_plain,
        poses,
        _on_whole_frames(found.partial),
        found.marks.mapped(data.nla_tweak_strip_time_to_scene).contacts if found.marks else (),
        spans.clip(*poses[[0, -1]]) if len(poses) else spans,
    )


def _on_whole_frames(frames: Array) -> Array:
    return np.where(np.abs(frames - frames.round()) < SAME_FRAME, frames.round(), frames)


def _in_scene(data: bpy.types.AnimData | None, frames: Array) -> Array:
    """Sorted. In tweak mode, a strip shifts, scales or reverses the action's time."""
    if data and data.use_tweak_mode:
        return np.sort([data.nla_tweak_strip_time_to_scene(frame) for frame in frames.tolist()])
    return frames
