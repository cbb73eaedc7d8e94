"""What the animator has told physics, kept as JSON in custom properties. Panels read it, so it loads no solver.

The character has its masses, and the props that it always holds. An action slot has what belongs to some frames.
"""

import hashlib
import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import bpy

from ...model_server.errors import PoiseError
from ...model_server.physics.parts import is_support
from .requirements import intended_slot, why_no_keys, why_read_only
from .stored import Damaged as Damaged
from .stored import reading_json

VERSION = 1
MASSES, SHELF, INTERVALS = "poise_masses", "poise_linked_masses", "poise_intervals"
DIGITS = 16  # of each half of a key on the shelf
SOURCES = ("SKELETON", "MESH")


class Shape(NamedTuple):
    """How a mass is spread, in leg lengths and in the axes of the joint that carries it."""

    kilograms: float
    centre: tuple[float, ...]
    gyration: tuple[float, ...]  # nine numbers


class Prop(NamedTuple):
    name: str
    role: str  # of the joint that carries it
    shape: Shape
    start: float | None = None  # frames of the action
    end: float | None = None


class Support(NamedTuple):
    part: str
    start: float  # frames of the action
    end: float
    supported: bool


@dataclass(frozen=True)
class Masses:
    parts: Mapping[str, float] = field(default_factory=dict)  # kilograms; empty until weighed or edited
    flesh: Mapping[str, Shape] = field(default_factory=dict)  # by role, if the mesh was measured
    props: tuple[Prop, ...] = ()
    life_size: bool = False


@dataclass(frozen=True)
class Intervals:
    supports: tuple[Support, ...] = ()  # later ones win
    props: tuple[Prop, ...] = ()

    def retimed(self, warp: Callable[[float], float]) -> "Intervals":
        def moved(items: Any) -> Any:
            return tuple(item._replace(start=float(warp(item.start)), end=float(warp(item.end))) for item in items)

        return Intervals(moved(self.supports), moved(self.props))


def masses_of(armature: Any) -> Masses:
    text = _masses_text(armature)
    return _read_masses(text, armature.name) if text else Masses()


def store_masses(armature: Any, masses: Masses) -> None:
    text = json.dumps({"version": VERSION, **vars(masses)})
    if not _is_linked(armature):
        armature[MASSES] = text
        return
    scene: Any = bpy.context.scene
    if SHELF not in scene:
        scene[SHELF] = {}
    for shelf, key in _shelved(armature):
        del shelf[key]
    scene[SHELF][_shelf_key(armature)] = text


def intervals_of(armature: Any) -> Intervals:
    text = _intervals_text(armature)
    return _read_intervals(text, armature.animation_data.action.name) if text else Intervals()


def store_intervals(armature: Any, intervals: Intervals) -> None:
    if intervals == Intervals() and not _intervals_text(armature):
        return
    if reason := why_read_only(armature) or why_no_keys(armature):
        raise PoiseError(reason)
    action, name = armature.animation_data.action, _intervals_name(armature)
    if intervals == Intervals():
        del action[name]
    else:
        action[name] = json.dumps({"version": VERSION, **vars(intervals)})


def fingerprint(armature: Any) -> str:
    """Changes whenever a mass, a prop or a support does."""
    return _masses_text(armature) + _intervals_text(armature)


def in_action(armature: Any, frame: float) -> float:
    data = armature.animation_data
    return float(data.nla_tweak_strip_time_to_scene(frame, invert=True) if data and data.use_tweak_mode else frame)


def in_scene(armature: Any, item: Any) -> tuple[float, float]:
    """The first and last frame of a support or a timed prop."""
    data = armature.animation_data
    ends = [data.nla_tweak_strip_time_to_scene(end) if data.use_tweak_mode else end for end in (item.start, item.end)]
    return min(ends), max(ends)


def _is_linked(armature: Any) -> bool:
    return bool(armature.library or armature.override_library)


def _shelf_key(armature: Any) -> str:
    """The linked character, then the object's own name, so that two overrides of one character can differ."""
    reference = armature.override_library.reference if armature.override_library else None
    names = (reference or armature).name_full, armature.name_full
    return "".join(hashlib.sha256(name.encode(errors="replace")).hexdigest()[:DIGITS] for name in names)


def _shelved(armature: Any) -> list[tuple[Any, str]]:
    """Blender drops properties that are added to linked or overridden objects, so a scene keeps those.

    An override that has no entry takes over one of the same character whose name is gone, since it was renamed.
    """
    own, shelves = (
        _shelf_key(armature),
        [scene[SHELF] for scene in bpy.data.scenes if not scene.library and SHELF in scene],
    )
    alike = [(shelf, key) for shelf in shelves for key in shelf if key[:DIGITS] == own[:DIGITS]]
    if exact := [entry for entry in alike if entry[1] == own]:
        return exact
    taken = {_shelf_key(item) for item in bpy.data.objects if item.type == "ARMATURE" and _is_linked(item)}
    return [entry for entry in alike if entry[1] not in taken][-1:]


def _masses_text(armature: Any) -> str:
    for shelf, key in _shelved(armature) if _is_linked(armature) else ():
        return str(shelf[key])
    return str(armature.get(MASSES, ""))


def _intervals_name(armature: Any) -> str:
    return f"{INTERVALS}_{intended_slot(armature.animation_data).handle}"


def _intervals_text(armature: Any) -> str:
    return "" if why_no_keys(armature) else str(armature.animation_data.action.get(_intervals_name(armature), ""))


@lru_cache(maxsize=16)
def _read_masses(text: str, owner: str) -> Masses:
    way_out = "Press From Skeleton or From Mesh in the Mass panel."
    with reading_json(text, VERSION, f'masses of "{owner}"', way_out) as stored:
        return Masses(
            {part: _kilograms(value) for part, value in stored["parts"].items()},
            {role: _shape(*shape) for role, shape in stored["flesh"].items()},
            tuple(Prop(str(name), str(role), _shape(*shape)) for name, role, shape, *_ in stored["props"]),
            bool(stored["life_size"]),
        )


@lru_cache(maxsize=16)
def _read_intervals(text: str, owner: str) -> Intervals:
    with reading_json(text, VERSION, f'supports of "{owner}"', "Press Clear All in the Supports panel.") as stored:
        supports = [_support(*item) for item in stored["supports"]]
        props = [
            Prop(str(name), str(role), _shape(*shape), *_numbers(span, 2))
            for name, role, shape, *span in stored["props"]
        ]
        return Intervals(tuple(supports), tuple(props))


def _support(part: Any, start: Any, end: Any, supported: Any) -> Support:
    if not is_support(part):
        raise ValueError("Unknown part")
    first, last = _numbers((start, end), 2)
    return Support(part, first, last, bool(supported))


def _shape(kilograms: Any, centre: Any, gyration: Any) -> Shape:
    return Shape(_kilograms(kilograms), _numbers(centre, 3), _numbers(gyration, 9))


def _kilograms(value: Any) -> float:
    if not 0 < float(value) < math.inf:
        raise ValueError("No mass")
    return float(value)


def _numbers(values: Any, count: int) -> Any:
    numbers = tuple(map(float, values))
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise ValueError("Wrong numbers")
    return numbers
