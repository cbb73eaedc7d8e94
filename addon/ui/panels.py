"""The Poise tab of the sidebar, in the order of the work: rig, pose, animate, physics, previews, passes."""

import textwrap
from importlib import import_module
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
            _list_passes(box, context, outline)
        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("poise.update", text="Update", icon="FILE_REFRESH")
        row.operator("poise.revert", text="Revert", icon="LOOP_BACK")
        column.operator("poise.clear_generated", icon="TRASH")
        column.operator("poise.keep_result", icon="CHECKMARK")


def _list_passes(layout: Any, context: Any, outline: record.Record) -> None:
    for number, item in enumerate(outline.passes, 1):
        layout.label(
            text=f"{number}. {item.tool.title()}, frames {item.start:g} to {item.end:g}",
            icon="NLA" if item.layer else "NONE",
        )
        if settings := _settings_text(item):
            row = layout.row()
            row.active = False
            paragraph(row, context, settings, most_lines=2)
    if outline.pinned:
        layout.label(text=", ".join(f"{frame:g}" for frame in outline.pinned), icon="PINNED")
    if not outline.passes:
        layout.active = False
        layout.label(text="None on this action yet")


def _settings_text(item: record.Pass) -> str:
    """Only what differs from the defaults of the tool's operator."""
    if "label" in item.settings:
        return str(item.settings["label"])
    has_operator = item.tool in dir(bpy.ops.poise)
    options, words = getattr(bpy.ops.poise, item.tool).get_rna_type().properties if has_operator else {}, []
    for name, value in item.settings.items():
        shown = value.get("object", value.get("height")) if isinstance(value, dict) else value
        usual = getattr(options.get(name), "default", False)
        if isinstance(shown, str | int | float) and _word(name, shown).lower() != _word(name, usual).lower():
            words.append(_word(name, shown))
    return ", ".join(words)


def _word(name: str, value: Any) -> str:
    name = name.replace("_", " ")
    if isinstance(value, bool):
        return name if value else f"no {name}"
    return f"{name} {value:.3g}" if isinstance(value, float) else f"{name} {value}"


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


def paragraph(layout: Any, context: Any, text: str, most_lines: int | None = None) -> None:
    """Labels do not wrap by themselves."""
    letters = context.region.width / (LETTER_WIDTH * context.preferences.system.ui_scale) - 7
    column = layout.column(align=True)
    for line in textwrap.wrap(text, max(int(letters), 12), max_lines=most_lines, placeholder="..."):
        column.label(text=line, translate=False)


def __getattr__(name: str) -> Any:
    """Two panels that scripts may import from here. Their modules import this one, so they are found on use."""
    topic = {"POISE_PT_animate": "inbetweening", "POISE_PT_physics": "weight"}.get(name)
    if topic is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{topic}.panel", __package__), name)


CLASSES = (POISE_PT_start, POISE_PT_pose, POISE_PT_passes)
