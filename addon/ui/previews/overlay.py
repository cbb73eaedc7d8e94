"""Blender's draw handlers for previews."""

from typing import Any

import bpy

from .settings import redraw
from .watcher import shown_in

TIMELINES = ("SpaceDopeSheetEditor", "SpaceGraphEditor", "SpaceNLA")

_handles: list[tuple[Any, object]] = []


def _draw_bodies() -> None:
    context = bpy.context
    if (shown := shown_in(context)) and _has_overlays(context.space_data, shown[1]):
        from . import drawing

        drawing.draw_bodies(context, shown[0])


def _draw_marks() -> None:
    context = bpy.context
    if (shown := shown_in(context)) and _has_overlays(context.space_data, shown[1]):
        from . import drawing

        drawing.draw_marks(context, *shown)


def _draw_strip() -> None:
    context = bpy.context
    counts_frames = getattr(context.space_data, "mode", "") != "DRIVERS"
    if (shown := shown_in(context)) and context.scene.poise_previews.show_strip and counts_frames:
        from . import drawing

        drawing.draw_strip(context, shown[0])


def _has_overlays(space: Any, armature: Any) -> bool:
    is_left_out = space.local_view and not any(one.local_view_get(space) for one in (armature, *armature.children))
    return space.overlay.show_overlays and not is_left_out


CLASSES = ()


def register() -> None:
    drawers = [("SpaceView3D", _draw_bodies, "POST_VIEW"), ("SpaceView3D", _draw_marks, "POST_PIXEL")]
    for name, draw, stage in (*drawers, *((name, _draw_strip, "POST_PIXEL") for name in TIMELINES)):
        space = getattr(bpy.types, name)
        _handles.append((space, space.draw_handler_add(draw, (), "WINDOW", stage)))


def unregister() -> None:
    while _handles:
        space, handle = _handles.pop()
        space.draw_handler_remove(handle, "WINDOW")
    redraw()
