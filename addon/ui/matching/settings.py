"""The Match Motion panel's settings, which the .blend keeps for each scene."""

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

VERSION = 1
CHOICES = {"AUTO": None, "YES": True, "NO": False}


def _choice(
    name: str, description: str, auto: str, yes: tuple[str, str], no: tuple[str, str]
) -> tuple[Any, dict[str, Any]]:
    items = [("AUTO", "Automatic", auto), ("YES", *yes), ("NO", *no)]
    return EnumProperty, {"name": name, "description": description, "items": items}


OPTIONS: dict[str, tuple[Any, dict[str, Any]]] = {
    "speed": (
        FloatProperty,
        {
            "name": "Speed",
            "description": "How fast to go. At zero it fills the frames, or keeps up with the target",
            "unit": "VELOCITY",
            "min": 0.0,
        },
    ),
    "tags": (
        StringProperty,
        {
            "name": "Tags",
            "description": 'Use only actions with these words in their names or tags, as in "walk, jog, -crouch". '
            "A timeline marker such as #run changes them from its frame on",
        },
    ),
    "distance": (
        FloatProperty,
        {"name": "Distance", "description": "How far to keep from the target", "subtype": "DISTANCE", "min": 0.0},
    ),
    "ends": (
        EnumProperty,
        {
            "name": "Ends",
            "description": "How the motion begins and ends",
            "items": [
                ("AUTO", "Automatic", "Stand if the library has an idle"),
                ("STAND", "Stand", "Set off from a stand, and stop at the end"),
                ("MOVING", "Moving", "Be under way on the first and last frame"),
            ],
        },
    ),
    "mirror": (
        BoolProperty,
        {"name": "Mirror", "description": "Also use the actions with left and right swapped", "default": True},
    ),
    "foot_lock": (
        BoolProperty,
        {"name": "Foot Lock", "description": "Keep standing feet from sliding in turns and blends", "default": True},
    ),
    "blend": (
        FloatProperty,
        {
            "name": "Blend",
            "description": "Seconds over which a cut between two actions is smoothed. Zero suits it to the body",
            "min": 0.0,
            "max": 2.0,
        },
    ),
    "variety": (
        FloatProperty,
        {
            "name": "Variety",
            "description": "How much several characters differ in when they set off, in speed and in step",
            "subtype": "FACTOR",
            "default": 0.5,
            "min": 0.0,
            "max": 1.0,
        },
    ),
    "seed": (IntProperty, {"name": "Seed", "description": "Picks the differences between the characters", "min": 0}),
    "crowd": (
        BoolProperty,
        {
            "name": "All Selected Characters",
            "description": "Send each selected character down the path that starts nearest to it, or after the target",
        },
    ),
    "new_action": _choice(
        "Result",
        "Which action takes the motion",
        "A new one if the active action is in the library, is shared, or has keys in the range",
        ("New Action", "Leave the active action alone. Revert goes back to it"),
        ("Active Action", "Pass through your keys in the active action"),
    ),
}
_LOOP = _choice(
    "Loop",
    "Whether the action repeats",
    "If it ends as it begins",
    ("Always", "Close any gap between its ends"),
    ("Never", "Cut to something else at its end"),
)


def option(name: str, *flags: str) -> Any:
    kind, details = OPTIONS[name]
    return kind(**details, options=set(flags))


class PoiseMatchEntry(bpy.types.PropertyGroup):
    action: PointerProperty(type=bpy.types.Action, name="Action", description="An action of the library")
    use: BoolProperty(name="Use", description="Take pieces from this action", default=True, options=set())
    tags: StringProperty(name="Tags", description="Words to choose it by, beside those of its name", options=set())
    speed: FloatProperty(
        name="Own Speed",
        description="How fast a cycle in place travels. Zero tells that from its feet",
        unit="VELOCITY",
        min=0.0,
        options=set(),
    )
    loop: EnumProperty(**_LOOP[1], options=set())
    mirror: BoolProperty(
        name="Mirror It", description="Switch off for an action that favours one hand", default=True, options=set()
    )
    use_range: BoolProperty(name="Only a Part", description="Take only some of its frames", options=set())
    start: IntProperty(name="Start", description="First frame to take", default=1, options=set())
    end: IntProperty(name="End", description="Last frame to take", default=100, options=set())


class PoiseMatchSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="Format of these settings", default=VERSION, options={"HIDDEN"})
    library: CollectionProperty(type=PoiseMatchEntry, name="Library", description="The actions to take pieces from")
    active: IntProperty(name="Action", description="The action whose details are shown", options=set())
    path: PointerProperty(
        type=bpy.types.Object,
        name="Path",
        description="A curve to go along, or any other object to go after. Without one, the selected curves count",
    )
    bone: StringProperty(name="Bone", description="The other character's bone to go after, if not its hips")
    paths: PointerProperty(
        type=bpy.types.Collection, name="Paths", description="A collection with a curve for each character"
    )
    speed: option("speed")
    tags: option("tags")
    distance: option("distance")
    ends: option("ends")
    mirror: option("mirror")
    foot_lock: option("foot_lock")
    blend: option("blend")
    variety: option("variety")
    seed: option("seed")
    crowd: option("crowd")
    new_action: option("new_action")


CLASSES = (PoiseMatchEntry, PoiseMatchSettings)


def register() -> None:
    bpy.types.Scene.poise_match = PointerProperty(type=PoiseMatchSettings)


def unregister() -> None:
    del bpy.types.Scene.poise_match
