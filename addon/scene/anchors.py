"""The props and bones that points are pinned to. A pin is only data: nothing is constrained."""

from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.motion import rotations as rot
from .held import Pin
from .layout import orientations
from .requirements import Missing

_KINDS = (bpy.types.Object, bpy.types.PoseBone)


def pin_to(anchor: Any, armature: bpy.types.Object, point: Array, rotation: Array, matrix: Array | None = None) -> Pin:
    """Fix a place and a rotation in the world to an object or a pose bone, as that stands now or has this `matrix`."""
    if not is_anchor(anchor):
        raise PoiseError(f"Cannot pin to {anchor!r}. Give an object or a pose bone.")
    owner = anchor.id_data
    if owner == armature:
        raise PoiseError(f'"{owner.name}" cannot be pinned to itself. Choose a prop or another character.')
    matrix = matrix_of(anchor) if matrix is None else matrix
    if not abs(np.linalg.det(matrix)) > 0:
        raise PoiseError(f'"{anchor.name}" is scaled to nothing. Give it a size before pinning to it.')
    local = np.linalg.solve(matrix[:3, :3], point - matrix[:3, 3])
    turn = rot.inverse(orientations(matrix)) @ rotation
    return Pin(owner.name, "" if anchor == owner else anchor.name, tuple(local.tolist()), tuple(turn.ravel().tolist()))


def is_anchor(candidate: object) -> bool:
    return isinstance(candidate, _KINDS)


def anchor_of(pin: Pin) -> Any:
    """The object or pose bone, or None if it was renamed or deleted."""
    return _find(pin.target, pin.bone)


def named_anchor(target: str, bone: str) -> Any:
    if (anchor := _find(target, bone)) is None:
        missing = f'bone "{bone}" on "{target}"' if _find(target, "") else f'object "{target}"'
        raise Missing(
            f"There is no {missing} to pin to. Choose a prop, or another character and its bone, and pin again. "
            "Clear Generated takes an old pin off its frames."
        )
    return anchor


def matrix_of(anchor: Any, depsgraph: bpy.types.Depsgraph | None = None) -> Array:
    """(4, 4) in the world: as it stands, or as a depsgraph has evaluated it."""
    try:
        owner = anchor.id_data.evaluated_get(depsgraph) if depsgraph else anchor.id_data
        is_bone = isinstance(anchor, bpy.types.PoseBone)
        return np.array(owner.matrix_world @ owner.pose.bones[anchor.name].matrix if is_bone else owner.matrix_world)
    except ReferenceError as error:
        raise PoiseError("That object was deleted, or replaced by an undo. Look it up again.") from error


def place_of(pin: Pin, matrix: Array) -> tuple[Array, Array]:
    """The pin's world position and rotation, for an anchor with this (..., 4, 4) matrix."""
    point = rot.apply(matrix[..., :3, :3], np.array(pin.point)) + matrix[..., :3, 3]
    return point, orientations(matrix) @ np.reshape(pin.turn, (3, 3))


def _find(target: str, bone: str) -> Any:
    owner = bpy.data.objects.get(target)
    if owner is None or not owner.users_scene:
        return None
    return (owner.pose.bones.get(bone) if owner.pose else None) if bone else owner
