"""The sidebar's settings for inbetweening, which the .blend keeps for each scene."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

from ..gait_names import styles_or_gaits
from ..generating.settings import SEED, STYLE

VERSION = 1
_STYLE_TIP = "Fill the gaps with generated motion of this kind or manner. For a creature, its gait"

PART_LABELS = {
    "hips": "Hips",
    "spine": "Spine",
    "head": "Head",
    "arm.L": "Left Arm",
    "arm.R": "Right Arm",
    "leg.L": "Left Leg",
    "leg.R": "Right Leg",
}
_ENDS = (
    (
        "auto",
        "Automatic",
        "Start and stop at rest, unless more keys, a loop or your own handles say that motion goes on",
    ),
    ("rest", "At Rest", "Start from rest and stop, whatever lies outside the range"),
    ("moving", "Moving", "The motion is under way at the first and last key"),
    ("cycle", "Cycle", "The last pose is the first again, in place or further on. There is no seam when it repeats"),
)

# The operator has these options too, and takes the scene's for any that it is not given.
OPTIONS: dict[str, tuple[Any, dict[str, Any]]] = {
    "strength": (
        FloatProperty,
        {
            "name": "Strength",
            "description": "How far to go from plain interpolation toward the predicted motion",
            "subtype": "FACTOR",
            "default": 1.0,
            "min": 0.0,
            "max": 1.0,
        },
    ),
    "style": (StringProperty, STYLE | {"description": _STYLE_TIP, "search": styles_or_gaits}),
    "seed": (IntProperty, SEED),
    "selected": (
        BoolProperty,
        {"name": "Selected Keys", "description": "Fill the gaps between the selected keys, instead of the range"},
    ),
    "ends": (EnumProperty, {"name": "Ends", "description": "What happens at the first and last key", "items": _ENDS}),
    "partial_keys": (
        BoolProperty,
        {
            "name": "Partial Keys",
            "description": "A frame with keys on only arms, head or spine constrains just those. "
            "Without this, every keyed frame is a whole pose",
            "default": True,
        },
    ),
    "parts": (
        EnumProperty,
        {
            "name": "Parts",
            "description": "The parts of the body to fill. The others keep their curves. Shift-click to choose several",
            "items": [(part, label, f"Fill the {label.lower()}") for part, label in PART_LABELS.items()],
            "default": set(PART_LABELS),
            "options": {"ENUM_FLAG"},
        },
    ),
}


def option(name: str, *flags: str) -> Any:
    kind, details = OPTIONS[name]
    return kind(**details | {"options": {*details.get("options", ()), *flags}})


class PoiseInbetweenSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="Format of these settings", default=VERSION, options={"HIDDEN"})
    strength: option("strength")
    style: option("style")
    seed: option("seed")
    selected: option("selected")
    ends: option("ends")
    partial_keys: option("partial_keys")
    parts: option("parts")


CLASSES = (PoiseInbetweenSettings,)


def register() -> None:
    bpy.types.Scene.poise_inbetween = PointerProperty(type=PoiseInbetweenSettings)


def unregister() -> None:
    del bpy.types.Scene.poise_inbetween
