"""Runs inside Blender for window_server.py."""

import bpy
from window_generate_probe import ask_for, go_to, is_idle, keys, set_stage
from window_inside import FOLDER, PACKAGE, addon_module, editor

__all__ = ["ask_for", "go_to", "is_idle", "keys", "set_stage"]


def choose_server(address: str, token: str, is_online: bool) -> None:
    own = bpy.context.preferences.addons[PACKAGE].preferences
    own.server = address
    own.token = token
    bpy.context.preferences.system.use_online_access = is_online
    bpy.context.scene.poise_generate.use_server = True
    editor()[1].tag_redraw()


def files_with(text: str) -> list[str]:
    """Among the saved preferences, the saved scene, and whatever else is in the user's folders."""
    bpy.context.preferences.filepaths.use_file_compression = False
    bpy.ops.wm.save_userpref()
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "shot.blend"), compress=False, copy=True)
    files = [*FOLDER.rglob("*.blend"), *(FOLDER / "extensions/.user").rglob("*.json")]
    return sorted(path.name for path in files if text.encode() in path.read_bytes())


def show_preferences() -> None:
    """In place of the viewport."""
    editor()[1].type = "PREFERENCES"
    bpy.context.preferences.active_section = "ADDONS"
    bpy.context.window_manager.addon_search = "Poise"
    bpy.ops.preferences.addon_expand(module=PACKAGE)


def last_check() -> str:
    return addon_module("ui.generating.server").last_check()


def show_creature() -> None:
    addon_module("scene.mapping").choose_kind(bpy.context.active_object, "creature")
    editor()[1].tag_redraw()
