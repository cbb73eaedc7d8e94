"""Shots for the ragdoll, and measures of what Blender plays. The benchmark uses them too."""

import bpy
import numpy as np
import poise
from keyed_shots import go_to
from poise.addon.scene.curves import key_pose
from poise.addon.scene.rig import Rig
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.motion import Motion
from poise.model_server.ragdoll.anatomy import joint_ranges, on_side

STANDING = {"upper_arm": (0, 72, 0), "forearm": (0, 0, -18), "thigh": (-4, 0, 0), "shin": (8, 0, 0), "foot": (-4, 0, 0)}
RISE, TREAD, STEPS = 0.18, 0.26, 12


def mannequin(fps=24, seconds=5):
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end = fps, 0, round(fps * seconds)
    return poise.add_character()


def key(armature, frame, move=(0, 0, 0), **turns):
    """Key a standing pose, moved by leg lengths. `turns` are degrees, as `thigh` or `thigh_L`."""
    rig = Rig.of(armature)
    sample, body = rig.read(np.array([float(frame)])), rig.body
    pose = Motion.at_rest(body.skeleton, sample.motion.times)
    for joint, name in enumerate(body.skeleton.names):
        degrees = turns.get(name.replace(".", "_"), (STANDING | turns).get(name.partition(".")[0], (0, 0, 0)))
        pose.local[0, joint] = rot.exp(on_side(name, degrees))
    pose.root[:] += np.multiply(move, body.leg_length) + sample.floor * rot.UP
    key_pose(armature, frame, rig.solve(sample, pose))


def key_run(armature, seconds=1.0, speed=4.5):
    """Strides toward -Y at `speed` leg lengths a second, keyed twelve times a second at any frame rate."""
    for time in np.arange(0, seconds + 1e-6, 1 / 12):
        turns = {"hips": (10, 0, 0), "forearm": (0, 0, -80), "foot": (0, 0, 0)}
        for side, phase in (("L", 3 * np.pi * time), ("R", 3 * np.pi * time + np.pi)):
            turns[f"thigh_{side}"] = (-25 - 35 * np.sin(phase), 0, 0)
            turns[f"shin_{side}"] = (55 + 40 * np.cos(phase + 0.5), 0, 0)
            turns[f"upper_arm_{side}"] = (28 * np.sin(phase), 72, 28 * np.sin(phase))
        key(armature, time * bpy.context.scene.render.fps, (0, -speed * time, -0.02), **turns)


def add_mesh(name, vertices, faces):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices, [], faces)
    bpy.context.scene.collection.objects.link(added := bpy.data.objects.new(name, mesh))
    return added


def add_box(name, low, high):
    corners = [(x, y, z) for x in (low[0], high[0]) for y in (low[1], high[1]) for z in (low[2], high[2])]
    return add_mesh(name, corners, [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])


def add_stairs():
    """One open, concave sheet, from a landing under the character down toward -Y."""
    profile = [(1.0, 0.0), *((-0.2 - TREAD * step, -RISE * (step + down)) for step in range(STEPS) for down in (0, 1))]
    vertices = [(x, y, z) for y, z in profile for x in (1.2, -1.2)]
    return add_mesh("Stairs", vertices, [(at, at + 1, at + 3, at + 2) for at in range(0, len(vertices) - 2, 2)])


def depth_in_stairs(points):
    """The way out of the stairs of `add_stairs` for the deepest of the points."""
    steps = np.arange(STEPS)
    depths = np.minimum(points[..., 1, None] + 0.2 + TREAD * steps, -RISE * steps - points[..., 2, None])
    return float(depths[np.abs(points[..., 0]) < 1.2].max())


def played(armature, frames=None):
    scene = bpy.context.scene
    frames = np.arange(scene.frame_start, scene.frame_end + 1) if frames is None else frames
    return Rig.of(armature).read(np.array(frames, dtype=float)).motion


def skin(armature, frames):
    """(frames, vertices, 3) of the meshes that the armature deforms, as Blender evaluates them."""
    meshes = [item for item in bpy.context.scene.objects if item.type == "MESH" and item.find_armature() == armature]
    seen = []
    for frame in frames:
        go_to(frame)
        parts = []
        for mesh in (item.evaluated_get(bpy.context.evaluated_depsgraph_get()) for item in meshes):
            points, matrix = np.empty(3 * len(mesh.data.vertices), dtype=np.float32), np.array(mesh.matrix_world)
            mesh.data.vertices.foreach_get("co", points)
            parts.append(points.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3])
        seen.append(np.concatenate(parts))
    return np.array(seen)


def speeds(motion):
    """(frames - 1,) of the fastest joint."""
    return rot.length(np.diff(motion.positions, axis=0)).max(axis=(1, 2)) / np.diff(motion.times)


def past_limits(body, motion):
    """(frames,) degrees by which the worst joint is outside its range."""
    least, most = joint_ranges(body)
    turns = rot.log(motion.local[:, 1:])
    return np.degrees(np.maximum(least - turns, turns - most).max(axis=(1, 2)).clip(0))


def open_rig(path):
    """The character of a .blend, FBX or glTF file, at rest and without animation, at 24 frames a second."""
    bpy.ops.wm.read_homefile(use_empty=True)
    openers = {".blend": bpy.ops.wm.open_mainfile, ".fbx": bpy.ops.import_scene.fbx}
    openers.get(path.suffix.lower(), bpy.ops.import_scene.gltf)(filepath=str(path))
    scene = bpy.context.scene
    scene.render.fps, scene.render.fps_base, scene.frame_start, scene.frame_end = 24, 1, 0, 120
    armature = max((item for item in scene.objects if item.type == "ARMATURE"), key=lambda item: len(item.data.bones))
    armature.animation_data_clear()
    for bone in armature.pose.bones:
        bone.matrix_basis.identity()
    return armature
