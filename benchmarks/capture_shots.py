"""Films corpus clips on clothed characters, and keeps the true joints beside each video. It needs bpy and scipy.

    python benchmarks/capture_shots.py CLIPS RIGS OUT --split val

CLIPS holds clips.csv, and RIGS the Rocketbox characters. They come without textures, so their clothes are painted on.
"""

import argparse
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Vector
from retarget_slide import add_armature, load_poise
from scipy.ndimage import gaussian_filter1d

MAN, WOMAN = "rocketbox/Male_Adult_01.fbx", "rocketbox_facial/Female_Adult_01_facial.fbx"
SECONDS, SIZE = 3.0, (640, 480)
JOINTS = [f"{part}.{side}" for part in ("upper_arm", "forearm", "hand", "thigh", "shin", "foot") for side in "LR"]
SKIN, HAIR, SHOES = (0.62, 0.36, 0.24), (0.04, 0.025, 0.015), (0.03, 0.03, 0.035)
SHIRTS = ((0.55, 0.06, 0.05), (0.1, 0.35, 0.12), (0.75, 0.7, 0.55), (0.7, 0.45, 0.04))
TROUSERS = ((0.07, 0.13, 0.3), (0.22, 0.17, 0.1), (0.12, 0.12, 0.13))


class Shot(NamedTuple):
    clip: str
    start: float  # seconds
    turn: float  # degrees around the performer, from in front of them
    height: float = 1.5  # of the camera, in metres
    lens: float = 28.0
    pans: bool = False
    extra: str = ""  # a "pillar" in front, or a "bystander" who walks past


SHOTS = {
    "val": (
        Shot("accad/Male2_B14_WalkTurnRight45", 0.8, 50),
        Shot("accad/Male2_B18_WalkToLeapToWalk", 0.6, 80, pans=True),
        Shot("accad/Male2_G4_SpinningBackKick", 0, -30, 1.0),
        Shot("accad/Male2_D14_ReadyToCrouch", 0, 20, 2.2, 35, extra="bystander"),
        Shot("cmu/118_02", 1.5, -60, 1.2, 24),
        Shot("cmu/39_02", 0, -85, pans=True, extra="pillar"),
        Shot("cmu/76_05", 1, 10, 1.6, 50),
        Shot("accad/Male2_A8_CrouchToLie", 1, -45, 1.7),
    ),
    "test": (
        Shot("accad/Female1_B09_WalkTurnLeft90", 2, 35),
        Shot("accad/Female1_C05_WalkToRun", 1.2, -75, pans=True),
        Shot("accad/Female1_A05_PickUpBox", 1, -40, 2.0, 35, extra="bystander"),
        Shot("accad/Female1_B03_Walk1", 2, 90, pans=True, extra="pillar"),
        Shot("cmu/13_17", 4, 25, 1.1, 24),
        Shot("cmu/13_11", 0.2, 60, 1.3),
        Shot("cmu/05_07", 3, -15, 1.6, 50),
        Shot("cmu/49_06", 0.5, 70, 1.4),
    ),
    # Other clips of the test split. The follower's faults were found on those above, and on none of these.
    "unseen": (
        Shot("accad/Female1_B24_WalkToCrouch", 2.5, -50),
        Shot("cmu/13_29", 2, 30, 1.2, extra="bystander"),
        Shot("cmu/16_17", 0.5, 70, pans=True, extra="pillar"),
        Shot("cmu/02_07", 3, -20, 1.9, 35),
    ),
}


def performer(poise: Any, character: Path, clip: Path, outfit: int) -> Any:
    armature = add_armature(str(character))
    source = add_armature(str(clip))
    armature.animation_data_clear()
    poise.retarget(source, armature)
    bpy.data.objects.remove(source)
    for mesh in (child for child in armature.children if child.type == "MESH"):
        dress(mesh, SHIRTS[outfit % len(SHIRTS)], TROUSERS[outfit % len(TROUSERS)])
    return armature


def dress(mesh: Any, shirt: tuple, trousers: tuple) -> None:
    rules = {"Foot|Toe": SHOES, "Thigh|Calf|Pelvis": trousers, "Spine|Clavicle|UpperArm": shirt}
    rules |= {"Eye$|Eyebrow": HAIR, "[lL]ip": (0.45, 0.14, 0.12), "": SKIN}
    bpy.context.view_layer.update()
    places = np.array([mesh.matrix_world @ vertex.co for vertex in mesh.data.vertices])
    below_top, colours = places[:, 2].max() - places[:, 2], []
    behind = places[:, 1] - np.median(places[below_top < 0.05, 1])
    for vertex in mesh.data.vertices:
        bone = mesh.vertex_groups[max(vertex.groups, key=lambda group: group.weight).group].name
        is_hair = "Head" in bone and below_top[vertex.index] < (0.19 if behind[vertex.index] > 0.01 else 0.06)
        colours.append((*(HAIR if is_hair else next(rgb for rule, rgb in rules.items() if re.search(rule, bone))), 1))
    paint = mesh.data.color_attributes.new("Clothes", "FLOAT_COLOR", "POINT")
    paint.data.foreach_set("color", np.ravel(colours))
    mesh.data.color_attributes.active_color = paint


def block(place: Any, size: Any, colour: Any) -> None:
    bpy.ops.mesh.primitive_cube_add(size=1, location=place)
    bpy.context.object.scale, bpy.context.object.color = size, (*colour, 1)


def build_set(middle: np.ndarray, random: np.random.Generator) -> None:
    block((*middle[:2], -0.05), (40, 40, 0.1), (0.3, 0.27, 0.23))
    for angle in np.linspace(0, 2 * np.pi, 70):
        for level in range(3):
            place = (*(middle[:2] + 13 * np.array([np.cos(angle), np.sin(angle)])), 0.8 + 1.7 * level)
            block(place, random.uniform(0.6, 1.5, 3), random.uniform(0.15, 0.55) + random.uniform(-0.08, 0.08, 3))


def place_camera(shot: Shot, joints: np.ndarray, frames: range) -> Any:
    scene, left = bpy.context.scene, (joints[0, 6] - joints[0, 7])
    angle = np.arctan2(left[1], left[0]) + np.radians(shot.turn - 90)
    away = np.array([np.cos(angle), np.sin(angle), 0])
    middle = (joints.min(axis=(0, 1)) + joints.max(axis=(0, 1))) / 2 + (0, 0, 0.15)
    offsets = joints - middle
    wide = 0 if shot.pans else (abs(offsets @ np.cross(away, (0, 0, 1))) + 0.3) * shot.lens / 18
    distance = (np.maximum(wide, (abs(offsets[..., 2]) + 0.5) * shot.lens / 13.5) + offsets @ away).max()
    scene.camera = camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    camera.data.lens, camera.location = shot.lens, (*(middle + distance * away)[:2], shot.height)
    aims = middle + shot.pans * gaussian_filter1d(offsets.mean(axis=1) * (1, 1, 0), 5, axis=0, mode="nearest")
    for frame, aim in zip(frames, aims, strict=True):
        aimed = (Vector(aim) - camera.location).to_track_quat("-Z", "Y")
        camera.rotation_euler = aimed.to_euler("XYZ", camera.rotation_euler)
        camera.keyframe_insert("rotation_euler", frame=frame)
    return camera


def film(poise: Any, shot: Shot, number: int, clips: Path, rigs: Path, video: Path) -> None:
    from poise.addon.scene.rig import Rig

    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    armature = performer(poise, rigs / (MAN, WOMAN)[number % 2], clips / f"{shot.clip}.bvh", number)
    rate = scene.render.fps, scene.render.fps_base
    first, fps = 1 + round(shot.start * rate[0] / rate[1]), rate[0] / rate[1]
    frames = range(first, min(first + round(SECONDS * fps), int(armature.animation_data.action.frame_range[1])))
    motion = Rig.of(armature).read(np.array(frames, dtype=float)).motion
    joints = motion.positions[:, [motion.skeleton.index[name] for name in JOINTS]]
    camera, middle = place_camera(shot, joints, frames), joints[len(joints) // 2].mean(axis=0)
    build_set(middle, np.random.default_rng(number))
    toward = (np.array(camera.location) - middle) * (1, 1, 0)
    if shot.extra == "pillar":
        block(middle + toward / 3, (0.3, 0.3, 6), (0.5, 0.5, 0.48))
    if shot.extra == "bystander":
        other = performer(poise, rigs / (WOMAN, MAN)[number % 2], clips / "cmu/39_02.bvh", number + 1)
        holder = bpy.data.objects.new("Holder", None)
        scene.collection.objects.link(holder)
        path = Rig.of(other).read(np.array([frames[0], frames[len(frames) // 2]], dtype=float)).motion.root
        holder.rotation_euler.z = np.arctan2(toward[0], -toward[1]) - np.arctan2(*(path[1] - path[0])[1::-1])
        halfway = np.array(holder.rotation_euler.to_matrix()) @ path[1]
        holder.location, other.parent = (middle - halfway - toward / np.linalg.norm(toward)) * (1, 1, 0), holder
    scene.frame_start, scene.frame_end, (scene.render.fps, scene.render.fps_base) = frames[0], frames[-1], rate
    render(scene, video)
    turns = [scene.frame_set(frame) or np.array(camera.matrix_world.to_3x3()) * (1, -1, -1) for frame in frames]
    stubs = motion.rotations[:, [motion.skeleton.index[name] for name in ("head", "foot.L", "foot.R")]]
    np.savez(video.with_suffix(".truth.npz"), joints=joints, turns=stubs, fps=fps, camera=turns, lens=shot.lens,
             place=np.array(camera.location))  # fmt: skip


def render(scene: Any, video: Path) -> None:
    scene.render.engine, scene.display.render_aa = "BLENDER_WORKBENCH", "FXAA"
    scene.display.shading.color_type, scene.view_settings.view_transform = "VERTEX", "Standard"
    scene.view_settings.exposure, scene.world = 0.7, bpy.data.worlds.new("Sky")
    scene.world.color = (0.35, 0.4, 0.45)
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    if hasattr(scene.render.image_settings, "media_type"):
        scene.render.image_settings.media_type = "VIDEO"
    scene.render.image_settings.file_format, scene.render.filepath = "FFMPEG", str(video)
    scene.render.ffmpeg.format, scene.render.ffmpeg.codec = "MPEG4", "H264"
    bpy.ops.render.render(animation=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("clips", "rigs", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--split", choices=SHOTS, default="test")
    parser.add_argument("--only", type=int, nargs="*", help="the shots' numbers")
    arguments, poise = parser.parse_args(), load_poise()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for number, shot in enumerate(SHOTS[arguments.split]):
        video = arguments.out.absolute() / f"{arguments.split}{number}_{Path(shot.clip).name}.mp4"
        if not video.exists() and number in (arguments.only or [number]):
            film(poise, shot, number, arguments.clips, arguments.rigs, video)
    os._exit(0)


if __name__ == "__main__":
    main()
