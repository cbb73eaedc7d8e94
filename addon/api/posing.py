"""Posing one frame, and pins."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import bpy

from ...model_server.errors import PoiseError
from ..scene import hands, world
from ..scene.pose_request import names_in, read_request
from ..scene.posing import mirror_armature, pose_armature
from ..scene.stance import Stance
from .arguments import frame_range, number, require_posable
from .pass_function import Request, pass_function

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

    Targets are named by role, by bone, or as in "index.tip.L". On a creature, any bone will do.
    A place may also be an object or a pose bone.
    `rotations` are the bones' orientations in the world. `look_at` gives places for "head", "chest" or "hips" to
    face. `pins` fixes joints, where they end up, to objects or pose bones; later calls keep them there until they
    are pinned to None. `balance` brings the weight over the feet. The pose as it stands is kept as far as all
    this allows, unless `keep_pose` is off. `key` also keys the result on the current frame.
    """
    require_posable(armature)
    stance = Stance.of(armature, floor, bones=names_in(targets, rotations, pins))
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
    require_posable(armature)
    amounts = {name: number(name, value) for name, value in (("curl", curl), ("spread", spread)) if value is not None}
    hands.set_shape(armature, _side(side), amounts, key=key)


def mirror_pose(armature: bpy.types.Object, *, side: str | None = None, key: bool = False) -> None:
    """Flip the pose where it stands. With `side`, "L" or "R", copy that side onto the other instead."""
    require_posable(armature)
    mirror_armature(armature, None if side is None else _side(side), key=key)


@pass_function
def follow_pins(
    armature: bpy.types.Object,
    start: float | None = None,
    end: float | None = None,
    *,
    floor: bpy.types.Object | float | None = None,
) -> Request:
    """Keep pinned joints on their props from one key pose to the next, with generated keys."""
    require_posable(armature)
    return Request(armature, "pins", *frame_range(start, end), {"floor": world.choose_floor(floor)})


def _side(side: object) -> str:
    if not isinstance(side, str) or side not in ("L", "R"):
        raise PoiseError(f'The side is {side!r}. Give "L" or "R".')
    return side
