"""BVH files, which state neither their unit nor which way is up."""

import math
import tempfile
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from ...model_server.errors import PoiseError
from ...model_server.motion.bvh import plain_bvh
from . import timing

# The armature keeps the file's coordinates, and its object's matrix takes them to metres with Z up.
FILE_TO_WORLD = "poise_bvh_space"
Y_UP = Matrix.Rotation(math.pi / 2, 4, "X")
ADULT_HEIGHT, CENTIMETRE = 1.7, 0.01


def load(path: Path, unit: float | None) -> None:
    # Blender's importer takes some damaged files without a word, and fails on some sound ones.
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, path.name)  # it names the armature and the action after the file
        plain.write_text(plain_bvh(path), errors="replace")  # in the default encoding, as the importer reads it
        bpy.ops.import_anim.bvh(filepath=str(plain), axis_forward="Y", axis_up="Z", update_scene_fps=True)
    rate = timing.fps()
    timing.set_fps(round(rate) if abs(rate - round(rate)) < 5e-4 * rate else rate)  # frame times are rounded
    armature = bpy.context.object
    _, y_size, z_size = np.ptp([end for bone in armature.data.bones for end in (bone.head_local, bone.tail_local)], 0)
    if not np.ptp([bone.head_local for bone in armature.data.bones], 0)[1:].any():
        raise PoiseError(f'The skeleton in "{path}" has no height. Export it again with its offsets.')
    upright = Y_UP if y_size >= z_size else Matrix.Identity(4)
    armature.matrix_world = upright @ Matrix.Scale(unit or _likely_unit(max(y_size, z_size)), 4)
    armature[FILE_TO_WORLD] = [value for row in armature.matrix_world for value in row]


def save(path: Path, armature: bpy.types.Object, unit: float | None) -> None:
    """In the space of the BVH that the armature came from; else with Y up, in `unit` or centimetres."""
    scene = bpy.context.scene
    if FILE_TO_WORLD in armature:
        space = Matrix(np.reshape(armature[FILE_TO_WORLD], (4, 4)))
    else:
        space = Y_UP @ Matrix.Scale((unit or CENTIMETRE) / scene.unit_settings.scale_length, 4)
    follower = _follower(armature, space)
    bpy.ops.export_anim.bvh(
        filepath=str(path),
        frame_start=scene.frame_start,
        frame_end=scene.frame_end,
        root_transform_only=not _joints_slide(follower),
    )


def _likely_unit(height: float) -> float:
    """Metres per unit: a usual one that gives a person's height, else whichever gives an adult's."""
    usual = (unit for unit in (1.0, CENTIMETRE, 0.001) if 1.0 < unit * height < 2.3)
    return next(usual, ADULT_HEIGHT / height)


def _follower(armature: bpy.types.Object, space: Matrix) -> bpy.types.Object:
    """A plain skeleton in `space` that copies the armature's bones, since the exporter ignores object transforms."""
    follower = bpy.data.objects.new("BVH", armature.data.copy())
    follower.data.animation_data_clear()
    follower.data.transform(space.inverted() @ armature.matrix_world)
    follower.matrix_world = space
    bpy.context.scene.collection.objects.link(follower)
    bpy.context.view_layer.objects.active = follower
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in follower.data.edit_bones:
        bone.use_connect = False
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in follower.pose.bones:
        bone.rotation_mode = armature.pose.bones[bone.name].rotation_mode
        for kind in ("COPY_LOCATION", "COPY_ROTATION"):
            constraint = bone.constraints.new(kind)
            constraint.target, constraint.subtarget = armature, bone.name
        bone.name = "_".join(bone.name.split())  # a space ends a name in BVH
    return follower


def _joints_slide(follower: bpy.types.Object) -> bool:
    """Whether any joint leaves its place on its parent, so that rotations alone cannot describe the motion."""
    scene = bpy.context.scene
    children = [bone for bone in follower.pose.bones if bone.parent]
    rest = [bone.parent.bone.matrix_local.inverted() @ bone.bone.head_local for bone in children]
    slack = 1e-4 * max(offset.length for offset in rest)
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        places = (bone.parent.matrix @ offset for bone, offset in zip(children, rest, strict=True))
        if any((bone.head - place).length > slack for bone, place in zip(children, places, strict=True)):
            return True
    return False
