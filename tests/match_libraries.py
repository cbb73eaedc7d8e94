"""Small made-up libraries for motion matching, which tests can run without ../shared."""

from dataclasses import replace
from itertools import pairwise

import bpy
import numpy as np
from bodies import standing
from poise.addon.scene.curves import write_new_action
from poise.addon.scene.rig import Rig
from poise.model_server.creatures.gait.leg_ik import reach
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.easing import ease
from poise.model_server.motion.motion import Motion
from walks import STEP, STEP_SECONDS, walk

FPS = 20
CYCLE = 2 * STEP_SECONDS  # 22 frames
WALK_SPEED = STEP / STEP_SECONDS  # in leg lengths a second
TROT_SPEED = 1.0


def times_of(seconds):
    return np.arange(round(seconds * FPS) + 1) / FPS


def in_place(motion):
    return replace(motion, root=motion.root * (1, 0, 1))


def idle(body, times):
    pose = standing(body)[[0] * len(times)]
    local = pose.local.copy()
    local[:, body.skeleton.index["head"]] = rot.about_z(0.1 * np.sin(2 * np.pi * times / times[-1]))
    return replace(pose, times=times, local=local)


def run(body, times):
    """The walk at two and a half times its speed."""
    return replace(walk(body, 2.5 * times), times=times)


def trot(creature, times):
    """In place, with diagonal legs together. A cycle takes a second."""
    pose, leg = Motion.at_rest(creature.skeleton, times), creature.leg_length
    targets = pose.positions[:, creature.feet].copy()
    for place, one in enumerate(creature.legs):
        phase = (times + (one.pair + (one.side == "R")) / 2) % 1
        swing = np.clip(phase / 0.5, 0, 1)
        targets[:, place, 1] -= TROT_SPEED * leg * (ease(swing) - phase - 0.25)
        targets[:, place, 2] += 0.12 * leg * np.sin(np.pi * swing)
    return reach(replace(pose, root=pose.root - 0.08 * leg * rot.UP), creature.legs, targets)


def keyed(armature, name, motion, more=None):
    """An action that is not assigned. `more` are further channels."""
    bpy.context.scene.render.fps = FPS
    rig, frames = Rig.of(armature), 1.0 + np.arange(len(motion))
    channels = rig.solve(rig.read(frames), motion) | (more or {})
    tolerances = dict.fromkeys(channels, 1e-4) | rig.tolerances(2e-4 * rig.anatomy.leg_length)
    return write_new_action(armature, name, frames, channels, tolerances)


def human_library(armature, more=None):
    body = Rig.of(armature).body
    moves = {"Walk": in_place(walk(body, times_of(CYCLE))), "Idle": idle(body, times_of(2))}
    return [keyed(armature, name, motion, more if name == "Walk" else None) for name, motion in moves.items()]


def arc(radius=3.0, turn=np.pi / 2, offset=(0.0, 0.0)):
    """From `offset` along -Y, bending to the character's left."""
    angles = np.linspace(0, turn, 40)
    return np.c_[radius * (1 - np.cos(angles)), -radius * np.sin(angles)] + offset


def add_curve(points, name="Path"):
    data = bpy.data.curves.new(name, "CURVE")
    spline = data.splines.new("POLY")
    spline.points.add(len(points) - 1)
    spline.points.foreach_set("co", np.c_[points, 0 * points[:, 0], 1 + 0 * points[:, 0]].ravel())
    bpy.context.scene.collection.objects.link(curve := bpy.data.objects.new(name, data))
    return curve


def off_path(places, points):
    """(frames,) distances from a polyline, seen from above."""
    fine = np.concatenate([np.linspace(a, b, 30) for a, b in pairwise(points)])
    return np.linalg.norm(places[:, None, :2] - fine[:, :2], axis=-1).min(axis=1)
