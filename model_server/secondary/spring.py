"""How a chain behaves, in an animator's terms. The sidebar reads this, so it imports no scipy."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any

from ..errors import PoiseError


@dataclass(frozen=True)
class Spring:
    speed: float  # swings a second, whatever the chain's length and number of bones
    bounce: float  # from 0, which settles without overshoot, to 1, which rings on
    drag: float  # of the air, per second
    gravity: float  # share of the scene's
    droop: float  # from 0, where the pose as modelled and keyed bears its own weight, to 1
    limit: float  # radians that a bone may stray from its animated direction
    strength: float = 1.0  # scales all that sets it swinging
    thickness: float = 0.0  # radius; zero takes it from the skin
    body: bool = True  # whether it collides with the body
    floor: bool = True
    sheet: bool = False  # whether it is a flat strip, which a leg pushes along instead of slipping past


PRESETS = {
    "tail": Spring(speed=2.0, bounce=0.35, drag=0.8, gravity=0.3, droop=0.0, limit=math.radians(80)),
    "hair": Spring(speed=0.9, bounce=0.35, drag=1.0, gravity=1.0, droop=0.0, limit=math.radians(120)),
    "ears": Spring(speed=3.5, bounce=0.55, drag=0.3, gravity=0.3, droop=0.0, limit=math.radians(45)),
    "cloth": Spring(speed=0.5, bounce=0.25, drag=2.0, gravity=1.0, droop=0.5, limit=math.radians(140), sheet=True),
    "rope": Spring(speed=0.08, bounce=0.65, drag=0.3, gravity=1.0, droop=1.0, limit=math.pi),
    "antenna": Spring(speed=3.0, bounce=0.85, drag=0.2, gravity=0.1, droop=0.0, limit=math.radians(60)),
    "jiggle": Spring(speed=5.0, bounce=0.55, drag=0.0, gravity=0.3, droop=0.0, limit=math.radians(20), body=False),
    "arms": Spring(speed=2.0, bounce=0.3, drag=0.0, gravity=0.0, droop=0.0, limit=math.radians(40), strength=0.8),
}
RANGES = {
    "speed": (0.05, 15.0),
    "bounce": (0.0, 1.0),
    "drag": (0.0, 30.0),
    "gravity": (0.0, 5.0),
    "droop": (0.0, 1.0),
    "limit": (0.0, math.pi),
    "strength": (0.0, 3.0),
    "thickness": (0.0, math.inf),
}
SETTINGS = tuple(field.name for field in fields(Spring))
ROUNDING = 1e-6  # Blender keeps properties in single precision


def spring_of(preset: object, changes: Mapping[str, Any]) -> Spring:
    if not isinstance(preset, str) or preset not in PRESETS:
        raise PoiseError(f"There is no preset {preset!r}. Use one of: {', '.join(PRESETS)}.")
    checked: dict[str, Any] = {}
    for name, value in changes.items():
        if name not in SETTINGS:
            raise PoiseError(f"A chain has no setting {name!r}. Use bones, preset or one of: {', '.join(SETTINGS)}.")
        if name in RANGES:
            checked[name] = _within(name, value, *RANGES[name])
        elif isinstance(value, bool):
            checked[name] = value
        else:
            raise PoiseError(f"A chain's {name} is {value!r}. Give True or False.")
    return replace(PRESETS[preset], **checked)


def _within(name: str, value: Any, low: float, high: float) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not (is_number and low - ROUNDING <= float(value) <= high + ROUNDING):
        span = f"from {low:g} to {high:.3g}" if math.isfinite(high) else f"of {low:g} or more"
        raise PoiseError(f"A chain's {name} is {value!r}. Give {'radians' if name == 'limit' else 'a number'} {span}.")
    return min(max(float(value), low), high)
