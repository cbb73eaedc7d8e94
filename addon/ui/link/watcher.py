"""Runs the link and the stream from timers, which exist only while those are on.

All that says that they are on, and where they go, is kept here and not in the .blend. So no file can start them,
and no undo can send them elsewhere.
"""

import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import bpy

from ....model_server.errors import PoiseError
from ....model_server.steps import Steps, advance, finish
from ..previews.activity import must_rest, why_busy
from .settings import linked, preset_of

if TYPE_CHECKING:
    from ...link.sender import Sender
    from ...link.stream import Stream

# In seconds.
SETTLE = 0.5  # of quiet after an edit
STEP = 0.03  # of work between two chances for the interface
PAUSE = 0.01
WAIT = 0.25  # between looks at a drag, or at settings that change without an update
RETRY = 3.0  # after a file could not be written
BETWEEN_POSES = 1 / 60
HEARTBEAT = 0.5  # between poses that have not changed, for a receiver that starts late


@dataclass
class Watch:
    scene: int = 0  # the session uid of the scene that is linked
    sender: "Sender | None" = None
    steps: Steps[None] | None = None
    share: float = 0.0
    due_at: float | None = None  # of the next round
    waiting: str | None = None
    seen: object = None  # the scene's `_state`
    is_stepping: bool = False
    stream: "Stream | None" = None
    pose_due_at: float = 0.0


watch = Watch()


def start_sending(sender: "Sender") -> None:
    _follow_scene()
    _interrupt()
    watch.sender, watch.due_at, watch.seen = sender, 0.0, _state(bpy.context.scene)
    _start(_tick)


def start_streaming(stream: "Stream") -> None:
    _follow_scene()
    stop_streaming()
    watch.stream, watch.pose_due_at = stream, 0.0
    _start(_stream_tick)


def stop_streaming() -> None:
    if watch.stream:
        watch.stream.close()
    watch.stream = None
    _end(_stream_tick)


@bpy.app.handlers.persistent
def stop(*_arguments: object) -> None:
    stop_streaming()
    _interrupt()
    watch.sender = watch.due_at = watch.waiting = watch.seen = None
    _end(_tick)


def catch_up() -> "Sender":
    """Make every file again, at once."""
    if watch.sender is None or bpy.context.scene.session_uid != watch.scene:
        raise PoiseError("The link is off in this scene. Start it first.")
    resend()
    with _ignoring_updates():
        finish(_round(watch.sender, bpy.context.scene))
    _rest(watch.sender)
    return watch.sender


def resend() -> None:
    """Make every file again, in steps."""
    _interrupt()
    if watch.sender:
        watch.sender.notice()
        watch.due_at = 0.0


def step(context: Any, seconds: float = STEP) -> float:
    """Work a little on the files. Returns the seconds until the next step."""
    if watch.sender is None or must_rest():
        return WAIT
    context.view_layer.update()  # so that the last edit is heard before the updates of this step are ignored
    if (state := _state(context.scene)) != watch.seen:
        watch.seen = state
        _notice_change()
    if watch.due_at is None:
        return WAIT
    watch.waiting = why_busy(context) or _why_editing(context)
    if watch.waiting or time.monotonic() < watch.due_at:
        return WAIT
    steps, watch.steps = watch.steps or _round(watch.sender, context.scene), None
    with _ignoring_updates():
        try:
            watch.share, watch.steps = advance(steps, seconds), steps
        except StopIteration:
            _rest(watch.sender)
        except Exception as error:  # the timer must outlive a fault, which the next edit may not meet
            watch.due_at, watch.waiting = None, f"Failed: {error}"
            traceback.print_exc()
    return PAUSE


def stream_step(context: Any) -> float:
    """Send the poses, if they have changed or it is time. A drag and playback are sent as they go."""
    if watch.stream and not must_rest() and time.monotonic() >= watch.pose_due_at:
        watch.stream.send(linked(context.scene), as_vrm=context.scene.poise_link.face == "VRM")
        watch.pose_due_at = time.monotonic() + HEARTBEAT
    return BETWEEN_POSES


def _round(sender: "Sender", scene: Any) -> Steps[None]:
    return sender.send([armature for armature, _ in linked(scene)], preset_of(scene))


def _rest(sender: "Sender") -> None:
    watch.due_at, watch.waiting = time.monotonic() + RETRY if sender.was_blocked else None, None


def _why_editing(context: Any) -> str | None:
    """Those modes keep their own copy of the data, and their own undo."""
    return None if context.mode in ("OBJECT", "POSE") else "Waits for Object Mode or Pose Mode"


def _state(scene: Any) -> object:
    """What can change without an update of the dependency graph."""
    timing = scene.frame_start, scene.frame_end, scene.render.fps, scene.render.fps_base
    characters = [(armature.session_uid, armature.name) for armature, _ in linked(scene)]
    return timing, scene.unit_settings.scale_length, characters, preset_of(scene)


def _follow_scene() -> None:
    if watch.scene != bpy.context.scene.session_uid:
        stop()
        watch.scene = bpy.context.scene.session_uid


def _notice_change() -> None:
    _interrupt()
    watch.pose_due_at = 0.0
    if watch.sender:
        watch.due_at = time.monotonic() + SETTLE


@bpy.app.handlers.persistent
def _interrupt(*_arguments: object) -> None:
    """Unfinished work holds on to data that an edit or an undo may free."""
    if steps := watch.steps:
        watch.steps = None
        steps.close()
    watch.share = 0.0


@contextmanager
def _ignoring_updates() -> Iterator[None]:
    """Stand-ins come and go, which makes Blender update though nothing has changed."""
    watch.is_stepping = True
    try:
        yield
        bpy.context.view_layer.update()
    finally:
        watch.is_stepping = False


def _in_linked_scene(work: Callable[[Any], float]) -> float | None:
    """It rests while no window shows that scene, and ends with the scene."""
    windows = bpy.context.window_manager.windows
    window = next((one for one in windows if one.scene.session_uid == watch.scene), None)
    if window is None:
        _interrupt()
        if any(scene.session_uid == watch.scene for scene in bpy.data.scenes):
            return WAIT
        stop()
        return None
    shown = _shown()
    with bpy.context.temp_override(window=window):
        pause = work(bpy.context)
    if shown != _shown():
        areas = (area for one in windows for area in one.screen.areas if area.type == "VIEW_3D")
        for region in (region for area in areas for region in area.regions if region.type == "UI"):
            region.tag_redraw()
    return pause


def _shown() -> object:
    """All that the panel tells of the work."""
    deliveries = watch.sender.deliveries.values() if watch.sender else ()
    sent = [(one.sent_at, one.problem) for one in deliveries]
    return watch.due_at is None, round(watch.share, 1), watch.waiting, sent, watch.stream and watch.stream.problems


def _tick() -> float | None:
    return _in_linked_scene(step)


def _stream_tick() -> float | None:
    return _in_linked_scene(stream_step)


def _start(timer: Callable[[], float | None]) -> None:
    if not bpy.app.timers.is_registered(timer):
        bpy.app.timers.register(timer)


def _end(timer: Callable[[], float | None]) -> None:
    if bpy.app.timers.is_registered(timer):
        bpy.app.timers.unregister(timer)


@bpy.app.handlers.persistent
def _on_change(scene: Any, depsgraph: Any) -> None:
    if (watch.sender or watch.stream) and not watch.is_stepping and scene.session_uid == watch.scene:
        if watch.sender:
            watch.sender.notice({update.id.original.session_uid for update in depsgraph.updates})
        _notice_change()


@bpy.app.handlers.persistent
def _on_frame(scene: Any, *_arguments: object) -> None:
    if scene.session_uid == watch.scene:
        watch.pose_due_at = 0.0


@bpy.app.handlers.persistent
def _after_undo(*_arguments: object) -> None:
    if watch.sender:
        watch.sender.notice()
    _notice_change()


HANDLERS = {
    "depsgraph_update_post": _on_change,
    "frame_change_post": _on_frame,
    "load_pre": stop,
    **dict.fromkeys(("undo_pre", "redo_pre"), _interrupt),
    **dict.fromkeys(("undo_post", "redo_post"), _after_undo),
}
CLASSES = ()


def register() -> None:
    for event, handler in HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)


def unregister() -> None:
    stop()
    for event, handler in HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
