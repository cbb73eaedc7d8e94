"""Points on a character's skin."""

from collections.abc import Collection
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array

MOST_SAMPLES = 4000  # a mesh; weights can only be read one vertex at a time


def skin_points(armature: bpy.types.Object, bones: Collection[str]) -> Array:
    """(points, 3) world positions, at rest, of some vertices that mostly follow `bones`."""
    scene: Any = bpy.context.scene
    meshes = [item for item in scene.objects if item.type == "MESH" and _is_deformed_by(item, armature)]
    return np.concatenate([np.zeros((0, 3)), *(_following(mesh, bones) for mesh in meshes)])


def _is_deformed_by(mesh: Any, armature: bpy.types.Object) -> bool:
    return any(modifier.type == "ARMATURE" and modifier.object == armature for modifier in mesh.modifiers)


def _following(mesh: Any, bones: Collection[str]) -> Array:
    groups, vertices = {group.index for group in mesh.vertex_groups if group.name in bones}, mesh.data.vertices
    if not groups:
        return np.zeros((0, 3))
    sampled = (vertices[index] for index in range(0, len(vertices), len(vertices) // MOST_SAMPLES + 1))
    points = [v.co[:] for v in sampled if sum(entry.weight for entry in v.groups if entry.group in groups) > 0.6]
    matrix = np.array(mesh.matrix_world)
    return np.reshape(points, (-1, 3)) @ matrix[:3, :3].T + matrix[:3, 3]
