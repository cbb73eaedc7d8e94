"""The operators of the Animate panel."""

from typing import Any

from ..pass_operators import KeysOperator
from ..settings import operator_option


class POISE_OT_inbetween(KeysOperator):
    """Fill the gaps between your key poses with motion. Your keys keep their values"""

    bl_idname = "poise.inbetween"
    bl_label = "Inbetween"

    start: operator_option("start")
    end: operator_option("end")
    tolerance: operator_option("tolerance")
    every_frame: operator_option("every_frame")
    root_motion: operator_option("root_motion")

    def work(self, context: Any, armature: Any) -> None:
        from ...api import inbetween

        options = self.options_from(context.scene)
        options["tolerance"] = options["tolerance"] or None
        self.tell(inbetween(armature, **options))


CLASSES = (POISE_OT_inbetween,)
