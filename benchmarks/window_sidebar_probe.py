"""Runs inside Blender for window_sidebar.py: opens every part of the sidebar, and makes a long shot."""

import bpy
from window_inside import addon_module, editor, in_editor, sidebar_panels, unfold
from window_previews_probe import choose, go_to, is_settled, keys, rig, set_stage

__all__ = ["choose", "go_to", "is_settled", "keys", "set_stage"]


def unfold_all() -> None:
    addon_module("ui.ragdolls.panel").engine.why_missing = lambda: None  # its controls, even without MuJoCo
    unfold([panel.bl_label for panel in sidebar_panels()], "poise_(?!rig_[A-Z])")


def outline() -> list[str]:
    """The titles of the top panels, in order."""
    with in_editor():
        shown = [one for one in sidebar_panels() if one.poll(bpy.context) and not hasattr(one, "bl_parent_id")]
    return [one.bl_label for one in sorted(shown, key=lambda one: one.bl_order)]


def sidebar_scroll() -> float:
    return editor(part="UI")[2].view2d.region_to_view(0, 0)[1]


def repeat_shot(times: int) -> None:
    scene = bpy.context.scene
    length = scene.frame_end + 20
    for curve in addon_module("scene.reader").curves_of(rig().animation_data):
        for frame, value in [key.co[:] for key in curve.keyframe_points]:
            for turn in range(1, times):
                curve.keyframe_points.insert(frame + turn * length, value, options={"FAST"})
        curve.update()
    scene.frame_end += (times - 1) * length


def progress() -> float | None:
    """Of the job that runs, if any."""
    return next((job.share for job in addon_module("scene.jobs")._running), None)
