"""The arguments of `auto_pose`, checked and put in terms of roles."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from mathutils import Euler, Quaternion

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.motion import rotations as rot
from . import anchors
from .handles import AIM, POINT, TIPS, Handle
from .stance import Goals, Stance

FACING = ("head", "chest", "hips")


@dataclass(frozen=True)
class Request:
    goals: Goals
    tips: dict[str, Array]
    pins: dict[Handle, Any]  # an object or a pose bone; None lets go


def read_request(stance: Stance, targets: Any, rotations: Any, look_at: Any, pins: Any, balance: bool) -> Request:
    goals, tips, rig = Goals(balance=balance), dict[str, Array](), stance.rig
    for name, target in _items("targets", targets):
        if name in TIPS:
            tips[name] = _point(name, target)
        else:
            _add(goals.points, name, rig.role_of(name), _point(name, target))
    for name, rotation in _items("rotations", rotations):
        _add(goals.rotations, name, rig.role_of(name), _from_t_pose(stance, name, _rotation(name, rotation)))
    for name, target in _items("look_at", look_at):
        if (role := rig.role_of(name)) not in FACING or role in goals.rotations:
            raise PoiseError(f'"{name}" cannot look at a point. Use head, chest or hips, and give it no rotation.')
        _add(goals.look_at, name, role, _point(name, target))
    pinned = {}
    for name, anchor in _items("pins", pins):
        role = rig.role_of(name)
        pinned[Handle(AIM if role in goals.look_at and role not in goals.points else POINT, role)] = anchor
        if anchor is None:
            pinned |= {Handle(kind, role): None for kind in (POINT, AIM)}
    return Request(goals, tips, pinned)


def names_in(*arguments: Any) -> list[str]:
    """The joints and bones that arguments name, before those are checked."""
    return [name for values in arguments if isinstance(values, Mapping) for name in values if isinstance(name, str)]


def _items(argument: str, values: Any) -> Iterator[tuple[str, Any]]:
    if values is not None and not isinstance(values, Mapping):
        raise PoiseError(f'{argument} is {values!r}. Give at least one target by its joint, as in {{"hand.L": ...}}.')
    for name, value in (values or {}).items():
        if not isinstance(name, str):
            raise PoiseError(f'{name!r} names no joint. Use a role such as "hand.L", or a bone\'s name.')
        yield name, value


def _add(goals: dict[str, Array], name: str, role: str, value: Array) -> None:
    if goals.setdefault(role, value) is not value and not np.array_equal(goals[role], value):
        raise PoiseError(f'"{name}" is {role}, which already has another target. Give each joint only one.')


def _point(name: str, target: Any) -> Array:
    point = anchors.matrix_of(target)[:3, 3] if anchors.is_anchor(target) else _numbers(target)
    if point.shape != (3,):
        raise PoiseError(f'The target of "{name}" is {target!r}. Give three finite numbers: x, y and z in the world.')
    return point


def _rotation(name: str, rotation: Any) -> Array:
    values = _numbers(rotation)
    if values.shape == (3,):
        return np.array((rotation if isinstance(rotation, Euler) else Euler(np.fmod(values, 2 * np.pi))).to_matrix())
    if values.shape == (4,) and values.any():
        return np.array(Quaternion(values / np.abs(values).max()).normalized().to_matrix())
    if values.shape in ((3, 3), (4, 4)) and np.linalg.matrix_rank(values[:3, :3]) == 3:
        return _nearest_rotation(values)
    raise PoiseError(f'The rotation of "{name}" is {rotation!r}. Give a quaternion, a matrix or three Euler angles.')


def _from_t_pose(stance: Stance, name: str, wanted: Array) -> Array:
    """The joint's rotation at which the named bone, or else the role's own, has the orientation `wanted`."""
    build, bones = stance.rig.build, stance.rig.armature.pose.bones
    role = stance.rig.role_of(name)
    own = build.layout.bones[build.joints.bones[stance.rig.anatomy.skeleton.index[role]]].name
    present = _nearest_rotation(anchors.matrix_of(bones[name if build.bone_roles.get(name) == role else own]))
    return wanted @ rot.inverse(present) @ stance.place(role)[1]


def _nearest_rotation(matrix: Array) -> Array:
    """Like Blender, it takes a mirrored matrix to be scaled by -1 on all axes."""
    left, _, right = np.linalg.svd(matrix[:3, :3])
    return left @ right * np.linalg.det(left @ right)


def _numbers(value: Any) -> Array:
    """Empty unless all are finite."""
    try:
        numbers = np.array(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        return np.zeros(0)
    return numbers if all(map(math.isfinite, numbers.ravel().tolist())) else np.zeros(0)
