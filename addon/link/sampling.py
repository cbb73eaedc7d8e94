"""What Blender plays for a character, after constraints, drivers and the NLA, as a clip in metres."""

from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array, all_finite
from ...model_server.errors import PoiseError
from ...model_server.link.clip import Clip
from ...model_server.motion import rotations as rot
from ...model_server.steps import Steps, in_parts
from ..scene.layout import Layout, orientations
from ..scene.reader import column, read_frames
from ..scene.world import frame_rate
from .deform import DeformSkeleton
from .scratch import scratch

PLAIN_FRAMES, RIGGED_FRAMES = 200, 16  # in a step


def metres_a_unit() -> float:
    units = bpy.context.scene.unit_settings
    return float(units.scale_length) if units.system != "NONE" else 1.0


def read_clip(armature: Any, skeleton: DeformSkeleton, frames: Array) -> Steps[tuple[Clip, Array]]:
    """The clip, and the matrix from the armature's space to its rest pose.

    The object's scale goes into the rest pose, and its place and motion into the root.
    """
    own = skeleton.names[not skeleton.has_own_root :]
    layout = Layout.around(armature, own)
    rows = [layout.index[name] for name in own]

    def read(part: slice) -> tuple[Array, Array]:
        snapshot = read_frames(armature, layout, frames[part])
        return snapshot.world, snapshot.pose[:, rows]

    parts = yield from in_parts(len(frames), PLAIN_FRAMES if layout.is_plain else RIGGED_FRAMES, read)
    placing, pose = map(np.concatenate, zip(*parts, strict=True))
    if not (all_finite(placing) and all_finite(pose)):
        raise PoiseError(f'"{armature.name}" has a channel that is not a finite number. Correct its keys.')
    placing[:, :3] *= metres_a_unit()
    size = float(f"{np.cbrt(np.abs(np.linalg.det(placing)).max()):.5g}")  # rounded, so that rounding changes no mesh
    if size < rot.TINY:
        raise PoiseError(f'"{armature.name}" is scaled to nothing. Correct the scale of the object.')
    base = np.eye(4)
    base[:3, :3] = skeleton.upright * size
    rest, world = base @ layout.rest[rows], placing[:, None] @ pose * ([1 / size] * 3 + [1])
    rest[:, :3, :3] = orientations(rest)
    if not skeleton.has_own_root:
        rest = np.concatenate([np.eye(4)[None], rest])
        world = np.concatenate([(placing @ np.linalg.inv(base))[:, None], world], axis=1)
    return Clip(skeleton.names, skeleton.parents, rest, world, frame_rate()), base


def shape_values(keys: Any) -> Array:
    """Of all shape keys but the basis, as they stand."""
    blocks = keys.key_blocks
    return (column(blocks, "value", 1) * (1 - column(blocks, "mute", 1)))[1:, 0]


def read_shapes(keys: Any, frames: Array) -> Steps[dict[str, Array]]:
    """Each shape key's value on each frame."""

    def read(part: slice) -> list[Array]:
        with scratch() as stage:
            # A driver that reads them makes Blender evaluate the shape keys, without their mesh.
            driver = stage.stand_in.driver_add("location", 0).driver
            driver.type, target = "SUM", driver.variables.new().targets[0]
            target.id_type = "KEY"
            target.id, target.data_path = keys, keys.key_blocks[1].path_from_id("value")
            layer = stage.scene.view_layers[0]
            return [shape_values(keys.evaluated_get(layer.depsgraph)) for _ in stage.play(frames[part])]

    if data := keys.animation_data:
        parts = yield from in_parts(len(frames), RIGGED_FRAMES if data.drivers else PLAIN_FRAMES, read)
        values: Array = np.concatenate(parts)
    else:
        values = np.tile(shape_values(keys), (len(frames), 1))
    return dict(zip(keys.key_blocks.keys()[1:], values.T, strict=True))
