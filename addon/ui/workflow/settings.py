"""The sidebar's settings for layers, live update and unbaking, which the .blend keeps for each scene."""

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty, PointerProperty

from . import live

VERSION = 1

# The Unbake operator has these too, and takes the scene's for any that it is not given.
UNBAKE_OPTIONS: dict[str, tuple[Any, dict[str, Any]]] = {
    "tolerance": (
        FloatProperty,
        {
            "name": "Tolerance",
            "description": "How far any joint may stray from the cleaned motion; more gives fewer keys. "
            "Zero chooses it from the character's size",
            "subtype": "DISTANCE",
            "min": 0.0,
            "step": 0.5,
            "precision": 3,
        },
    ),
    "spacing": (
        FloatProperty,
        {
            "name": "Pose Spacing",
            "description": "The least time between two key poses",
            "subtype": "TIME_ABSOLUTE",
            "default": 0.33,
            "min": 0.0,
            "max": 60.0,
            "soft_max": 2.0,
        },
    ),
    "smoothing": (
        FloatProperty,
        {
            "name": "Smoothing",
            "description": "How much jitter to take out. Much of it also softens quick moves",
            "subtype": "FACTOR",
            "default": 0.5,
            "min": 0.0,
            "max": 1.0,
        },
    ),
    "plant_feet": (
        BoolProperty,
        {"name": "Plant Feet", "description": "Stop feet that stand from sliding", "default": True},
    ),
}


def unbake_option(name: str, *flags: str) -> Any:
    kind, details = UNBAKE_OPTIONS[name]
    return kind(**details, options=set(flags))


class PoiseWorkflowSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="Format of these settings", default=VERSION, options={"HIDDEN"})
    use_layer: BoolProperty(
        name="Results on Layers",
        description="Tools leave your curves alone, and put their change on an additive NLA layer with an influence",
        options=set(),
    )
    live_update: BoolProperty(
        name="Live Update",
        description="When you change a key, refresh the gaps next to it",
        options=set(),
        update=lambda _settings, _context: live.wake(),
    )
    tolerance: unbake_option("tolerance")
    spacing: unbake_option("spacing")
    smoothing: unbake_option("smoothing")
    plant_feet: unbake_option("plant_feet")


CLASSES = (PoiseWorkflowSettings,)


def register() -> None:
    bpy.types.Scene.poise_workflow = PointerProperty(type=PoiseWorkflowSettings)


def unregister() -> None:
    del bpy.types.Scene.poise_workflow
