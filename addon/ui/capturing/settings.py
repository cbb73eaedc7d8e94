"""The settings of the Capture panel, which the .blend keeps for each scene."""

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

VERSION = 1
_SECONDS = {"subtype": "TIME_ABSOLUTE", "min": 0.0}

# The operator has these too, and takes the scene's for any that it is not given.
OPTIONS: dict[str, tuple[Any, str, str, dict[str, Any]]] = {
    "video": (
        StringProperty,
        "Video",
        "A video of a person, or a file from 'poise landmarks'",
        {"subtype": "FILE_PATH"},
    ),
    "video_start": (FloatProperty, "From", "Where to start in the video", _SECONDS),
    "video_end": (FloatProperty, "To", "Where to end in the video. Zero is its end", _SECONDS),
    "person": (
        IntProperty,
        "Person",
        "Whom to follow, counted from the left of the picture at the start. Zero is the most prominent",
        {"min": 0, "soft_max": 6},
    ),
    "lens": (
        FloatProperty,
        "Lens",
        "The focal length in millimetres, for 35 mm film. Zero is a phone's main camera",
        {"min": 0.0, "max": 600.0, "step": 100, "precision": 0},
    ),
    "smoothing": (
        FloatProperty,
        "Smoothing",
        "How much jitter to take out. Much of it also softens quick moves",
        {"subtype": "FACTOR", "default": 0.5, "min": 0.0, "max": 1.0},
    ),
    "physics": (
        BoolProperty,
        "Physics",
        "Make jumps and landings obey gravity. Switch it off for slow motion",
        {"default": True},
    ),
    "flat_floor": (BoolProperty, "Flat Floor", "Keep the feet on one level, even if they seem to climb", {}),
    "face_forward": (
        BoolProperty,
        "Face Forward",
        "Start out facing the way the character does. Otherwise its front view matches the video",
        {},
    ),
}


def option(name: str, *flags: str) -> Any:
    kind, label, description, details = OPTIONS[name]
    relative = {"PATH_SUPPORTS_BLEND_RELATIVE"} if kind is StringProperty else set()
    return kind(name=label, description=description, options=set(flags) | relative, **details)


class PoiseCaptureSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="Format of these settings", default=VERSION, options={"HIDDEN"})
    video: option("video")
    video_start: option("video_start")
    video_end: option("video_end")
    person: option("person")
    lens: option("lens")
    smoothing: option("smoothing")
    physics: option("physics")
    flat_floor: option("flat_floor")
    face_forward: option("face_forward")


CLASSES = (PoiseCaptureSettings,)


def register() -> None:
    bpy.types.Scene.poise_capture = PointerProperty(type=PoiseCaptureSettings)


def unregister() -> None:
    del bpy.types.Scene.poise_capture
