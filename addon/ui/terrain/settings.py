"""The Ground and Props panel's settings, which the .blend keeps for each scene."""

from contextlib import suppress
from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty, IntProperty, PointerProperty, StringProperty

from ....model_server.errors import PoiseError
from ...scene.mapping import current
from ...scene.meshes import has_surface
from ..tool_operator import armature_of

VERSION = 1
_DISTANCE = {"subtype": "DISTANCE", "min": 0.0, "step": 1, "precision": 3}
JOINTS = ("hand.L", "hand.R", "foot.L", "foot.R", "head", "hips")
GROUND_OPTIONS: dict[str, tuple[Any, dict[str, Any]]] = {
    "highest_step": (
        FloatProperty,
        {
            "name": "Highest Step",
            "description": "Shorten steps that would climb or drop more than this, so the character gets less far. "
            "Give a stair's height to take one at a time. Zero keeps the strides",
            **_DISTANCE,
        },
    ),
    "foot_shift": (
        FloatProperty,
        {
            "name": "Foot Shift",
            "description": "How far a foot may move to stand on one tread. Zero chooses it from the character's size",
            **_DISTANCE,
        },
    ),
    "clearance": (
        FloatProperty,
        {
            "name": "Clearance",
            "description": "How far a swinging foot keeps from an edge. Zero chooses it from the character's size",
            **_DISTANCE,
        },
    ),
    "lean": (
        FloatProperty,
        {"name": "Lean", "description": "How much the body leans into a climb", "default": 1.0, "min": 0.0, "max": 3.0},
    ),
    "hands": (
        BoolProperty,
        {"name": "Hands", "description": "Bring hands that were on the floor onto the ground", "default": True},
    ),
}
PIN_OPTIONS: dict[str, tuple[Any, dict[str, Any]]] = {
    "joint": (
        StringProperty,
        {
            "name": "Joint",
            "description": "A joint or a bone of the body",
            "default": "hand.R",
            "search": lambda _self, context, _text: _joints(context),
        },
    ),
    "bone": (StringProperty, {"name": "Bone", "description": "The other character's bone"}),
    "start": (IntProperty, {"name": "Start", "description": "First frame on which it holds", "default": 1}),
    "end": (IntProperty, {"name": "End", "description": "Last frame on which it holds", "default": 24}),
    "ease_in": (
        IntProperty,
        {"name": "Ease In", "description": "Frames before the start in which it arrives", "default": 6, "min": 0},
    ),
    "ease_out": (
        IntProperty,
        {"name": "Ease Out", "description": "Frames after the end in which it leaves", "default": 6, "min": 0},
    ),
    "turn": (BoolProperty, {"name": "Turn with It", "description": "Follow the prop's rotation too", "default": True}),
    "use_point": (
        BoolProperty,
        {
            "name": "Go to a Point",
            "description": "Go to a point on the prop, instead of keeping the place that it has at the start",
        },
    ),
    "point": (
        FloatVectorProperty,
        {"name": "Point", "description": "In the prop's own space", "subtype": "TRANSLATION"},
    ),
}


def _joints(context: Any) -> tuple[str, ...]:
    with suppress(PoiseError):
        if (armature := armature_of(context)) and (mapping := current(armature)).is_creature:
            return tuple(role for role in mapping.rig_map.bones if role != "root")
    return JOINTS


def option(name: str, *flags: str) -> Any:
    kind, details = (GROUND_OPTIONS | PIN_OPTIONS)[name]
    return kind(**details, options=set(flags))


class PoiseGroundSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="Format of these settings", default=VERSION, options={"HIDDEN"})
    mesh: PointerProperty(
        type=bpy.types.Object,
        name="Mesh",
        description="What the character walks on. With no mesh and no collection, the selected meshes count",
        poll=lambda _settings, candidate: has_surface(candidate),
    )
    collection: PointerProperty(
        type=bpy.types.Collection, name="Collection", description="More meshes that the character walks on"
    )
    highest_step: option("highest_step")
    foot_shift: option("foot_shift")
    clearance: option("clearance")
    lean: option("lean")
    hands: option("hands")
    target: PointerProperty(type=bpy.types.Object, name="To", description="The prop or the other character")
    joint: option("joint")
    bone: option("bone")
    start: option("start")
    end: option("end")
    ease_in: option("ease_in")
    ease_out: option("ease_out")
    turn: option("turn")
    use_point: option("use_point")
    point: option("point")


CLASSES = (PoiseGroundSettings,)


def register() -> None:
    bpy.types.Scene.poise_ground = PointerProperty(type=PoiseGroundSettings)


def unregister() -> None:
    del bpy.types.Scene.poise_ground
