"""Keeps the previews up to date. Redraws wake a timer, which works in short steps and stops when all is done.

Nothing runs, and nothing heavy is imported, until a preview is switched on.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import bpy

from ...scene import events
from ...scene.requirements import why_not_posable
from ..settings import why_unreadable
from ..tool_operator import armature_of
from .activity import must_rest, why_busy
from .settings import is_any_shown, redraw

if TYPE_CHECKING:
    from ...previews.studio import Studio

# In seconds.
STEP = 0.02  # of work between two chances for the interface
PAUSE = 0.005
SETTLE = 0.12  # of quiet after an edit
WAIT = 0.2  # before looking again whether a drag or playback has ended
BETWEEN_REDRAWS = 0.3  # while there is only progress to show
HEAVY_SETTLES = 3  # times as long before heavy work, which would delay the next edit


@dataclass
class Watch:
    studio: "Studio | None" = None
    served: object = None  # the state of the scene for which all work is done
    changed_at: float = 0.0
    redrawn_at: float = 0.0
    waiting: str | None = None
    is_stepping: bool = False


watch = Watch()


def subject_of(context: Any) -> Any:
    """The active character. While a prop or an IK target is active, it is the last one."""
    scene = context.scene
    if not is_any_shown(scene) or why_unreadable(scene):
        return None
    armature = armature_of(context)
    if armature is None and watch.studio:
        armature = next(
            (one for one in context.view_layer.objects if one.session_uid == watch.studio.session_uid), None
        )
    is_shown = armature is not None and not armature.hide_viewport and not why_not_posable(armature)
    return armature if is_shown else None


def shown_in(context: Any) -> "tuple[Studio, Any] | None":
    """What to draw, and of which armature. This is what wakes the timer."""
    if context.scene != _window_scene(context):
        return None
    armature = subject_of(context)
    if watch.served != _state(context, armature):
        events.start_timer(_tick)
    studio = watch.studio
    return (studio, armature) if armature and studio and studio.session_uid == armature.session_uid else None


def studio_for(armature: Any) -> "Studio":
    from ...previews.studio import Studio

    if watch.studio is None or watch.studio.session_uid != armature.session_uid:
        drop()
        watch.studio = Studio(armature, _physics_request)
    return watch.studio


def step(context: Any, seconds: float = STEP) -> float | None:
    """Work a little. Returns the seconds until the next step, or None if all is done."""
    if must_rest():
        return WAIT
    if (armature := subject_of(context)) is None:
        drop()
        return None
    studio = studio_for(armature)
    context.view_layer.update()  # so that the last edit is heard before the updates of this step are ignored
    if (quiet := time.monotonic() - watch.changed_at) < SETTLE:
        return SETTLE - quiet
    is_early = quiet < HEAVY_SETTLES * SETTLE
    waiting, deadline, looks = why_busy(context), time.monotonic() + seconds, studio.looks
    with _ignoring_updates():
        while job := studio.next_job(armature, context.scene, light_only=is_early or bool(waiting)):
            if job is studio.ghost:  # their fields point at keys, which a dry run moves in memory
                redraw(editors=("GRAPH_EDITOR",), only_sidebars=True)
            job.advance()
            if time.monotonic() > deadline:
                break
    is_due = job is not None and time.monotonic() > watch.redrawn_at + BETWEEN_REDRAWS
    if studio.looks != looks or is_due or waiting != watch.waiting:
        watch.redrawn_at, watch.waiting = time.monotonic(), waiting
        redraw(only_sidebars=studio.looks == looks)
    if job is None:
        watch.served = _state(context, armature)
    return PAUSE if job else WAIT if studio.is_working else None


def catch_up(armature: Any, scene: Any) -> "Studio":
    """Do all the work at once."""
    studio = studio_for(armature)
    with _ignoring_updates():
        while job := studio.next_job(armature, scene):
            job.advance()
    return studio


@contextmanager
def _ignoring_updates() -> Iterator[None]:
    """Reading frames and dry runs make Blender update, though they change nothing."""
    watch.is_stepping = True
    try:
        yield
        bpy.context.view_layer.update()
    finally:
        watch.is_stepping = False


@bpy.app.handlers.persistent
def drop(*_arguments: object) -> None:
    """Forget everything."""
    if watch.studio:
        from ...previews import picture

        watch.studio.interrupt()
        picture.forget()
    watch.studio = watch.served = watch.waiting = None


def _physics_request(armature: Any, scene: Any) -> Any:
    from ...api import physics
    from ..weight.settings import sidebar_arguments

    return physics.request(armature, **sidebar_arguments(scene))


def _window_scene(context: Any) -> Any:
    """Previews follow one scene: the first window's."""
    windows = context.window_manager.windows
    return windows[0].scene if windows else context.scene


def _state(context: Any, armature: Any) -> object:
    """What can change without an update of the dependency graph."""
    if armature is None:
        return None
    scene = context.scene
    ranges = scene.frame_start, scene.frame_end, scene.frame_preview_start, scene.frame_preview_end
    return armature.session_uid, scene.session_uid, scene.frame_current_final, ranges, scene.use_preview_range


def _tick() -> float | None:
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
        return step(bpy.context)


@bpy.app.handlers.persistent
def _on_change(*_arguments: object) -> None:
    if watch.studio and not watch.is_stepping:
        watch.studio.notice_change()
        watch.changed_at = time.monotonic()
        events.start_timer(_tick)


@bpy.app.handlers.persistent
def _on_undo(*_arguments: object) -> None:
    if watch.studio:
        watch.studio.interrupt()
        _on_change()


HANDLERS = {"depsgraph_update_post": _on_change, "undo_pre": _on_undo, "redo_pre": _on_undo, "load_pre": drop}
CLASSES = ()


def register() -> None:
    events.listen(HANDLERS)


def unregister() -> None:
    events.stop_listening(HANDLERS)
    events.stop_timer(_tick)
    drop()
