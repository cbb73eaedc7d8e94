"""Meeting the set: ground adaptation, and pins over an interval."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...model_server.errors import PoiseError
from ..scene import anchors, meshes, world
from ..scene.requirements import why_gone
from ..scene.rig import Rig
from .arguments import flag, frame_range, require_posable, vector, within
from .pass_function import Request, pass_function

EASE = 0.25  # seconds
LONGEST_EASE = 1000  # frames


@pass_function
def adapt_to_ground(
    armature: bpy.types.Object,
    ground: meshes.Chosen,
    start: float | None = None,
    end: float | None = None,
    *,
    highest_step: float | None = None,
    foot_shift: float | None = None,
    clearance: float | None = None,
    lean: float = 1.0,
    hands: bool = True,
) -> Request:
    """Fit feet, hands and hips to `ground`: a mesh, a collection or a list of them. Keys move; `revert` undoes it.

    With `highest_step`, steps that would climb or drop more are shortened, so the character gets less far.
    `foot_shift` is how far a foot may move to stand on one tread, and `clearance` how far it swings from an edge;
    None chooses them from the character's size. `lean` scales the lean into a climb.
    """
    require_posable(armature)
    choice = meshes.choose_meshes(ground)
    distances = {"highest_step": highest_step, "foot_shift": foot_shift, "clearance": clearance}
    settings = {
        "ground": choice,
        **{name: None if one is None else within(name.replace("_", " "), one, 0) for name, one in distances.items()},
        "lean": within("lean", lean, 0, 3),
        "hands": flag("hands", hands),
        "label": "on " + ", ".join([*choice["objects"], *choice["collections"]]),
    }
    return Request(armature, "ground", *frame_range(start, end), settings)


@pass_function
def pin_interval(
    armature: bpy.types.Object,
    joint: str,
    target: bpy.types.Object | bpy.types.PoseBone,
    start: float | None = None,
    end: float | None = None,
    *,
    ease_in: float | None = None,
    ease_out: float | None = None,
    point: Sequence[float] | None = None,
    turn: bool = True,
    floor: bpy.types.Object | float | None = None,
) -> Request:
    """Hold a joint, such as "hand.R", on a moving object or another character's bone from `start` to `end`.

    It keeps the place that it has on the target at `start`, or goes to `point` in the target's own space. With
    `turn` it turns with the target too. It comes and goes in `ease_in` frames before and `ease_out` frames after,
    a quarter of a second by default.
    """
    require_posable(armature)
    role = Rig.of(armature).role_of(joint)
    if reason := why_gone(target, "prop"):
        raise PoiseError(reason)
    pin = anchors.pin_to(target, armature, np.zeros(3), np.eye(3), np.eye(4))  # checks the target, and names it
    if meshes.belongs_to(target.id_data, armature):
        raise PoiseError(f'"{target.name}" moves with "{armature.name}" already. Choose a prop that moves by itself.')
    lead, lag = (
        round(EASE * world.frame_rate()) if frames is None else within(name, frames, 0, LONGEST_EASE)
        for name, frames in (("ease in", ease_in), ("ease out", ease_out))
    )
    first, last = frame_range(start, end)
    subject = f"{role} to {pin.label}"
    settings = {
        "subject": subject,
        "label": subject,
        "joint": role,
        "target": pin.target,
        "bone": pin.bone,
        "ease": [lead, lag],
        "point": None if point is None else vector("point", point),
        "turn": flag("turn", turn),
        "floor": world.choose_floor(floor),
    }
    return Request(armature, "pin", first - lead, last + lag, settings)
