"""AutoPose on an armature."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.motion.contacts import find_floor
from ...model_server.posing.solve import solve_pose
from . import world
from .mapping import remember
from .pose_keys import key_whole_pose
from .requirements import why_read_only
from .rig import Rig


def pose_armature(armature: bpy.types.Object, targets: Any, *, key: bool, keep_pose: bool, floor: world.Floor) -> None:
    rig = Rig.of(armature)
    points = _points_by_role(rig, targets)
    if key and (reason := why_read_only(armature)):
        raise PoiseError(reason)
    sample = rig.read(None)
    if floor is None:  # one pose cannot tell a raised floor from a jump
        level = min(sample.floor, find_floor(rig.body, sample.motion, sample.floor))
    else:
        level = world.floor_height(floor, sample.motion.root[0])
    channels = rig.solve(sample, solve_pose(rig.body, sample.motion, points, floor=level, keep_pose=keep_pose))
    if key:
        key_whole_pose(armature, bpy.context.scene.frame_current_final, sample.channels, channels)
    rig.set_pose(channels)
    remember(armature)


def _points_by_role(rig: Rig, targets: Any) -> dict[str, Array]:
    if not isinstance(targets, Mapping) or not targets:
        raise PoiseError('AutoPose needs at least one target. Give them as in {"hand.L": (0.4, -0.3, 1.2)}.')
    points: dict[str, Array] = {}
    for name, target in targets.items():
        if not isinstance(name, str):
            raise PoiseError(f'{name!r} names no joint. Use a role such as "hand.L", or a bone\'s name.')
        role, point = rig.role_of(name), _point(name, target)
        if not np.array_equal(points.setdefault(role, point), point):
            raise PoiseError(f'"{name}" is {role}, which already has another target. Give each joint only one.')
    return points


def _point(name: str, target: Any) -> Array:
    try:
        point = np.array(target, dtype=float)
    except (TypeError, ValueError, OverflowError):
        point = np.zeros(0)
    if point.shape != (3,) or not np.isfinite(point).all():
        raise PoiseError(f'The target of "{name}" is {target!r}. Give three finite numbers: x, y and z in the world.')
    return point
