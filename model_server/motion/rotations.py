"""Rotation matrices, (..., 3, 3), over any leading shape.

scipy's Rotation does quaternions and Euler angles elsewhere. The functions here sit in solver
loops, where its cost per call and its flat batches would dominate.
"""

import numpy as np

from ..arrays import Array

IDENTITY = np.eye(3)
UP = np.array([0.0, 0.0, 1.0])
TINY = 1e-12
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
_CROSS_BASIS = np.cross(IDENTITY[None], IDENTITY[:, None]).reshape(3, 9)
_SKEW_AND_TRACE = np.concatenate([_CROSS_BASIS, IDENTITY.reshape(1, 9)]).T / 2
_SUM = np.ones((3, 1))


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
    return a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)


def skew(vectors: Array) -> Array:
    """The matrices with `skew(a) @ b == cross(a, b)`."""
    return (vectors @ _CROSS_BASIS).reshape(*vectors.shape, 3)


def inverse(rotations: Array) -> Array:
    return rotations.swapaxes(-1, -2)


def apply(rotations: Array, vectors: Array) -> Array:
    return np.einsum("...ij,...j->...i", rotations, vectors)


def exp(rotation_vectors: Array) -> Array:
    """Matrices from axis times angle, in radians."""
    angle = np.maximum(length(rotation_vectors), TINY)
    axis = skew(rotation_vectors / angle)
    angle = angle[..., None]
    return IDENTITY + np.sin(angle) * axis + (1 - np.cos(angle)) * (axis @ axis)


def log(rotations: Array) -> Array:
    """Axis times angle, with the angle in [0, pi]."""
    parts = rotations.reshape(-1, 9) @ _SKEW_AND_TRACE
    sine_axis, cosine = parts[:, :3], parts[:, 3:] - 0.5
    sine = length(sine_axis)
    axis = sine_axis / (sine + TINY)
    if cosine.size and cosine.min() < -0.99:
        # The skew part vanishes near pi; the symmetric part still holds the axis.
        near = cosine[:, 0] < -0.99
        flat = rotations.reshape(-1, 3, 3)[near]
        outer = (flat + inverse(flat)) / 2 - cosine[near, :, None] * IDENTITY
        best = unit(outer[np.arange(len(outer)), np.einsum("nii->ni", outer).argmax(axis=1)])
        axis[near] = np.where(dot(best, sine_axis[near]) < 0, -best, best)
    return (axis * np.arctan2(sine, cosine)).reshape(rotations.shape[:-1])


def slerp(start: Array, end: Array, share: Array | float) -> Array:
    """The shortest way from `start` (share 0) to `end` (share 1). `share` has the leading shape."""
    return exp(log(end @ inverse(start)) * np.asarray(share)[..., None]) @ start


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
    return exp(np.asarray(angles)[..., None] * UP)


def from_axes(first: Array, second: Array) -> Array:
    """The rotation whose X axis is `first` and whose Y axis is nearest to `second`."""
    x = unit(first)
    x = x + IDENTITY[0] * (dot(x, x) < 0.5)
    y: Array = second - dot(x, second) * x
    parallel = dot(y, y) < 1e-18
    y = unit(np.where(parallel, perpendicular(x), y) if parallel.any() else y)
    frames = np.empty((*y.shape, 3))
    frames[..., 0], frames[..., 1], frames[..., 2] = x, y, cross(x, y)
    return frames


def heading(rotations: Array) -> Array:
    """The angle about Z of a body whose X axis points to its left.

    It is the twist about Z, plus the left axis alone, which still tells the heading in a somersault.
    """
    sine = 2 * rotations[..., 1, 0] - rotations[..., 0, 1]
    cosine = 2 * rotations[..., 0, 0] + rotations[..., 1, 1]
    return np.arctan2(sine, cosine)
