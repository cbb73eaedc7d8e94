"""The ragdoll."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import bpy

from ...model_server.errors import PoiseError
from ...model_server.ragdoll import engine, parts
from ..scene import world
from ..scene.meshes import Chosen, choose_meshes
from ..scene.rig import Rig
from .arguments import frame_range, number, require_posable
from .pass_function import Request, pass_function

USUAL_HIT = {"frame": None, "part": "chest", "direction": "back", "strength": 3.0}


@pass_function
def ragdoll(
    armature: bpy.types.Object,
    start: float | None = None,
    end: float | None = None,
    *,
    muscle: float | Mapping[str, float] = 0.0,
    balance: float | None = None,
    hits: Mapping[str, Any] | Iterable[Mapping[str, Any]] = (),
    colliders: Chosen | None = None,
    floor: bpy.types.Object | float | None = None,
    friction: float = parts.USUAL_FRICTION,
    blend_in: float = 0.0,
    blend_out: float | None = None,
) -> Request:
    """Hand the body over to a simulation at `start`, with the animation's velocity there. `revert` undoes it.

    `muscle` runs from 0, limp, to 1, following the animation: one number, or one for each of "body", "torso",
    "head", "arms", "legs", "arm.L" and the like, a creature's "tail", "wings" or "front_leg.L", or a joint.
    `balance` holds the hips and feet to the animation, by default as strongly as the legs are. A hit is
    {"frame", "part", "direction", "strength"}, with the direction in the world or one of "back", "forward", "left",
    "right", "up" and "down", and the strength in m/s.
    Muscles fade from full over `blend_in` frames. The last `blend_out` frames return to the keys; by default a
    second's worth if key poses follow the range.
    """
    require_posable(armature)
    engine.load()
    rig, (first, last) = Rig.of(armature), frame_range(start, end)
    if isinstance(hits, Mapping | str) or not isinstance(hits, Iterable):
        hits = [hits]
    settings = {
        "floor": world.choose_floor(floor),
        "muscle": _muscle(rig, muscle),
        "balance": None if balance is None else _between("balance", balance, 1),
        "hits": [_hit(rig, hit, first, last) for hit in hits],
        "colliders": None if colliders is None else choose_meshes(colliders, "collider"),
        "friction": _between("friction", friction, parts.MOST_FRICTION),
        "blend_in": _between("blend_in", blend_in, math.inf),
        "blend_out": None if blend_out is None else _between("blend_out", blend_out, math.inf),
    }
    return Request(armature, "ragdoll", first, last, settings)


def _between(name: str, value: object, most: float) -> float:
    if not 0 <= (checked := number(name, value)) <= most:
        wanted = "zero or more" if most == math.inf else f"a number from 0 to {most:g}"
        raise PoiseError(f"The {name} is {checked:g}. Give {wanted}.")
    return checked


def _muscle(rig: Rig, muscle: object) -> dict[str, float]:
    given = muscle if isinstance(muscle, Mapping) else {"body": muscle}
    groups = parts.groups_of(rig.anatomy.skeleton.names)
    return {
        name if name in groups else _role(rig, name, groups): _between("muscle strength", value, 1)
        for name, value in given.items()
    }


def _role(rig: Rig, name: Any, others: Iterable[str] = ()) -> str:
    if name == "chest" and name not in rig.anatomy.skeleton.index:  # the torso is one bone
        return "hips"
    if rig.creature and isinstance(name, str) and name not in rig.armature.data.bones:
        kind, _, side = name.partition(".")
        if (role := f"{parts.COUNTERPARTS.get(kind)}.{side}") in rig.anatomy.skeleton.index:
            return role
    try:
        return rig.role_of(name)
    except PoiseError as refusal:
        raise PoiseError(f"{refusal} Groups are: {', '.join(others)}." if others else str(refusal)) from None


def _hit(rig: Rig, given: object, start: float, end: float) -> dict[str, Any]:
    if not isinstance(given, Mapping) or given.keys() - USUAL_HIT.keys():
        raise PoiseError(f"A hit is {given!r}. Give a dictionary with any of: {', '.join(USUAL_HIT)}.")
    hit: dict[str, Any] = USUAL_HIT | dict(given)
    frame = start if hit["frame"] is None else number("hit's frame", hit["frame"])
    if not start <= frame < end:
        raise PoiseError(
            f"The hit at frame {frame:g} is outside the ragdoll's frames, {start:g} to {end:g}. Move it, or the range."
        )
    return {
        "after": frame - start,  # so that it goes along when the pass is slid in time
        "part": _role(rig, hit["part"]),
        "direction": _direction(hit["direction"]),
        "strength": _between("hit's strength", hit["strength"], parts.STRONGEST_HIT),
    }


def _direction(given: Any) -> str | list[float]:
    if isinstance(given, str) and given in parts.DIRECTIONS:
        return given
    is_triple = not isinstance(given, str | Mapping) and hasattr(given, "__len__") and len(given) == 3
    vector = [number("hit's direction", part) for part in given] if is_triple else []
    if not any(vector):
        raise PoiseError(
            f"The hit's direction is {given!r}. Give (x, y, z), not all zero, or one of: {', '.join(parts.DIRECTIONS)}."
        )
    return [part / max(map(abs, vector)) for part in vector]
