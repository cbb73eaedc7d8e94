"""The transform channels of bones and objects, as columns of one table."""

from collections.abc import Mapping, Sequence

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion.rotation_modes import AXIS_ANGLE, QUATERNION

Channel = tuple[str, int]  # data path from the object, array index
Channels = dict[Channel, Array]

# Euler angles leave their last column unused.
LOCATION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)
COLUMNS = 10
TRANSFORMS = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")


def properties(mode: str) -> tuple[tuple[str, slice], ...]:
    """The properties that count in a rotation mode, and their columns."""
    turning = {QUATERNION: "rotation_quaternion", AXIS_ANGLE: "rotation_axis_angle"}.get(mode)
    rotation = (turning, ROTATION) if turning else ("rotation_euler", slice(3, 6))
    return ("location", LOCATION), rotation, ("scale", SCALE)


def bone_path(name: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(name)}"]'


def columns_of(prefix: str, mode: str) -> dict[Channel, int]:
    return {
        (prefix + name, index): column
        for name, span in properties(mode)
        for index, column in enumerate(range(span.start, span.stop))
    }


def set_channels(armature: bpy.types.Object, values: Mapping[Channel, float]) -> None:
    by_path: dict[str, dict[int, float]] = {}
    for (path, index), value in values.items():
        by_path.setdefault(path, {})[index] = value
    for path, changes in by_path.items():
        vector = armature.path_resolve(path)
        vector[:] = [changes.get(index, old) for index, old in enumerate(vector[:])]


def rest_values(modes: Sequence[str]) -> Array:
    """(len(modes), COLUMNS) of no transform at all."""
    rotations = {QUATERNION: (1, 0, 0, 0), AXIS_ANGLE: (0, 0, 1, 0)}
    return np.array([(0, 0, 0, *rotations.get(mode, (0, 0, 0, 0)), 1, 1, 1) for mode in modes], dtype=float)
