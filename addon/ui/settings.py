"""The sidebar's settings, which the .blend keeps for each scene."""

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty, PointerProperty

from ...model_server.errors import PoiseError

VERSION = 1

# The operators have these options too, and take the scene's for any that they are not given.
OPTIONS: dict[str, tuple[Any, dict[str, Any]]] = {
    "start": (IntProperty, {"name": "Start", "description": "First frame to work on", "default": 1}),
    "end": (IntProperty, {"name": "End", "description": "Last frame to work on", "default": 250}),
    "every_frame": (BoolProperty, {"name": "Key Every Frame", "description": "Bake instead of fitting a few keys"}),
    "tolerance": (
        FloatProperty,
        {
            "name": "Tolerance",
            "description": "How far a fitted curve may move the body; more gives fewer keys. "
            "Zero chooses it from the character's size",
            "subtype": "DISTANCE",
            "min": 0.0,
            "step": 0.1,
            "precision": 4,
        },
    ),
    "root_motion": (
        BoolProperty,
        {"name": "Root Motion", "description": "Put the travel on the root bone, as game engines expect"},
    ),
    "strength": (
        FloatProperty,
        {
            "name": "Strength",
            "description": "How much of the physical correction to apply",
            "subtype": "FACTOR",
            "default": 1.0,
            "min": 0.0,
            "max": 1.0,
        },
    ),
}


def operator_option(name: str) -> Any:
    kind, details = OPTIONS[name]
    return kind(**details, options={"SKIP_SAVE"})


def why_unreadable(scene: Any) -> str | None:
    if scene.poise.version > VERSION:
        return "This scene's settings were saved by a newer Poise. Update the add-on."
    return None


def why_newer(settings: Any, version: int, topic: str) -> str | None:
    """For a tool's own group of settings, whose format is `version` here."""
    if settings.version > version:
        return f"This scene's {topic} settings were saved by a newer Poise. Update the add-on."
    return None


def readable(settings: Any, version: int, topic: str) -> Any:
    """That group, or a refusal."""
    if reason := why_newer(settings, version, topic):
        raise PoiseError(reason)
    return settings


def _stamp(settings: Any, _context: bpy.types.Context) -> None:
    settings.version = max(settings.version, VERSION)


def _setting(name: str) -> Any:
    kind, details = OPTIONS[name]
    return kind(**details, options=set(), update=_stamp)


def _can_be_floor(_settings: Any, candidate: bpy.types.Object) -> bool:
    return candidate.type in ("MESH", "EMPTY")


class PoiseSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="Format of these settings; zero until one is changed", options={"HIDDEN"})
    floor: PointerProperty(
        type=bpy.types.Object,
        name="Floor",
        description="The object that the character stands on. Without one, the floor is where its feet stand",
        poll=_can_be_floor,
        update=_stamp,
    )
    use_range: BoolProperty(
        name="Own Range", description="Work on these frames instead of the scene's range", options=set(), update=_stamp
    )
    start: _setting("start")
    end: _setting("end")
    every_frame: _setting("every_frame")
    tolerance: _setting("tolerance")
    root_motion: _setting("root_motion")
    strength: _setting("strength")


CLASSES = (PoiseSettings,)


def register() -> None:
    bpy.types.Scene.poise = PointerProperty(type=PoiseSettings)


def unregister() -> None:
    del bpy.types.Scene.poise
