"""Rotations as an animator's channels: quaternions, Euler angles in any order, axis and angle.

Values are (..., 4): (w, x, y, z), (x, y, z, unused) or (angle, x, y, z). Modes have Blender's names.
"""

import numpy as np

from ..arrays import Array
from . import rotations as rot

QUATERNION, AXIS_ANGLE = "QUATERNION", "AXIS_ANGLE"
# A rotation this near to the present one, in radians, is the present one.
SAME_ROTATION = 1e-6
GIMBAL_LOCK = 1e-6
SHORTEST = 0.7  # halfway between two unit quaternions that are half a turn apart
CONJUGATE = np.array([1.0, -1.0, -1.0, -1.0])


def _product_table() -> Array:
    """(4, 4, 4): the quaternion product of each pair of units."""
    table = np.zeros((4, 4, 4))
    table[1:, 1:, 1:] = np.cross(rot.IDENTITY[:, None], rot.IDENTITY[None])
    table[1:, 1:, 0] = -rot.IDENTITY
    table[0], table[:, 0] = np.eye(4), np.eye(4)
    return table


_PRODUCT = _product_table()
_ROWS, _COLUMNS = np.divmod(np.arange(16), 4)
_UNITS = np.eye(4)
_SUM = np.ones((4, 1))
# A matrix is quadratic in its quaternion q, and so q q^T is linear in the matrix.
_SANDWICH = np.einsum("ajm,mbi,b->abij", _PRODUCT, _PRODUCT, CONJUGATE)[..., 1:, 1:]
_OUTER_TO_MATRIX = ((_SANDWICH + _SANDWICH.swapaxes(0, 1)) / 2).reshape(16, 9)


def multiply(first: Array, second: Array) -> Array:
    """The quaternion product."""
    return _outer(first, second) @ _PRODUCT.reshape(16, 4)


def power(quaternions: Array, exponent: Array) -> Array:
    """Unit quaternions with their angle, taken in [0, 2 pi], multiplied by `exponent` (..., 1)."""
    half_angle = exponent * np.arctan2(rot.length(quaternions[..., 1:]), quaternions[..., :1])
    return np.concatenate([np.cos(half_angle), np.sin(half_angle) * rot.unit(quaternions[..., 1:])], axis=-1)


def to_matrices(values: Array, mode: str) -> Array:
    if mode == QUATERNION:
        unit = rot.unit(values)
        unit[..., 1:2] += rot.dot(unit, unit) == 0  # as Blender reads a zero quaternion
        return (_outer(unit, unit).reshape(-1, 16) @ _OUTER_TO_MATRIX).reshape(*values.shape[:-1], 3, 3)
    if mode == AXIS_ANGLE:
        return rot.exp(values[..., :1] * rot.unit(values[..., 1:]))
    first, second, third = (rot.exp(values[..., axis, None] * rot.IDENTITY[axis]) for axis in _axes(mode))
    return third @ second @ first


def turned(present: Array, change: Array, mode: str) -> Array:
    """The values of `change` @ `present` that are nearest to `present`."""
    if mode == QUATERNION:
        return _turned_quaternions(present, change)
    matrices = change @ to_matrices(present, mode)
    values = _axis_angles(matrices, present) if mode == AXIS_ANGLE else _euler_angles(matrices, present, mode)
    values = np.where(_twin_is_nearer(values, present, mode), _twin(values, mode), values)
    is_kept = np.einsum("...ii", change) > 3 - SAME_ROTATION**2
    return np.where(is_kept[..., None], present, values + _laps(present - values, mode))


def without_flips(values: Array, present: Array, mode: str) -> Array:
    """The same rotations (frames, bones, 4), each spelt like the frame before.

    Frames that have their `present` values keep them, and the frames after them carry on from those.
    """
    kept = rot.length(values - present)[..., 0] == 0
    # A spin from a pose that is not animated passes through that pose, and must not be pulled back to it.
    kept &= (present != present[0]).any(axis=0).any(axis=-1) | np.logical_and.accumulate(kept)
    spelt = _with_borrowed_axes(values) if mode == AXIS_ANGLE else values
    swapped = np.zeros((*kept.shape, 1), dtype=bool)
    swapped[1:] = np.logical_xor.accumulate(_twin_is_nearer(spelt[1:], spelt[:-1], mode))
    anchors = _latest(kept)
    spelt = np.where(swapped ^ swapped[anchors], _twin(spelt, mode), spelt)
    if mode != QUATERNION:
        laps = np.cumsum(_laps(np.diff(spelt, axis=0, prepend=spelt[:1]), mode), axis=0)
        spelt -= laps - laps[anchors]
    return np.where(kept[..., None], present, spelt)


def _outer(first: Array, second: Array) -> Array:
    return first.take(_ROWS, -1) * second.take(_COLUMNS, -1)


def _axes(mode: str) -> list[int]:
    return ["XYZ".index(letter) for letter in mode]


def _turned_quaternions(present: Array, change: Array) -> Array:
    outer = change.reshape(-1, 9).dot(_OUTER_TO_MATRIX.T) + _UNITS.ravel()
    surest = outer.reshape(-1, 4).take(np.arange(0, 4 * len(outer), 4) + outer[:, ::5].argmax(1), 0)
    turn = surest / np.copysign(np.sqrt((surest * surest).dot(_SUM)), surest[:, :1])
    turn[outer[:, 0] > 4 - SAME_ROTATION**2] = _UNITS[0]
    start = present.reshape(-1, 4)
    if np.count_nonzero((size := (start * start).dot(_SUM)) < SHORTEST**2):
        # Interpolation shortens quaternions. Following that keeps a small turn a small change of values.
        longer = np.where(size == 0, _UNITS[1], rot.unit(start)) * SHORTEST
        start = np.where((size < SHORTEST**2) & (turn[:, :1] < 1), longer, start)
    return multiply(turn, start).reshape(present.shape)


def _axis_angles(matrices: Array, present: Array) -> Array:
    vectors = rot.log(matrices)
    angles = rot.length(vectors)
    return np.concatenate([angles, np.where(angles < SAME_ROTATION, present[..., 1:], rot.unit(vectors))], axis=-1)


def _with_borrowed_axes(values: Array) -> Array:
    """No turn has no axis of its own, and takes that of an earlier frame."""
    has_axis = np.abs(np.sin(values[..., 0] / 2)) > SAME_ROTATION
    return np.concatenate([values[..., :1], values[..., 1:][_latest(has_axis)]], axis=-1)


def _latest(marked: Array) -> tuple[Array, Array]:
    """An index that gives each frame and bone the last marked frame, or the first if that comes later."""
    frames = np.where(marked, np.arange(len(marked))[:, None], marked.argmax(axis=0))
    return np.maximum.accumulate(frames), np.arange(marked.shape[1])


def _euler_angles(matrices: Array, present: Array, mode: str) -> Array:
    """In gimbal lock the first angle stays as it is, where scipy's would warn and jump to zero."""
    i, j, k = _axes(mode)
    sign = 1 if (j - i) % 3 == 1 else -1
    cosine = np.hypot(matrices[..., i, i], matrices[..., j, i])
    first = np.arctan2(sign * matrices[..., k, j], matrices[..., k, k])
    angles = np.zeros_like(present)
    angles[..., i] = np.where(cosine < GIMBAL_LOCK, present[..., i], first)
    angles[..., j] = np.arctan2(-sign * matrices[..., k, i], cosine)
    rest = matrices @ rot.exp(-angles[..., i, None] * rot.IDENTITY[i])
    angles[..., k] = np.arctan2(-sign * rest[..., i, j], rest[..., j, j])
    return angles


def _laps(gaps: Array, mode: str) -> Array:
    """The whole turns in differences of values."""
    is_angle = {QUATERNION: (0, 0, 0, 0), AXIS_ANGLE: (1, 0, 0, 0)}.get(mode, (1, 1, 1, 0))
    return np.round(gaps / (2 * np.pi)) * (2 * np.pi * np.array(is_angle))


def _twin_is_nearer(values: Array, reference: Array, mode: str) -> Array:
    if mode == QUATERNION:
        return rot.dot(values, reference) < 0
    twin, plain = (gaps - _laps(gaps, mode) for gaps in (reference - _twin(values, mode), reference - values))
    return rot.dot(twin, twin) < rot.dot(plain, plain)


def _twin(values: Array, mode: str) -> Array:
    """The other spelling that every rotation has."""
    if mode in (QUATERNION, AXIS_ANGLE):
        return -values
    twin = values + np.array([np.pi, np.pi, np.pi, 0])
    middle = _axes(mode)[1]
    twin[..., middle] = np.pi - values[..., middle]
    return twin
