"""The Secondary Motion panel."""

from typing import Any

import bpy

from ..panels import SidebarPanel, check_boxes, fields, frame_range, main_button, paragraph, section
from ..tool_operator import armature_of


class POISE_UL_chains(bpy.types.UIList):
    def draw_item(
        self, _context: Any, layout: Any, listed: Any, chain: Any, _icon: int, _active: Any, _name: str
    ) -> None:
        row = layout.row(align=True)
        row.alert = any(bone.name not in listed.id_data.data.bones for bone in chain.bones)
        row.prop(chain, "use", text="")
        row.prop(chain, "name", text="", emboss=False)
        count = row.row()
        count.alignment = "RIGHT"
        count.label(text="missing" if row.alert else str(len(chain.bones)), icon="BONE_DATA")


class POISE_PT_secondary(SidebarPanel):
    bl_label = "Secondary Motion"
    bl_parent_id = "POISE_PT_physics"
    bl_order = 35

    def fill(self, layout: Any, context: Any) -> None:
        listed = armature_of(context).poise_chains
        if reason := listed.why_unreadable():
            paragraph(layout, context, reason)
            return
        main_button(layout, "poise.secondary_motion", "Secondary Motion", "FORCE_HARMONIC")
        row = layout.row(align=True)
        for source, text in (("AUTO", "Find"), ("SELECTED", "Selected"), ("ARMS", "Arms")):
            row.operator("poise.find_chains", text=text).source = source
        row.operator("poise.find_chains", text="", icon="OUTLINER").source = "BELOW"
        if listed.chains:
            layout.template_list("POISE_UL_chains", "", listed, "chains", listed, "active", rows=3)
        if 0 <= listed.active < len(listed.chains):
            _draw_chain(layout, listed.chains[listed.active])
        if body := section(layout, "secondary_options", "Options"):
            frame_range(body, context.scene.poise)
            for name in ("strength", "loop", "wind"):
                body.prop(listed, name)


def _draw_chain(layout: Any, chain: Any) -> None:
    row = layout.row(align=True)
    row.prop(chain, "preset", text="")
    row.operator("poise.copy_chain_settings", text="", icon="DUPLICATE")
    row.operator("poise.remove_chain", text="", icon="X")
    for names in (("strength", "speed", "bounce", "drag"), ("gravity", "droop"), ("limit", "thickness")):
        fields(layout, chain, *names)
    check_boxes(layout, chain, "body", "floor", "sheet")


CLASSES = (POISE_UL_chains, POISE_PT_secondary)
