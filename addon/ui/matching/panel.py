"""The Match Motion panel."""

from typing import Any

import bpy

from ..panels import SidebarPanel, check_boxes, fields, frame_range, main_button, paragraph, section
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
        fields(layout, settings, "speed", "tags")
        _draw_library(layout, context, settings)
        if body := section(layout, "match_options", "Options"):
            frame_range(body, context.scene.poise)
            fields(body, settings, "ends", "new_action", "blend")
            check_boxes(body, settings, "mirror", "foot_lock")
            check_boxes(body, context.scene.poise, "root_motion")
        if body := section(layout, "match_characters", "Several Characters"):
            check_boxes(body, settings, "crowd")
            if settings.crowd:
                fields(body, settings, "paths", "variety", "seed")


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
    if 0 <= settings.active < len(settings.library) and (body := section(layout, "match_action", "This Action")):
        item = settings.library[settings.active]
        fields(body, item, "action", "tags", "speed", "loop")
        check_boxes(body, item, "mirror")
        frame_range(body, item)


CLASSES = (POISE_UL_library, POISE_PT_match)
