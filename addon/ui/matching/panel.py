"""The Match Motion panel."""

from typing import Any, ClassVar

import bpy

from ..panels import SidebarPanel, check_boxes, frame_range, main_button, paragraph
from .operators import why_unreadable


class POISE_UL_library(bpy.types.UIList):
    def draw_item(self, _context: Any, layout: Any, _data: Any, item: Any, _icon: int, _owner: Any, _name: str) -> None:
        layout.use_property_split = False
        layout.prop(item, "use", text="")
        layout.label(text=item.action.name if item.action else "No action", translate=False)

    def draw_filter(self, _context: Any, _layout: Any) -> None:
        """The rows have no names of their own to filter by."""


class POISE_PT_match(SidebarPanel):
    bl_label = "Match Motion"
    bl_parent_id = "POISE_PT_animate"
    bl_order = 30
    bl_options: ClassVar = {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, context: Any) -> None:
        if reason := why_unreadable(context.scene):
            paragraph(layout.box(), context, reason)
            return
        settings = context.scene.poise_match
        main_button(layout, "poise.match", "Match Motion", "CON_FOLLOWPATH")
        column = layout.column(align=True)
        column.prop(settings, "path")
        if settings.path and settings.path.type != "CURVE":
            if settings.path.pose:
                column.prop_search(settings, "bone", settings.path.pose, "bones")
            column.prop(settings, "distance")
        _column(layout, settings, "speed", "tags")
        _draw_library(layout, context, settings)
        if body := _section(layout, "Options"):
            frame_range(body, context.scene.poise)
            _column(body, settings, "ends", "new_action", "blend")
            check_boxes(body, settings, "mirror", "foot_lock")
            check_boxes(body, context.scene.poise, "root_motion")
        if body := _section(layout, "Several Characters"):
            check_boxes(body, settings, "crowd")
            _column(body, settings, "paths", "variety", "seed").active = settings.crowd


def _draw_library(layout: Any, context: Any, settings: Any) -> None:
    if not settings.library:
        paragraph(layout, context, "The library is empty.")
    else:
        row = layout.row()
        row.template_list("POISE_UL_library", "", settings, "library", settings, "active", rows=3)
        column = row.column(align=True)
        column.operator("poise.add_to_library", text="", icon="ADD")
        column.operator("poise.remove_from_library", text="", icon="REMOVE")
    layout.operator("poise.add_to_library", text="Add All Actions", icon="ACTION").all = True
    if 0 <= settings.active < len(settings.library) and (body := _section(layout, "This Action")):
        item = settings.library[settings.active]
        _column(body, item, "action", "tags", "speed", "loop")
        check_boxes(body, item, "mirror")
        frame_range(body, item)


def _section(layout: Any, title: str) -> Any:
    header, body = layout.panel(f"poise_match_{title.split()[-1].lower()}", default_closed=True)
    header.label(text=title)
    return body


def _column(layout: Any, settings: Any, *names: str) -> Any:
    column = layout.column(align=True)
    for name in names:
        column.prop(settings, name)
    return column


CLASSES = (POISE_UL_library, POISE_PT_match)
