"""Poise's public functions. Each has an operator of the same name under `bpy.ops.poise`.

Frames default to the scene's range and positions are in world space. A refusal raises `PoiseError`
and leaves the scene as it was. `floor` is an object or a height; without one, the sidebar's floor
object counts, and without that, the level at which the character's feet stand.
"""

import math
from collections.abc import Mapping, Sequence
from numbers import Real

import bpy

from ..model_server.errors import PoiseError
from .character import add_character
from .retargeting import retarget
from .scene import replay, world
from .scene.mapping import map_rig
from .scene.posing import pose_armature
from .scene.replay import Outcome
from .scene.requirements import why_not_posable

__all__ = ["add_character", "auto_pose", "inbetween", "map_rig", "physics", "retarget", "revert", "update"]


def auto_pose(
    armature: bpy.types.Object,
    targets: Mapping[str, Sequence[float]],
    *,
    key: bool = False,
    keep_pose: bool = True,
    floor: bpy.types.Object | float | None = None,
) -> None:
    """Pose the whole body so that joints reach `targets`, as in `{"hand.L": (x, y, z)}`, or come as near as they can.

    Targets are named by role or by bone. The pose as it stands is kept as far as they allow, unless
    `keep_pose` is off. `key` also keys the result on the current frame.
    """
    _require_posable(armature)
    pose_armature(armature, targets, key=key, keep_pose=keep_pose, floor=world.choose_floor(floor))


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


def _number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise PoiseError(f"The {name} is {value!r}. Give a finite number.")
    return float(value)
