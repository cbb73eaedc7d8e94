"""Runs inside Blender for window_check.py: sets the stage, then reports where the handles are. It never poses."""

from typing import Any

import bpy
from window_inside import addon_module, clear_stage, in_editor, look, pixel_of


def set_stage() -> None:
    clear_stage()
    look((0.2, 0.1, 0.82), 2.4, 80, 55)
    with in_editor():
        bpy.ops.poise.add_character("EXEC_DEFAULT", True)


def handles() -> dict[str, Any]:
    """None during a drag."""
    if addon_module("ui.pose_tool").state.drag:
        return {}
    surveys, armature = addon_module("viewport.survey"), bpy.context.view_layer.objects.active
    return {
        marker.handle.name: {"pixel": pixel, "point": marker.point.tolist(), "state": marker.state.name}
        for marker in (*surveys.survey(armature).markers, *surveys.finger_survey(armature).markers)
        if (pixel := pixel_of(marker.point))
    }
