"""The Inbetween operator."""

from typing import Any

from ..options import with_settings
from ..pass_operators import PassOperator
from ..settings import operator_option, readable
from .settings import OPTIONS, VERSION, option


class POISE_OT_inbetween(PassOperator):
    """Fill the gaps between your key poses with motion. Your keys keep their values"""

    bl_idname = "poise.inbetween"
    bl_label = "Inbetween"

    strength: option("strength", "SKIP_SAVE")
    style: option("style", "SKIP_SAVE")
    seed: option("seed", "SKIP_SAVE")
    start: operator_option("start")
    end: operator_option("end")
    selected: option("selected", "SKIP_SAVE")
    ends: option("ends", "SKIP_SAVE")
    parts: option("parts", "SKIP_SAVE")
    partial_keys: option("partial_keys", "SKIP_SAVE")
    tolerance: operator_option("tolerance")
    every_frame: operator_option("every_frame")
    root_motion: operator_option("root_motion")

    def arguments(self, context: Any) -> dict[str, Any]:
        settings = readable(context.scene.poise_inbetween, VERSION, "Inbetween")
        # Its own come first, since the sidebar's common settings have a strength too: that of physics.
        options = with_settings(self, settings, OPTIONS) | self.options_from(context.scene)
        return options | {"tolerance": options["tolerance"] or None}


CLASSES = (POISE_OT_inbetween,)
