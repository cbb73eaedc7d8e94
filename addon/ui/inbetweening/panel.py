"""The Animate panel."""

from typing import Any

from ..panels import SidebarPanel, check_boxes, frame_range, main_button


class POISE_PT_animate(SidebarPanel):
    bl_label = "Animate"
    bl_order = 20

    def fill(self, layout: Any, context: Any) -> None:
        settings = context.scene.poise
        main_button(layout, "poise.inbetween", "Inbetween", "IPO_EASE_IN_OUT")
        header, body = layout.panel("poise_inbetween_options", default_closed=True)
        header.label(text="Options")
        if body:
            frame_range(body, settings)
            row = body.row()
            row.active = not settings.every_frame
            row.prop(settings, "tolerance")
            check_boxes(body, settings, "every_frame", "root_motion")


CLASSES = (POISE_PT_animate,)
