"""Secondary motion."""

from collections.abc import Iterable, Sequence
from typing import Any

import bpy

from ...model_server.errors import PoiseError
from ..scene import meshes, world
from ..scene.bodiless import rig_or_bodiless
from ..scene.chains import Chains, ChainSettings
from ..scene.reader import curves_of
from .arguments import frame_range, require_posable, vector, within
from .pass_function import Request, pass_function

NAMED = 3  # chains, in the list of passes


def find_chains(
    armature: bpy.types.Object, bones: str | Iterable[str] | None = None, *, preset: str | None = None
) -> list[ChainSettings]:
    """Chains for `secondary_motion`, as in `[{"bones": ["tail.1", "tail.2"], "preset": "tail"}]`.

    With `bones`, those through a list of bones, or from one bone down. Without, the tails, hair, ears and clothes.
    """
    require_posable(armature)
    chains = Chains(rig_or_bodiless(armature))
    if bones is not None:
        return chains.through(bones, preset)
    return [one for chain in chains.found() for one in (chains.through(chain["bones"], preset) if preset else [chain])]


@pass_function
def secondary_motion(
    armature: bpy.types.Object,
    start: float | None = None,
    end: float | None = None,
    *,
    chains: Any = None,
    strength: float = 1.0,
    loop: bool | None = None,
    wind: Sequence[float] = (0, 0, 0),
    floor: bpy.types.Object | float | None = None,
    ground: meshes.Chosen | None = None,
) -> Request:
    """Let chains of bones swing behind the animation, under gravity and clear of the body and the floor.

    Each of `chains` is a bone's name (it and all below it), "arms", a list of bones, or a dictionary of `bones`,
    a `preset` and settings. By default they are the sidebar's, or else `find_chains`. `strength` scales them all.
    With `loop` the range is one turn of a cycle; by default it is if the curves repeat. `wind` is a velocity.
    `ground` is uneven ground to stay out of; by default, that of `adapt_to_ground`.
    """
    require_posable(armature)
    finder = Chains(rig_or_bodiless(armature))
    if chains is None:
        listed = getattr(armature, "poise_chains", None)
        if not (chains := (listed.as_settings() if listed else None) or finder.found()):
            raise PoiseError(
                f'No bone of "{armature.name}" looks like a tail, hair, an ear or cloth. '
                'Select the bones and add them as chains, or name them, as in chains="arms".'
            )
    checked, scale = finder.checked(chains), within("strength", strength, 0, 3)
    for chain in checked:
        chain["strength"] = min(chain["strength"] * scale, 3.0)
    if loop is not None and not isinstance(loop, bool):
        raise PoiseError(f"The loop is {loop!r}. Give True, False, or None to go by the curves.")
    first, last = frame_range(start, end)
    turn = _cycle(armature)
    if turn and loop is not False and first <= turn[0] and last >= turn[1]:
        (first, last), loop = turn, True
    names = [chain["bones"][0] for chain in checked]
    settings = {
        "chains": checked,
        "moves_body": any(map(finder.role, names)),
        "loop": bool(loop),
        "wind": vector("wind", wind),
        "floor": world.choose_floor(floor),
        "ground": None if ground is None else meshes.choose_meshes(ground),
        "label": ", ".join(
            [*names[:NAMED], *[f"{len(names) - NAMED} more"] * (len(names) > NAMED), *["loop"] * bool(loop)]
        ),
    }
    return Request(armature, "secondary", first, last, settings)


def _cycle(armature: Any) -> tuple[float, float] | None:
    """The scene's frames of one turn, if the action is marked as cyclic or all of its curves that change repeat."""
    data = armature.animation_data
    changing = [curve for curve in curves_of(data) if len({key.co.y for key in curve.keyframe_points}) > 1]
    if not changing:
        return None
    if data.action.use_frame_range and data.action.use_cyclic:
        ends = [data.action.frame_start, data.action.frame_end]
    elif all(any(one.type == "CYCLES" and not one.mute for one in curve.modifiers) for curve in changing):
        ends = [end for curve in changing for end in curve.range()]
    else:
        return None
    frames = [data.nla_tweak_strip_time_to_scene(end) for end in ends]
    return (min(frames), max(frames)) if max(frames) > min(frames) else None
