"""Runs inside Blender for window_workflow.py: blocks the demo's shot, and reports on its keys."""

from typing import Any

import bpy
import poise
from window_inside import addon_module, clear_stage, in_editor, look
from window_previews_probe import block_key_poses, go_to, head, keys, rig, select

__all__ = ["go_to", "head", "keys", "select"]


def set_stage() -> None:
    clear_stage()
    look((0, -2.4, 0.9), 6, 85, 90)
    with in_editor():
        block_key_poses()
        bpy.ops.object.mode_set(mode="POSE")
        bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
        bpy.ops.ed.undo_push()


def press(name: str, options: dict[str, Any] | None = None) -> list[str]:
    """As a button does, but with a pause after every step, so that there is time to press Esc."""
    operators = addon_module("ui.job_operator")
    operators.AT_ONCE = operators.BETWEEN_REDRAWS = 0
    operators.TICK = 1.0
    with in_editor():
        return list(getattr(bpy.ops.poise, name)("INVOKE_DEFAULT", True, **(options or {})))


def is_idle() -> bool:
    is_live = bpy.app.timers.is_registered(addon_module("ui.workflow.live")._tick)
    return not (addon_module("scene.jobs").is_running() or is_live)


def has_edits() -> bool:
    return addon_module("scene.background").has_edits(rig())


def generated(start: int, end: int) -> list[Any]:
    curves = addon_module("scene.reader").curves_of(rig().animation_data)
    points = (key for curve in curves for key in curve.keyframe_points if key.type == "GENERATED")
    return [key.co[:] for key in points if start < key.co.x < end]


def switch_live_on() -> None:
    bpy.context.scene.poise_workflow.live_update = True
    with in_editor():
        bpy.ops.ed.undo_push()


def add_layer() -> None:
    poise.physics(rig(), layer=True, influence=0.6)
    with in_editor():
        bpy.ops.ed.undo_push()
