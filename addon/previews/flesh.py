"""The surface of a character: its own meshes, or a mannequin where it has none."""

from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.steps import Steps
from ..scene.meshes import is_skinned_to
from ..scene.reader import column
from ..scene.rig import Rig
from .figure import INFLUENCES, Figure, Patch
from .mannequin import mannequin
from .reel import OBJECT

MOST_VERTICES = 200_000  # their weights can only be read one at a time
LEAST_BONES = 4
STEP = 2500  # vertices


def meshes_of(armature: bpy.types.Object) -> list[Any]:
    """The visible meshes that it deforms or that hang from its bones; none if they are too heavy."""
    found = [
        item
        for item in bpy.context.scene.objects
        if item.type == "MESH"
        and (_is_deformed(item, armature) or _carrier(item, armature))
        and item.visible_get()
        and len(item.data.polygons)
    ]
    return found if sum(len(item.data.vertices) for item in found) <= MOST_VERTICES else []


def likeness(meshes: list[Any]) -> list[object]:
    """Differs when their figure has to be made again."""
    return [
        (mesh.session_uid, mesh.data.session_uid, mesh.parent_bone, len(mesh.data.vertices), len(mesh.data.loops))
        for mesh in meshes
    ]


def figure_in_steps(armature: bpy.types.Object, meshes: list[Any]) -> Steps[Figure]:
    rest = np.array([bone.bone.matrix_local for bone in armature.pose.bones], dtype=float)
    patches = []
    for mesh in meshes:
        patches += yield from _patches(mesh, armature)
    figure = Figure.of(patches, rest) if patches else None
    # A sword in the hand of a bare armature is no body.
    if figure is None or len(np.unique(figure.surface.rows[:, 0])) < LEAST_BONES:
        figure = Figure.of([*patches, *mannequin(Rig.of(armature, read_only=True))], rest)
    return figure


def _is_deformed(mesh: Any, armature: bpy.types.Object) -> bool:
    return is_skinned_to(mesh, armature) or (mesh.parent == armature and mesh.parent_type == "ARMATURE")


def _carrier(thing: Any, armature: bpy.types.Object) -> str:
    """The bone that an object hangs from, if any."""
    while thing.parent not in (None, armature):
        thing = thing.parent
    is_carried = thing.parent and thing.parent_type == "BONE" and thing.parent_bone in armature.pose.bones
    return thing.parent_bone if is_carried else ""


def _patches(mesh: Any, armature: Any) -> Steps[list[Patch]]:
    posed, data = armature.pose.bones, mesh.data
    points, triangles = column(data.vertices, "co", 3), np.empty((len(data.loop_triangles), 3), np.int32)
    data.loop_triangles.foreach_get("vertices", triangles.ravel())
    place = armature.matrix_world.inverted_safe() @ mesh.matrix_world
    if _is_deformed(mesh, armature):
        groups, weights = yield from _strongest_groups(mesh, armature)
        names = [group.name for group in mesh.vertex_groups]
    else:
        bone = posed[_carrier(mesh, armature)]
        place = bone.bone.matrix_local @ bone.matrix.inverted_safe() @ place
        (_, _, groups, weights), names = Patch.rigid(points, triangles, 0), [bone.name]
    halves = [(points, triangles, names)]
    for modifier in mesh.modifiers:
        if modifier.type == "MIRROR" and modifier.show_viewport and modifier.use_axis[0]:
            flipped = [other if (other := bpy.utils.flip_name(name)) in posed else name for name in names]
            halves = [halves[0], (points * (-1, 1, 1), triangles[:, ::-1], flipped)]
    matrix = np.array(place)[:3]
    return [
        Patch(
            half @ matrix[:, :3].T + matrix[:, 3], faces, np.array([*map(posed.find, bones), OBJECT])[groups], weights
        )
        for half, faces, bones in halves
    ]


def _strongest_groups(mesh: Any, armature: Any) -> Steps[tuple[Array, Array]]:
    """Each vertex's groups and weights. Group -1 holds a vertex that no bone moves."""
    bones, count = armature.data.bones, len(mesh.data.vertices)
    deforming = {group.index for group in mesh.vertex_groups if group.name in bones and bones[group.name].use_deform}
    table, none = np.zeros((count, INFLUENCES, 2)), [(1e-9, -1)] * INFLUENCES
    for start in range(0, count, STEP):
        table[start : start + STEP] = [
            sorted([(one.weight, one.group) for one in vertex.groups if one.group in deforming] + none)[::-1][
                :INFLUENCES
            ]
            for vertex in mesh.data.vertices[start : start + STEP]
        ]
        yield start / count
    return table[..., 1].astype(int), table[..., 0] / table[..., 0].sum(axis=1, keepdims=True)
