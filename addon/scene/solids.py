"""The meshes around a character that stand still, and so can bear a hand or be in a leg's way."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.ground.solids import Solid
from . import meshes
from .notes import frames_text
from .props import is_still
from .rig import Rig

MOST_FACES = 100_000
# In leg lengths. What is narrower is a prop to take hold of, and what is lower is part of the floor.
NARROWEST, LOWEST = 0.4, 0.02


class Scenery:
    """A mesh is read when it is first needed, and only once."""

    def __init__(self, rig: Rig, floor: float, skipped: Collection[str] = ()) -> None:
        self._armature, self._leg, self._floor, self._skipped = rig.armature, rig.anatomy.leg_length, floor, skipped
        self._read: dict[str, Solid | None] = {}

    def around(self, points: Array, reach: float = 0.5) -> list[Solid]:
        """Those within `reach` leg lengths of the box around `points` (..., 3)."""
        names, boxes = self._candidates
        if not (names and points.size):
            return []
        points, margin = points.reshape(-1, 3), reach * self._leg
        is_near = (boxes[:, 1] > points.min(axis=0) - margin) & (boxes[:, 0] < points.max(axis=0) + margin)
        near = [names[place] for place in np.flatnonzero(is_near.all(axis=1))]
        self._read |= {name: _solid(name) for name in near if name not in self._read}
        return [solid for name in near if (solid := self._read[name])]

    @cached_property
    def _candidates(self) -> tuple[list[str], Array]:
        """Their names, and (objects, low or high, 3) their boxes in the world."""
        shown = [item for item in bpy.context.scene.objects if item.name not in self._skipped and self._is_set(item)]
        if not shown:
            return [], np.zeros((0, 2, 3))
        bpy.context.evaluated_depsgraph_get()  # a script may just have moved one
        matrices, corners = np.array([item.matrix_world for item in shown]), [item.bound_box for item in shown]
        corners = np.array(corners) @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3]
        low, high = corners.min(axis=1), corners.max(axis=1)
        counts = ((high - low)[:, :2].max(axis=1) > NARROWEST * self._leg) & np.isfinite(corners).all(axis=(1, 2))
        counts &= high[:, 2] > self._floor + LOWEST * self._leg
        return [shown[place].name for place in np.flatnonzero(counts)], np.stack([low, high], axis=1)[counts]

    def _is_set(self, item: Any) -> bool:
        if item.type != "MESH" or item.hide_render or item.display_type in ("WIRE", "BOUNDS"):
            return False
        return not (item.find_armature() or meshes.belongs_to(item, self._armature)) and item.visible_get()


def _solid(name: str) -> Solid | None:
    item = bpy.context.scene.objects.get(name)
    if item is None or not is_still(item):
        return None
    faces = len(item.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.polygons)
    mesh = meshes.shown_mesh(item) if 0 < faces <= MOST_FACES else None
    return None if mesh is None else Solid(name, meshes.joined([mesh]))


def blocked_notes(frames: Array, blocked: dict[str, Array]) -> list[str]:
    return [
        f'The body passes through "{name}" on {frames_text(frames, flags)}. Key a pose that clears it, or use '
        "Adapt to Ground to walk on it."
        for name, flags in blocked.items()
    ]
