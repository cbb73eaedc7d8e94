"""An empty action for a character that came with clips, which stay in the file as they are."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...model_server.errors import PoiseError
from ...model_server.generate.frames import own_track
from ...model_server.inbetween.features import encode_poses
from ...model_server.motion import rotations as rot
from ...model_server.motion.contacts import sole_points
from ..face.slots import find_layer, show_layer
from .channels import TRANSFORMS, Channel, set_channels
from .reader import curves_of, strips_that_play
from .rig import Rig, Sample

AFLOAT = 0.1  # leg lengths
TWISTS = np.radians((0.5, 25))  # off an axis of the object: the least and the most that is no design
_ONES = {("rotation_quaternion", 0), ("rotation_axis_angle", 2)}


def body_tracks(armature: Any) -> list[Any]:
    """The NLA tracks that play, but for that of speech accents."""
    data, accents = armature.animation_data, find_layer(armature)
    playing = [strip for strip in strips_that_play(data) if not (accents and strip == accents[1])]
    return [track for track in data.nla_tracks if any(strip in playing for strip in track.strips)]


def play_blank(armature: Any, name: str) -> bpy.types.Action:
    """The `body_tracks` are muted, and the bones that they or the earlier action posed go to rest."""
    data = armature.animation_data_create()
    holders = data, *strips_that_play(data)
    posed = [(curve.data_path, curve.array_index) for holder in holders for curve in curves_of(holder)]
    if data.action and not data.action.library:
        data.action.use_fake_user = True  # or Blender would drop it when the file is saved
    for track in body_tracks(armature):
        track.is_solo, track.mute = False, True
    action = bpy.data.actions.new(name)
    data.action, data.action_blend_type, data.action_influence = action, "REPLACE", 1.0
    data.action_slot = action.slots.new("OBJECT", armature.name)
    _unpose(armature, posed)
    show_layer(armature)
    armature.update_tag(refresh={"OBJECT", "DATA", "TIME"})
    return action


def rewind_object(armature: Any) -> None:
    """To where its action starts it. Root motion on the object would leave it wherever the current frame has it."""
    curves = [curve for curve in curves_of(armature.animation_data) if curve.data_path in TRANSFORMS]
    keyed = (curve for curve in curves if len(curve.keyframe_points) and not curve.mute)
    set_channels(armature, {(curve.data_path, curve.array_index): curve.keyframe_points[0].co.y for curve in keyed})


@contextmanager
def standing_square(armature: Any) -> Iterator[None]:
    """Some humanoids were bound in mid-air, or twisted. They come down to where their feet were, and face ahead."""
    before = None
    with suppress(PoiseError):
        before = _pose_of(armature)[1].motion
    yield
    with suppress(PoiseError):
        rig, sample = _pose_of(armature)
        body, pose = rig.body, sample.motion
        rise = float(np.subtract(*(sole_points(body, one)[..., 2].min() for one in (pose, before or pose))))
        trunk = own_track(encode_poses(body, pose, 0), pose.times)[0, 2]
        twist = (trunk - armature.matrix_world.to_euler().z + np.pi / 4) % (np.pi / 2) - np.pi / 4
        rise, twist = rise * (rise > AFLOAT * body.leg_length), twist * (TWISTS[0] < abs(twist) < TWISTS[1])
        if rise or twist:
            local = pose.local.copy()
            local[:, 0] = rot.about_z(-twist) @ local[:, 0]
            rig.set_pose(rig.solve(sample, replace(pose, root=pose.root - rise * rot.UP, local=local)))
            bpy.context.view_layer.update()


def _pose_of(armature: Any) -> tuple[Rig, Sample]:
    bpy.context.view_layer.update()
    rig = Rig.of(armature)
    return rig, rig.read(None)


def _unpose(armature: Any, channels: Iterable[Channel]) -> None:
    """Bones would otherwise stay as the frame on which the old action was left had them."""
    paths = {f"{bone.path_from_id()}.{name}" for bone in armature.pose.bones for name in TRANSFORMS if name != "scale"}
    rest = {(path, at): float((path.rpartition(".")[2], at) in _ONES) for path, at in channels if path in paths}
    set_channels(armature, rest)
