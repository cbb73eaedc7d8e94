"""Filling the gaps between keys, and directing how they are filled."""

from collections.abc import Iterable
from typing import Any

import bpy

from ...model_server.creatures.gaits import gait_named
from ...model_server.errors import PoiseError
from ...model_server.inbetween.parts import GROUPS, PARTS
from ...model_server.motion.direction import ENDS, Contact
from ...model_server.steps import Steps
from ..scene import marking, world
from ..scene.key_poses import selected_range
from ..scene.replay import Outcome
from ..scene.rig import Rig
from .arguments import frame_range, number, require_posable, tolerance_of
from .generating import seed_of, style_settings
from .pass_function import Request, pass_function, stepped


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
    strength: float = 1.0,
    selected: bool = False,
    parts: str | Iterable[str] | None = None,
    ends: str = "auto",
    partial_keys: bool = True,
    style: str | None = None,
    seed: int = 0,
) -> Request:
    """Fill the gaps between the key poses with generated keys.

    `tolerance` is how far the fitted curves may move any joint, in scene units. `every_frame` keys every frame
    instead. `root_motion` puts the travel on the root bone. A `strength` of 0 is plain interpolation.
    `selected` works between the selected keys instead of the range. `parts` names what to fill, such as "legs",
    "arm.L" or a bone. `ends` is "auto", "rest", "moving" or "cycle". Without `partial_keys`, every keyed frame
    is a whole pose. With a `style`, the generator fills the gaps, and `seed` picks the variation. A creature's
    style is its gait: "walk", "trot" or "gallop".
    """
    require_posable(armature)
    if not (isinstance(ends, str) and ends in ENDS):
        raise PoiseError(f"The ends are {ends!r}. Choose one of: {', '.join(ENDS)}.")
    settings: dict[str, Any] = {
        "floor": world.choose_floor(floor),
        "every_frame": bool(every_frame),
        "tolerance": tolerance_of(tolerance),
        "root_motion": bool(root_motion),
        "ends": ends,
        "partial_keys": bool(partial_keys),
    }
    if style and Rig.of(armature).creature:
        settings["gait"] = gait_named(style)
    elif style:
        settings |= style_settings(style, seed, None)
    elif seed_of(seed):
        settings["seed"] = int(seed)
    if _amount("strength", strength, 0) < 1:
        settings["strength"] = float(strength)
    if parts is not None and len(chosen := _parts(armature, parts)) < len(PARTS):
        settings["parts"] = chosen
    return Request(
        armature, "inbetween", *(selected_range(armature) if selected else frame_range(start, end)), settings
    )


@stepped
def set_timing(
    armature: bpy.types.Object,
    frame: float | None = None,
    *,
    ease_out: float = 0.0,
    ease_in: float = 0.0,
    favour: float = 0.0,
) -> Steps[Outcome]:
    """Space the gap that holds `frame`, or starts on it, and update the result. Each amount is from -1 to 1.

    `ease_out` slows the departure from the gap's first key and `ease_in` the arrival at its second. `favour` spends
    longer near the first key if negative, and near the second if positive. All zero removes the timing.
    """
    require_posable(armature)
    amounts = [_amount(*named, -1) for named in (("ease out", ease_out), ("ease in", ease_in), ("favour", favour))]
    return marking.set_timing(armature, _frame(frame), *amounts)


@stepped
def set_contact(
    armature: bpy.types.Object,
    part: str,
    start: float,
    end: float,
    *,
    planted: bool | None = True,
    instead_of: tuple[float, float] | None = None,
) -> Steps[Outcome]:
    """Plant a foot or hand from `start` to `end`, or free it, and update the result. None leaves it to Poise again.

    `instead_of` is the interval of a contact that this one replaces: the rest of that is freed.
    """
    require_posable(armature)
    role = marking.planted_part(Rig.of(armature), part)
    contact = Contact(role, *frame_range(start, end), bool(_choice("planted", planted)))
    if instead_of is not None and not (isinstance(instead_of, tuple | list) and len(instead_of) == 2):
        raise PoiseError(f"The contact to replace is {instead_of!r}. Give its first and last frame.")
    freed = [] if instead_of is None else [Contact(role, *frame_range(*instead_of), planted=False)]
    return marking.set_contacts(armature, [*freed, contact], keep=planted is not None)


@stepped
def mark_pose(armature: bpy.types.Object, frame: float | None = None, *, whole: bool | None = True) -> Steps[Outcome]:
    """Make a keyed frame count as a whole pose, or as keys on some parts only, and update. None follows the rule."""
    require_posable(armature)
    return marking.mark_pose(armature, _frame(frame), _choice("whole", whole))


@stepped
def clear_marks(armature: bpy.types.Object) -> Steps[Outcome]:
    """Forget the action slot's timings, edited contacts and marked poses, and update the result."""
    require_posable(armature)
    return marking.clear(armature)


@stepped
def find_contacts(
    armature: bpy.types.Object, start: float | None = None, end: float | None = None
) -> Steps[list[Contact]]:
    """The intervals of frames over which each foot stands still on the floor, in the motion as it plays."""
    require_posable(armature)
    return marking.contacts_in_steps(armature, *frame_range(start, end))


def _frame(frame: float | None) -> float:
    return number("frame", bpy.context.scene.frame_current_final if frame is None else frame)


def _amount(name: str, value: object, lowest: float) -> float:
    if not lowest <= (amount := number(name, value)) <= 1:
        raise PoiseError(f"The {name} is {amount:g}. Give a number from {lowest} to 1.")
    return amount


def _choice(name: str, value: object) -> bool | None:
    if value is not None and not isinstance(value, bool):
        raise PoiseError(f"`{name}` is {value!r}. Give True, False or None.")
    return value


def _parts(armature: bpy.types.Object, names: object) -> list[str]:
    listed: list[Any] = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    chosen: set[str] = set()
    for name in listed:
        if isinstance(name, str) and name in (*PARTS, *GROUPS):
            chosen.update(GROUPS.get(name, [name]))
            continue
        rig = Rig.of(armature)
        try:
            chosen.add(rig.part_of(rig.role_of(name)))
        except PoiseError:
            known = ", ".join((*PARTS, *GROUPS))
            raise PoiseError(f"{name!r} is no part of the body. Name a mapped bone, or one of: {known}.") from None
    if not chosen:
        raise PoiseError("No part of the body is chosen. Choose at least one.")
    return [part for part in PARTS if part in chosen]
