"""Plain, hand-made and Rigify rigs, and a check of `Rig` against what Blender plays."""

from dataclasses import replace

import bpy
import numpy as np
from convention_rigs import build, make_armature
from keyed_shots import play, where
from mathutils import Quaternion
from poise.addon.scene.curves import key_pose
from poise.addon.scene.mapping import mapping_of
from poise.addon.scene.rig import Rig
from poise.model_server.motion import rotations as rot

FRAMES = np.array([1.0, 3.5, 6.0, 9.0])
MODES = ("QUATERNION", "AXIS_ANGLE", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX")
SIDES = ("L", "R")
BONES = """
    root @ root; hips = hips; spine = spine; chest = chest; neck = neck; head = head
    shoulder.{L} < chest = shoulder; upper_arm.{L} = upper_arm; forearm.{L} = forearm; hand.{L} = hand
    thigh.{L} < hips = thigh; shin.{L} = shin; foot.{L} = foot; toe.{L} = toe"""
HANDLES = """
    hand_ik.{L}! < root @ hand; elbow_pole.{L}! < root @ 0.46,0.6,1.44
    foot_ik.{L}! < root @ foot; knee_pole.{L}! < root @ 0.09,-0.6,0.5"""


def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True)


def plain(text=BONES, rolls=None):
    return make_armature(build(text)[0], rolls=rolls)


def edit_bones(armature):
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    yield from armature.data.edit_bones[:]
    bpy.ops.object.mode_set(mode="OBJECT")


def constrain(armature, bone, kind, target="", **settings):
    constraint = armature.pose.bones[bone].constraints.new(kind)
    if target:
        constraint.target, constraint.subtarget = armature, target
    for name, value in settings.items():
        setattr(constraint, name, value)
    return constraint


def with_ik(poles=True):
    """Two-bone IK on the deforming bones, with hands and feet that copy their handles' rotation."""
    armature = plain(BONES + HANDLES)
    ends = {}
    for bone in edit_bones(armature):
        ends[bone.name] = bone.tail.copy()
        bone.tail = ends.get(bone.name.replace("_ik", "").rstrip("!"), bone.tail)
    for side in SIDES:
        for lower, end, joint in (("forearm", "hand", "elbow"), ("shin", "foot", "knee")):
            handle = f"{end}_ik.{side}!"
            ik = constrain(armature, f"{lower}.{side}", "IK", handle, chain_count=2)
            constrain(armature, f"{end}.{side}", "COPY_ROTATION", handle)
            if poles:
                ik.pole_target, ik.pole_subtarget = armature, f"{joint}_pole.{side}!"
                upper = armature.data.bones[f"{lower}.{side}"].parent
                x, _, z = upper.matrix_local.inverted() @ armature.data.bones[ik.pole_subtarget].head_local
                ik.pole_angle = -np.arctan2(z, x)
    return armature


def rigify():
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    return bpy.context.object


def key_at_random(armature, names=None, seed=0, frames=(1, 9), amount=0.2):
    """Turn bones at random, and move the hips, on each of `frames`."""
    random = np.random.default_rng(seed)
    for frame in frames:
        for name in names or [bone.name for bone in armature.pose.bones]:
            bone = armature.pose.bones[name]
            bone.matrix_basis = Quaternion(random.normal(size=3) * amount).to_matrix().to_4x4()
            turning = {"QUATERNION": "quaternion", "AXIS_ANGLE": "axis_angle"}.get(bone.rotation_mode, "euler")
            bone.keyframe_insert(f"rotation_{turning}", frame=frame)
            if name in ("hips", "torso"):
                bone.location = random.normal(size=3) * 0.1
                bone.keyframe_insert("location", frame=frame)


def other_motion(body, present, seed=0, amount=0.3):
    """Different poses, moved and turned, with knees and elbows bent the natural way."""
    random = np.random.default_rng(seed)
    turns = random.normal(size=(*present.local.shape[:2], 3)) * amount
    for limb in (*body.arms, *body.legs):
        turns[:, limb.middle] = np.outer(random.uniform(0.5, 1.5, len(turns)), limb.hinge)
    local = rot.exp(turns)
    local[:, 0] = rot.about_z(1.0) @ local[:, 0] @ present.local[:, 0]
    return replace(present, local=local, root=present.root + random.normal(size=3) * 0.3 * body.leg_length)


def joint_bones(rig):
    return [rig.build.layout.bones[row].name for row in rig.build.joints.bones]


def scene_state(armature):
    counts = [len(kind) for kind in (bpy.data.objects, bpy.data.scenes, bpy.data.actions, bpy.data.armatures)]
    shown = where(armature, list(mapping_of(armature).values())).tolist()
    return counts, bpy.context.scene.frame_current_final, shown, [bone.matrix_basis[:] for bone in armature.pose.bones]


def land(armature, frames=FRAMES, *, seed=0, fingers=False, **options):
    """Read, solve for another motion, key it and play it. Returns role -> miss in leg lengths, and the channels."""
    rig = Rig.of(armature, fingers=fingers)
    played, before = play(armature, frames, joint_bones(rig)), scene_state(armature)
    sample = rig.read(frames)
    assert np.abs(sample.motion.positions - played).max() < 1e-4 * rig.body.leg_length
    wanted = other_motion(rig.body, sample.motion, seed)
    channels = rig.solve(sample, wanted, **options)
    assert scene_state(armature) == before
    for place, frame in enumerate(frames):
        key_pose(armature, frame, {channel: values[[place]] for channel, values in channels.items()})
    misses = rot.length(play(armature, frames, joint_bones(rig)) - wanted.positions).max(axis=0) / rig.body.leg_length
    return dict(zip(rig.body.skeleton.names, misses[:, 0], strict=True)), channels


def worst(misses, parts=("",)):
    return max(miss for role, miss in misses.items() if role.startswith(parts))


def keyed(channels, kind=""):
    """The names of the bones in `channels`, of all properties or of one kind."""
    return {path.split('"')[1] if '"' in path else "" for path, _ in channels if kind in path.rpartition(".")[2]}
