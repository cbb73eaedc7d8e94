"""What the animator is in the middle of, which previews must not disturb."""

from typing import Any

import bpy

from ...scene import jobs


def must_rest() -> bool:
    """Whether the scene's data may be half written, or read by another thread."""
    return jobs.is_running() or any(map(bpy.app.is_job_running, ("RENDER", "OBJECT_BAKE")))


def why_busy(context: Any) -> str | None:
    """What heavy work waits for."""
    for window in context.window_manager.windows:
        if window.screen.is_animation_playing:
            return "Waits for playback to stop"
        if any(map(_is_a_drag, window.modal_operators)) or _is_on_a_key_field(context, window):
            return "Waits for your edit to end"
    return None


def _is_a_drag(operator: Any) -> bool:
    """Some other add-ons keep an operator running all day, so only Blender's and Poise's own count."""
    if operator is None:  # its class is gone, and Blender drops its place at the next event
        return False
    return type(operator) is bpy.types.Operator or operator.bl_idname.upper().startswith(("POISE_", "POISE."))


def _is_on_a_key_field(context: Any, window: Any) -> bool:
    """Such a field points straight at a key, which a dry run takes away for a moment."""
    for area in window.screen.areas:
        if area.type == "GRAPH_EDITOR" and area.spaces.active.show_region_ui:
            sidebar = next(region for region in area.regions if region.type == "UI")
            with context.temp_override(window=window, area=area, region=sidebar):
                if context.property:
                    return True
    return False
