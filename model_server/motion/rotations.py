"""Rotation matrices, (..., 3, 3), over any leading shape.

scipy's Rotation does quaternions and Euler angles elsewhere. The functions here sit in solver
loops, where its cost per call and its flat batches would dominate. For one pose, the number of numpy
calls is the whole cost, so they use few, and avoid those that numpy wraps in Python.
"""

from typing import Any

import numpy as np

from ..arrays import Array

IDENTITY = np.eye(3)
UP = np.array([0.0, 0.0, 1.0])
TINY = 1e-12
_NEXT_THEN_LAST, _LAST_THEN_NEXT = np.array([1, 2, 0, 2, 0, 1]), np.array([2, 0, 1, 1, 2, 0])
_CROSS_BASIS = np.cross(IDENTITY[None], IDENTITY[:, None]).reshape(3, 9)
_SKEW_AND_TRACE = np.concatenate([_CROSS_BASIS, IDENTITY.reshape(1, 9)]).T / 2
_SUM = np.ones((3, 1))
_ABOUT_Z = np.array([[1.0, 0, 0, 0, 1, 0, 0, 0, 0], _CROSS_BASIS[2]])
_FEW_VECTORS = 600


def _quaternion_table() -> Array:
    """(16, 10): from the outer product of a quaternion (x, y, z, w), its matrix times its squared length, and that."""
    table = np.zeros((4, 4, 10))
    table[:3, :3, :9] = 2 * np.eye(9).reshape(3, 3, 9) - IDENTITY[..., None] * IDENTITY.ravel()
    table[:3, 3, :9], table[3, 3, :9], table[..., 9] = 2 * _CROSS_BASIS, IDENTITY.ravel(), np.eye(4)
    return table.reshape(16, 10)


_FROM_QUATERNION = _quaternion_table()


def dot(a: Array, b: Array) -> Array:
    """Dot product over the last axis, kept as (..., 1) so that it broadcasts over vectors."""
    products = a * b
    return products @ (_SUM if products.shape[-1] == 3 else np.ones((products.shape[-1], 1)))


def length(vectors: Array) -> Array:
    """Euclidean length, kept as (..., 1)."""
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Array) -> Array:
    """Vectors scaled to length one; zero stays zero."""
    return vectors / np.maximum(length(vectors), TINY)


def cross(a: Array, b: Array) -> Array:
    """`np.cross` without its set-up cost."""
    products = a.take(_NEXT_THEN_LAST, -1) * b.take(_LAST_THEN_NEXT, -1)
    return products[..., :3] - products[..., 3:]


def skew(vectors: Array) -> Array:
    """The matrices with `skew(a) @ b == cross(a, b)`."""
    return (vectors @ _CROSS_BASIS).reshape(*vectors.shape, 3)


def inverse(rotations: Array) -> Array:
    return rotations.swapaxes(-1, -2)


def apply(rotations: Array, vectors: Array) -> Array:
    if rotations.size < 3 * _FEW_VECTORS and vectors.size < _FEW_VECTORS:
        return (rotations @ vectors[..., None])[..., 0]
    return np.einsum("...ij,...j->...i", rotations, vectors)


def compose(outer: Array, inner: Array) -> Array:
    """`outer @ inner`, for stacks that may be long."""
    if outer.size < _FEW_VECTORS and inner.size < _FEW_VECTORS:
        return outer @ inner
    # Summing backward keeps numpy 1 from calling BLAS for each tiny matrix, which takes four times as long.
    return outer[..., ::-1] @ inner[..., ::-1, :]


def exp(rotation_vectors: Array) -> Array:
    """Matrices from axis times angle, in radians."""
    angle = np.maximum(length(rotation_vectors), TINY)
    axis = skew(rotation_vectors / angle)
    angle = angle[..., None]
    return IDENTITY + np.sin(angle) * axis + (1 - np.cos(angle)) * compose(axis, axis)


def nudge(steps: Array) -> Array:
    """(n, 3, 3) exact rotations that agree with `exp` to second order, for half its cost: the Cayley map."""
    return _from_quaternions(steps, 2.0)


def _from_quaternions(vectors: Array, scalars: Array | float) -> Array:
    """From (n, 3) and (n, 1), at any length."""
    whole = np.empty((len(vectors), 4))
    whole[:, :3], whole[:, 3:] = vectors, scalars
    parts = (whole[:, :, None] * whole[:, None]).reshape(-1, 16).dot(_FROM_QUATERNION)
    return (parts[:, :9] / parts[:, 9:]).reshape(-1, 3, 3)


def log(rotations: Array) -> Array:
    """Axis times angle, with the angle in [0, pi]."""
    parts = rotations.reshape(-1, 9).dot(_SKEW_AND_TRACE)
    sine_axis, cosine = parts[:, :3], parts[:, 3:] - 0.5
    sine = np.sqrt((sine_axis * sine_axis).dot(_SUM))
    axis = sine_axis / (sine + TINY)
    if len(near := (cosine < -0.99).nonzero()[0]):
        # The skew part vanishes near pi; the symmetric part still holds the axis.
        flat = rotations.reshape(-1, 3, 3)[near]
        outer = (flat + inverse(flat)) / 2 - cosine[near, :, None] * IDENTITY
        best = unit(outer[np.arange(len(outer)), np.einsum("nii->ni", outer).argmax(axis=1)])
        axis[near] = np.where(dot(best, sine_axis[near]) < 0, -best, best)
    return (axis * np.arctan2(sine, cosine)).reshape(rotations.shape[:-1])


def power(rotations: Array, shares: Array | list[float] | float) -> Array:
    """The same turns, with their angles multiplied by `shares`, which broadcasts against the leading shape."""
    shares = np.asarray(shares)[..., None]
    if rotations.ndim == 3 and shares.ndim < 3 and len(shares) in (1, len(rotations)):  # one pose, in fewer calls
        parts = rotations.reshape(-1, 9).dot(_SKEW_AND_TRACE)
        sine_axis = parts[:, :3]
        if not np.count_nonzero((cosine := parts[:, 3:] - 0.5) < -0.99):
            sine = np.sqrt((sine_axis * sine_axis).dot(_SUM)) + TINY
            half = np.arctan2(sine, cosine) * (shares / 2)
            return _from_quaternions(sine_axis * (np.sin(half) / sine), np.cos(half))
    return exp(log(rotations) * shares)


def slerp(start: Array, end: Array, share: Array | list[float] | float) -> Array:
    """The shortest way from `start` (share 0) to `end` (share 1). `share` has the leading shape."""
    return compose(power(compose(end, inverse(start)), share), start)


def perpendicular(vectors: Array) -> Array:
    """Some unit vector at right angles to each vector."""
    return unit(cross(vectors, IDENTITY[np.abs(vectors).argmin(axis=-1)]))


def between(source: Array, target: Array) -> Array:
    """The smallest rotation that turns the direction `source` to `target`; none if either is zero."""
    source, target = np.broadcast_arrays(unit(source), unit(target))
    normal, cosine = cross(source, target), dot(source, target)
    sine = length(normal)
    opposite = (sine < 1e-9) & (cosine < 0)
    if opposite.any():
        normal = np.where(opposite, perpendicular(source), normal)
    return exp(unit(normal) * np.arctan2(sine, cosine + 0.0))


def about_z(angles: Array | float) -> Array:
    turns = np.cos(angles)[..., None] * _ABOUT_Z[0] + np.sin(angles)[..., None] * _ABOUT_Z[1]
    turns[..., 8] = 1
    return turns.reshape(*turns.shape[:-1], 3, 3)


def from_axes(first: Array, second: Array) -> Array:
    """The rotation whose X axis is `first` and whose Y axis is nearest to `second`."""
    size = (first * first) @ _SUM
    if np.count_nonzero(is_zero := size < TINY**2):
        first, size = first + IDENTITY[0] * is_zero, size + is_zero
    x = first / np.sqrt(size)
    y: Array = second - (x * second) @ _SUM * x
    size = (y * y) @ _SUM
    if np.count_nonzero(is_parallel := size < 1e-18):
        y, size = np.where(is_parallel, perpendicular(x), y), size + is_parallel
    y = y / np.sqrt(size)
    frames = np.empty((*y.shape, 3))
    frames[..., 0], frames[..., 1], frames[..., 2] = x, y, cross(x, y)
    return frames


def wrapped(angles: Any) -> Any:
    """The same angles from -pi to pi."""
    return (angles + np.pi) % (2 * np.pi) - np.pi


def heading(rotations: Array) -> Array:
    """The angle about Z of a body whose X axis points to its left.

    It is the twist about Z, plus the left axis alone, which still tells the heading in a somersault.
    """
    sine = 2 * rotations[..., 1, 0] - rotations[..., 0, 1]
    cosine = 2 * rotations[..., 0, 0] + rotations[..., 1, 1]
    return np.arctan2(sine, cosine)
