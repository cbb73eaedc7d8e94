"""What a pass would give, found without changing the scene or the undo stack."""

from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

import bpy

from ...model_server.errors import PoiseError
from ...model_server.steps import Steps, advance, as_part
from .replay import Outcome, Request, replay_with, rig_for
from .requirements import why_no_keys, why_read_only
from .slot import Slot
from .workspace import Workspace

T = TypeVar("T")
STEP_SECONDS = 0.04
PASS_SHARE = 0.9


def preview(request: Request, look: Callable[[bpy.types.Object], Steps[T]]) -> Steps[tuple[Outcome, T]]:
    """Run the pass, and then `look` while the armature plays the fitted result.

    The result is on the curves only within a step. Between steps the scene is the animator's, and holds nothing
    of this work, so it may be dropped at any time. If they change the curves meanwhile, it raises `PoiseError`.
    """
    armature = request.armature
    rig = rig_for(request)
    if reason := why_read_only(armature) or why_no_keys(armature):
        raise PoiseError(reason)
    data = armature.animation_data
    if data.action_slot is None:
        raise PoiseError(f'"{armature.name}" uses no slot of its action. Choose one in the Action Editor.')
    work = Workspace(Slot(armature, data.action, data.action_slot), rig.channel_roles)

    def run() -> Steps[tuple[Outcome, T]]:
        outcome = yield from as_part(replay_with(work, rig, request), 0, PASS_SHARE)
        return outcome, (yield from as_part(look(armature), PASS_SHARE, 1))

    with closing(run()) as steps:
        while True:
            with work.trial():
                try:
                    share = advance(steps, STEP_SECONDS)
                except StopIteration as done:
                    return done.value
            yield share
