"""The Face panel's settings, which the .blend keeps for each scene."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ....model_server.face.cues import CUES
from ....model_server.face.emotions import EMOTIONS

VERSION = 1
MOUTHS = {
    "auto": ("Automatic", "The best kind that the character has"),
    "visemes": ("Visemes", "The fifteen Oculus or VRChat shape keys"),
    "arkit": ("ARKit", "Mixes of ARKit's 52 shape keys"),
    "vowels": ("Vowels", "The five vowel shape keys of VRM and MMD"),
    "jaw": ("Jaw Bone", "The jaw bone alone"),
    "poses": ("Poses", "The poses that you have assigned"),
}
_SOUNDS = {
    **{"sil": "Rest", "PP": "P, B, M", "FF": "F, V", "TH": "Th", "DD": "T, D", "kk": "K, G", "CH": "Ch, J, Sh"},
    **{"SS": "S, Z", "nn": "N, L", "RR": "R", "aa": "aa (car)", "E": "E (bed)", "ih": "ih (tip)", "oh": "oh (toe)"},
    **{"ou": "ou (boot)", "brows": "Raised Brows"},
}
CUE_LABELS = {cue: _SOUNDS.get(cue, cue.replace("_", " ").title()) for cue in CUES}
EMOTION_ITEMS = [(name, name.title(), f"A face that is {name}") for name in EMOTIONS]


def _amount(name: str, description: str) -> tuple[Any, dict[str, Any]]:
    details = {"default": 1.0, "min": 0.0, "max": 3.0, "soft_max": 2.0, "subtype": "FACTOR"}
    return FloatProperty, {"name": name, "description": f"{description}. Zero leaves them out", **details}


def _strip_names(_self: Any, context: Any, _text: str) -> list[str]:
    from ...face.audio import sound_strips

    return [strip.name for strip in sound_strips(context.scene)]


OPTIONS: dict[str, tuple[Any, dict[str, Any]]] = {
    "strip": (
        StringProperty,
        {"name": "Strip", "description": "A sound strip, which is spoken where it lies", "search": _strip_names},
    ),
    "add_sound": (
        BoolProperty,
        {"name": "Add Sound", "description": "Give the file a sound strip, so that playback is heard", "default": True},
    ),
    "audio": (
        StringProperty,
        {
            "name": "File",
            "description": "A sound or video file, in any format that Blender reads",
            "subtype": "FILE_PATH",
        },
    ),
    "start": (IntProperty, {"name": "Start", "description": "The frame on which the file begins", "default": 1}),
    "mouth": (
        EnumProperty,
        {
            "name": "Mouth",
            "description": "What the speech moves",
            "items": [(kind, *texts) for kind, texts in MOUTHS.items()],
        },
    ),
    "intensity": (
        FloatProperty,
        {
            "name": "Intensity",
            "description": "How widely the mouth moves. The lips close fully at any intensity",
            **{"default": 1.0, "min": 0.1, "max": 2.0, "subtype": "FACTOR"},
        },
    ),
    "blinks": _amount("Blinks", "How often the eyes blink"),
    "eyes": _amount("Eye Darts", "How far the eyes dart"),
    "brows": _amount("Brow Accents", "How far the brows rise on stresses"),
    "head": _amount("Head Accents", "How far the head nods and turns, on an NLA layer"),
    "gesture_rate": (
        FloatProperty,
        {
            "name": "Rate",
            "description": "How many of the stresses get a gesture",
            **{"default": 0.5, "min": 0.0, "max": 1.0, "subtype": "FACTOR"},
        },
    ),
    "seed": (IntProperty, {"name": "Seed", "description": "Another number gives other blinks and accents", "min": 0}),
    "cue": (
        EnumProperty,
        {
            "name": "Shows",
            "description": "The sound or expression that the pose stands for",
            "items": [(cue, label, f'The pose "{cue}"') for cue, label in CUE_LABELS.items()],
            "default": "aa",
        },
    ),
}


def option(name: str, *flags: str) -> Any:
    kind, details = OPTIONS[name]
    is_path = details.get("subtype") == "FILE_PATH"
    return kind(**details, options={*flags, *["PATH_SUPPORTS_BLEND_RELATIVE"] * is_path})


class PoiseGesture(bpy.types.PropertyGroup):
    action: PointerProperty(
        type=bpy.types.Action, name="Gesture", description="A short action that starts in the character's idle pose"
    )


class PoiseFaceSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="Format of these settings", default=VERSION, options={"HIDDEN"})
    source: EnumProperty(
        name="Audio",
        description="Where the speech comes from",
        items=[("FILE", "File", "A file on disk"), ("STRIP", "Strip", "A sound strip of the sequencer")],
        options=set(),
    )
    strip: option("strip")
    audio: option("audio")
    start: option("start")
    add_sound: option("add_sound")
    mouth: option("mouth")
    intensity: option("intensity")
    blinks: option("blinks")
    eyes: option("eyes")
    brows: option("brows")
    head: option("head")
    gesture_rate: option("gesture_rate")
    seed: option("seed")
    gestures: CollectionProperty(type=PoiseGesture, description="The actions to gesture with")
    cue: option("cue")
    pose: PointerProperty(
        type=bpy.types.Action,
        name="From",
        description="A pose asset or an action. Without one: the shape keys and the selected bones as they stand",
    )


CLASSES = (PoiseGesture, PoiseFaceSettings)


def register() -> None:
    bpy.types.Scene.poise_face = PointerProperty(type=PoiseFaceSettings)


def unregister() -> None:
    del bpy.types.Scene.poise_face
