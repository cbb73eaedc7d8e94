"""What Generate and Restyle are asked for, as a pass remembers it, and as the model layer takes it."""

import math
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.generate.brief import Route
from ...model_server.generate.model import Model, load_model
from ...model_server.generate.reference import manner_in
from ...model_server.mmcp.errand import reference_poses
from ...model_server.mmcp.take import packed_poses
from .paths import path_points
from .preferences import preference
from .requirements import Missing, why_gone, why_not_posable
from .source_actions import fitting_slot
from .takes import action_motion

LONGEST_REFERENCE = 30  # seconds that are read of one
TURNS = {"forward": 0.0, "left": math.pi / 2, "backward": math.pi, "right": -math.pi / 2}


def choose_model(model: object) -> str:
    """The path of a fine-tuned model, or nothing for the shipped one. None takes the one in the preferences."""
    if not isinstance(model := preference("motion_model") if model is None else model, str | Path):
        raise PoiseError(f"The model is {model!r}. Give the path of a generator.npz, or None.")
    return str(model)


def model_at(path: str) -> Model:
    if path and not Path(bpy.path.abspath(path)).is_file():
        raise Missing(f'There is no motion model at "{path}". Put it back, or choose another and run the tool again.')
    return load_model(Path(bpy.path.abspath(path)) if path else None)


def choose_reference(reference: Any, armature: bpy.types.Object, *, for_server: bool = False) -> dict[str, Any]:
    """Its manner is kept, so the result stays when the reference is edited or deleted. A server needs its poses."""
    if reason := why_gone(reference, "reference"):
        raise PoiseError(reason)
    if isinstance(reference, bpy.types.Object):
        if reason := why_not_posable(reference):
            raise PoiseError(reason)
        if not (reference.animation_data and reference.animation_data.action):
            raise PoiseError(f'The reference "{reference.name}" plays no action. Assign it one.')
        action, players = reference.animation_data.action, [reference]
    else:
        action = bpy.data.actions.get(reference) if isinstance(reference, str) else reference
        if not isinstance(action, bpy.types.Action):
            raise PoiseError(
                f"There is no action {reference!r:.80}. Give an action, its name, or an armature that plays one."
            )
        others = [one for one in bpy.data.objects if one.type == "ARMATURE"]
        users = [one for one in others if one.animation_data and one.animation_data.action == action]
        players = [*users, armature, *others]
    player = next((one for one in players if fitting_slot(action, one)), None)
    if player is None:
        raise PoiseError(f'The reference "{action.name}" animates the bones of no armature in this file.')
    clip = action_motion(player, action, LONGEST_REFERENCE)
    kept = {"name": action.name, "manner": manner_in(*clip).astype(float).round(4).tolist()}
    return kept | ({"poses": packed_poses(reference_poses(*clip))} if for_server else {})


def manner_of(settings: Mapping[str, Any]) -> Array | None:
    return np.array(settings["reference"]["manner"]) if settings.get("reference") else None


def choose_route(path: Any, facing: Any) -> dict[str, Any]:
    """Objects are kept by name, so that Update follows them."""
    points = path_points(path)
    route: dict[str, Any] = (
        {"curve": path.name} if isinstance(path, bpy.types.Object) else {"points": points[:, :2].tolist()}
    )
    if reason := why_gone(facing, "object"):
        raise PoiseError(reason)
    if facing is None:
        return route
    if isinstance(facing, bpy.types.Object):
        return route | {"target": facing.name}
    if isinstance(facing, str) and facing in TURNS:
        return route | {"turn": TURNS[facing]}
    parts = list(facing) if hasattr(facing, "__len__") and not isinstance(facing, str) else []
    if len(parts) in (2, 3) and all(isinstance(one, Real) and math.isfinite(one) for one in parts) and any(parts[:2]):
        return route | {"direction": [float(one) for one in parts[:2]]}
    raise PoiseError(
        f"The facing is {facing!r:.80}. Give one of {', '.join(TURNS)}, an object to face, "
        "or a level direction such as (0, -1, 0)."
    )


def route_of(settings: Mapping[str, Any]) -> Route | None:
    if not (route := settings.get("route")):
        return None
    points = path_points(_named(route["curve"], "path"))[:, :2] if "curve" in route else np.array(route["points"])
    target = (
        np.array(_named(route["target"], "object to face").matrix_world.translation[:2]) if "target" in route else None
    )
    return Route(points, route.get("turn"), np.array(route["direction"]) if "direction" in route else None, target)


def _named(name: str, noun: str) -> bpy.types.Object:
    found = bpy.data.objects.get(name)
    if found is None or not found.users_scene:
        raise Missing(f'The {noun} "{name}" was renamed or deleted. Choose it anew and run Generate again, or Revert.')
    return found
