"""How cues move a face: a weighted sum for each target, in which expressions give way to speech and blinks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Array
from .cues import CUES, SPOKEN
from .emotions import EMOTIONS
from .recipes import LIDS, PARTING, SPREADING, completed
from .shape_names import find_arkit, find_presets, find_visemes

if TYPE_CHECKING:
    from .performance import Performance

MOUTHS = ("visemes", "arkit", "vowels")  # the kinds of shape keys, the best first
FULL_SET = 9  # visemes; fewer count as vowels
WHOLE_FACE = ""


@dataclass(frozen=True)
class Wire:
    cue: str
    target: Any  # a shape's name, or whatever else the caller moves
    weight: float
    part: str = WHOLE_FACE  # or the ARKit shape that the target is


def wires_of(known: Mapping[str, Mapping[Any, float]], cues: Iterable[str] = CUES) -> list[Wire]:
    """For cue -> target -> weight, with stand-ins for the cues that are missing."""
    mixes = {cue: dict(weights) for cue, weights in known.items()}
    return [Wire(cue, target, weight) for cue in cues for target, weight in completed(mixes, cue).items()]


@lru_cache(maxsize=64)  # the panel asks on every redraw
def wire_shapes(names: tuple[str, ...], mouth: str, all_names: tuple[str, ...]) -> tuple[str, tuple[Wire, ...]]:
    """The kind of mouth that one mesh has, if any, and the wires to its shape keys.

    `mouth` is "auto" or the one kind to use. Among the character's `all_names`, teeth may have a few visemes.
    """
    visemes, presets = find_visemes(names), find_presets(names)
    arkit = [
        Wire(cue, name, weight, part)
        for cue, parts in find_arkit(names).items()
        for part, weights in parts.items()
        for name, weight in weights.items()
    ]
    has = {
        "visemes": len(visemes) >= FULL_SET,
        "arkit": any(wire.part == "jawOpen" for wire in arkit),
        "vowels": bool(visemes),
    }
    kind = next((kind for kind in MOUTHS if has[kind] and mouth in ("auto", kind)), "")
    if kind == "arkit":
        wires = [wire for wire in arkit if wire.cue in SPOKEN]
    elif kind:
        used = {cue: {name: 1.0} for cue, name in visemes.items() if kind == "visemes" or cue in SPOKEN[-5:]}
        wires = wires_of(used, SPOKEN)
    else:
        family = {} if mouth == "arkit" else find_visemes(all_names)
        wires = [Wire(cue, name, 1.0) for cue, name in family.items() if name in names]
    others = [cue for cue in CUES if cue not in SPOKEN]
    # A lone blink or jaw shape with an ARKit name makes no emotion, where the mesh has a shape for that.
    is_arkit = len({wire.part for wire in arkit}) >= FULL_SET
    whole = wires_of({cue: dict.fromkeys(found, 1.0) for cue, found in presets.items()}, others)
    for cue in others:
        built, ready = ([wire for wire in source if wire.cue == cue] for source in (arkit, whole))
        wires += built if built and (is_arkit or cue not in presets) else ready
    return kind, tuple(wires)


def drive(wires: Iterable[Wire], performance: "Performance") -> dict[Any, Array]:
    """What to add to each target."""
    cues, speaking = performance.cues, performance.speaking
    touching, rounded = np.minimum(cues["PP"] + 0.7 * cues["FF"], 1), np.minimum(cues["ou"] + cues["oh"], 1)
    totals: dict[Any, Array] = {}
    for wire in wires:
        values = wire.weight * cues[wire.cue]
        if wire.cue in EMOTIONS:
            if wire.part in PARTING:
                values = values * (1 - touching * (0.5 if wire.part in ("mouthSmile", "mouthFrown") else 1))
            if wire.part in SPREADING:
                values = values * (1 - 0.5 * rounded)
            if wire.part in ("jawOpen", WHOLE_FACE):
                values = values * (1 - 0.4 * speaking)
            if wire.part in LIDS:
                values = values * (1 - cues["blink"])
        totals[wire.target] = totals.get(wire.target, 0) + values
    return totals
