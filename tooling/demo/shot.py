"""The demo's animation: a walk into a jump, blocked with a few points for each key pose."""

import bpy
import poise

FPS = 24
STANDING = 0.085  # an ankle's height
# Frame -> (distance forward, height) in metres, of the joints in `SIDEWAYS`.
SIDEWAYS = {"hips": 0.0, "head": 0.0, "foot.L": 0.1, "foot.R": -0.1, "hand.L": 0.25, "hand.R": -0.25}
KEY_POSES = {
    1: ((0.0, 0.95), (0.02, 1.57), (0.0, STANDING), (0.0, STANDING), (0.04, 0.89), (0.04, 0.89)),
    17: ((0.3, 0.91), (0.34, 1.53), (0.6, 0.1), (0.0, 0.11), (0.12, 0.88), (0.55, 0.93)),
    30: ((0.95, 0.9), (1.01, 1.52), (0.62, 0.12), (1.28, 0.1), (1.24, 0.97), (0.74, 0.9)),
    44: ((1.66, 0.66), (2.03, 1.13), (1.82, STANDING), (1.78, STANDING), (1.47, 0.9), (1.47, 0.9)),
    50: ((2.14, 1.02), (2.33, 1.6), (1.87, 0.18), (1.83, 0.18), (2.68, 1.72), (2.68, 1.72)),
    57: ((2.7, 1.25), (2.87, 1.82), (2.7, 0.75), (2.62, 0.7), (3.15, 1.55), (3.15, 1.55)),
    64: ((3.26, 0.88), (3.42, 1.46), (3.54, 0.1), (3.5, 0.1), (3.68, 1.05), (3.68, 1.05)),
    70: ((3.4, 0.6), (3.73, 1.1), (3.54, STANDING), (3.5, STANDING), (3.95, 0.7), (3.95, 0.7)),
    88: ((3.52, 0.95), (3.54, 1.57), (3.54, STANDING), (3.5, STANDING), (3.56, 0.89), (3.56, 0.89)),
}


def block_key_poses() -> bpy.types.Object:
    """Add the mannequin to the scene, with only the key poses."""
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end = FPS, min(KEY_POSES), max(KEY_POSES)
    character = poise.add_character()
    for frame, places in KEY_POSES.items():
        scene.frame_set(frame)
        joints = zip(SIDEWAYS.items(), places, strict=True)
        targets = {joint: (x, -forward, height) for (joint, x), (forward, height) in joints}
        poise.auto_pose(character, targets, key=True, keep_pose=False)
    return character
