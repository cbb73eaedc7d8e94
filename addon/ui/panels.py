"""The Poise tab of the sidebar, in the order of the work: rig, pose, animate, physics, passes."""

import textwrap
from typing import Any

import bpy

from ...model_server.errors import PoiseError
from ..scene import record
from .pose_panel import draw_pose_controls
from .settings import why_unreadable
from .tool_operator import armature_of

LETTER_WIDTH = 6.5  # pixels at an interface scale of 1


class SidebarPanel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Poise"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return armature_of(context) is not None and not why_unreadable(context.scene)

    def draw(self, context: Any) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        self.fill(layout, context)

    def fill(self, layout: Any, context: Any) -> None:
        raise NotImplementedError


class POISE_PT_start(SidebarPanel):
    bl_label = "Poise"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not SidebarPanel.poll(context)

    def fill(self, layout: Any, context: Any) -> None:
        paragraph(
            layout, context, why_unreadable(context.scene) or "Select a character's armature, or start with ours."
        )
        main_button(layout, "poise.add_character", "Add Poise Character", "OUTLINER_OB_ARMATURE")


class POISE_PT_pose(SidebarPanel):
    bl_label = "Pose"
    bl_order = 10

    def fill(self, layout: Any, context: Any) -> None:
        if refusal := draw_pose_controls(layout, context):
            paragraph(layout.box(), context, refusal)


class POISE_PT_passes(SidebarPanel):
    bl_label = "Passes"
    bl_order = 90

    def fill(self, layout: Any, context: Any) -> None:
        data = armature_of(context).animation_data
        box = layout.box().column(align=True)
        try:
            outline = (
                record.load_outline(data.action, data.action_slot_handle) if data and data.action else record.Record()
            )
        except PoiseError as refusal:
            box.alert = True
            paragraph(box, context, str(refusal))
        else:
            _list_passes(box, outline)
        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("poise.update", text="Update", icon="FILE_REFRESH")
        row.operator("poise.revert", text="Revert", icon="LOOP_BACK")
        column.operator("poise.clear_generated", icon="TRASH")
        column.operator("poise.keep_result", icon="CHECKMARK")


def _list_passes(layout: Any, outline: record.Record) -> None:
    for number, item in enumerate(outline.passes, 1):
        layout.label(
            text=f"{number}. {item.tool.title()}, frames {item.start:g} to {item.end:g}",
            icon="NLA" if item.layer else "NONE",
        )
        if settings := _settings_text(item.settings):
            row = layout.row()
            row.active = False
            row.label(text=f"    {settings}", translate=False)
    if outline.pinned:
        layout.label(text=", ".join(f"{frame:g}" for frame in outline.pinned), icon="PINNED")
    if not outline.passes:
        layout.active = False
        layout.label(text="None on this action yet")


def _settings_text(settings: dict[str, Any]) -> str:
    if "label" in settings:
        return str(settings["label"])
    words = []
    for name, value in settings.items():
        shown = value.get("object", value.get("height")) if isinstance(value, dict) else value
        shown = len(shown) or None if isinstance(shown, list) else shown
        if shown is not None and shown is not False:
            detail = "" if shown is True else f" {shown:.3g}" if isinstance(shown, float) else f" {shown}"
            words.append(name.replace("_", " ") + detail)
    return ", ".join(words)


def main_button(layout: Any, operator: str, text: str, icon: str) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.4
    row.operator(operator, text=text, icon=icon)


def frame_range(layout: Any, settings: Any) -> None:
    check_boxes(layout, settings, "use_range")
    if settings.use_range:
        column = layout.column(align=True)
        column.prop(settings, "start")
        column.prop(settings, "end")


def check_boxes(layout: Any, settings: Any, *names: str) -> None:
    column = layout.column(align=True)
    column.use_property_split = False
    for name in names:
        column.prop(settings, name)


def paragraph(layout: Any, context: Any, text: str) -> None:
    """Labels do not wrap by themselves."""
    letters = context.region.width / (LETTER_WIDTH * context.preferences.system.ui_scale) - 7
    column = layout.column(align=True)
    for line in textwrap.wrap(text, max(int(letters), 12)):
        column.label(text=line, translate=False)


CLASSES = (POISE_PT_start, POISE_PT_pose, POISE_PT_passes)
