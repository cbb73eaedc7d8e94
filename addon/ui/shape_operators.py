"""Mirror Pose, and the curl and spread of each hand as an operator and as sliders."""

import contextlib
from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty

from ...model_server.errors import PoiseError
from ...model_server.rigs.roles import SIDES
from .tool_operator import KeyingOperator, choice_tooltip

AMOUNTS: dict[str, dict[str, Any]] = {
    "curl": {"name": "Curl", "description": "From a flat hand to a fist", "min": 0.0, "max": 1.0},
    "spread": {"name": "Spread", "description": "From fingers together to wide apart", "min": -1.0, "max": 1.0},
}


class POISE_OT_mirror_pose(KeyingOperator):
    """Flip the pose left for right where it stands, or copy one side onto the other"""

    bl_idname = "poise.mirror_pose"
    bl_label = "Mirror Pose"

    side: EnumProperty(
        name="Mirror",
        description="What to mirror",
        items=(
            ("BOTH", "Flip", "Swap left and right"),
            ("L", "Left to Right", "Copy the left limbs onto the right"),
            ("R", "Right to Left", "Copy the right limbs onto the left"),
        ),
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return choice_tooltip(properties, "side") if properties.is_property_set("side") else str(cls.__doc__)

    def work(self, context: Any, armature: Any) -> None:
        from ..api import mirror_pose

        mirror_pose(armature, side=None if self.side == "BOTH" else self.side, key=self.should_key(armature))


class POISE_OT_shape_hand(KeyingOperator):
    """Curl and spread the fingers of one hand"""

    bl_idname = "poise.shape_hand"
    bl_label = "Shape Hand"

    side: EnumProperty(
        name="Hand",
        description="Which hand",
        items=(("L", "Left", "The character's left hand"), ("R", "Right", "The character's right hand")),
    )
    curl: FloatProperty(**AMOUNTS["curl"], subtype="FACTOR", options={"SKIP_SAVE"})
    spread: FloatProperty(**AMOUNTS["spread"], subtype="FACTOR", options={"SKIP_SAVE"})

    def work(self, context: Any, armature: Any) -> None:
        from ..api import shape_hand

        amounts = {name: getattr(self, name) for name in AMOUNTS if self.properties.is_property_set(name)}
        shape_hand(armature, self.side, **amounts, key=self.should_key(armature))


def slider_name(amount: str, side: str) -> str:
    return f"poise_{amount}_{side.lower()}"


def _slider(amount: str, side: str) -> Any:
    """It stores nothing: it measures the fingers, and setting it poses them."""

    def measure(armature: Any) -> float:
        from ..viewport.survey import finger_survey

        shapes = finger_survey(armature, drawing=True).shapes if armature.type == "ARMATURE" else {}
        return round(shapes[side][list(AMOUNTS).index(amount)], 2) if side in shapes else 0.0

    def pose(armature: Any, value: float) -> None:
        from ..api import shape_hand
        from ..scene.stance import is_auto_keying
        from ..viewport.survey import finger_survey

        with contextlib.suppress(PoiseError):  # a slider cannot report, and stays where it was
            shape_hand(armature, side, key=is_auto_keying(armature), **{amount: value})
            finger_survey(armature)

    return FloatProperty(**AMOUNTS[amount], subtype="FACTOR", precision=2, options=set(), get=measure, set=pose)


CLASSES = (POISE_OT_mirror_pose, POISE_OT_shape_hand)


def register() -> None:
    for amount in AMOUNTS:
        for side in SIDES:
            setattr(bpy.types.Object, slider_name(amount, side), _slider(amount, side))


def unregister() -> None:
    for amount in AMOUNTS:
        for side in SIDES:
            delattr(bpy.types.Object, slider_name(amount, side))
