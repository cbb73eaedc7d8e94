"""Runs inside Blender for window_shots.py."""

import math

import bpy
import poise
from window_inside import FOLDER, addon_module, clear_stage, in_editor, scale_interface
from window_sidebar_probe import progress


def set_stage() -> None:
    clear_stage()
    scale_interface(0.8)


def import_character() -> None:
    """One that comes with a clip."""
    path = str(FOLDER / "character.glb")
    with in_editor():
        poise.new_action(character := poise.add_character(), "Idle")
        poise.generate(character, 0, 60, style="idle", loop=True)
        bpy.ops.export_scene.gltf(filepath=path, export_morph=False)
        bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
        bpy.ops.import_scene.gltf(filepath=path, disable_bone_shape=True)


def ask_for_loop() -> None:
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = 0, 40
    scene.poise_generate.style, scene.poise_generate.loop, scene.poise.root_motion = "sneaky", True, True


def block_jump() -> None:
    scene, root = bpy.context.scene, _active().pose.bones["root"]
    scene.frame_start, scene.frame_end, scene.poise.root_motion, scene.poise_inbetween.style = 1, 124, False, "trot"
    for frame, root.location in ((1, (0, 0, 0)), (66, (0, -4.6, 0.5)), (124, (0, -8.4, 0))):
        root.keyframe_insert("location", frame=frame)


def ask_for_line() -> None:
    _active().location, _active().rotation_euler.z = (2, -3.5, 0), -math.pi / 2
    settings = bpy.context.scene.poise_face
    settings.source, settings.audio = "FILE", str(FOLDER / "line.ogg")


def suggestions() -> list[str]:
    with in_editor():
        return addon_module("ui.gait_names").styles_or_gaits(None, bpy.context, "")


def actions() -> list[str]:
    return sorted(bpy.data.actions.keys())


def sounds() -> list[str]:
    return [strip.name for strip in addon_module("face.audio").sound_strips(bpy.context.scene)]


def place(bone: str, frame: int) -> tuple[float, ...]:
    bpy.context.scene.frame_set(frame)
    return (_active().matrix_world @ _active().pose.bones[bone].head)[:]


def is_idle() -> bool:
    return progress() is None


def _active() -> bpy.types.Object:
    return bpy.context.view_layer.objects.active
