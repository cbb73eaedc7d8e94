"""What a pass would give, found without changing the scene or the undo stack."""

from collections.abc import Callable
from typing import TypeVar

import bpy

from ...model_server.steps import Steps, as_part
from .background import unseen, workspace_of
from .replay import Outcome, Request, replay_with, rig_for

T = TypeVar("T")
STEP_SECONDS = 0.04
PASS_SHARE = 0.9


def preview(request: Request, look: Callable[[bpy.types.Object], Steps[T]]) -> Steps[tuple[Outcome, T]]:
    """Run the pass in the background, and then `look` while the armature plays the fitted result."""
    rig = rig_for(request)
    work = workspace_of(rig)

    def run() -> Steps[tuple[Outcome, T]]:
        outcome = yield from as_part(replay_with(work, rig, request), 0, PASS_SHARE)
        return outcome, (yield from as_part(look(request.armature), PASS_SHARE, 1))

    return (yield from unseen(work, run(), STEP_SECONDS))
