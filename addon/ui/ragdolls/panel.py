"""The Ragdoll panel."""

from typing import Any

from ....model_server.ragdoll import engine
from ..panels import SidebarPanel, check_boxes, fields, main_button, paragraph, section
from .settings import PARTS


class POISE_PT_ragdoll(SidebarPanel):
    bl_label = "Ragdoll"
    bl_parent_id = "POISE_PT_physics"
    bl_order = 60

    def fill(self, layout: Any, context: Any) -> None:
        if reason := engine.why_missing():
            paragraph(layout.box(), context, reason)
            return
        settings = context.scene.poise_ragdoll
        main_button(layout, "poise.ragdoll", "Simulate Ragdoll", "RIGID_BODY")
        layout.prop(settings, "start")
        _optional(layout, settings, "end", "End", "Scene's end")
        fields(layout, settings, *(PARTS if settings.use_parts else ["muscle"]))
        check_boxes(layout, settings, "use_parts")
        for title, draw in (("Hits", _hits), ("Collisions", _collisions), ("Options", _options)):
            if body := section(layout, f"ragdoll_{title.lower()}", title):
                draw(body, settings)


def _hits(layout: Any, settings: Any) -> None:
    for index, hit in enumerate(settings.hits):
        column = layout.box().column(align=True)
        row = column.row(align=True)
        row.prop(hit, "frame")
        row.operator("poise.remove_hit", text="", icon="X").index = index
        for name in ("part", "way", *(["vector"] if hit.way == "world" else []), "strength"):
            column.prop(hit, name)
    layout.operator("poise.add_hit", text="Add Hit", icon="ADD")


def _collisions(layout: Any, settings: Any) -> None:
    for name in ("collider", "colliders", "friction"):
        layout.prop(settings, name)


def _options(layout: Any, settings: Any) -> None:
    _optional(layout, settings, "balance", "Balance", "As the legs")
    layout.prop(settings, "blend_in")
    _optional(layout, settings, "blend_out", "Blend Back", "Automatic")


def _optional(layout: Any, settings: Any, name: str, label: str, otherwise: str) -> None:
    row = layout.row(align=True, heading=label)
    row.prop(settings, f"use_{name}", text="")
    if getattr(settings, f"use_{name}"):
        row.prop(settings, name, text="")
    else:
        row.label(text=otherwise)


CLASSES = (POISE_PT_ragdoll,)
