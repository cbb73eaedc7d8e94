"""Nearest points and crossings of segments and triangles. Leading shapes broadcast; triangles are (..., 3, 3)."""

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot

_NEXT = [1, 2, 0]


def along_segments(points: Array, starts: Array, spans: Array) -> Array:
    """(..., 1) how far along each segment, from 0 to 1, it is nearest to the point."""
    return (rot.dot(points - starts, spans) / np.maximum(rot.dot(spans, spans), rot.TINY)).clip(0, 1)


def on_triangles(points: Array, corners: Array) -> Array:
    """(..., 3) the nearest point of each triangle. One without area counts as its edges."""
    edges, arms = corners[..., _NEXT, :] - corners, points[..., None, :] - corners
    normals = rot.unit(rot.cross(edges[..., 0, :], edges[..., 1, :]))
    is_over = (rot.dot(rot.cross(normals[..., None, :], edges), arms) > 0).all(axis=-2)
    aside = arms - along_segments(points[..., None, :], corners, edges) * edges
    to_edge = np.take_along_axis(aside, rot.dot(aside, aside).argmin(axis=-2)[..., None], axis=-2)[..., 0, :]
    return points - np.where(is_over, rot.dot(arms[..., 0, :], normals) * normals, to_edge)


def nearest_to_edges(starts: Array, spans: Array, corners: Array) -> Array:
    """(..., 1) how far along each segment, from 0 to 1, it comes nearest to an edge of the triangle."""
    starts, spans, edges = starts[..., None, :], spans[..., None, :], corners[..., _NEXT, :] - corners
    square = rot.cross(spans, edges)
    shares = rot.dot(rot.cross(corners - starts, edges), square) / np.maximum(rot.dot(square, square), rot.TINY)
    on_edges = corners + along_segments(starts + shares.clip(0, 1) * spans, corners, edges) * edges
    shares = along_segments(on_edges, starts, spans)
    gaps = starts + shares * spans - on_edges
    return np.take_along_axis(shares[..., 0], rot.dot(gaps, gaps).argmin(axis=-2), axis=-1)


def crosses(starts: Array, ends: Array, corners: Array) -> Array:
    """(...,) whether each segment passes through the triangle."""
    arms = corners - starts[..., None, :]
    normals = rot.cross(arms[..., 1, :] - arms[..., 0, :], arms[..., 2, :] - arms[..., 0, :])
    straddles = rot.dot(arms[..., 0, :], normals) * rot.dot(corners[..., 0, :] - ends, normals) < 0
    sides = rot.dot(rot.cross(arms, arms[..., _NEXT, :]), (ends - starts)[..., None, :])
    return (straddles & ((sides >= 0).all(axis=-2) | (sides <= 0).all(axis=-2)))[..., 0]
