"""The operators of the Physics panel."""

from typing import Any

from ..pass_operators import KeysOperator
from ..settings import operator_option


class POISE_OT_physics(KeysOperator):
    """Make the motion obey gravity, momentum and balance. Your keys may move; Revert puts them back"""

    bl_idname = "poise.physics"
    bl_label = "Apply Physics"

    start: operator_option("start")
    end: operator_option("end")
    strength: operator_option("strength")

    def work(self, context: Any, armature: Any) -> None:
        from ...api import physics

        self.tell(physics(armature, **self.options_from(context.scene)))


CLASSES = (POISE_OT_physics,)
