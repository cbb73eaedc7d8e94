"""The sidebar's settings for physics, which the .blend keeps for each scene, and its view of a character's masses."""

from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty

from ....model_server.errors import PoiseError
from ....model_server.physics.parts import MASS_PARTS, SUPPORT_PARTS
from ....model_server.physics.style import LARGEST, Style
from ...scene.weight_records import Masses, masses_of, store_masses
from ..settings import readable
from ..tool_operator import armature_of

VERSION = 1
LIGHTEST = 0.001  # kilograms
STYLE = {
    "flight": ("Flight", "How far the centre of mass is brought onto a free fall in the air"),
    "spin": ("Spin", "How far angular momentum is held in the air, so that a tuck speeds a flip"),
    "force": ("Force", "How far pushes are held to what legs and friction can give, so that landings absorb"),
    "balance": ("Balance", "How far the weight is brought over the support, so that turns lean and nothing topples"),
    "compensation": ("Arms and Spine", "How much free arms, the spine and the head help with a correction"),
    "hang_time": ("Hang Time", "Exaggerate: a jump gets to its top faster and lingers there"),
    "impact": ("Impact", "Exaggerate: take-offs and landings sink deeper than they need to"),
    "friction": ("Friction", "The ground's grip: about 1 for shoes on a road, and 0.1 for ice"),
}
CARRIERS = ("hand.R", "hand.L", "forearm.R", "forearm.L", "chest", "hips", "head", "foot.R", "foot.L")


def title(part: str) -> str:
    """As "Left Upper Arm" for "upper_arm.L"."""
    name, _, side = part.partition(".")
    return {"L": "Left ", "R": "Right "}.get(side, "") + name.replace("_", " ").title()


def field_of(part: str) -> str:
    return "mass_" + part.replace(".", "_").lower()


def style_option(name: str, *options: str) -> Any:
    label, description = STYLE[name]
    default = next(field.default for field in fields(Style) if field.name == name)
    return FloatProperty(
        name=label,
        description=description,
        default=default,
        min=0.0,
        max=LARGEST.get(name, 1.0),
        soft_max=min(LARGEST.get(name, 1.0), 2.0),
        subtype="FACTOR",
        options=set(options),
    )


def support_option(*options: str) -> Any:
    labels = {part: title(part) for part in SUPPORT_PARTS} | {
        "foot": "Both Feet",
        "hand": "Both Hands",
        "knee": "Both Knees",
    }
    items = [(part, label, f"Set the support of: {label.lower()}") for part, label in labels.items()]
    return EnumProperty(
        name="Part", description="The part that bears weight, or does not", items=items, options=set(options)
    )


def height_option(*options: str) -> Any:
    return FloatProperty(
        name="Jump Height",
        description="How far the centre of mass rises from the take-off to the top",
        subtype="DISTANCE",
        default=0.5,
        min=1e-5,
        options=set(options),
    )


def sidebar_arguments(scene: Any) -> dict[str, Any]:
    """The keyword arguments of `physics` that Apply Physics uses."""
    chosen = scene.poise
    start, end = (chosen.start, chosen.end) if chosen.use_range else (scene.frame_start, scene.frame_end)
    own = readable(scene.poise_physics, VERSION, "physics")
    style = {name: getattr(own, name) for name in STYLE}
    return {"start": start, "end": end, "strength": chosen.strength, **style}


def _masses() -> Masses:
    """Of the active character. The panel says why, if they cannot be read."""
    with suppress(PoiseError):
        if armature := armature_of(bpy.context):
            return masses_of(armature)
    return Masses()


def _change(**changes: Any) -> None:
    with suppress(PoiseError):
        if armature := armature_of(bpy.context):
            store_masses(armature, replace(masses_of(armature), **changes))


def _mass_field(name: str, description: str, parts: tuple[str, ...] | None = None) -> Any:
    """A field that shows the sum of some parts or of all, and scales them together."""

    def get(_settings: Any) -> float:
        return sum(kilograms for part, kilograms in _masses().parts.items() if part in (parts or [part]))

    def set_(settings: Any, kilograms: float) -> None:
        if (present := get(settings)) > 0:
            table = _masses().parts
            _change(
                parts={
                    part: old * (kilograms / present if part in (parts or table) else 1) for part, old in table.items()
                }
            )

    details = {"min": LIGHTEST, "max": 1e9, "soft_max": 500.0, "precision": 1, "step": 10, "options": set()}
    return FloatProperty(name=name, description=description, get=get, set=set_, **details)


class PoisePhysicsSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="Format of these settings", default=VERSION, options={"HIDDEN"})
    height: height_option()
    support: support_option()
    life_size: BoolProperty(
        name="Life Size",
        description="Let this character fall and balance as if it were as tall as a person, whatever its size",
        get=lambda _settings: _masses().life_size,
        set=lambda _settings, value: _change(life_size=value),
        options=set(),
    )
    mass: _mass_field("Kilograms", "The whole body's mass, without props. The parts keep their shares")


PoisePhysicsSettings.__annotations__.update({name: style_option(name) for name in STYLE})
PoisePhysicsSettings.__annotations__.update(
    {field_of(part): _mass_field(title(part), "This part's mass in kilograms", (part,)) for part in MASS_PARTS}
)
CLASSES = (PoisePhysicsSettings,)


def register() -> None:
    bpy.types.Scene.poise_physics = PointerProperty(type=PoisePhysicsSettings)


def unregister() -> None:
    del bpy.types.Scene.poise_physics
