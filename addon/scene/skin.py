"""Points on a character's skin."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from .meshes import is_skinned_to
from .reader import column
from .rig import Rig

MOST_SAMPLES = 4000  # a mesh; weights can only be read one vertex at a time
MOST_PATCH_SAMPLES = 30_000
ON_THE_BONE = 0.03  # leg lengths


def skin_points(armature: bpy.types.Object, bones: Collection[str]) -> Array:
    """(points, 3) world positions, at rest, of some vertices that mostly follow `bones`."""
    return np.concatenate([np.zeros((0, 3)), *(_following(mesh, bones) for mesh in skins_of(armature))])


def skins_of(armature: bpy.types.Object) -> list[bpy.types.Object]:
    """The scene's meshes that it deforms."""
    scene: Any = bpy.context.scene
    return [item for item in scene.objects if item.type == "MESH" and is_skinned_to(item, armature)]


def _following(mesh: Any, bones: Collection[str]) -> Array:
    groups, vertices = {group.index for group in mesh.vertex_groups if group.name in bones}, mesh.data.vertices
    if not groups:
        return np.zeros((0, 3))
    sampled = (vertices[index] for index in range(0, len(vertices), len(vertices) // MOST_SAMPLES + 1))
    points = [v.co[:] for v in sampled if sum(entry.weight for entry in v.groups if entry.group in groups) > 0.6]
    matrix = np.array(mesh.matrix_world)
    return np.reshape(points, (-1, 3)) @ matrix[:3, :3].T + matrix[:3, 3]


def skin_patches(rig: Rig, carriers: Collection[int], skipped: Collection[str] = ()) -> list[tuple[int, Array]]:
    """For each bone, the joint among `carriers` that it goes with, and the visible skin that mostly follows it.

    The points (points, 3) are in that joint's axes, as the mesh is posed now. Objects that are only parented to a
    bone count where a joint has no skin. `skipped` names objects to leave out.
    """
    armature, pose, scene = rig.armature, rig.read(None).motion, bpy.context.scene
    depsgraph = bpy.context.evaluated_depsgraph_get()
    skinned, rigid = defaultdict(list), defaultdict(list)
    for item in scene.objects:
        if item.type != "MESH" or item.name in skipped or not item.visible_get():
            continue
        if is_skinned_to(item, armature):
            for bone, points in _by_bone(item.evaluated_get(depsgraph), armature.data.bones):
                skinned[bone].append(points)
        elif parent := _parent_bone(item, armature):
            rigid[parent].append(_world_points(item.evaluated_get(depsgraph)))
    joint_of = _joints_of_bones(rig, carriers, {*skinned, *rigid})
    covered = {joint_of[bone] for bone in skinned}
    patches = skinned | {bone: parts for bone, parts in rigid.items() if joint_of[bone] not in covered}
    return [
        (joint := joint_of[bone], (np.concatenate(parts) - pose.positions[0, joint]) @ pose.rotations[0, joint])
        for bone, parts in patches.items()
    ]


def _parent_bone(item: Any, armature: Any) -> str | None:
    if item.parent is None:
        return None
    if item.parent != armature:
        return _parent_bone(item.parent, armature)
    return item.parent_bone if item.parent_type == "BONE" and item.parent_bone in armature.data.bones else None


def _world_points(item: Any) -> Array:
    matrix = np.array(item.matrix_world)
    return column(item.data.vertices, "co", 3) @ matrix[:3, :3].T + matrix[:3, 3]


def _by_bone(item: Any, bones: Any) -> Iterator[tuple[str, Array]]:
    """Each vertex goes to its heaviest bone. An edge between two bones' patches is cut in half, to leave no gap."""
    names = {group.index: group.name for group in item.original.vertex_groups if group.name in bones}
    names = {index: name for index, name in names.items() if bones[name].use_deform}
    points, vertices = _world_points(item), item.data.vertices
    owners = np.full(len(points), -1)
    for index in range(0, len(points), len(points) // MOST_PATCH_SAMPLES + 1):
        weights = [(entry.weight, entry.group) for entry in vertices[index].groups if entry.group in names]
        owners[index] = max(weights)[1] if weights and max(weights)[0] > 0 else -1
    edges = np.empty(2 * len(item.data.edges), dtype=np.int32)
    item.data.edges.foreach_get("vertices", edges)
    edges = edges.reshape(-1, 2)
    edges = edges[(owners[edges[:, 0]] != owners[edges[:, 1]]) & (owners[edges] >= 0).all(axis=1)]
    points, owners = np.r_[points, points[edges].mean(axis=1).repeat(2, axis=0)], np.r_[owners, owners[edges].ravel()]
    for group in np.unique(owners[owners >= 0]).tolist():
        yield names[group], points[(owners == group) & np.isfinite(points).all(axis=1)]


def _joints_of_bones(rig: Rig, carriers: Collection[int], names: Collection[str]) -> dict[str, int]:
    """A bone goes with the joint that it is, lies along or hangs from. Control rigs deform with unmapped copies."""
    skeleton, layout, bones = rig.anatomy.skeleton, rig.build.layout, rig.armature.data.bones
    own = [layout.bones[row].name for row in rig.build.joints.bones.tolist()]
    mapped = {name: own.index(name) for name in own}
    starts, ends = rig.build.joints.points(layout.rest), np.array([bones[name].tail_local for name in own])
    for joint in reversed(range(1, len(skeleton))):  # imported bones' tails point anywhere
        ends[skeleton.parents[joint]] = starts[joint]
    spans = ends - starts

    def distances(bone: Any) -> Array:
        way = np.array(bone.head_local + bone.tail_local) / 2 - starts
        along = np.clip(rot.dot(way, spans) / np.maximum(rot.dot(spans, spans), rot.TINY), 0, 1)
        return rot.length(way - along * spans)[:, 0] / rig.build.leg_length

    def joint_of(bone: Any) -> int:
        for link in (bone, *bone.parent_recursive):
            if link.name in mapped:
                return mapped[link.name]
            if (apart := distances(link)).min() < ON_THE_BONE:
                return int(apart.argmin())
        return int(distances(bone).argmin())

    def carrier(joint: int) -> int:
        if joint in carriers:
            return joint
        is_neck = skeleton.names[joint].startswith("neck") and "head" in skeleton.index
        return skeleton.index["head"] if is_neck else carrier(skeleton.parents[joint])

    return {name: carrier(joint_of(bones[name])) for name in names}
