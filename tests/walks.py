"""A made-up walk and crawl on the Poise character, which tests can run without ../shared."""

from dataclasses import replace

import bpy
import numpy as np
from bodies import standing
from keyed_shots import character
from poise.addon.scene.curves import write_new_action
from poise.addon.scene.rig import Rig
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.easing import ease
from poise.model_server.motion.limb_ik import reach

STEP_SECONDS, STEP = 0.55, 0.6  # the last in leg lengths


def walk(body, times):
    """Along -Y from the origin."""
    leg, pose = body.leg_length, standing(body)[[0] * len(times)]
    steps = times / STEP_SECONDS
    root = pose.root + leg * np.c_[0 * steps, -STEP * steps, -0.06 - 0.015 * np.cos(2 * np.pi * (steps - 0.9))]
    targets = pose.positions[:, body.feet].copy()
    for side in range(2):
        stride, phase = np.divmod((steps + side) / 2, 1)
        swing = np.clip(phase / 0.4, 0, 1)
        targets[:, side, 1] -= leg * STEP * (2 * (stride + ease(swing)) - side - 0.6)
        targets[:, side, 2] += leg * 0.07 * np.sin(np.pi * swing) ** 2
    return reach(replace(pose, times=times, root=root), body.legs, targets)


def plank(body, times):
    """On hands and feet, rocking a little."""
    leg, pose = body.leg_length, standing(body)[[0] * len(times)]
    feet, local = pose.positions[:, body.feet] + (0, 0.6 * leg, 0), pose.local.copy()
    local[:, 0] = rot.exp(np.radians([85.0, 0, 0]))
    local[:, body.feet] = rot.inverse(local[:, :1])
    for arm, side in zip(body.arms, (1, -1), strict=True):
        local[:, arm.upper] = rot.exp(np.radians([0, 0, -80.0 * side]))
    root = leg * np.c_[0 * times, 0.03 * np.sin(3 * times), 0.55 + 0 * times]
    pose = replace(pose, times=times, root=root, local=local)
    hands = pose.positions[:1, [arm.upper for arm in body.arms]] * (1, 1, 0) + (0, 0, 0.05 * leg)
    return reach(pose, body.limbs, np.concatenate([feet, hands.repeat(len(times), axis=0)], axis=1))


def performing(move, armature=None, seconds=2.5, fps=24):
    """The armature, or a new character without skin, keyed to `move(body, times)` over the scene's range."""
    armature, scene = armature or character(), bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end = fps, 1, 1 + round(seconds * fps)
    rig, frames = Rig.of(armature), np.arange(1.0, scene.frame_end + 1)
    channels = rig.solve(rig.read(frames), move(rig.body, (frames - 1) / fps))
    action = write_new_action(armature, "Move", frames, channels, rig.tolerances(2e-4 * rig.body.leg_length))
    armature.animation_data_create().action = action
    armature.animation_data.action_slot = action.slots[0]
    return armature
