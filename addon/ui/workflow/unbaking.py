"""The Unbake panel and its operator."""

from typing import Any

from ..options import with_settings
from ..panels import SidebarPanel, check_boxes, fields, frame_range, main_button
from ..pass_operators import StepsOperator
from ..settings import operator_option, readable
from .settings import UNBAKE_OPTIONS, VERSION, unbake_option


class POISE_OT_unbake(StepsOperator):
    """Turn dense motion, such as mocap, into a few key poses and fitted curves. Revert brings the dense keys back"""

    bl_idname = "poise.unbake"
    bl_label = "Unbake"

    start: operator_option("start")
    end: operator_option("end")
    tolerance: unbake_option("tolerance", "SKIP_SAVE")
    spacing: unbake_option("spacing", "SKIP_SAVE")
    smoothing: unbake_option("smoothing", "SKIP_SAVE")
    plant_feet: unbake_option("plant_feet", "SKIP_SAVE")

    def arguments(self, context: Any) -> dict[str, Any]:
        settings = readable(context.scene.poise_workflow, VERSION, "Unbake")
        options = with_settings(self, settings, UNBAKE_OPTIONS) | self.options_from(context.scene)
        return options | {"tolerance": self.tolerance or None}


class POISE_PT_unbake(SidebarPanel):
    bl_label = "Unbake"
    bl_parent_id = "POISE_PT_animate"
    bl_order = 50

    def fill(self, layout: Any, context: Any) -> None:
        settings = context.scene.poise_workflow
        main_button(layout, "poise.unbake", "Unbake", "KEYFRAME")
        frame_range(layout, context.scene.poise)
        fields(layout, settings, "tolerance", "spacing", "smoothing")
        check_boxes(layout, settings, "plant_feet")


CLASSES = (POISE_OT_unbake, POISE_PT_unbake)
