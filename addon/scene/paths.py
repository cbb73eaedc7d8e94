"""A way over the ground, from a curve object or from points."""

from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from .requirements import why_gone

SHORTEST = 1e-5  # of a step that counts, in scene units


def path_points(path: Any) -> Array:
    """(points, 3) in the world, in order, with no point straight above the one before. A closed path ends on its start."""
    if reason := why_gone(path, "path"):
        raise PoiseError(reason)
    is_object = isinstance(path, bpy.types.Object)
    points = _along_curve(path) if is_object else _listed(path)
    points = points[np.r_[True, np.hypot(*np.diff(points[:, :2], axis=0).T) > SHORTEST][: len(points)]]
    if len(points) < 2:
        name = f'The path "{path.name}"' if is_object else "The path"
        raise PoiseError(f"{name} has zero length over the ground. Give it two points that lie apart.")
    return points


def _listed(path: Any) -> Array:
    try:
        points = np.array([list(point) for point in path], dtype=float)
    except (TypeError, ValueError, OverflowError):
        points = np.full((1, 1), np.nan)
    if not len(points):
        return np.zeros((0, 3))
    if isinstance(path, str) or points.ndim != 2 or points.shape[1] not in (2, 3) or not np.isfinite(points).all():
        raise PoiseError(f"The path is {path!r:.80}. Give a curve object, or points such as [(0, 0, 0), (2, 1, 0)].")
    return np.pad(points, ((0, 0), (0, 3 - points.shape[1])))


def _along_curve(curve: bpy.types.Object) -> Array:
    """The first spline's centre line. A copy is evaluated, since a bevel or a fill would hide that line."""
    if curve.type != "CURVE":
        raise PoiseError(f'"{curve.name}" is not a curve. Draw one with Add > Curve, or convert it.')
    if not curve.data.splines:
        return np.zeros((0, 3))
    bpy.context.view_layer.update()
    data = curve.data.copy()
    stand_in = bpy.data.objects.new(curve.name, data)
    try:
        data.dimensions, data.bevel_object, data.bevel_depth, data.extrude, data.offset = "3D", None, 0, 0, 0
        for spline in list(data.splines)[1:]:
            data.splines.remove(spline)
        is_closed, data.splines[0].resolution_u = data.splines[0].use_cyclic_u, 32
        vertices = stand_in.to_mesh().vertices
        points = np.zeros((len(vertices), 3), dtype=np.float32)
        vertices.foreach_get("co", points.ravel())
    finally:
        bpy.data.objects.remove(stand_in)
        bpy.data.curves.remove(data)
    matrix = np.array(curve.matrix_world)
    placed = points @ matrix[:3, :3].T + matrix[:3, 3]
    return np.r_[placed, placed[:1]] if is_closed else placed
