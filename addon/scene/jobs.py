"""Long work that runs a little at a time between redraws. It either finishes or changes nothing."""

from collections.abc import Callable
from typing import Any

import bpy

from ...model_server.errors import PoiseError
from ...model_server.steps import Steps, advance
from . import events
from .requirements import why_not_posable

# Before each of these the data is still whole, and a half-done job must not be saved or outlive it.
INTERRUPTIONS = ("load_pre", "save_pre", "undo_pre", "redo_pre")

_running: list["Job"] = []


class Job:
    """Steps on one armature. Only one job runs at a time."""

    def __init__(self, armature: Any, steps: Steps[Any], on_end: Callable[[], None] = lambda: None) -> None:
        require_idle()
        self.share, self.result = 0.0, None
        self._armature, self._steps, self._on_end = armature, steps, on_end
        self._left_as, self._blocks = _state_of(armature), _blocks()
        _running.append(self)

    @property
    def is_running(self) -> bool:
        return self in _running

    def advance(self, seconds: float) -> bool:
        """Work for about this long, and tell whether `result` is ready. A refusal ends the job."""
        if not self.is_running:
            raise PoiseError("Poise was interrupted by saving, loading or undo, and changed nothing. Run it again.")
        try:
            if _state_of(self._armature) != self._left_as:
                raise PoiseError("The armature changed while Poise worked on it, so Poise stopped. Run it again.")
            if not self._blocks <= _blocks():
                raise PoiseError("An object or action was deleted while Poise worked, so Poise stopped. Run it again.")
            self.share = advance(self._steps, seconds)
        except StopIteration as done:
            self.share, self.result = 1.0, done.value
            self.stop()
            return True
        except BaseException:
            self.stop()
            raise
        self._left_as, self._blocks = _state_of(self._armature), _blocks()
        return False

    def stop(self) -> None:
        """End the job. Unless it has finished, all its work is taken back."""
        if not self.is_running:
            return
        _running.remove(self)
        try:
            self._steps.close()
        finally:
            self._on_end()


def is_running() -> bool:
    """Whether a job is under way, so that curves may show half-done work."""
    return bool(_running)


def require_idle() -> None:
    if _running:
        raise PoiseError("Poise is still at work. Wait for it, or press Esc to stop it.")


@bpy.app.handlers.persistent
def stop_all(*_arguments: object) -> None:
    for job in _running[:]:
        job.stop()


HANDLERS = dict.fromkeys(INTERRUPTIONS, stop_all)
CLASSES = ()


def register() -> None:
    events.listen(HANDLERS)


def unregister() -> None:
    stop_all()
    events.stop_listening(HANDLERS)


def _blocks() -> set[int]:
    """A job may also hold on to a face, a source, a prop or another action."""
    return {block.session_uid for blocks in (bpy.data.objects, bpy.data.actions) for block in blocks}


def _state_of(armature: Any) -> object:
    """All that a paused job holds on to, and that a script or another window could take away."""
    if why_not_posable(armature):
        return None
    data = armature.animation_data
    layers = data.action.layers if data and data.action else ()
    bags = [bag for layer in layers for strip in layer.strips for bag in strip.channelbags]
    parts = [*armature.pose.bones, *(curve for bag in bags for curve in bag.fcurves)]
    played = (data.action_slot_handle, data.use_tweak_mode, len(data.nla_tracks)) if data else None
    return played, [part.as_pointer() for part in parts]
