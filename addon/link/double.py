"""A double of a character at rest: a plain armature and meshes without modifiers, in the file's axes and units."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.link.clip import Clip
from ..scene.reader import column
from ..scene.stage import Stage
from .scratch import inside
from .skins import Skin

ADDED_ROOT = 0.1  # its length, in the skeleton's size


def add_armature(stage: Stage, name: str, clip: Clip, lengths: dict[str, float]) -> Any:
    stage.made.append(data := bpy.data.armatures.new(name))
    armature = _add_object(stage, name, data)
    size = float(np.ptp(clip.rest[:, :3, 3], axis=0).max()) or 1.0
    with inside(stage, armature):
        bpy.ops.object.mode_set(mode="EDIT")
        try:
            bones: list[Any] = []
            for bone_name, parent, rest in zip(clip.names, clip.parents, clip.rest, strict=True):
                bone = data.edit_bones.new(bone_name)
                # The roll of a very short bone is lost to rounding.
                bone.tail = 0, max(lengths.get(bone_name, ADDED_ROOT * size), size / 100), 0
                bone.matrix, bone.parent = Matrix(rest.tolist()), bones[parent] if parent >= 0 else None
                bones.append(bone)
        finally:
            bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def add_mesh(stage: Stage, name: str, skin: Skin, armature: Any, base: Array, deforming: set[str]) -> Any:
    """`base` goes from the character's armature to the double's."""
    mesh, shapes = _applied(stage, skin)
    mesh.name = name
    thing = _add_object(stage, name, mesh)
    for shape, points in shapes.items():
        block = thing.shape_key_add(name=shape, from_mix=False)
        block.points.foreach_set("co", points.ravel())
        block.value = 0
    matrix = Matrix(base.tolist()) @ skin.place
    mesh.transform(matrix, shape_keys=True)
    if matrix.is_negative:
        mesh.flip_normals()
    groups = thing.vertex_groups
    for group in [one for one in groups if not (skin.is_skinned and one.name in deforming)]:
        groups.remove(group)
    if loose := [vertex.index for vertex in mesh.vertices if not any(one.weight for one in vertex.groups)]:
        holder = skin.carrier or armature.data.bones[0].name
        (groups.get(holder) or groups.new(name=holder)).add(loose, 1.0, "REPLACE")
    thing.parent = armature
    thing.modifiers.new("Armature", "ARMATURE").object = armature
    return thing


def _add_object(stage: Stage, name: str, data: Any) -> Any:
    stage.made.append(thing := bpy.data.objects.new(name, data))
    stage.scene.collection.objects.link(thing)
    return thing


def _applied(stage: Stage, skin: Skin) -> tuple[Any, dict[str, Array]]:
    """The mesh after its modifiers, and the points of its basis and of each shape key after them too."""
    stage.made.append(copy := skin.thing.copy())
    stage.made.append(data := copy.data.copy())
    copy.animation_data_clear()
    copy.constraints.clear()
    copy.data, copy.parent, copy.hide_viewport, copy.show_only_shape_key = data, None, False, False
    copy.matrix_world = skin.thing.matrix_world
    for modifier in copy.modifiers:
        modifier.show_viewport &= modifier.type not in ("ARMATURE", "CLOTH", "SOFT_BODY", "PARTICLE_SYSTEM")
    blocks = data.shape_keys.key_blocks if skin.keys else []
    if skin.keys:
        data.shape_keys.animation_data_clear()
    for block in blocks:
        block.slider_min, block.slider_max, block.value, block.mute = 0, 1, 0, False
    stage.scene.collection.objects.link(copy)
    layer, shapes = stage.scene.view_layers[0], {}
    layer.update()
    shown = copy.evaluated_get(layer.depsgraph)
    mesh = bpy.data.meshes.new_from_object(shown, preserve_all_data_layers=True, depsgraph=layer.depsgraph)
    stage.made.append(mesh)
    for block in blocks:
        block.value = 1
        layer.update()
        shapes[block.name] = column(copy.evaluated_get(layer.depsgraph).data.vertices, "co", 3)
        block.value = 0
        if len(shapes[block.name]) != len(mesh.vertices):
            raise PoiseError(
                f'A modifier of "{skin.thing.name}" gives its shape key "{block.name}" another number of vertices. '
                "Hide that modifier in the viewport, or switch off its merging."
            )
    stage.scene.collection.objects.unlink(copy)
    return mesh, shapes
