"""Runs inside Blender for window_link.py: two characters, and what the link is doing."""

from typing import Any

import bpy
import poise
from shot import block_key_poses
from window_inside import FOLDER, addon_module, clear_stage, editor, in_editor, look


def set_stage() -> None:
    clear_stage()
    look((0.6, -1.2, 0.9), 5, 82, 55)
    with in_editor():
        foe = poise.add_character()
        foe.name, foe.location = "Foe", (-1, -1, 0)
        block_key_poses().name = "Hero"
        bpy.context.scene.frame_set(53)
        bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.pose.select_all(action="DESELECT")
        hips = bpy.context.object.pose.bones["hips"]
        (hips if hasattr(hips, "select") else hips.bone).select = True
        bpy.ops.wm.tool_set_by_id(name="builtin.rotate")
    (FOLDER / "game").mkdir()
    bpy.context.preferences.view.show_tooltips = False


def link_both(ports: list[int]) -> None:
    for name, port in zip(("Hero", "Foe"), ports, strict=True):
        poise.link_character(bpy.data.objects[name], port=port)
    bpy.context.scene.poise_link.folder = str(FOLDER / "game")
    bpy.data.objects["Hero"].pose.bones["head"].rotation_quaternion = 0.96, 0, 0.28, 0
    with in_editor():
        bpy.ops.ed.undo_push()


def show_only_link() -> None:
    """Unfolded, since scripts cannot click a panel open."""
    module = addon_module("ui.link.panel")
    for panel in addon_module("ui.panels").SidebarPanel.__subclasses__():
        if panel is not module.POISE_PT_link:
            panel.poll = classmethod(lambda _panel, _context: False)
    bpy.utils.unregister_class(module.POISE_PT_link)
    module.POISE_PT_link.bl_idname, module.POISE_PT_link.bl_options = "POISE_PT_link_open", set()
    bpy.utils.register_class(module.POISE_PT_link)
    section = module.section
    module.section = lambda layout, *names: section(Unfolding(layout), *names)


class Unfolding:
    def __init__(self, layout: Any) -> None:
        self.panel = lambda name, **_options: layout.panel(name, default_closed=False)


def state() -> list[Any]:
    with in_editor():
        context = bpy.context
        tool = context.workspace.tools.from_space_view3d_mode(context.mode).idname
        chosen = [one.name for one in (context.object, *context.selected_objects, *context.selected_pose_bones)]
        unkeyed = context.object.pose.bones["head"].rotation_quaternion[:]
        shown = editor()[1].spaces.active.show_gizmo_tool, context.scene.name, bpy.data.objects.keys()
        return [context.mode, tool, chosen, context.scene.frame_current, unkeyed, shown]


def is_idle() -> bool:
    return addon_module("ui.link.watcher").watch.due_at is None


def waiting() -> Any:
    return addon_module("ui.link.watcher").watch.waiting


def hide_folder() -> None:
    """The picture shows a project's folder, and not this check's."""
    panel = addon_module("ui.link.panel")
    draw = panel._draw_status
    panel._draw_status = lambda layout, context, _folder: draw(layout, context, "/game/characters")
    editor(part="UI")[2].tag_redraw()


def has_streamed() -> bool:
    return bool(addon_module("ui.link.watcher").watch.pose_due_at)


def play(is_on: bool) -> None:
    with in_editor():
        (bpy.ops.screen.animation_play if is_on else bpy.ops.screen.animation_cancel)()


def is_off() -> bool:
    watcher = addon_module("ui.link.watcher")
    return not any(map(bpy.app.timers.is_registered, (watcher._tick, watcher._stream_tick)))


def confirm_export(name: str) -> bool:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "FILE_BROWSER" and area.spaces.active.params:
                area.spaces.active.params.filename = name
                with bpy.context.temp_override(window=window, area=area):
                    bpy.ops.file.execute()
                return True
    return False


def has_written(name: str) -> bool:
    return (FOLDER / "game" / name).exists()


def save_and_open() -> None:
    with in_editor():
        bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "shot.blend"))
