"""What the operators of all tools share: the armature, disabled buttons that say why, and refusals as reports."""

from collections.abc import Sequence
from typing import Any, ClassVar

import bpy
from bpy.props import BoolProperty

from ...model_server.errors import PoiseError
from ..scene.requirements import why_not_posable
from .settings import why_unreadable


def armature_of(context: Any) -> Any:
    """The active armature, or the one that deforms the active mesh, or None."""
    active = context.active_object
    return active if active is None or active.type == "ARMATURE" else active.find_armature()


def choice_tooltip(properties: Any, name: str) -> str:
    """For buttons that differ only in an operator's choice."""
    return str(properties.bl_rna.properties[name].enum_items[getattr(properties, name)].description)


def selected_bones(context: Any, armature: Any) -> list[str]:
    return [bone.name for bone in context.selected_pose_bones or () if bone.id_data == armature]


def redraw_editors(context: Any) -> None:
    for area in context.screen.areas if context.screen else ():
        area.tag_redraw()


class ToolOperator(bpy.types.Operator):
    """Subclasses import the API inside `work`, so that enabling the add-on stays light."""

    bl_options: ClassVar = {"REGISTER", "UNDO"}

    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        return None

    def work(self, context: Any, armature: Any) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Any) -> bool:
        armature = armature_of(context)
        reason: str | None = "Select a character's armature, or add the Poise character."
        if armature is not None:
            reason = why_unreadable(context.scene) or why_not_posable(armature) or cls.why_disabled(armature)
        return cls.enabled_unless(reason)

    @classmethod
    def enabled_unless(cls, reason: str | None) -> bool:
        """For `poll`. The disabled button's tooltip gives the reason."""
        if reason:
            cls.poll_message_set(reason.removesuffix("."))
        return reason is None

    def report_with_notes(self, text: str, notes: Sequence[str]) -> None:
        self.report({"WARNING" if notes else "INFO"}, " ".join([text, *notes]))

    def execute(self, context: Any) -> set[Any]:
        try:
            self.work(context, armature_of(context))
        except PoiseError as refusal:
            self.report({"ERROR"}, str(refusal))
            return {"CANCELLED"}
        redraw_editors(context)  # they are not told about keys that were written in bulk
        return {"FINISHED"}


class KeyingOperator(ToolOperator):
    key: BoolProperty(
        name="Insert Keys", description="Key the pose on this frame. Auto-keying switches it on", options={"SKIP_SAVE"}
    )

    def should_key(self, armature: Any) -> bool:
        from ..scene.stance import is_auto_keying

        if not self.properties.is_property_set("key"):
            self.key = is_auto_keying(armature)
        return bool(self.key)
