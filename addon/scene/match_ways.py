"""What a matched character goes along or after, as its pass remembers that."""

from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array, all_finite
from ...model_server.errors import PoiseError
from ...model_server.matching.ground import flat
from ...model_server.steps import Steps
from . import props
from .meshes import belongs_to
from .paths import path_points
from .requirements import Missing, why_gone
from .rig import Rig

# {"curve": name}, {"points": [[x, y, z], ...]}, or {"target": name, "bone": name or empty}
Way = dict[str, Any]


def choose_way(path: Any, armature: Any) -> Way:
    if reason := why_gone(path, "path"):
        raise PoiseError(reason)
    if not isinstance(path, bpy.types.Object | bpy.types.PoseBone):
        return {"points": path_points(path).tolist()}
    owner = path.id_data
    if owner == armature or belongs_to(owner, armature):
        raise PoiseError(f'"{path.name}" moves with "{armature.name}". Choose a path or a target that does not.')
    if path != owner:
        return {"target": owner.name, "bone": path.name}
    return {"curve": path.name} if path.type == "CURVE" else {"target": path.name, "bone": _hips_of(path)}


def describe_way(way: Way) -> str:
    return f"after {way['target']}" if "target" in way else f"along {way.get('curve', 'given points')}"


def places_of(way: Way, armature: Any, frames: Array, size: float) -> Steps[Array]:
    """Those of a path, or of a target on each of `frames`, seen from above."""
    if "target" not in way:
        places = flat(path_points(way["points"] if "points" in way else _found(way["curve"], "path")))
        if not np.abs(np.diff(places)).sum() > 1e-3 * size:
            raise PoiseError("The path has no length when seen from above. Lay it out over the floor.")
        return places
    target = _found(way["target"], "target")
    if way["bone"] and not (target.pose and way["bone"] in target.pose.bones):
        raise Missing(f'The target "{target.name}" has no bone "{way["bone"]}" now. Run Match Motion again, or Revert.')
    points = (yield from props.played(armature, [props.Prop(target, way["bone"])], frames))[:, 0, :3, 3]
    if not all_finite(points):
        raise PoiseError(f'"{target.name}" has a transform that is not a finite number. Correct its keys.')
    return flat(points)


def _found(name: str, noun: str) -> Any:
    found = bpy.data.objects.get(name)
    if found is None or not found.users_collection:
        raise Missing(f'The {noun} "{name}" was renamed or deleted. Run Match Motion again, or Revert.')
    return found


def _hips_of(target: Any) -> str:
    """Another character travels by its bones, while its object may stand still."""
    if target.type == "ARMATURE":
        with suppress(PoiseError):
            return Rig.of(target, read_only=True).mapping.rig_map.bones["hips"]
    return ""
