"""Rotations as an animator's channels: quaternions, Euler angles in any order, axis and angle.

Values are (..., 4): (w, x, y, z), (x, y, z, unused) or (angle, x, y, z). Modes have Blender's names.
"""

import numpy as np

from ..arrays import Array
from . import rotations as rot

QUATERNION, AXIS_ANGLE = "QUATERNION", "AXIS_ANGLE"
# A rotation this near to the present one, in radians, is the present one.
SAME_ROTATION = 2e-7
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
    """The values (frames, bones, 4) of `change` @ `present`, with no flips from frame to frame.

    Frames that do not change keep their values, and the frames after them carry on from those.
    """
    matrices = change @ to_matrices(present, mode)
    kept = np.einsum("...ii", change) > 3 - SAME_ROTATION**2
    if mode == QUATERNION:
        # Interpolation shortens quaternions. Following that keeps a small turn a small change of values.
        values = _quaternions(matrices) * np.maximum(rot.length(present), SHORTEST)
    else:
        values = _axis_angles(matrices, present) if mode == AXIS_ANGLE else _euler_angles(matrices, present, mode)
    # A spin from a pose that is not animated passes through that pose, and must not be pulled back to it.
    kept &= (present != present[0]).any(axis=(0, 2)) | np.logical_and.accumulate(kept)
    return np.where(kept[..., None], present, _continuous(values, present, kept, mode))


def nudged(present: Array, change: Array, mode: str) -> Array:
    """As `turned`, but each frame on its own, as near to its present values as can be."""
    return turned(present.reshape(1, -1, 4), change.reshape(1, -1, 3, 3), mode).reshape(present.shape)


def _outer(first: Array, second: Array) -> Array:
    outer = np.einsum("...i,...j->...ij", first, second)
    return outer.reshape(*outer.shape[:-2], 16)


def _axes(mode: str) -> list[int]:
    return ["XYZ".index(letter) for letter in mode]


def _quaternions(matrices: Array) -> Array:
    outer = (matrices.reshape(-1, 9) @ _OUTER_TO_MATRIX.T).reshape(-1, 4, 4) + np.eye(4)
    surest = outer[np.arange(len(outer)), np.einsum("nii->ni", outer).argmax(axis=1)]
    return rot.unit(surest).reshape(*matrices.shape[:-2], 4)


def _axis_angles(matrices: Array, present: Array) -> Array:
    """No turn has no axis, and borrows that of an earlier frame."""
    vectors = rot.log(matrices)
    angles = rot.length(vectors)
    has_axis = angles > SAME_ROTATION
    axes = np.where(has_axis, rot.unit(vectors), present[..., 1:])[_latest(has_axis[..., 0])]
    return np.concatenate([angles, axes], axis=-1)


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


def _continuous(values: Array, present: Array, kept: Array, mode: str) -> Array:
    """Every rotation has a twin spelling, and angles repeat. Choose by the previous frame and the last kept one."""
    at_anchor = _latest(kept)
    swapped = np.zeros((*kept.shape, 1), dtype=bool)
    if mode == QUATERNION:
        swapped[1:] = np.logical_xor.accumulate(rot.dot(values[1:], values[:-1]) < 0)
        swapped ^= (swapped ^ (rot.dot(values, present) < 0))[at_anchor]
        return np.where(swapped, -values, values)

    periods = 2 * np.pi * np.array((1, 0, 0, 0) if mode == AXIS_ANGLE else (1, 1, 1, 0))

    def laps(gaps: Array) -> Array:
        return periods * np.round(gaps / (2 * np.pi))

    def prefers_twin(plain: Array, other: Array, reference: Array) -> Array:
        near, far = (gaps - laps(gaps) for gaps in (reference - other, reference - plain))
        return rot.dot(near, near) < rot.dot(far, far)

    twin = _twin(values, mode)
    swapped[1:] = np.logical_xor.accumulate(prefers_twin(values[1:], twin[1:], values[:-1]))
    values, twin = np.where(swapped, twin, values), np.where(swapped, values, twin)
    for spelling in (values, twin):
        spelling[1:] -= np.cumsum(laps(np.diff(spelling, axis=0)), axis=0)
        spelling += laps(present - spelling)[at_anchor]
    return np.where(prefers_twin(values, twin, present)[at_anchor], twin, values)


def _twin(values: Array, mode: str) -> Array:
    if mode == AXIS_ANGLE:
        return -values
    twin = values + np.array([np.pi, np.pi, np.pi, 0])
    middle = _axes(mode)[1]
    twin[..., middle] = np.pi - values[..., middle]
    return twin
