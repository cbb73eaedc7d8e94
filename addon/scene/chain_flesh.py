"""The flesh of any armature at rest, in its own space: each bone's skin, and capsules for chains to collide with."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion.motion import Motion
from ...model_server.ragdoll.creature_shapes import capsules_for
from ...model_server.secondary.girth import capsules_around
from ...model_server.steps import Steps
from .bodiless import Bodiless
from .flesh import skin_parts
from .layout import orientations
from .meshes import belongs_to
from .rig import Rig

MOST_CAPSULES = 60  # the largest; fingers and eyelids stop nothing
AT_THE_TAIL = 0.1  # bone lengths


@dataclass(frozen=True, eq=False)
class Flesh:
    bones: list[str]  # that carries each capsule
    ends: Array  # (capsules, 2, 3)
    radii: Array  # (capsules,)


def skin_by_bone(armature: Any) -> Steps[dict[str, Array]]:
    """Points (n, 3). What a bone only carries is a robot's limb if there is no skin, and otherwise a prop."""
    names = armature.data.bones.keys()
    owners, found = {name: place for place, name in enumerate(names)}, defaultdict(list)
    meshes = [item for item in bpy.context.scene.objects if item.type == "MESH" and belongs_to(item, armature)]
    for done, mesh in enumerate(mesh for mesh in meshes if not mesh.hide_render):
        yield done / len(meshes)
        is_halved = any(modifier.type == "MIRROR" for modifier in mesh.modifiers)
        for bone, points, is_skinned in skin_parts(mesh, armature, owners):
            points = points[np.isfinite(points).all(axis=1)]
            found[is_skinned, names[bone]].append(points)
            if is_halved and is_skinned and (twin := bpy.utils.flip_name(names[bone])) in owners:
                found[True, twin].append(points * (-1, 1, 1))
    skinned = sum(is_skinned for is_skinned, _ in found) > len(found) / 2
    kept = sorted(key for key in found if key[0] or not skinned)
    return {name: np.concatenate(found[kind, name]) for kind, name in kept}


def flesh_of(rig: Rig, skin: dict[str, Array], swinging: Collection[str], size: float) -> Flesh:
    """Of the skin but for the `swinging` bones'. A humanoid without skin gets an adult's, and a creature a guess."""
    bones = rig.armature.data.bones
    rows = [
        (name, (start, end), radius)
        for name, points in skin.items()
        if name not in swinging
        for start, end, radius in capsules_around(points, *_span(bones[name], swinging), size)
    ]
    if not rows and not isinstance(rig, Bodiless) and rig.anatomy.legs:
        return _guessed(rig, swinging)
    rows.sort(key=lambda row: -(row[2] ** 2) * (row[2] + np.linalg.norm(row[1][1] - row[1][0])))
    rows = rows[:MOST_CAPSULES]
    return Flesh(
        [row[0] for row in rows], np.reshape([row[1] for row in rows], (-1, 2, 3)), np.array([row[2] for row in rows])
    )


def _span(bone: Any, swinging: Collection[str]) -> tuple[Array, bool]:
    """The bone's two ends, and whether the second is a joint. Imported bones' tails point anywhere."""
    heads = [child.head_local for child in bone.children if child.name not in swinging and child.use_deform]
    if any((head - bone.tail_local).length < AT_THE_TAIL * bone.length for head in heads):
        return np.array([bone.head_local, bone.tail_local]), True
    has_next = len(heads) == 1 and (heads[0] - bone.head_local).length > AT_THE_TAIL * bone.length
    return np.array([bone.head_local, heads[0] if has_next else bone.tail_local]), False


def rest_pose(rig: Rig) -> Motion:
    """In the armature's axes and the world's lengths."""
    layout, joints, scale = rig.build.layout, rig.build.joints, rig.build.scale
    axes = np.sign(scale)[:, None] * orientations(layout.rest[joints.gauges]) @ joints.alignment
    return Motion.from_world(rig.anatomy.skeleton, np.zeros(1), (joints.points(layout.rest) * scale)[None], axes[None])


def _guessed(rig: Rig, swinging: Collection[str]) -> Flesh:
    build, capsules, pose = rig.build, capsules_for(rig.anatomy), rest_pose(rig)
    ends = capsules.placed(pose.positions[0], pose.rotations[0]) / build.scale
    names = [build.layout.bones[row].name for row in build.joints.bones[capsules.joints]]
    kept = [place for place, name in enumerate(names) if not (rig.creature and name in swinging)]
    radii = capsules.radii * build.leg_length / rig.anatomy.leg_length
    return Flesh([names[place] for place in kept], ends[kept], radii[kept])
