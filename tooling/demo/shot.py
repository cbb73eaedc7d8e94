"""A walk into a jump on the plain mannequin, for benchmarks and screenshots. It has a few points for each key pose."""

import bpy
import poise

FPS = 24
STANDING = 0.085  # an ankle's height
# Frame -> (distance forward, height) in metres, of the joints in `SIDEWAYS`.
SIDEWAYS = {"hips": 0.0, "head": 0.0, "foot.L": 0.1, "foot.R": -0.1, "hand.L": 0.25, "hand.R": -0.25}
KEY_POSES = {
    1: ((0.0, 0.955), (0.02, 1.57), (0.0, STANDING), (0.0, STANDING), (0.05, 0.87), (0.05, 0.87)),  # stand
    17: ((0.3, 0.925), (0.34, 1.54), (0.59, 0.1), (0.02, 0.12), (0.14, 0.86), (0.56, 0.91)),  # first step
    53: ((2.25, 0.91), (2.32, 1.52), (1.93, 0.13), (2.57, 0.1), (2.55, 0.95), (2.05, 0.86)),  # three steps on
    67: ((2.94, 0.68), (3.29, 1.17), (3.1, STANDING), (3.06, STANDING), (2.86, 0.7), (2.86, 0.7)),  # crouch
    73: ((3.42, 1.02), (3.6, 1.61), (3.15, 0.18), (3.11, 0.18), (3.99, 1.6), (3.99, 1.6)),  # take off
    80: ((3.98, 1.3), (4.12, 1.88), (4.08, 0.82), (4.02, 0.76), (4.52, 1.72), (4.52, 1.72)),  # tuck
    87: ((4.54, 0.89), (4.68, 1.48), (4.82, 0.1), (4.78, 0.1), (5.02, 1.08), (5.02, 1.08)),  # touch down
    93: ((4.68, 0.62), (5.0, 1.13), (4.82, STANDING), (4.78, STANDING), (5.2, 0.66), (5.2, 0.66)),  # absorb
    111: ((4.8, 0.955), (4.82, 1.57), (4.82, STANDING), (4.78, STANDING), (4.85, 0.87), (4.85, 0.87)),  # stand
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
