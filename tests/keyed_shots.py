"""A blocked shot on the Poise character, and ways to look at its curves."""

import bpy
import numpy as np
import poise
from poise.addon.scene import keys as key_arrays

POSES = (1, 11, 21, 31)
JOINTS = ("hips", "head", "hand.L", "hand.R", "foot.L", "foot.R")
HIPS_HEIGHT = ('pose.bones["hips"].location', 1)
ARM_TURN = ('pose.bones["upper_arm.L"].rotation_quaternion', 1)
SPINE_TURN = ('pose.bones["chest"].rotation_quaternion', 1)


def character():
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end = 24, POSES[0], POSES[-1]
    rig = poise.add_character()
    bpy.data.batch_remove(rig.children)
    return rig


def go_to(frame):
    bpy.context.scene.frame_set(int(np.floor(frame)), subframe=frame % 1)


def where(rig, names=JOINTS):
    bpy.context.view_layer.update()
    return np.array([rig.matrix_world @ rig.pose.bones[name].head for name in names])


def blocked(frames=POSES):
    """A crouch, a floaty hop, a landing and a stand, each a whole keyed pose."""
    rig = character()
    rest = dict(zip(JOINTS, where(rig), strict=True))
    moves = [(0, -0.2, 0), (-0.25, 0.12, 0.3), (-0.5, -0.25, 0), (-0.5, -0.03, 0)]
    for frame, (ahead, hips_up, feet_up) in zip(frames, moves, strict=False):
        go_to(frame)
        lifts = {"hips": hips_up, "foot.L": feet_up, "foot.R": feet_up}
        targets = {name: rest[name] + (0, ahead, up) for name, up in lifts.items()}
        poise.auto_pose(rig, targets, key=True, keep_pose=False)
    return rig


def bag_of(rig):
    data = rig.animation_data
    return data.action.layers[0].strips[0].channelbag(data.action_slot)


def curve_of(rig, channel):
    return bag_of(rig).fcurves.find(channel[0], index=channel[1])


def key_at(curve, frame):
    return next((key for key in curve.keyframe_points if abs(key.co.x - frame) < 0.01), None)


def nudge(key, frames=0.0, value=0.0):
    for point in (key.handle_left, key.handle_right, key.co):
        point.x, point.y = point.x + frames, point.y + value


def curves_of(rig):
    """Everything about the slot's curves, for exact comparison."""
    names = ("co", "type", *key_arrays.HANDLES, *key_arrays.HANDLE_TYPES, *key_arrays.EASING)
    found = {(curve.data_path, curve.array_index): key_arrays.read_keys(curve) for curve in bag_of(rig).fcurves}
    return {channel: [keys[name].tolist() for name in names] for channel, keys in found.items()}


def own_keys(rig):
    return {
        (curve.data_path, curve.array_index, key.co.x): (key.co.y, key.type)
        for curve in bag_of(rig).fcurves
        for key in curve.keyframe_points
        if key.type != "GENERATED"
    }


def generated_frames(rig):
    return {key.co.x for curve in bag_of(rig).fcurves for key in curve.keyframe_points if key.type == "GENERATED"}


def play(rig, frames=range(POSES[0], POSES[-1] + 1), names=JOINTS):
    seen = []
    for frame in frames:
        go_to(frame)
        seen.append(where(rig, names))
    return np.array(seen)


def millimetres(first, second):
    return 1000 * np.abs(first - second).max()
