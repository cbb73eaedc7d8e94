"""A character's skin, joint by joint, for fitting collision shapes to it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from ...model_server.ragdoll.nearest import along_segments
from ...model_server.rigs import roles
from ...model_server.secondary.naming import preset_named
from .layout import orientations
from .meshes import belongs_to
from .rig import Rig

MOST_SAMPLES = 12_000  # a mesh; weights can only be read one vertex at a time
# In leg lengths. Bones farther than this from their joint's are tails, ears, hair or clothes, and not its flesh.
APPENDAGE = 0.25
DANGLING = ("hair", "ears", "cloth", "rope", "antenna")
USUAL_HEIGHT = 1.9  # of the head joint. A body with shorter legs is sized by that


def skin_by_joint(rig: Rig) -> dict[int, Array]:
    """Points (n, 3) from each joint, in its axes and the world's lengths."""
    build, armature, names = rig.build, rig.armature, rig.anatomy.skeleton.names
    heads = build.joints.points(build.layout.rest) * build.scale
    axes = np.sign(build.scale)[:, None] * orientations(build.layout.rest[build.joints.gauges]) @ build.joints.alignment
    owners = _owners(rig, heads)
    skinned: dict[int, list[Array]] = defaultdict(list)
    carried: dict[int, list[Array]] = defaultdict(list)
    for mesh in bpy.context.scene.objects:
        if mesh.type != "MESH" or mesh.hide_render or not belongs_to(mesh, armature):
            continue
        is_halved = any(modifier.type == "MIRROR" for modifier in mesh.modifiers)
        for joint, points, is_skinned in skin_parts(mesh, armature, owners):
            local = (points * build.scale - heads[joint]) @ axes[joint]
            (skinned if is_skinned else carried)[joint].append(local)
            if is_halved and is_skinned and roles.mirrored(names[joint]) in names:
                skinned[names.index(roles.mirrored(names[joint]))].append(local * (-1, 1, 1))
    # What a bone carries is a robot's limb if it has no skin, and otherwise a prop.
    found = {joint: np.concatenate(parts) for joint, parts in (carried | skinned).items()}
    return {joint: points[np.isfinite(points).all(axis=1)] for joint, points in found.items()}


def _owners(rig: Rig, heads: Array) -> dict[str, int]:
    """The joint whose flesh each bone moves."""
    build, skeleton = rig.build, rig.anatomy.skeleton
    own = {
        _stem(build.layout.bones[row].name): joint
        for rows in (build.joints.gauges, build.joints.bones)
        for joint, row in enumerate(rows)
        if not (rig.creature and joint in rig.creature.stumps)
    }
    tips = [skeleton.parents.index(joint) if joint in skeleton.parents else joint for joint in range(len(skeleton))]
    size, owners = max(rig.anatomy.leg_length, skeleton.rest[:, 2].max() / USUAL_HEIGHT), {}
    for bone in rig.armature.data.bones:
        joint = next((own[stem] for up in (bone, *bone.parent_recursive) if (stem := _stem(up.name)) in own), None)
        if joint is None and rig.creature and _carries(bone, own):
            owners[bone.name] = 0
        if joint is not None:
            arm, span = np.array(bone.head_local) * build.scale - heads[joint], heads[tips[joint]] - heads[joint]
            is_near = rot.length(arm - along_segments(arm, np.zeros(3), span) * span)[0] < APPENDAGE * size
            is_tip = not bone.children and bone.parent and _stem(bone.parent.name) in own  # as a head's end is
            # A creature's jaws, horns and feathers are flesh that it lands on. What only dangles is not.
            is_solid = rig.creature is not None and preset_named(bone.name) not in DANGLING
            if is_near or is_tip or is_solid:
                owners[bone.name] = joint
    return owners


def _carries(bone: Any, own: dict[str, int]) -> bool:
    return any(own.get(_stem(below.name)) == 0 for below in bone.children_recursive)


def _stem(name: str) -> str:
    return name.removeprefix("DEF-").removeprefix("ORG-")


def skin_parts(mesh: Any, armature: Any, owners: dict[str, int]) -> Iterator[tuple[int, Array, bool]]:
    """Each joint's vertices at rest in the armature's space, and whether weights move them."""
    vertices = mesh.data.vertices
    sampled = [vertices[index] for index in range(0, len(vertices), len(vertices) // MOST_SAMPLES + 1)]
    matrix = armature.matrix_world.inverted_safe() @ mesh.matrix_world
    is_skinned = mesh.find_armature() == armature and len(mesh.vertex_groups) > 0
    if is_skinned:
        bones = armature.data.bones
        groups = {group.index: owners.get(group.name, -1) for group in mesh.vertex_groups if group.name in bones}
        joints = np.array([_heaviest(vertex, groups) for vertex in sampled])
    elif mesh.parent == armature and mesh.parent_type == "BONE" and mesh.parent_bone in owners:
        posed = armature.pose.bones[mesh.parent_bone]
        matrix = posed.bone.matrix_local @ posed.matrix.inverted_safe() @ matrix
        joints = np.full(len(sampled), owners[mesh.parent_bone])
    else:
        return
    matrix = np.array(matrix)
    points = np.reshape([vertex.co[:] for vertex in sampled], (-1, 3)) @ matrix[:3, :3].T + matrix[:3, 3]
    for joint in np.unique(joints[joints >= 0]).tolist():
        yield joint, points[joints == joint], is_skinned


def _heaviest(vertex: Any, groups: dict[int, int]) -> int:
    weights: dict[int, float] = defaultdict(float)
    for entry in vertex.groups:
        if entry.group in groups and entry.weight > 0:
            weights[groups[entry.group]] += entry.weight
    return max(weights, key=weights.__getitem__, default=-1)
