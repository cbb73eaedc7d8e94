"""Replays that go on while the animator works.

The work is on the curves only within a step. Between steps the scene is the animator's, and holds nothing
of it, so it may be dropped at any time. If they change the curves meanwhile, it raises `Outdated`.
"""

import time
from contextlib import closing
from typing import TypeVar

import bpy

from ...model_server.errors import PoiseError
from ...model_server.steps import Steps, advance
from . import nearby, record
from .bodiless import rig_or_bodiless
from .keys import is_same
from .replay import Outcome
from .requirements import why_no_keys, why_read_only
from .rig import Rig
from .slot import Slot
from .workspace import Workspace

T = TypeVar("T")
STEP_SECONDS = 0.1


def workspace_of(rig: Rig) -> Workspace:
    armature = rig.armature
    if reason := why_read_only(armature) or why_no_keys(armature):
        raise PoiseError(reason)
    data = armature.animation_data
    if data.action_slot is None:
        raise PoiseError(f'"{armature.name}" uses no slot of its action. Choose one in the Action Editor.')
    return Workspace(Slot(armature, data.action, data.action_slot), rig.channel_roles)


def unseen(work: Workspace, steps: Steps[T], seconds: float) -> Steps[T]:
    """The same work, in steps of about this length that each leave the scene as it was."""
    with closing(steps):
        while True:
            started = time.perf_counter()
            with work.trial():
                try:
                    # On a long shot, showing the work takes a while, and must not take most of the time.
                    share = advance(steps, seconds and max(seconds, 2 * (time.perf_counter() - started)))
                except StopIteration as done:
                    return done.value
            yield share


def has_edits(armature: bpy.types.Object) -> bool:
    """Whether the slot has passes, and keys that are not as those left them."""
    data = armature.animation_data
    slot, found = Slot(armature, data.action, data.action_slot), record.load(data.action, data.action_slot_handle)
    return bool(found.passes) and not all(is_same(track.written, slot.read(one)) for one, track in found.tracks.items())


def refresh(armature: bpy.types.Object) -> Steps[Outcome | None]:
    """Update the gaps next to the edits, if there are any. Only the last step changes the scene."""
    if not has_edits(armature):
        return None
    rig = rig_or_bodiless(armature)
    work = workspace_of(rig)
    outcome = yield from unseen(work, nearby.refresh(work, rig), STEP_SECONDS)
    with work.trial(commit=True):
        return outcome
