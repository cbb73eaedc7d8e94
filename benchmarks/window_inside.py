"""Runs inside Blender for window.py: answers its questions with the functions of a probe, or with these."""

import importlib
import json
import math
import re
import sys
import traceback
from pathlib import Path
from typing import Any

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler

PACKAGE = "bl_ext.user_default.poise"
FOLDER = Path(__file__).parent
POLL = 0.1  # seconds


def addon_module(name: str) -> Any:
    return importlib.import_module(f"{PACKAGE}.addon.{name}")


def editor(kind: str = "VIEW_3D", part: str = "WINDOW") -> tuple[Any, Any, Any]:
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == kind)
    return window, area, next(region for region in area.regions if region.type == part)


def in_editor(kind: str = "VIEW_3D") -> Any:
    window, area, region = editor(kind)
    return bpy.context.temp_override(window=window, area=area, region=region)


def clear_stage() -> None:
    bpy.data.batch_remove(list(bpy.data.objects))
    space = editor()[1].spaces.active
    space.show_region_ui = True
    space.overlay.show_cursor = space.overlay.show_text = space.overlay.show_bones = False


def look(at: tuple[float, float, float], distance: float, tilt: float, turn: float) -> None:
    """The angles are in degrees."""
    view = editor()[1].spaces.active.region_3d
    view.view_rotation = Euler((math.radians(tilt), 0, math.radians(turn))).to_quaternion()
    view.view_location, view.view_distance = at, distance


def pixel_of(point: Any) -> tuple[int, int] | None:
    """On the display, from its top left corner."""
    window, area, region = editor()
    pixel = location_3d_to_region_2d(region, area.spaces.active.region_3d, point)
    return (round(region.x + pixel.x), round(window.height - region.y - pixel.y)) if pixel else None


def box(kind: str = "VIEW_3D", part: str | None = None) -> tuple[int, int, int, int]:
    window, area, region = editor(kind, part or "WINDOW")
    place = region if part else area
    return place.x, window.height - place.y - place.height, place.width, place.height


def open_sidebar() -> bool:
    sidebar = editor(part="UI")[2]
    if sidebar.is_property_readonly("active_panel_category"):  # until it has been drawn
        return False
    sidebar.active_panel_category = "Poise"
    sidebar.tag_redraw()
    return True


def sidebar_panels() -> list[Any]:
    """Parents come before their parts."""
    classes = (one for module in addon_module("registration").MODULES for one in module.CLASSES)
    return [one for one in classes if issubclass(one, bpy.types.Panel)]


class Unfolded:
    """A layout in which the folding sections whose names match start open."""

    def __init__(self, layout: Any, pattern: str) -> None:
        vars(self).update(_layout=layout, _pattern=pattern)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._layout, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._layout, name, value)

    def panel(self, name: str, default_closed: bool = False) -> tuple[Any, Any]:
        is_closed = default_closed and not re.match(self._pattern, name)
        header, body = self._layout.panel(f"{name}_unfolded", default_closed=is_closed)
        return header, body and Unfolded(body, self._pattern)


def unfold(titles: list[str], sections: str = "$") -> None:
    """Scripts cannot click a header, so the panels are registered again under names that Blender has not seen."""
    bpy.context.preferences.view.show_tooltips = False
    for panel in reversed(sidebar_panels()):
        bpy.utils.unregister_class(panel)
    for panel in sidebar_panels():
        panel.bl_idname = f"{panel.__name__}_unfolded"
        if hasattr(panel, "bl_parent_id"):
            panel.bl_parent_id += "_unfolded"
        if panel.bl_label in titles:
            panel.bl_options = panel.bl_options - {"DEFAULT_CLOSED"}
        panel.fill = lambda self, layout, context, fill=panel.fill: fill(self, Unfolded(layout, sections), context)
        bpy.utils.register_class(panel)


def scale_interface(scale: float) -> None:
    bpy.context.preferences.view.ui_scale = scale
    editor()[1].spaces.active.show_region_tool_header = scale >= 1


def move_edge(x: int, y: int, pixels: int) -> None:
    """The mouse must be on it."""
    with bpy.context.temp_override(window=editor()[0]):
        bpy.ops.screen.area_move(x=x, y=y, delta=pixels)


def operate(name: str, options: dict[str, Any] | None = None, kind: str = "VIEW_3D", how: str = "EXEC_DEFAULT") -> None:
    """As one undo step."""
    family, _, operator = name.partition(".")
    with in_editor(kind):
        getattr(getattr(bpy.ops, family), operator)(how, True, **(options or {}))


def ready() -> None:
    """Its answer shows that Blender's main loop has gone round."""


def serve(probe: str) -> None:
    sys.modules["poise"] = importlib.import_module(PACKAGE)
    functions = globals() | vars(importlib.import_module(probe))

    def answer() -> float:
        if (question := FOLDER / "question.json").exists():
            name, arguments = json.loads(question.read_text())
            question.unlink()
            try:
                reply = json.dumps({"result": functions[name](*arguments)})
            except Exception:
                reply = json.dumps({"error": traceback.format_exc()})
            (unfinished := FOLDER / "answer.part").write_text(reply)
            sys.stdout.flush()
            unfinished.replace(FOLDER / "answer.json")
        return POLL

    bpy.context.preferences.view.show_splash = False
    bpy.context.preferences.system.viewport_aa = "FXAA"  # one sample, for a display without a GPU
    bpy.app.timers.register(answer, first_interval=1, persistent=True)
