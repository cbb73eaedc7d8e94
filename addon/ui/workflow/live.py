"""Live update: a change to an action wakes a timer, which refreshes the gaps next to the edits in short steps.

It makes no undo step. Undo goes back to before the animator's last edit, and the gaps are refreshed again if need be.
The handlers are the add-on's, so the file holds nothing but the check box.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import bpy

from ....model_server.errors import PoiseError
from ....model_server.steps import Steps
from ...scene import events, record
from ...scene.keys import content_of, read_keys
from ...scene.reader import curves_of
from ...scene.requirements import why_not_posable, why_read_only
from ..panels import SidebarPanel, check_boxes, paragraph
from ..previews.activity import must_rest, why_busy
from ..settings import why_unreadable
from ..tool_operator import armature_of

# In seconds.
SETTLE = 0.15  # from an edit to the refresh
WAIT = 0.2  # before looking again whether a drag or playback has ended
PAUSE = 0.005


@dataclass
class Watch:
    steps: Steps[Any] | None = None
    subject: int = 0  # the session uid of the armature that the steps work on
    tried: dict[int, int] = field(default_factory=dict)  # for each armature, a digest of the keys last looked at
    messages: dict[int, str] = field(default_factory=dict)  # and what its last refresh had to say


watch = Watch()


class POISE_PT_live_update(SidebarPanel):
    bl_label = "Live Update"
    bl_parent_id = "POISE_PT_passes"
    bl_options: ClassVar = {"HIDE_HEADER"}

    def fill(self, layout: Any, context: Any) -> None:
        check_boxes(layout, context.scene.poise_workflow, "live_update")


def draw_message(layout: Any, context: Any) -> None:
    """What the last refresh had to say. It goes under Update, where it is seen while Passes is folded."""
    if message := watch.messages.get(armature_of(context).session_uid):
        paragraph(layout.box(), context, message)


def step(context: Any) -> float | None:
    """Work a little. Returns the seconds until the next step, or None if all is up to date."""
    if not context.scene.poise_workflow.live_update or why_unreadable(context.scene):
        drop()
        return None
    if must_rest() or why_busy(context):
        return WAIT
    if (steps := watch.steps or _begin(context)) is None:
        return None
    _advance(steps)
    # A button may point at a key that has been rewritten, until its editor is drawn again.
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()
    return PAUSE


def wake() -> None:
    if bpy.context.scene.poise_workflow.live_update:
        events.start_timer(_tick, SETTLE)
    else:
        drop()


@bpy.app.handlers.persistent
def drop(*_arguments: object) -> None:
    """Unfinished work holds on to data that an undo or another file is about to free."""
    if steps := watch.steps:
        watch.steps = None
        steps.close()
    watch.tried.clear()
    watch.messages.clear()


def _begin(context: Any) -> Steps[Any] | None:
    from ...scene import background

    for armature in (one for one in context.view_layer.objects if _has_passes(one)):
        digest = _digest(armature)
        if watch.tried.get(armature.session_uid) != digest:
            watch.tried[armature.session_uid] = digest
            watch.subject = armature.session_uid
            return background.refresh(armature)
    return None


def _advance(steps: Steps[Any]) -> None:
    from ...scene.workspace import Outdated

    watch.steps = None
    try:
        next(steps)
    except StopIteration as done:
        if done.value:
            watch.messages[watch.subject] = " ".join(done.value.notes)
    except Outdated:
        watch.tried.pop(watch.subject, None)
    except PoiseError as refusal:
        watch.messages[watch.subject] = str(refusal)
    else:
        watch.steps = steps


def _has_passes(thing: Any) -> bool:
    data = thing.animation_data
    has_record = data and data.action and record.exists(data.action, data.action_slot_handle)
    return bool(has_record and not (why_not_posable(thing) or why_read_only(thing)))


def _digest(armature: Any) -> int:
    data = armature.animation_data
    keys = (content_of(read_keys(curve)) for curve in curves_of(data))
    return hash((record.stamp(data.action, data.action_slot_handle), *keys))


def _tick() -> float | None:
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
        return step(bpy.context)


@bpy.app.handlers.persistent
def _on_change(_scene: Any, depsgraph: Any) -> None:
    if depsgraph.id_type_updated("ACTION"):
        wake()


@bpy.app.handlers.persistent
def _after_undo(*_arguments: object) -> None:
    wake()


HANDLERS = {
    "depsgraph_update_post": _on_change,
    **dict.fromkeys(("undo_pre", "redo_pre", "load_pre"), drop),
    **dict.fromkeys(("undo_post", "redo_post"), _after_undo),
}
CLASSES = (POISE_PT_live_update,)


def register() -> None:
    events.listen(HANDLERS)


def unregister() -> None:
    events.stop_listening(HANDLERS)
    events.stop_timer(_tick)
    drop()
