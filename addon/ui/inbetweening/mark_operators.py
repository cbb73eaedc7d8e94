"""Operators for a gap's timing, for contacts, and for marking whole poses."""

from typing import Any, ClassVar

from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty

from ....model_server.errors import PoiseError
from ....model_server.motion.direction import Contact
from ....model_server.steps import Steps
from ...scene import marks
from ...scene.caches import forget_with_file
from ...scene.requirements import intended_slot
from ..contact_parts import contact_items
from ..options import with_defaults
from ..pass_operators import StepsOperator
from ..settings import operator_option
from ..tool_operator import armature_of, choice_tooltip

NEW_CONTACT = 6  # frames
# What Find Contacts last saw on each armature, by its session_uid. It is only a view, so it is not saved.
found_contacts: dict[int, list[Contact]] = {}
forget_with_file(found_contacts.clear)


def _frame(name: str, description: str) -> Any:
    return FloatProperty(name=name, description=description, step=100, precision=0, options={"SKIP_SAVE"})


def _amount(name: str, description: str) -> Any:
    return FloatProperty(name=name, description=description, subtype="FACTOR", min=-1, max=1, options={"SKIP_SAVE"})


class MarkOperator(StepsOperator):
    def fill_in(self, **defaults: Any) -> None:
        with_defaults(self, defaults)

    def done(self, result: Any) -> None:
        if result.generated or result.notes:
            self.tell(result)
        else:
            self.report({"INFO"}, "Saved. Inbetween will use it")


class AskingOperator(MarkOperator):
    ask: BoolProperty(description="Show the options first", default=True, options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return str(cls.__doc__) if properties.ask else "Remove this mark, and update the result"

    def prepare(self, context: Any) -> None:
        """Set the options that the caller left out, for the dialog."""

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if not self.ask:
            return super().invoke(context, event)
        try:
            self.prepare(context)
        except PoiseError as refusal:
            self.report({"ERROR"}, str(refusal))
            return {"CANCELLED"}
        return self.ask_first(context)


class POISE_OT_set_timing(AskingOperator):
    """Set the ease and favour of the gap at the current frame, and update the result. All zero removes them"""

    bl_idname = "poise.set_timing"
    bl_label = "Gap Timing"

    frame: _frame("Frame", "A frame in the gap, or the key pose that starts it")
    ease_out: _amount("Ease Out", "1 leaves the gap's first key from rest, and -1 snaps away from it")
    ease_in: _amount("Ease In", "1 slows to a stop at the gap's second key, and -1 snaps into it")
    favour: _amount("Favour", "Below zero lingers near the first key, and above zero near the second")

    def prepare(self, context: Any) -> None:
        self.fill_in(frame=context.scene.frame_current_final)
        for timing in marks.in_scene(armature_of(context)).timings:
            if timing.start <= self.frame < timing.end:
                self.fill_in(ease_out=timing.ease_out, ease_in=timing.ease_in, favour=timing.favour)

    def arguments(self, context: Any) -> dict[str, Any]:
        self.fill_in(frame=context.scene.frame_current_final)
        return {name: getattr(self, name) for name in ("frame", "ease_out", "ease_in", "favour")}


class POISE_OT_set_contact(AskingOperator):
    """Plant a foot or a hand over some frames, or free it, and update the result"""

    bl_idname = "poise.set_contact"
    bl_label = "Set Contact"

    part: EnumProperty(name="Part", description="The foot, hand or paw", items=contact_items, options={"SKIP_SAVE"})
    start: _frame("Start", "First frame of the contact")
    end: _frame("End", "Last frame of the contact")
    state: EnumProperty(
        name="State",
        description="What the part does on these frames",
        items=(
            ("PLANTED", "Planted", "It stays where it is"),
            ("FREE", "Free", "It may move"),
            ("AUTO", "Automatic", "Poise decides again"),
        ),
        options={"SKIP_SAVE"},
    )
    instead_of: FloatVectorProperty(
        description="The frames of the contact that this one replaces", size=2, options={"HIDDEN", "SKIP_SAVE"}
    )

    def prepare(self, context: Any) -> None:
        self.fill_in(start=context.scene.frame_current)
        self.fill_in(end=self.start + NEW_CONTACT)

    def arguments(self, context: Any) -> dict[str, Any]:
        self.prepare(context)
        first, last = self.instead_of
        found_contacts.clear()
        return {
            "part": self.part,
            "start": self.start,
            "end": self.end,
            "planted": {"PLANTED": True, "FREE": False}.get(self.state),
            "instead_of": (first, last) if first < last else None,
        }


class POISE_OT_find_contacts(StepsOperator):
    """List the frames on which each foot is planted in the motion as it plays, so that you can edit them"""

    bl_idname = "poise.find_contacts"
    bl_label = "Find Contacts"
    bl_options: ClassVar = {"REGISTER"}

    start: operator_option("start")
    end: operator_option("end")

    def steps(self, context: Any, armature: Any) -> Steps[list[Contact]]:
        self._subject = armature.session_uid
        return super().steps(context, armature)

    def done(self, result: Any) -> None:
        found_contacts[self._subject] = result
        self.report({"INFO"}, f"Found {len(result)} contacts")


class POISE_OT_mark_pose(MarkOperator):
    """Say whether the keys on the current frame hold the whole body or only their own parts, and update the result"""

    bl_idname = "poise.mark_pose"
    bl_label = "Mark Pose"

    frame: _frame("Frame", "A frame that has keys of yours")
    kind: EnumProperty(
        name="Kind",
        description="What the frame's keys constrain",
        items=(
            ("WHOLE", "Whole", "The whole body, with unkeyed bones as Blender interpolates them"),
            ("PARTIAL", "Partial", "Only the parts that have keys"),
            ("AUTO", "Automatic", "The whole body if the hips or a leg has a key, else only the keyed parts"),
        ),
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return f"The keys on this frame hold: {choice_tooltip(properties, 'kind').lower()}"

    def arguments(self, context: Any) -> dict[str, Any]:
        self.fill_in(frame=context.scene.frame_current_final)
        return {"frame": self.frame, "whole": {"WHOLE": True, "PARTIAL": False}.get(self.kind)}


class POISE_OT_clear_marks(MarkOperator):
    """Forget this action's gap timings, edited contacts and marked poses, and update the result"""

    bl_idname = "poise.clear_marks"
    bl_label = "Clear Marks"

    def arguments(self, context: Any) -> dict[str, Any]:
        return {}

    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        if reason := super().why_disabled(armature):
            return reason
        data = armature.animation_data
        return None if marks.exists(data.action, intended_slot(data).handle) else "This action has no marks."


CLASSES = (POISE_OT_set_timing, POISE_OT_set_contact, POISE_OT_find_contacts, POISE_OT_mark_pose, POISE_OT_clear_marks)
