"""The Inbetween operator."""

from typing import Any

from ..pass_operators import PassOperator
from ..settings import operator_option
from .settings import OPTIONS, option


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
        for name in OPTIONS:  # first, since the sidebar's common settings have a strength too: that of physics
            if not self.properties.is_property_set(name):
                setattr(self, name, getattr(context.scene.poise_inbetween, name))
        options = self.options_from(context.scene) | {name: getattr(self, name) for name in OPTIONS}
        return options | {"tolerance": options["tolerance"] or None}


CLASSES = (POISE_OT_inbetween,)
