"""Poise's public functions. Each has an operator of the same name under `bpy.ops.poise`.

Frames default to the scene's range and positions are in world space. A refusal raises `PoiseError`
and leaves the scene as it was. `floor` is an object or a height; without one, the sidebar's floor
object counts, and without that, the level at which the character's feet stand.
"""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import bpy

from ..model_server.errors import PoiseError
from .character import add_character
from .retargeting import retarget
from .scene import hands, replay, world
from .scene.mapping import map_rig
from .scene.pose_request import read_request
from .scene.posing import mirror_armature, pose_armature
from .scene.replay import Outcome
from .scene.requirements import why_not_posable
from .scene.stance import Stance

__all__ = [
    "add_character",
    "auto_pose",
    "follow_pins",
    "inbetween",
    "map_rig",
    "mirror_pose",
    "physics",
    "retarget",
    "revert",
    "shape_hand",
    "update",
]

Anchor: TypeAlias = bpy.types.Object | bpy.types.PoseBone
Place: TypeAlias = Sequence[float] | Anchor


def auto_pose(
    armature: bpy.types.Object,
    targets: Mapping[str, Place],
    *,
    key: bool = False,
    keep_pose: bool = True,
    floor: bpy.types.Object | float | None = None,
    rotations: Mapping[str, Any] | None = None,
    look_at: Mapping[str, Place] | None = None,
    pins: Mapping[str, Anchor | None] | None = None,
    balance: bool = False,
) -> None:
    """Pose the whole body so that joints reach `targets`, as in `{"hand.L": (x, y, z)}`, or come as near as they can.

    Targets are named by role, by bone, or as in "index.tip.L". A place may also be an object or a pose bone.
    `rotations` are the bones' orientations in the world. `look_at` gives places for "head", "chest" or "hips" to
    face. `pins` fixes joints, where they end up, to objects or pose bones; later calls keep them there until they
    are pinned to None. `balance` brings the weight over the feet. The pose as it stands is kept as far as all
    this allows, unless `keep_pose` is off. `key` also keys the result on the current frame.
    """
    _require_posable(armature)
    stance = Stance.of(armature, floor)
    request = read_request(stance, targets, rotations, look_at, pins, bool(balance))
    pose_armature(stance, request, key=key, keep_pose=keep_pose)


def shape_hand(
    armature: bpy.types.Object,
    side: str,
    *,
    curl: float | None = None,
    spread: float | None = None,
    key: bool = False,
) -> None:
    """Curl and spread the fingers of hand "L" or "R". What is left out stays as it is."""
    _require_posable(armature)
    amounts = {name: _number(name, value) for name, value in (("curl", curl), ("spread", spread)) if value is not None}
    hands.set_shape(armature, _side(side), amounts, key=key)


def mirror_pose(armature: bpy.types.Object, *, side: str | None = None, key: bool = False) -> None:
    """Flip the pose where it stands. With `side`, "L" or "R", copy that side onto the other instead."""
    _require_posable(armature)
    mirror_armature(armature, None if side is None else _side(side), key=key)


def follow_pins(
    armature: bpy.types.Object,
    start: float | None = None,
    end: float | None = None,
    *,
    floor: bpy.types.Object | float | None = None,
) -> Outcome:
    """Keep pinned joints on their props from one key pose to the next, with generated keys."""
    _require_posable(armature)
    return replay.run_pass(armature, "pins", *_frame_range(start, end), {"floor": world.choose_floor(floor)})


def inbetween(
    armature: bpy.types.Object,
    start: float | None = None,
    end: float | None = None,
    *,
    floor: bpy.types.Object | float | None = None,
    every_frame: bool = False,
    tolerance: float | None = None,
    root_motion: bool = False,
) -> Outcome:
    """Fill the gaps between the key poses with generated keys.

    `tolerance` is how far a fitted curve may move the body, in scene units; it defaults to a share of
    the character's size. `every_frame` keys every frame instead. `root_motion` puts the travel on the root bone.
    """
    _require_posable(armature)
    if tolerance is not None and _number("tolerance", tolerance) <= 0:
        raise PoiseError(f"The tolerance is {tolerance}. Give a distance above zero, or None.")
    settings = {
        "floor": world.choose_floor(floor),
        "every_frame": bool(every_frame),
        "tolerance": None if tolerance is None else float(tolerance),
        "root_motion": bool(root_motion),
    }
    return replay.run_pass(armature, "inbetween", *_frame_range(start, end), settings)


def physics(
    armature: bpy.types.Object,
    start: float | None = None,
    end: float | None = None,
    *,
    floor: bpy.types.Object | float | None = None,
    strength: float = 1.0,
) -> Outcome:
    """Make the motion obey the scene's gravity, momentum and balance. Keys may move; `revert` puts them back.

    `strength` runs from 0, no change, to 1.
    """
    _require_posable(armature)
    settings = {"floor": world.choose_floor(floor), "strength": _number("strength", strength)}
    return replay.run_pass(armature, "physics", *_frame_range(start, end), settings)


def update(armature: bpy.types.Object) -> Outcome:
    """Run the action slot's passes again from the animator's keys, holding the poses that they have edited since."""
    _require_posable(armature)
    return replay.update(armature)


def revert(armature: bpy.types.Object) -> None:
    """Undo all passes: the curves are the animator's again, with the edits that they have made since."""
    _require_posable(armature)
    replay.revert(armature)


def _require_posable(armature: object) -> None:
    if reason := why_not_posable(armature):
        raise PoiseError(reason)


def _frame_range(start: float | None, end: float | None) -> tuple[float, float]:
    scene = bpy.context.scene
    first = _number("start frame", scene.frame_start if start is None else start)
    last = _number("end frame", scene.frame_end if end is None else end)
    if last <= first:
        raise PoiseError(f"The range {first:g} to {last:g} is empty. Choose an end frame after the start frame.")
    return first, last


def _side(side: object) -> str:
    if not isinstance(side, str) or side not in ("L", "R"):
        raise PoiseError(f'The side is {side!r}. Give "L" or "R".')
    return side


def _number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise PoiseError(f"The {name} is {value!r}. Give a finite number.")
    return float(value)
