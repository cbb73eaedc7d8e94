"""Runs inside Blender for window_first_shot.py: blocks the example's key poses, and reports on the shot."""

import bpy
import vault
from window_inside import addon_module, clear_stage, in_editor
from window_probe import handles

__all__ = ["handles"]


def set_stage() -> None:
    clear_stage()
    with in_editor():
        rig, _ = vault.add_rigify_mannequin(), vault.add_box(*vault.BOX)
        vault.block(rig)
        bpy.context.scene.show_keys_from_selected_only = False
        bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.ed.undo_push()


def go_to(frame: int) -> None:
    bpy.context.scene.frame_set(frame)


def joint_at(bone: str, frame: int) -> list[float]:
    go_to(frame)
    return list(bpy.context.view_layer.objects.active.pose.bones[bone].head)


def put_tool_down() -> None:
    with in_editor():
        bpy.ops.wm.tool_set_by_id(name="builtin.select_box")


def is_idle() -> bool:
    return not addon_module("scene.jobs").is_running()


def is_settled() -> bool:
    return not bpy.app.timers.is_registered(addon_module("ui.previews.watcher")._tick)


def generated_keys() -> int:
    curves = addon_module("scene.reader").curves_of(bpy.context.view_layer.objects.active.animation_data)
    return sum(key.type == "GENERATED" for curve in curves for key in curve.keyframe_points)
