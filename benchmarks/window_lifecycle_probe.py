"""Runs inside Blender for window_lifecycle.py: takes Poise or the file away, and reports what is left."""

import bpy
from registered import is_ours, traces
from window_inside import FOLDER, PACKAGE, addon_module, editor, in_editor
from window_probe import handles
from window_workflow_probe import go_to, head, is_idle, keys, press, set_stage

__all__ = ["go_to", "handles", "head", "is_idle", "keys", "press", "set_stage"]


def under_way() -> list[str]:
    """A job, modal operators and a text in the status bar."""
    found = {"job": addon_module("scene.jobs").is_running(), "text": is_ours(bpy.types.STATUSBAR_HT_header.draw)}
    operators = [one.bl_idname for one in editor()[0].modal_operators if one]
    return [*(name for name, is_there in found.items() if is_there), *operators]


def hurry() -> None:
    addon_module("ui.job_operator").TICK, addon_module("ui.job_operator").BETWEEN_REDRAWS = 0.01, 1.0


def lasting_traces() -> dict[str, list[str]]:
    """Drawing the sidebar fills caches again."""
    return {kind: names for kind, names in traces().items() if kind != "caches"}


def save() -> None:
    with in_editor():
        bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "shot.blend"), copy=True)


def reopen() -> None:
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "shot.blend"), load_ui=False)


def reload() -> None:
    """What Reload Scripts does, whose operator refuses while another runs."""
    bpy.utils.load_scripts(reload_scripts=True)


def is_enabled() -> bool:
    return hasattr(bpy.types.Scene, "poise")


def disable() -> None:
    with in_editor():
        bpy.ops.preferences.addon_disable(module=PACKAGE)


def enable() -> None:
    with in_editor():
        bpy.ops.preferences.addon_enable(module=PACKAGE)


def quit_soon() -> None:
    def leave() -> None:
        with in_editor():
            bpy.ops.wm.quit_blender()

    bpy.context.preferences.view.use_save_prompt = False
    bpy.app.timers.register(leave, first_interval=0.3)
