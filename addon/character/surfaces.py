"""Smooth closed surfaces, drawn as a few cross-sections and then sculpted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import BSpline
from scipy.spatial.transform import Rotation

from ...model_server.arrays import Array
from .bones import MIRROR, Point

Section = tuple[float, float, float, float, float]  # its centre, then its radii along the two other axes, in order


@dataclass(frozen=True, eq=False)
class Surface:
    rings: Array  # (rings, around, 3); the first and last ring each have all their points in one place

    @property
    def vertices(self) -> Array:
        return np.concatenate([self.rings[1:-1].reshape(-1, 3), self.rings[[0, -1], 0]])

    @property
    def faces(self) -> list[list[int]]:
        """Quads, with a fan of triangles at each end, all facing outward."""
        count, around = len(self.rings) - 2, self.rings.shape[1]
        index = np.arange(count * around).reshape(count, around)
        following = np.roll(index, -1, axis=1)
        quads = np.stack([index[:-1], following[:-1], following[1:], index[1:]], axis=-1).reshape(-1, 4)
        first = np.stack([following[0], index[0], np.full(around, index.size)], axis=-1)
        last = np.stack([index[-1], following[-1], np.full(around, index.size + 1)], axis=-1)
        volume = np.linalg.det((self.vertices - self.vertices.mean(axis=0))[quads[:, :3]]).sum()
        return [face for faces in (quads, first, last) for face in faces[:, :: 1 if volume > 0 else -1].tolist()]

    def pushed(self, centre: Point, reach: Point, by: Point) -> "Surface":
        """Moved `by` near `centre`, with a Gaussian falloff. Off the middle, the other side moves to match."""
        sides = [np.ones(3), MIRROR] if centre[0] else [np.ones(3)]
        distances = [(((self.rings - side * centre) / reach) ** 2).sum(axis=-1, keepdims=True) for side in sides]
        moves = [np.exp(-distance) * side * by for distance, side in zip(distances, sides, strict=True)]
        return replace(self, rings=self.rings + sum(moves))


def loft(axis: str, sections: Sequence[Section], *, around: int = 20, rings: int = 22, square: float = 2.0) -> Surface:
    """A B-spline skin over `sections` that are square to `axis`, closed at both ends.

    Sections are superellipses: `square` is 2 for an ellipse, and more for a rounded box.
    """
    cage = np.array([(*sections[0][:3], 0, 0), *sections, (*sections[-1][:3], 0, 0)], dtype=float)
    knots = np.pad(np.linspace(0, 1, len(cage) - 2), 3, mode="edge")
    profile = BSpline(knots, cage, 3)(np.linspace(0, 1, rings))
    circle = _circle(around)
    outline = circle / np.linalg.norm(circle, ord=square, axis=1, keepdims=True)
    plane = np.delete(np.eye(3), "xyz".index(axis), axis=0)
    return Surface(profile[:, None, :3] + (outline * profile[:, None, 3:]) @ plane)


def capsule(start: Point, end: Point, radii: tuple[float, float], *, around: int = 16) -> Surface:
    """Two balls and the cone between them."""
    latitudes = np.linspace(0, np.pi / 2, around // 4 + 1)
    axis = np.subtract(end, start)
    turn = Rotation.align_vectors([axis], [[0, 0, 1]])[0].as_matrix()
    dome = _rings(np.sin(latitudes), np.cos(latitudes), around)
    bottom, top = dome * (1, 1, -1) * radii[0], dome[::-1] * radii[1]
    return Surface(np.concatenate([bottom @ turn.T + start, top @ turn.T + end]))


def ball(centre: Point, radius: float, *, around: int = 20) -> Surface:
    latitudes = np.linspace(0, np.pi, around // 2 + 1)
    return Surface(_rings(np.sin(latitudes), np.cos(latitudes), around) * radius + centre)


def _circle(around: int) -> Array:
    angles = np.linspace(0, 2 * np.pi, around, endpoint=False)
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def _rings(radii: Array, heights: Array, around: int) -> Array:
    return np.dstack([radii[:, None, None] * _circle(around), np.repeat(heights[:, None], around, axis=1)])
