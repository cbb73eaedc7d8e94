"""Capsules around the joints, for an armature with no mesh to show."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ...model_server.arrays import Array
from ...model_server.creatures.creature import Body, Creature
from ...model_server.motion import rotations as rot
from ...model_server.physics.rods import rods_of
from ..character.surfaces import capsule
from ..scene.layout import orientations
from ..scene.rig import Rig
from .figure import Patch

# In leg lengths: the radius of the flesh at each joint, and the length of the parts beyond the last joints.
TRUNK = 0.125
RADII = {"neck": 0.055, "head": 0.055, "shoulder": 0.06, "upper_arm": 0.058, "forearm": 0.046, "hand": 0.034}
RADII |= {"thigh": 0.095, "shin": 0.065, "foot": 0.045}
SKULL, HAND, TOES = 0.105, 0.14, 0.04


def mannequin(rig: Rig) -> list[Patch]:
    layout, joints = rig.build.layout, rig.build.joints
    axes = orientations(layout.rest[joints.gauges]) @ joints.alignment / np.abs(rig.build.scale).max()
    patches = []
    for joint, start, end, radii in _parts(rig.anatomy):
        shape = capsule(tuple(start), tuple(end), radii, around=12)
        triangles = [(face[0], *pair) for face in shape.faces for pair in pairwise(face[1:])]
        row = joints.bones[joint]
        points = layout.rest[row, :3, 3] + shape.vertices @ axes[joint].T
        patches.append(Patch.rigid(points, np.array(triangles), rig.armature.pose.bones.find(layout.bones[row].name)))
    return patches


def _parts(body: Body) -> Iterator[tuple[int, Array, Array, tuple[float, float]]]:
    """Each capsule's joint, its ends from that joint in the T-pose, and their radii."""
    if isinstance(body, Creature):
        rods = (rod for rod in rods_of(body) if (rod.end - rod.start).any())
        yield from ((rod.joint, rod.start, rod.end, (rod.radius, rod.radius)) for rod in rods)
        return
    skeleton, leg, origin = body.skeleton, body.leg_length, np.zeros(3)
    parts = [name.partition(".")[0] for name in skeleton.names]
    radii = [leg * RADII.get(part, TRUNK) for part in parts]
    for joint, parent in enumerate(skeleton.parents[1:], 1):
        if parts[joint] != "toe" and np.linalg.norm(skeleton.offsets[joint]) > 0.01 * leg:
            yield parent, origin, skeleton.offsets[joint], (radii[parent], radii[joint])
    skull = SKULL * leg
    yield skeleton.index["head"], 0.5 * skull * rot.UP, 1.1 * skull * rot.UP, (0.85 * skull, skull)
    for arm in body.arms:
        yield arm.end, origin, HAND * leg * rot.unit(skeleton.offsets[arm.end]), (radii[arm.end], 0.8 * radii[arm.end])
    for foot, (heel, ball) in zip(body.feet, body.soles, strict=True):
        yield foot, heel + radii[foot] * rot.UP, ball + TOES * leg * rot.UP, (radii[foot], TOES * leg)
