"""Turns the bones and parts of the mannequin, or of the wolf, into Blender objects."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import bpy
import numpy as np

from ...model_server.errors import PoiseError
from ...model_server.rigs import roles
from ..scene.world import metres_per_unit
from . import body, bones, wolf_body, wolf_bones
from .parts import ACCENT, JOINT, SHELL, Part

NAME, WOLF_NAME = "Poise Character", "Poise Wolf"
Look = tuple[str, tuple[float, float, float, float], float]  # name, linear colour, roughness
MATERIALS: dict[int, Look] = {
    SHELL: ("Poise Shell", (0.8, 0.77, 0.72, 1.0), 0.4),
    JOINT: ("Poise Joint", (0.035, 0.045, 0.06, 1.0), 0.55),
    ACCENT: ("Poise Accent", (0.95, 0.25, 0.04, 1.0), 0.25),
}
COAT: Look = ("Poise Coat", (0.23, 0.235, 0.26, 1.0), 0.7)


@dataclass(frozen=True)
class _Figure:
    name: str
    bones: list[bones.Bone]
    parents: Mapping[str, str | None]
    parts: list[Part]
    looks: list[Look]


def add_character(*, location: bones.Point = (0.0, 0.0, 0.0)) -> bpy.types.Object:
    """Add a skinned mannequin, 1.75 m tall in the scene's units, with its soles at `location`.

    Returns its armature, which is left selected and active, in Object Mode.
    """
    drawn = bones.bones()
    parents = {**roles.tree(bone.name for bone in drawn), "hips": roles.ROOT, roles.ROOT: None}
    return _add(_Figure(NAME, drawn, parents, body.parts(), [*MATERIALS.values()]), location)


def add_wolf(*, location: bones.Point = (0.0, 0.0, 0.0)) -> bpy.types.Object:
    """Add a skinned wolf, 0.8 m at the shoulder in the scene's units, with its paws at `location`.

    Returns its armature, which is left selected and active, in Object Mode.
    """
    return _add(_Figure(WOLF_NAME, *wolf_bones.bones(), wolf_body.parts(), [*MATERIALS.values(), COAT]), location)


def _add(figure: _Figure, location: bones.Point) -> bpy.types.Object:
    context = bpy.context
    _require_point(location)
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    units_per_metre = 1 / metres_per_unit(context.scene)
    armature = bpy.data.objects.new(figure.name, bpy.data.armatures.new(figure.name))
    armature.location = location
    armature.data.display_type = "STICK"
    armature.show_in_front = True
    skin = _skin(figure, armature, units_per_metre)
    _link(armature, skin)
    for other in context.view_layer.objects.selected[:]:
        other.select_set(False)
    armature.select_set(True)
    context.view_layer.objects.active = armature
    _add_bones(figure, armature, units_per_metre)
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


def _add_bones(figure: _Figure, armature: bpy.types.Object, scale: float) -> None:
    collections = armature.data.collections
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in figure.bones:
        new = armature.data.edit_bones.new(bone.name)
        new.head, new.tail = bone.head * scale, bone.tail * scale
        new.align_roll(bone.front)
        new.use_deform = bone.name != roles.ROOT
        if parent := figure.parents[bone.name]:
            new.parent = armature.data.edit_bones[parent]
            new.use_connect = (new.parent.tail - new.head).length < 1e-6 * scale
        kind = "Fingers" if bone.name in roles.FINGER_ROLES else "Body"
        (collections.get(kind) or collections.new(kind)).assign(new)
    bpy.ops.object.mode_set(mode="OBJECT")


def _skin(figure: _Figure, armature: bpy.types.Object, scale: float) -> bpy.types.Object:
    parts = figure.parts
    vertices = [part.surface.vertices for part in parts]
    starts = np.cumsum([0, *map(len, vertices[:-1])]).tolist()
    skin = bpy.data.objects.new(f"{figure.name} Body", _mesh(figure, starts, scale))
    _add_shapes(skin, parts, scale)
    for part, start in zip(parts, starts, strict=True):
        for bone, weights in part.weights.items():
            group = skin.vertex_groups.get(bone) or skin.vertex_groups.new(name=bone)
            for weight in np.unique(weights[weights > 0]):
                group.add((start + np.flatnonzero(weights == weight)).tolist(), weight, "REPLACE")
    skin.parent = armature
    skin.modifiers.new("Armature", "ARMATURE").object = armature
    return skin


def _add_shapes(skin: bpy.types.Object, parts: list[Part], scale: float) -> None:
    names = list(dict.fromkeys(name for part in parts for name in part.shapes))
    for name in ["Basis", *names] if names else ():
        key = skin.shape_key_add(name=name, from_mix=False)
        vertices = np.concatenate([part.shapes.get(name, part.surface).vertices for part in parts])
        key.points.foreach_set("co", (vertices * scale).astype(np.float32).ravel())
        key.value = 0


def _mesh(figure: _Figure, starts: list[int], scale: float) -> bpy.types.Mesh:
    parts, faces, materials = figure.parts, [], []
    for part, start in zip(parts, starts, strict=True):
        own = part.surface.faces
        faces += [[start + corner for corner in face] for face in own]
        materials += [part.material] * len(own)
    mesh = bpy.data.meshes.new(f"{figure.name} Body")
    mesh.from_pydata((np.concatenate([part.surface.vertices for part in parts]) * scale).tolist(), [], faces)
    mesh.shade_smooth()
    for look in figure.looks:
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
