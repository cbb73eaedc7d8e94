"""Dense motion into few keys."""

from collections.abc import Iterable

import bpy

from ...model_server.errors import PoiseError
from ...model_server.steps import Steps
from ..scene import replay, unbaking
from ..scene.replay import Outcome
from ..scene.rig import Rig
from ..scene.spans import require_within_limit
from .arguments import frame_range, number, require_posable, tolerance_of, within
from .pass_function import stepped


@stepped
def unbake(
    armature: bpy.types.Object,
    start: float | None = None,
    end: float | None = None,
    *,
    tolerance: float | None = None,
    spacing: float = 0.33,
    keys: Iterable[float] | None = None,
    smoothing: float = 0.5,
    plant_feet: bool = True,
) -> Steps[Outcome]:
    """Turn dense motion into whole-body key poses, which are then the animator's, with fitted curves between them.

    No joint strays farther than `tolerance` from the cleaned motion; it defaults to a share of the character's size.
    Key poses are at least `spacing` seconds apart, or on the frames in `keys`. `smoothing`, from 0 to 1, takes out
    jitter, and `plant_feet` stops feet that stand from sliding. `revert` brings the dense keys back.
    """
    require_posable(armature)
    distance = tolerance_of(tolerance)
    if not 0 <= number("spacing", spacing) <= 60:
        raise PoiseError(f"The spacing is {spacing}. Give a time from 0 to 60 seconds.")
    smoothing = within("smoothing", smoothing, 0, 1)
    if keys is not None and not isinstance(keys, Iterable):
        raise PoiseError(f"The key poses are {keys!r}. Give a list of frames, or None.")
    frames = None if keys is None else [number("key pose", frame) for frame in keys]
    options = unbaking.Options(distance, float(spacing), frames, smoothing, bool(plant_feet))
    first, last = frame_range(start, end)
    require_within_limit(Rig.of(armature), first, last)
    return replay.revise(armature, lambda work, rig: unbaking.unbake(work, rig, first, last, options))
