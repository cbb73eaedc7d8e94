"""The Generate panel."""

from typing import Any

from ...scene.preferences import PACKAGE
from ...scene.servers import why_no_server
from ..actions import draw_action
from ..panels import SidebarPanel, check_boxes, frame_range, main_button, paragraph, section
from ..tool_operator import armature_of
from .operators import shown_variation, why_no_humanoid
from .settings import STRENGTHS, marked_prompts

MOST_MARKERS = 6


class POISE_PT_generate(SidebarPanel):
    bl_label = "Generate"
    bl_parent_id = "POISE_PT_animate"

    def fill(self, layout: Any, context: Any) -> None:
        scene, settings = context.scene, context.scene.poise_generate
        if reason := why_no_humanoid(armature_of(context)):
            main_button(layout, "poise.generate", "Generate", "SHADERFX")
            layout.operator("poise.restyle")
            paragraph(layout.box(), context, reason)
            return
        draw_action(layout, armature_of(context))
        row = layout.row(align=True)
        row.use_property_split = False
        row.prop(settings, "prompt", text="", placeholder="Walk, then jump")
        row.operator("poise.add_prompt", text="", icon="MARKER_HLT")
        column = layout.column(align=True)
        for frame, text in list(marked_prompts(scene).items())[:MOST_MARKERS]:
            column.label(text=f"{frame}: {text}", icon="MARKER", translate=False)
        for name in ("style", "reference", "path"):
            layout.prop(settings, name)
        if settings.path:
            layout.prop(settings, "facing")
            if settings.facing == "object":
                layout.prop(settings, "target")
        if settings.use_server:
            _draw_server(layout, context, settings)
        main_button(layout, "poise.generate", "Generate", "INTERNET" if settings.use_server else "SHADERFX")
        if variation := shown_variation(armature_of(context)):
            _draw_variation(layout.box(), variation.settings["seed"])
        row = layout.row(align=True)
        row.use_property_split = False
        row.operator("poise.restyle")
        row.prop(settings, "amount")
        if body := section(layout, "generate_options", "Options"):
            frame_range(body, scene.poise)
            body.prop(settings, "seed")
            check_boxes(body, settings, "use_server", "loop", "in_place")
            check_boxes(body, scene.poise, "root_motion", "every_frame")
        if body := section(layout, "generate_strengths", "Strengths"):
            column = body.column(align=True)
            for name in STRENGTHS:
                column.prop(settings, name)


def _draw_server(layout: Any, context: Any, settings: Any) -> None:
    if reason := why_no_server():
        paragraph(box := layout.box(), context, reason)
        row = box.row(align=True)
        row.use_property_split = False
        row.prop(settings, "use_server")
        row.operator("preferences.addon_show", text="", icon="PREFERENCES").module = PACKAGE
        return
    row = layout.row(align=True)
    row.prop(settings, "server_model", placeholder="The server's first")
    row.operator("poise.server_models", text="", icon="FILE_REFRESH")


def _draw_variation(layout: Any, seed: int) -> None:
    row = layout.row(align=True)
    if seed > 0:
        row.operator("poise.next_variation", text="", icon="TRIA_LEFT").step = -1
    middle = row.row()
    middle.alignment = "CENTER"
    middle.label(text=f"Variation {seed}")
    row.operator("poise.next_variation", text="", icon="TRIA_RIGHT")
    row = layout.row(align=True)
    row.operator("poise.keep_variation", text="Keep", icon="CHECKMARK")
    row.operator("poise.discard_variation", text="Discard", icon="X")


CLASSES = (POISE_PT_generate,)
