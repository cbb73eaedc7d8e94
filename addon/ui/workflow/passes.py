"""The Passes panel: what has run on this action, and the ways to take it off or keep it."""

from typing import Any

import bpy

from ....model_server.errors import PoiseError
from ...scene import record
from ..panels import SidebarPanel, paragraph
from ..tool_operator import armature_of


def outline_of(armature: Any) -> record.Record:
    """Empty if it cannot be read, which the Passes panel reports."""
    try:
        return _read_outline(armature)
    except PoiseError:
        return record.Record()


def _read_outline(armature: Any) -> record.Record:
    data = armature.animation_data
    return record.load_outline(data.action, data.action_slot_handle) if data and data.action else record.Record()


class POISE_PT_passes(SidebarPanel):
    bl_label = "Passes"
    bl_parent_id = "POISE_PT_animate"
    bl_order = 90

    def draw_header_preset(self, context: Any) -> None:
        if count := len(outline_of(armature_of(context)).passes):
            self.layout.label(text=f"{count}  ", translate=False)

    def fill(self, layout: Any, context: Any) -> None:
        box = layout.box().column(align=True)
        try:
            _list_passes(box, context, _read_outline(armature_of(context)))
        except PoiseError as refusal:
            box.alert = True
            paragraph(box, context, str(refusal))
        column = layout.column(align=True)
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


CLASSES = (POISE_PT_passes,)
