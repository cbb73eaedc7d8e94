"""The physics pass."""

import bpy

from ..scene import world
from .arguments import frame_range, number, require_posable
from .pass_function import Request, pass_function

__all__ = ["physics"]


@pass_function
def physics(
    armature: bpy.types.Object,
    start: float | None = None,
    end: float | None = None,
    *,
    floor: bpy.types.Object | float | None = None,
    strength: float = 1.0,
) -> Request:
    """Make the motion obey the scene's gravity, momentum and balance. Keys may move; `revert` puts them back.

    `strength` runs from 0, no change, to 1.
    """
    require_posable(armature)
    settings = {"floor": world.choose_floor(floor), "strength": number("strength", strength)}
    return Request(armature, "physics", *frame_range(start, end), settings)
