"""The Physics panel."""

from typing import Any

from ..panels import SidebarPanel, frame_range, main_button


class POISE_PT_physics(SidebarPanel):
    bl_label = "Physics"
    bl_order = 30

    def fill(self, layout: Any, context: Any) -> None:
        main_button(layout, "poise.physics", "Apply Physics", "PHYSICS")
        header, body = layout.panel("poise_physics_options", default_closed=True)
        header.label(text="Options")
        if body:
            frame_range(body, context.scene.poise)
            body.prop(context.scene.poise, "strength")


CLASSES = (POISE_PT_physics,)
