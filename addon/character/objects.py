"""Turns the mannequin's bones and parts into Blender objects."""

from contextlib import suppress

import bpy
import numpy as np

from ...model_server.errors import PoiseError
from ...model_server.rigs import roles
from . import body, bones

NAME = "Poise Character"
MATERIALS = {  # name, linear colour, roughness
    body.SHELL: ("Poise Shell", (0.8, 0.77, 0.72, 1.0), 0.4),
    body.JOINT: ("Poise Joint", (0.035, 0.045, 0.06, 1.0), 0.55),
    body.ACCENT: ("Poise Accent", (0.95, 0.25, 0.04, 1.0), 0.25),
}


def add_character(*, location: bones.Point = (0.0, 0.0, 0.0)) -> bpy.types.Object:
    """Add a skinned mannequin, 1.75 m tall in the scene's units, with its soles at `location`.

    Returns its armature, which is left selected and active, in Object Mode.
    """
    context = bpy.context
    _require_point(location)
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    units = context.scene.unit_settings
    units_per_metre = 1.0 if units.system == "NONE" else 1 / units.scale_length
    armature = bpy.data.objects.new(NAME, bpy.data.armatures.new(NAME))
    armature.location = location
    armature.data.display_type = "STICK"
    armature.show_in_front = True
    skin = _skin(armature, units_per_metre)
    _link(armature, skin)
    for other in context.view_layer.objects.selected[:]:
        other.select_set(False)
    armature.select_set(True)
    context.view_layer.objects.active = armature
    _add_bones(armature, units_per_metre)
    return armature


def _require_point(location: bones.Point) -> None:
    with suppress(TypeError, ValueError):
        if np.shape(location) == (3,) and np.isfinite(location).all():
            return
    raise PoiseError(f"The location is {location!r}. Give three finite numbers.")


def _link(*objects: bpy.types.Object) -> None:
    """Into the active collection, unless that is hidden or linked: bones can only be added to a visible object."""
    active = bpy.context.view_layer.active_layer_collection
    usable = active.is_visible and active.collection.is_editable and not active.collection.override_library
    collection = active.collection if usable else bpy.context.scene.collection
    for new in objects:
        collection.objects.link(new)


def _add_bones(armature: bpy.types.Object, scale: float) -> None:
    drawn = bones.bones()
    parents = {**roles.tree(bone.name for bone in drawn), "hips": roles.ROOT, roles.ROOT: None}
    body_bones, fingers = (armature.data.collections.new(name) for name in ("Body", "Fingers"))
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in drawn:
        new = armature.data.edit_bones.new(bone.name)
        new.head, new.tail = bone.head * scale, bone.tail * scale
        new.align_roll(bone.front)
        new.use_deform = bone.name != roles.ROOT
        if parent := parents[bone.name]:
            new.parent = armature.data.edit_bones[parent]
            new.use_connect = (new.parent.tail - new.head).length < 1e-6 * scale
        (fingers if bone.name in roles.FINGER_ROLES else body_bones).assign(new)
    bpy.ops.object.mode_set(mode="OBJECT")


def _skin(armature: bpy.types.Object, scale: float) -> bpy.types.Object:
    parts = body.parts()
    vertices = [part.surface.vertices for part in parts]
    starts = np.cumsum([0, *map(len, vertices[:-1])]).tolist()
    skin = bpy.data.objects.new(f"{NAME} Body", _mesh(parts, starts, scale))
    for part, start in zip(parts, starts, strict=True):
        for bone, weights in part.weights.items():
            group = skin.vertex_groups.get(bone) or skin.vertex_groups.new(name=bone)
            for weight in np.unique(weights[weights > 0]):
                group.add((start + np.flatnonzero(weights == weight)).tolist(), weight, "REPLACE")
    skin.parent = armature
    skin.modifiers.new("Armature", "ARMATURE").object = armature
    return skin


def _mesh(parts: list[body.Part], starts: list[int], scale: float) -> bpy.types.Mesh:
    faces, materials = [], []
    for part, start in zip(parts, starts, strict=True):
        own = part.surface.faces
        faces += [[start + corner for corner in face] for face in own]
        materials += [part.material] * len(own)
    mesh = bpy.data.meshes.new(f"{NAME} Body")
    mesh.from_pydata((np.concatenate([part.surface.vertices for part in parts]) * scale).tolist(), [], faces)
    mesh.shade_smooth()
    for look in MATERIALS.values():
        mesh.materials.append(_material(*look))
    mesh.polygons.foreach_set("material_index", materials)
    return mesh


def _material(name: str, colour: tuple[float, ...], roughness: float) -> bpy.types.Material:
    """Each character has its own, so that two can be told apart by recolouring one."""
    material = bpy.data.materials.new(name)
    material.diffuse_color, material.roughness = colour, roughness
    if material.node_tree is None:  # before Blender 5
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = colour
    shader.inputs["Roughness"].default_value = roughness
    return material
