"""Operators whose work may take long. From a button they show progress, and Esc stops them with nothing changed."""

import time
from contextlib import closing
from typing import Any

from ...model_server.errors import PoiseError
from ...model_server.steps import Steps, finish
from ..scene import jobs
from .tool_operator import ToolOperator, armature_of, redraw_editors

AT_ONCE = 0.2  # seconds of work before a progress bar appears
BETWEEN_REDRAWS = 0.1
TICK = 0.01
NAVIGATION = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM", "NDOF_MOTION"}


class ProgressBar:
    """A bar in the status bar, and the timer that keeps the job going."""

    def __init__(self, context: Any, label: str) -> None:
        self._label, self._share, self._timer = label, 0.0, None
        self._manager, self._window, self._workspace = context.window_manager, context.window, context.workspace

    def show(self, share: float) -> None:
        if self._timer is None:
            self._timer = self._manager.event_timer_add(TICK, window=self._window)
        self._share = share
        self._workspace.status_text_set(lambda header, _context: self._draw(header.layout))

    def close(self) -> None:
        if self._timer is not None:
            self._manager.event_timer_remove(self._timer)
            self._workspace.status_text_set(None)
            self._timer = None

    def _draw(self, layout: Any) -> None:
        row = layout.row()
        row.ui_units_x = 14
        row.progress(factor=self._share, text=f"{self._label} {self._share:.0%}")
        layout.label(text="Press Esc to stop")


class JobOperator(ToolOperator):
    """Subclasses give `steps` in place of `work`. Called from Python, they run to the end at once."""

    _is_asking = False

    def steps(self, context: Any, armature: Any) -> Steps[Any]:
        raise NotImplementedError

    def done(self, result: Any) -> None:
        """Tell the user what the steps returned."""

    def work(self, context: Any, armature: Any) -> None:
        jobs.require_idle()
        self.done(finish(_on_the_pointer(context.window_manager, self.steps(context, armature))))

    def ask_first(self, context: Any, **options: Any) -> set[Any]:
        """For `invoke`: show the options in a dialog, whose OK starts the job."""
        self._is_asking = True
        return context.window_manager.invoke_props_dialog(self, **options)

    def execute(self, context: Any) -> set[Any]:
        if not self._is_asking:
            return super().execute(context)
        self._is_asking = False  # the redo panel calls this again
        return JobOperator.invoke(self, context, None)

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        armature, self._bar = armature_of(context), ProgressBar(context, self.bl_label)
        try:
            self._job = jobs.Job(armature, self.steps(context, armature), self._bar.close)
        except PoiseError as refusal:
            self.report({"ERROR"}, str(refusal))
            return {"CANCELLED"}
        state = self._go_on(context, AT_ONCE)
        if "RUNNING_MODAL" in state:
            context.window_manager.modal_handler_add(self)
        return state

    def modal(self, context: Any, event: Any) -> set[Any]:
        if event.type == "ESC":
            self._job.stop()
            self.report({"INFO"}, f"{self.bl_label} stopped; nothing was changed")
            redraw_editors(context)
            return {"CANCELLED"}
        if event.type == "TIMER":
            return self._go_on(context, BETWEEN_REDRAWS)
        # The curves hold half-done work, so nothing may edit them.
        return {"PASS_THROUGH" if event.type in NAVIGATION and not (event.ctrl or event.alt) else "RUNNING_MODAL"}

    def cancel(self, _context: Any) -> None:
        self._job.stop()

    def _go_on(self, context: Any, seconds: float) -> set[Any]:
        try:
            if not self._job.advance(seconds):
                self._bar.show(self._job.share)
                return {"RUNNING_MODAL"}
        except PoiseError as refusal:
            self.report({"ERROR"}, str(refusal))
            return {"CANCELLED"}
        self.done(self._job.result)
        redraw_editors(context)
        return {"FINISHED"}


def _on_the_pointer(manager: Any, steps: Steps[Any]) -> Steps[Any]:
    """Blender draws nothing else while a script or the redo panel waits for an operator."""
    due = time.monotonic() + AT_ONCE
    manager.progress_begin(0, 1)
    try:
        with closing(steps):
            while True:
                share = next(steps)
                if time.monotonic() > due:
                    manager.progress_update(share)
                yield share
    except StopIteration as done:
        return done.value
    finally:
        manager.progress_end()
