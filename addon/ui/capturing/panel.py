"""The Capture panel."""

import time
from functools import lru_cache
from typing import Any

from ...scene.capture_command import why_no_command
from ..panels import SidebarPanel, check_boxes, fields, main_button, paragraph, section

SEARCH_EVERY = 2  # seconds; a panel is drawn too often to search the disk each time


class POISE_PT_capture(SidebarPanel):
    bl_label = "Capture from Video"
    bl_parent_id = "POISE_PT_animate"
    bl_order = 40

    def fill(self, layout: Any, context: Any) -> None:
        settings = context.scene.poise_capture
        layout.prop(settings, "video", text="", placeholder="Video of a person")
        main_button(layout, "poise.capture", "Capture", "FILE_MOVIE")
        if reason := _why_no_command(time.monotonic() // SEARCH_EVERY):
            paragraph(layout.box(), context, reason)
        if body := section(layout, "capture_options", "Options"):
            fields(body, settings, "video_start", "video_end")
            fields(body, settings, "person", "lens", "smoothing")
            check_boxes(body, settings, "physics", "flat_floor", "face_forward")
            check_boxes(body, context.scene.poise, "root_motion")


@lru_cache(maxsize=1)
def _why_no_command(_moment: float) -> str | None:
    return why_no_command()


CLASSES = (POISE_PT_capture,)
