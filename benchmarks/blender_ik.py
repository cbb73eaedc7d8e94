"""IK alone, for a creature, as the score has it for people: Blender's, helped by the true hips and heading."""

from itertools import pairwise

import bpy
import numpy as np
from mathutils import Matrix
from poise.model_server.creatures.creature import Creature
from poise.model_server.creatures.posing_anatomy import unlocked
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.motion import Motion


class BlenderIk:
    """A plain armature of the body, with a chain to each paw, and one from above the hips to the head."""

    def __init__(self, body: Creature) -> None:
        bpy.ops.wm.read_homefile(use_empty=True)
        self.body, skeleton, scene = body, body.skeleton, bpy.context.scene
        chains = [chain for chain in (*(leg.joints for leg in body.legs), body.backbone[1:]) if len(chain) > 1]
        following = {joint: child for chain in chains for joint, child in pairwise(chain)}
        self.rig = bpy.data.objects.new("IK", bpy.data.armatures.new("IK"))
        scene.collection.objects.link(self.rig)
        bpy.context.view_layer.objects.active = self.rig
        bpy.ops.object.mode_set(mode="EDIT")
        rest, bones = skeleton.rest / body.leg_length, self.rig.data.edit_bones
        for joint, name in enumerate(skeleton.names):
            bone = bones.new(name)
            bone.head = rest[joint]
            bone.tail = rest[following[joint]] + 1e-4 if joint in following else rest[joint] + (0, 0.1, 0)
            bone.parent = bones[skeleton.names[skeleton.parents[joint]]] if joint else None
        bpy.ops.object.mode_set(mode="OBJECT")
        for name, turn in zip(skeleton.names, unlocked(body, Motion.at_rest(skeleton)).local[0], strict=True):
            axes = np.array(self.rig.data.bones[name].matrix_local)[:3, :3]
            self.rig.pose.bones[name].rotation_quaternion = Matrix(axes.T @ turn @ axes).to_quaternion()
        self.targets = {}
        for chain in chains:
            self.targets[chain[-1]] = target = bpy.data.objects.new("Target", None)
            scene.collection.objects.link(target)
            ik = self.rig.pose.bones[skeleton.names[chain[-2]]].constraints.new("IK")
            ik.target, ik.chain_count = target, len(chain) - 1

    def positions(self, truth: Motion) -> np.ndarray:
        """(joints, 3) for the paws, hips and head of one pose."""
        body, points = self.body, truth.positions[0] / self.body.leg_length
        across = points[body.legs[-2].upper] - points[body.legs[-1].upper]
        self.rig.rotation_euler.z = heading = np.arctan2(across[1], across[0])
        self.rig.location = points[0] - rot.about_z(heading) @ body.skeleton.rest[0] / body.leg_length
        for joint, target in self.targets.items():
            target.location = points[joint]
        bpy.context.view_layer.update()
        heads = [self.rig.matrix_world @ self.rig.pose.bones[name].head for name in body.skeleton.names]
        return np.array(heads) * body.leg_length
