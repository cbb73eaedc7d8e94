"""Runs inside Blender for window_check.py: sets the stage, then reports where the handles are. It never poses."""

import importlib
import json
import math
import sys
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler

PACKAGE = "bl_ext.user_default.poise"
REPORT = Path(sys.argv[sys.argv.index("--") + 1])


def view() -> tuple[bpy.types.Window, bpy.types.Area, bpy.types.Region]:
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    return window, area, next(region for region in area.regions if region.type == "WINDOW")


def set_stage() -> None:
    window, area, region = view()
    bpy.data.batch_remove(list(bpy.data.objects))
    space = area.spaces.active
    space.show_region_ui = True
    space.overlay.show_cursor = space.overlay.show_text = space.overlay.show_bones = False
    space.region_3d.view_rotation = Euler((math.radians(80), 0, math.radians(55))).to_quaternion()
    space.region_3d.view_location, space.region_3d.view_distance = (0.2, 0.1, 0.82), 2.4
    with bpy.context.temp_override(window=window, area=area, region=region):
        bpy.ops.poise.add_character("EXEC_DEFAULT", True)
    bpy.app.timers.register(open_tool, first_interval=1)


def open_tool() -> float | None:
    window, area, region = view()
    sidebar = next(region for region in area.regions if region.type == "UI")
    if sidebar.is_property_readonly("active_panel_category"):  # until it has been drawn
        return 0.5
    sidebar.active_panel_category = "Poise"
    with bpy.context.temp_override(window=window, area=area, region=region):
        bpy.ops.poise.start_tool("EXEC_DEFAULT", True)
    bpy.app.timers.register(report, persistent=True)
    return None


def report() -> float:
    window, area, region = view()
    if importlib.import_module(f"{PACKAGE}.addon.ui.pose_tool").state.drag:
        return 0.2
    surveys = importlib.import_module(f"{PACKAGE}.addon.viewport.survey")
    armature, handles = bpy.context.view_layer.objects.active, {}
    for marker in (*surveys.survey(armature).markers, *surveys.finger_survey(armature).markers):
        if pixel := location_3d_to_region_2d(region, area.spaces.active.region_3d, marker.point):
            handles[marker.handle.name] = {
                "pixel": (round(region.x + pixel.x), round(window.height - region.y - pixel.y)),
                "point": marker.point.tolist(),
                "state": marker.state.name,
            }
    box = area.x, window.height - area.y - area.height, area.width, area.height
    unfinished = REPORT.with_suffix(".part")
    unfinished.write_text(json.dumps({"handles": handles, "box": box}))
    unfinished.replace(REPORT)
    return 0.2


bpy.context.preferences.view.show_splash = False
bpy.app.timers.register(set_stage, first_interval=1)
