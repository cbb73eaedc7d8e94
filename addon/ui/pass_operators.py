"""Operators that run, replay and undo passes."""

from importlib import import_module
from typing import Any

from bpy.props import BoolProperty

from ...model_server.steps import Steps
from ..scene import jobs, record
from ..scene.requirements import intended_slot, why_no_keys, why_read_only
from .job_operator import JobOperator
from .options import with_defaults
from .settings import OPTIONS, operator_option
from .tool_operator import ToolOperator


class KeysOperator(ToolOperator):
    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        return why_read_only(armature) or why_no_keys(armature)

    def options_from(self, scene: Any) -> dict[str, Any]:
        """This operator's options. Those that the caller left out are set from the sidebar, for the redo panel."""
        defaults = {name: getattr(scene.poise, name) for name in OPTIONS}
        if not scene.poise.use_range:
            defaults |= {"start": scene.frame_start, "end": scene.frame_end}
        return with_defaults(self, defaults)

    def tell(self, outcome: Any) -> None:
        if outcome.notes:
            self.report({"WARNING"}, " ".join(outcome.notes))
        else:
            self.report({"INFO"}, f"{self.bl_label} done: the action has {outcome.generated:,} generated keys")


class StepsOperator(JobOperator, KeysOperator):
    """Runs the API's `stepped` function of the same name, with progress and Esc."""

    def arguments(self, context: Any) -> dict[str, Any]:
        """The function's keyword arguments."""
        return self.options_from(context.scene)

    def steps(self, context: Any, armature: Any) -> Steps[Any]:
        return self._function().in_steps(armature, **self.arguments(context))

    def done(self, result: Any) -> None:
        self.tell(result)

    def _function(self) -> Any:
        from .. import api

        return getattr(api, type(self).bl_idname.removeprefix("poise."))


class PassOperator(StepsOperator):
    """Runs a `pass_function`, whose `arguments` leave out the layer."""

    layer: BoolProperty(
        name="On a Layer",
        description="Leave your curves alone, and put the change on an additive NLA layer",
        options={"SKIP_SAVE"},
    )

    def steps(self, context: Any, armature: Any) -> Steps[Any]:
        with_defaults(self, {"layer": context.scene.poise_workflow.use_layer})
        return self._function().in_steps(armature, **self.arguments(context), layer=self.layer)


class RecordOperator(KeysOperator):
    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        if reason := super().why_disabled(armature):
            return reason
        data = armature.animation_data
        if not record.exists(data.action, intended_slot(data).handle):
            return "This action has no passes yet. Run Inbetween or Physics first."
        return None


class POISE_OT_follow_pins(PassOperator):
    """Keep pinned points on their props from one key pose to the next. Revert removes the keys that this adds"""

    bl_idname = "poise.follow_pins"
    bl_label = "Follow Pins"

    start: operator_option("start")
    end: operator_option("end")


class POISE_OT_update(StepsOperator, RecordOperator):
    """Run the passes again from your keys, holding the poses that you have edited since"""

    bl_idname = "poise.update"
    bl_label = "Update Passes"


class POISE_OT_clear_generated(StepsOperator, RecordOperator):
    """Remove the generated keys in the range, and restore your curves there, with their handles and interpolation"""

    bl_idname = "poise.clear_generated"
    bl_label = "Clear Generated"

    start: operator_option("start")
    end: operator_option("end")


class POISE_OT_revert(StepsOperator, RecordOperator):
    """Remove the generated keys and restore your curves, with the edits that you have made since"""

    bl_idname = "poise.revert"
    bl_label = "Revert Passes"

    def done(self, result: Any) -> None:
        self.report({"INFO"}, "Your own curves are back")


class POISE_OT_keep_result(RecordOperator):
    """Forget the passes and the copy of your curves. Every key stays as it is and counts as yours"""

    bl_idname = "poise.keep_result"
    bl_label = "Keep Result"

    def work(self, context: Any, armature: Any) -> None:
        jobs.require_idle()
        data = armature.animation_data
        record.erase(data.action, intended_slot(data).handle)


def __getattr__(name: str) -> Any:
    """These operators can be imported from here too. Their own modules build on this one."""
    if topic := {"POISE_OT_inbetween": "inbetweening", "POISE_OT_physics": "weight"}.get(name):
        return getattr(import_module(f".{topic}.operators", __package__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


CLASSES = (
    POISE_OT_follow_pins,
    POISE_OT_update,
    POISE_OT_clear_generated,
    POISE_OT_revert,
    POISE_OT_keep_result,
)
