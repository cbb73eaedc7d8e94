"""Runs inside Blender for window_sidebar.py: opens every part of the sidebar, and makes a long shot."""

from typing import Any

import bpy
from window_inside import addon_module, editor, in_editor
from window_previews_probe import choose, go_to, is_settled, keys, rig, set_stage

__all__ = ["choose", "go_to", "is_settled", "keys", "set_stage"]


class Unfolded:
    """A layout whose folding sections start open, since scripts cannot click them."""

    def __init__(self, layout: Any) -> None:
        vars(self)["_layout"] = layout

    def __getattr__(self, name: str) -> Any:
        return getattr(self._layout, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._layout, name, value)

    def panel(self, name: str, **_options: object) -> tuple[Any, Any]:
        header, body = self._layout.panel(f"{name}_unfolded", default_closed=name.startswith("poise_rig_"))
        return header, body and Unfolded(body)


def scale_interface(scale: float) -> None:
    bpy.context.preferences.view.ui_scale = scale
    editor()[1].spaces.active.show_region_tool_header = scale >= 1


def unfold() -> None:
    bpy.context.preferences.view.show_tooltips = False
    addon_module("ui.ragdolls.panel").engine.why_missing = lambda: None  # its controls, even without MuJoCo
    for panel in [one for one in addon_module("ui.panels").SidebarPanel.__subclasses__() if one.is_registered]:
        panel.fill = lambda self, layout, context, fill=panel.fill: fill(self, Unfolded(layout), context)
        if "DEFAULT_CLOSED" in getattr(panel, "bl_options", ()):
            bpy.utils.unregister_class(panel)
            panel.bl_idname, panel.bl_options = f"{panel.__name__}_unfolded", set()
            bpy.utils.register_class(panel)


def outline() -> list[str]:
    """The titles of the top panels, in order."""
    with in_editor():
        panels = addon_module("ui.panels").SidebarPanel.__subclasses__()
        shown = [one for one in panels if one.poll(bpy.context) and not hasattr(one, "bl_parent_id")]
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
