"""The Ground and Props panel."""

from typing import Any

from ..panels import SidebarPanel, check_boxes, fields, frame_range, main_button, section


class POISE_PT_ground(SidebarPanel):
    bl_label = "Ground and Props"
    bl_parent_id = "POISE_PT_physics"
    bl_order = 40

    def fill(self, layout: Any, context: Any) -> None:
        settings = context.scene.poise_ground
        main_button(layout, "poise.adapt_to_ground", "Adapt to Ground", "SNAP_FACE")
        fields(layout, settings, "mesh", "collection")
        if body := section(layout, "ground_options", "Options"):
            frame_range(body, context.scene.poise)
            fields(body, settings, "highest_step", "foot_shift", "clearance", "lean")
            check_boxes(body, settings, "hands")
        if body := section(layout, "pin_interval", "Hold a Moving Prop"):
            _draw_pin(body, settings)


def _draw_pin(layout: Any, settings: Any) -> None:
    fields(layout, settings, "joint", "target")
    if settings.target and settings.target.pose:
        layout.prop_search(settings, "bone", settings.target.pose, "bones")
    fields(layout, settings, "start", "end")
    fields(layout, settings, "ease_in", "ease_out")
    check_boxes(layout, settings, "turn", "use_point")
    if settings.use_point:
        layout.prop(settings, "point")
    main_button(layout, "poise.pin_interval", "Pin over Interval", "PINNED")


CLASSES = (POISE_PT_ground,)
