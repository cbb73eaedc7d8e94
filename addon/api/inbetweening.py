"""Filling the gaps between keys."""

import bpy

from ...model_server.errors import PoiseError
from ..scene import world
from .arguments import frame_range, number, require_posable
from .pass_function import Request, pass_function

__all__ = ["inbetween"]


@pass_function
def inbetween(
    armature: bpy.types.Object,
    start: float | None = None,
    end: float | None = None,
    *,
    floor: bpy.types.Object | float | None = None,
    every_frame: bool = False,
    tolerance: float | None = None,
    root_motion: bool = False,
) -> Request:
    """Fill the gaps between the key poses with generated keys.

    `tolerance` is how far a fitted curve may move the body, in scene units; it defaults to a share of
    the character's size. `every_frame` keys every frame instead. `root_motion` puts the travel on the root bone.
    """
    require_posable(armature)
    if tolerance is not None and number("tolerance", tolerance) <= 0:
        raise PoiseError(f"The tolerance is {tolerance}. Give a distance above zero, or None.")
    settings = {
        "floor": world.choose_floor(floor),
        "every_frame": bool(every_frame),
        "tolerance": None if tolerance is None else float(tolerance),
        "root_motion": bool(root_motion),
    }
    return Request(armature, "inbetween", *frame_range(start, end), settings)
