"""The Ground and Props panel."""

from typing import Any, ClassVar

from ..panels import SidebarPanel, check_boxes, frame_range, main_button


class POISE_PT_ground(SidebarPanel):
    bl_label = "Ground and Props"
    bl_parent_id = "POISE_PT_physics"
    bl_order = 40
    bl_options: ClassVar = {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, context: Any) -> None:
        settings = context.scene.poise_ground
        main_button(layout, "poise.adapt_to_ground", "Adapt to Ground", "SNAP_FACE")
        _column(layout, settings, "mesh", "collection")
        header, body = layout.panel("poise_ground_options", default_closed=True)
        header.label(text="Options")
        if body:
            frame_range(body, context.scene.poise)
            _column(body, settings, "highest_step", "foot_shift", "clearance", "lean")
            check_boxes(body, settings, "hands")
        header, body = layout.panel("poise_pin_interval", default_closed=True)
        header.label(text="Hold a Moving Prop")
        if body:
            _draw_pin(body, settings)


def _draw_pin(layout: Any, settings: Any) -> None:
    _column(layout, settings, "joint", "target")
    if settings.target and settings.target.pose:
        layout.prop_search(settings, "bone", settings.target.pose, "bones")
    _column(layout, settings, "start", "end")
    _column(layout, settings, "ease_in", "ease_out")
    check_boxes(layout, settings, "turn", "use_point")
    if settings.use_point:
        layout.prop(settings, "point")
    main_button(layout, "poise.pin_interval", "Pin over Interval", "PINNED")


def _column(layout: Any, settings: Any, *names: str) -> None:
    column = layout.column(align=True)
    for name in names:
        column.prop(settings, name)


CLASSES = (POISE_PT_ground,)
