"""The floor, gravity, the unit and the frame rate, as the scene defines them."""

import math
from numbers import Real
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from .requirements import why_gone

EARTH_GRAVITY = 9.81
# A floor as a pass remembers it: {"height": world z, "object": its name, if it is one}. None is automatic.
Floor = dict[str, Any] | None


def choose_floor(floor: object) -> Floor:
    """A floor from an object, a height, or None for the sidebar's choice."""
    if floor is None:
        floor = getattr(getattr(bpy.context.scene, "poise", None), "floor", None)
        if not (isinstance(floor, bpy.types.Object) and floor.users_scene):  # the setting outlives a deleted object
            return None
    if reason := why_gone(floor, "floor"):
        raise PoiseError(reason)
    if isinstance(floor, bpy.types.Object):
        return {"object": floor.name, "height": _top(floor)}
    if isinstance(floor, Real) and not isinstance(floor, bool) and math.isfinite(floor):
        return {"height": float(floor)}
    raise PoiseError(f"The floor is {floor!r}. Give an object, a height, or None for where the feet stand.")


def floor_height(floor: dict[str, Any], hips: Array) -> float:
    """The level of the floor under `hips`. An object that has gone leaves its last known height."""
    surface = bpy.data.objects.get(floor.get("object", ""))
    if surface is None:
        return float(floor["height"])
    evaluated = surface.evaluated_get(bpy.context.evaluated_depsgraph_get())
    if surface.type == "MESH" and evaluated.is_evaluated and surface.visible_get():
        to_local = evaluated.matrix_world.inverted_safe()
        hit, point, *_ = evaluated.ray_cast(to_local @ Vector(hips), to_local.to_3x3() @ Vector((0, 0, -1)))
        if hit:
            return float((evaluated.matrix_world @ point).z)
    return _top(surface)


def gravity(scene: Any) -> float:
    """Downward acceleration in Blender units per second squared."""
    pull = -scene.gravity.z if scene.use_gravity else 0.0
    if not pull > 0 or math.hypot(*scene.gravity.xy) > 0.01 * pull:
        raise PoiseError("Physics needs gravity that points straight down. Set it in Scene Properties > Gravity.")
    return _in_units(scene, pull)


def gravity_vector(scene: Any) -> Array:
    """(3,) in the same units, for tools that work with any gravity, or none."""
    pull = scene.gravity.length if scene.use_gravity else 0.0
    return np.array(scene.gravity) * (_in_units(scene, pull) / pull if pull else 0.0)


def _in_units(scene: Any, pull: float) -> float:
    unit = metres_per_unit(scene)
    # Blender leaves gravity at 9.81 when the unit changes, and some people correct it by hand.
    corrected = abs(math.log(pull * unit / EARTH_GRAVITY)) < abs(math.log(pull / EARTH_GRAVITY))
    return float(pull if corrected else pull / unit)


def metres_per_unit(scene: Any) -> float:
    """Blender ignores the scale while the unit system is None."""
    units = scene.unit_settings
    return 1.0 if units.system == "NONE" else float(units.scale_length)


def frame_rate() -> float:
    render = bpy.context.scene.render
    return float(render.fps / render.fps_base)


def _top(surface: Any) -> float:
    matrix = np.array(surface.matrix_world)
    return float((np.array(surface.bound_box) @ matrix[2, :3]).max() + matrix[2, 3])
