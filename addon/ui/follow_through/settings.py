"""The list of chains and their settings, which the .blend keeps for each armature."""

from dataclasses import asdict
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
    StringProperty,
)

from ....model_server.errors import PoiseError
from ....model_server.secondary.spring import PRESETS, RANGES, SETTINGS

VERSION = 1
# The .blend keeps an item's place, so add to the end.
PRESET_ITEMS = [
    ("tail", "Tail", "Holds its pose, and follows through"),
    ("hair", "Hair", "Hangs and swings, and keeps its modelled shape at rest"),
    ("ears", "Ears", "Quick and springy"),
    ("cloth", "Cloth", "Soft, and slowed by the air"),
    ("rope", "Rope", "Limp: it hangs straight down"),
    ("antenna", "Antenna", "Stiff, and rings on"),
    ("jiggle", "Jiggle", "A small, fast wobble of flesh"),
    ("arms", "Loose Arms", "Lags a little behind the body, with elbows that stay hinges"),
]
OPTIONS: dict[str, tuple[Any, dict[str, Any]]] = {
    "strength": (
        FloatProperty,
        {"name": "Strength", "description": "Scales the swing of all chains", "default": 1.0, "min": 0.0, "max": 3.0},
    ),
    "loop": (
        EnumProperty,
        {
            "name": "Loop",
            "description": "Whether the range is one turn of a cycle, which then gets no seam",
            "items": [
                ("AUTO", "Auto", "Loop if the curves repeat, or the action is marked as cyclic"),
                ("ON", "On", "The last frame of the range is the first one again"),
                ("OFF", "Off", "The chains start at rest"),
            ],
        },
    ),
    "wind": (
        FloatVectorProperty,
        {"name": "Wind", "description": "The air's velocity. It acts through each chain's Drag", "subtype": "VELOCITY"},
    ),
}


def option(name: str, *flags: str) -> Any:
    kind, details = OPTIONS[name]
    return kind(**details, options=set(flags))


def _amount(setting: str, name: str, description: str, **details: Any) -> Any:
    low, high = RANGES[setting]
    default = getattr(PRESETS["tail"], setting)
    return FloatProperty(
        name=name, description=description, default=default, min=low, max=min(high, 1e6), options=set(), **details
    )


def _take_preset(chain: Any, _context: Any) -> None:
    for name, value in asdict(PRESETS[chain.preset]).items():
        setattr(chain, name, value)


class PoiseChainBone(bpy.types.PropertyGroup):
    """Its name is the bone's."""


class PoiseChain(bpy.types.PropertyGroup):
    name: StringProperty(name="Name", description="What this list calls the chain. Double-click to rename it")
    bones: CollectionProperty(type=PoiseChainBone, description="From the root of the chain to its tip")
    use: BoolProperty(name="Swings", description="Include this chain", default=True, options=set())
    preset: EnumProperty(
        name="Preset",
        description="Set all values for a kind of chain",
        items=PRESET_ITEMS,
        update=_take_preset,
        options=set(),
    )
    speed: _amount("speed", "Speed", "Swings a second. Higher is stiffer, and follows the animation more closely")
    bounce: _amount("bounce", "Bounce", "From settling without overshoot to ringing on", subtype="FACTOR")
    drag: _amount("drag", "Drag", "How much the air holds it back, so that it trails behind a steady run")
    gravity: _amount("gravity", "Gravity", "Its share of the scene's gravity")
    droop: _amount("droop", "Droop", "How far its weight pulls it out of the modelled and keyed pose", subtype="FACTOR")
    limit: _amount("limit", "Limit", "How far a bone may stray from its animated direction", subtype="ANGLE")
    strength: _amount("strength", "Amount", "Scales this chain's swing. Above 1 exaggerates it")
    thickness: _amount(
        "thickness", "Thickness", "Its radius in collisions. Zero takes it from the skin", subtype="DISTANCE"
    )
    body: BoolProperty(name="Avoid the Body", description="Collide with the character", default=True, options=set())
    floor: BoolProperty(
        name="Avoid the Floor", description="Collide with the floor or ground", default=True, options=set()
    )
    sheet: BoolProperty(
        name="Flat Strip",
        description="Collide as a strip of cloth, which a leg pushes along instead of slipping past",
        options=set(),
    )


class PoiseChains(bpy.types.PropertyGroup):
    version: IntProperty(description="Format of these settings", default=VERSION, options={"HIDDEN"})
    chains: CollectionProperty(type=PoiseChain, description="The chains of bones that swing")
    active: IntProperty(name="Chain", description="The chain whose settings are shown", options=set())
    strength: option("strength")
    loop: option("loop")
    wind: option("wind")

    def as_settings(self) -> list[dict[str, Any]]:
        """The chains that are in use, for `secondary_motion`."""
        if reason := self.why_unreadable():
            raise PoiseError(reason)
        if self.chains and not any(chain.use for chain in self.chains):
            raise PoiseError("Every chain is switched off. Tick one in the Secondary Motion panel.")
        return [
            {"bones": chain.bones.keys(), "preset": chain.preset} | {name: getattr(chain, name) for name in SETTINGS}
            for chain in self.chains
            if chain.use
        ]

    def why_unreadable(self) -> str | None:
        return (
            "This armature's chains were saved by a newer Poise. Update the add-on." if self.version > VERSION else None
        )

    def add(self, bones: list[str], preset: str) -> None:
        """The chain takes its bones from any others that have them."""
        for place, chain in reversed(list(enumerate(self.chains))):
            for name in set(bones).intersection(chain.bones.keys()):
                chain.bones.remove(chain.bones.find(name))
            if not chain.bones:
                self.chains.remove(place)
        chain = self.chains.add()
        chain.name, chain.preset = bones[0], preset
        for name in bones:
            chain.bones.add().name = name
        self.active, self.version = len(self.chains) - 1, VERSION


CLASSES = (PoiseChainBone, PoiseChain, PoiseChains)


def register() -> None:
    bpy.types.Object.poise_chains = PointerProperty(type=PoiseChains)


def unregister() -> None:
    del bpy.types.Object.poise_chains
