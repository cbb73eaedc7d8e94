"""Runs inside Blender for window_previews.py: blocks the demo's shot, and reports on the previews."""

import hashlib
import time
from typing import Any

import bpy
import poise
from shot import block_key_poses
from window_inside import PACKAGE, addon_module, clear_stage, editor, in_editor, pixel_of

steps: list[float] = []  # the CPU seconds of each of the previews' timer steps


def set_stage() -> None:
    clear_stage()
    with in_editor():
        block_key_poses()
        bpy.context.scene.render.fps = 19  # too slow for the jump, which gives physics something to mend
        bpy.context.scene.show_keys_from_selected_only = False
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.ed.undo_push()
    watcher = addon_module("ui.previews.watcher")
    step = watcher.step

    def timed(context: Any) -> float | None:
        start = time.thread_time()
        pause = step(context)
        steps.append(time.thread_time() - start)
        return pause

    watcher.step = timed


def rig() -> Any:
    return bpy.context.view_layer.objects.active


def choose(group: str, values: dict[str, Any]) -> None:
    for name, value in values.items():
        setattr(getattr(bpy.context.scene, group), name, value)


def go_to(frame: int) -> None:
    bpy.context.scene.frame_set(frame)


def select(name: str) -> tuple[int, int] | None:
    """Returns where the bone is on the display."""
    for bone in rig().pose.bones:
        (bone if hasattr(bone, "select") else bone.bone).select = bone.name == name
    rig().data.bones.active = rig().data.bones[name]
    return pixel_of(head(name))


def head(name: str) -> list[float]:
    return list(rig().matrix_world @ rig().pose.bones[name].head)


def keys() -> str:
    curves = addon_module("scene.reader").curves_of(rig().animation_data)
    read = addon_module("scene.keys").read_keys
    return hashlib.sha1(b"".join(read(curve).tobytes() for curve in curves)).hexdigest()


def is_settled() -> bool:
    watcher = addon_module("ui.previews.watcher")
    return not bpy.app.timers.is_registered(watcher._tick)


def ghost_head(name: str, frame: int) -> list[float]:
    return addon_module("ui.previews.watcher").watch.studio.ghost.value.reel.heads([frame], [name])[0, 0].tolist()


def waiting() -> str | None:
    watch = addon_module("ui.previews.watcher").watch
    return watch.waiting if watch.studio.ghost.is_running else None


def take_steps() -> list[float]:
    taken, steps[:] = steps[:], []
    return taken


def has_studio() -> bool:
    return addon_module("ui.previews.watcher").watch.studio is not None


def contents() -> list[str]:
    return [block.name for kind in (bpy.data.objects, bpy.data.scenes, bpy.data.actions) for block in kind]


def swap_editor(old: str, new: str) -> None:
    area = editor(old)[1]
    area.type = new
    area.spaces.active.show_region_ui = True


def why_busy() -> str | None:
    return addon_module("ui.previews.activity").why_busy(bpy.context)


def disable() -> None:
    with in_editor():
        poise.show_previews()
        bpy.ops.preferences.addon_disable(module=PACKAGE)
