"""The Ragdoll panel's settings, which the .blend keeps for each scene."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
)

from ....model_server.ragdoll import parts
from ..weight.settings import title

VERSION = 1
# Setting -> its name in the API, and its label.
PARTS = {
    "torso": ("torso", "Torso"),
    "head": ("head", "Head"),
    "left_arm": ("arm.L", "Left Arm"),
    "right_arm": ("arm.R", "Right Arm"),
    "left_leg": ("leg.L", "Left Leg"),
    "right_leg": ("leg.R", "Right Leg"),
}
TARGETS = (
    "chest",
    "head",
    "hips",
    *(f"{part}.{side}" for part in ("upper_arm", "forearm", "hand", "thigh", "shin", "foot") for side in "LR"),
)
_SHARE = {"subtype": "FACTOR", "min": 0.0, "max": 1.0}
# The operator has these options too: the property's type, name, tooltip and details.
OPTIONS: dict[str, tuple[Any, str, str, dict[str, Any]]] = {
    "start": (IntProperty, "Start", "The frame at which the simulation takes over from the animation", {"default": 1}),
    "end": (IntProperty, "End", "The last frame to simulate", {"default": 250}),
    "muscle": (FloatProperty, "Muscle", "From 0, limp, to 1, following the animation", _SHARE),
    "balance": (
        FloatProperty,
        "Balance",
        "How firmly the hips and feet are held to the animation. Below 1, a hard enough push knocks the body over",
        _SHARE,
    ),
    "friction": (
        FloatProperty,
        "Friction",
        "Of the floor and the colliders. Less slides farther",
        {"default": parts.USUAL_FRICTION, "min": 0.0, "max": parts.MOST_FRICTION},
    ),
    "blend_in": (IntProperty, "Blend In", "Frames over which the muscles fade from full strength", {"min": 0}),
    "blend_out": (
        IntProperty,
        "Blend Back",
        "Frames at the end over which the body returns to the keys",
        {"min": 0, "default": 24},
    ),
}


def option(name: str, *flags: str) -> Any:
    kind, label, tooltip, details = OPTIONS[name]
    return kind(name=label, description=tooltip, options=set(flags), **details)


def _switch(label: str, tooltip: str) -> Any:
    return BoolProperty(name=label, description=tooltip, options=set())


def _part(name: str) -> Any:
    label = PARTS[name][1]
    tooltip = f"The muscle strength of the {label.lower()}, from 0, limp, to 1, following the animation"
    return FloatProperty(name=label, description=tooltip, default=0.5, options=set(), **_SHARE)


def _can_collide(_settings: Any, candidate: Any) -> bool:
    from ...scene.meshes import has_surface

    return has_surface(candidate)


class PoiseHit(bpy.types.PropertyGroup):
    frame: IntProperty(name="Frame", description="When the hit lands", options=set())
    part: EnumProperty(
        name="Part",
        description="The body part that is struck",
        items=[(role, title(role), f"Strike the {title(role).lower()}") for role in TARGETS],
        options=set(),
    )
    way: EnumProperty(
        name="Pushes",
        description="Which way the part is pushed, as the character sees it",
        items=[
            *((way, way.title(), f"Push it {way}, as the character sees it") for way in parts.DIRECTIONS),
            ("world", "Along a Vector", "In the world"),
        ],
        options=set(),
    )
    vector: FloatVectorProperty(
        name="Vector", description="The hit's direction in the world", default=(0, 1, 0), subtype="XYZ", options=set()
    )
    strength: FloatProperty(
        name="Strength",
        description="The speed that the part gains, in metres a second for an adult: 1 is a nudge, 6 a hard blow",
        default=3.0,
        min=0.0,
        soft_max=12.0,
        max=parts.STRONGEST_HIT,
        options=set(),
    )


class PoiseRagdollSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="Format of these settings; zero until the tool has run", options={"HIDDEN"})
    start: option("start")
    use_end: _switch("Own End", "End at this frame instead of the scene's last")
    end: option("end")
    muscle: option("muscle")
    use_parts: _switch("By Body Part", "Give each body part its own muscle strength")
    torso: _part("torso")
    head: _part("head")
    left_arm: _part("left_arm")
    right_arm: _part("right_arm")
    left_leg: _part("left_leg")
    right_leg: _part("right_leg")
    use_balance: _switch("Own Balance", "Set the balance. Otherwise it is as strong as the legs")
    balance: option("balance")
    hits: CollectionProperty(type=PoiseHit, name="Hits", description="Blows that land during the simulation")
    collider: PointerProperty(
        type=bpy.types.Object,
        name="Collider",
        description="A mesh that the body lands on or is pushed by. It may be concave, and may move",
        poll=_can_collide,
    )
    colliders: PointerProperty(
        type=bpy.types.Collection, name="Collection", description="A collection whose meshes are all colliders"
    )
    friction: option("friction")
    blend_in: option("blend_in")
    use_blend_out: _switch("Own Blend Back", "Set the blend back. Otherwise it takes a second if keys follow the end")
    blend_out: option("blend_out")


CLASSES = (PoiseHit, PoiseRagdollSettings)


def register() -> None:
    bpy.types.Scene.poise_ragdoll = PointerProperty(type=PoiseRagdollSettings)


def unregister() -> None:
    del bpy.types.Scene.poise_ragdoll
