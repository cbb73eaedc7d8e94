"""The motion server in the interface: checking it, and what that found."""

from contextlib import suppress
from typing import Any, ClassVar

import bpy

from ....model_server.errors import PoiseError
from ....model_server.steps import Steps
from ...scene import servers
from ...scene.caches import forget_with_file
from ..job_operator import JobOperator

ASKING = "Asking. Press Esc to stop."
# By address.
_models: dict[str, list[str]] = {}
_outcomes: dict[str, str] = {}
forget_with_file(_models.clear)
forget_with_file(_outcomes.clear)


def model_names(_owner: Any, _context: Any, _text: str) -> list[str]:
    with suppress(PoiseError):
        return _models.get(servers.usual_address(), [])
    return []


def last_check() -> str:
    with suppress(PoiseError):
        return _outcomes.get(servers.usual_address(), "")
    return ""


def tell(outcome: str) -> None:
    """Show it in the preferences, which have no status bar."""
    with suppress(PoiseError):
        _outcomes[servers.usual_address()] = outcome
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


class POISE_OT_server_models(JobOperator):
    """Check that the motion server of Poise's preferences answers, and list its models"""

    bl_idname = "poise.server_models"
    bl_label = "Check Server"
    bl_options: ClassVar = set()

    @classmethod
    def poll(cls, _context: Any) -> bool:
        return cls.enabled_unless(servers.why_no_server())

    def steps(self, _context: Any, _armature: Any) -> Steps[list[str]]:
        from ...api import server_models

        address, outcome = servers.usual_address(), ""
        tell(ASKING)
        try:
            _models[address] = yield from server_models.in_steps()
            outcome = f"It answers, and has: {', '.join(_models[address])}."
        except PoiseError as refusal:
            outcome = str(refusal)
            raise
        finally:
            tell(outcome)
        return _models[address]

    def done(self, result: list[str]) -> None:
        self.report({"INFO"}, f"The server has: {', '.join(result)}")


CLASSES = (POISE_OT_server_models,)
