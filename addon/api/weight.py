"""The physics pass."""

import bpy

from ...model_server.physics.style import Style
from ..scene import world
from .arguments import frame_range, number, require_posable
from .pass_function import Request, pass_function


@pass_function
def physics(
    armature: bpy.types.Object,
    start: float | None = None,
    end: float | None = None,
    *,
    floor: bpy.types.Object | float | None = None,
    strength: float = 1.0,
    flight: float = 1.0,
    spin: float = 1.0,
    force: float = 1.0,
    balance: float = 1.0,
    compensation: float = 1.0,
    hang_time: float = 0.0,
    impact: float = 0.0,
    friction: float = 1.0,
) -> Request:
    """Make the motion obey the scene's gravity, momentum and balance. Keys may move; `revert` puts them back.

    `strength` runs from 0, no change, to 1, and so does that of each part: free `flight`, steady `spin`, possible
    `force` on the ground, `balance`, and the `compensation` by arms and spine. `hang_time`, up to 1, and `impact`,
    up to 2, exaggerate. `friction` is the ground's coefficient.
    """
    require_posable(armature)
    given = Style(
        number("flight", flight),
        number("spin", spin),
        number("force", force),
        number("balance", balance),
        number("compensation", compensation),
        number("hang time", hang_time),
        number("impact", impact),
        number("friction", friction),
    )
    settings = {"floor": world.choose_floor(floor), "strength": number("strength", strength)}
    return Request(armature, "physics", *frame_range(start, end), settings | given.unusual())
