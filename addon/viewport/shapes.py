"""Dots, rings and lines as triangles in pixels. Their edges fade over one pixel, so they are smooth on any GPU."""

from collections.abc import Sequence

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot

Colour = Sequence[float]  # red, green, blue, opacity
ROUND, DIAMOND = 28, 4  # corners
DASH = 5.0


class Canvas:
    """Later shapes cover earlier ones."""

    def __init__(self) -> None:
        self._corners, self._colours = [np.zeros((0, 2))], [np.zeros((0, 4))]

    def triangles(self) -> tuple[Array, Array]:
        """(n, 2) corners, three for each triangle, and their (n, 4) colours."""
        return np.concatenate(self._corners, dtype=np.float32), np.concatenate(self._colours, dtype=np.float32)

    def disc(self, centre: Array, radius: float, colour: Colour, corners: int = ROUND) -> None:
        self._bands(centre + np.multiply.outer((0, radius - 0.5, radius + 0.5), circle(corners)), colour, (1, 1, 0))

    def ring(self, centre: Array, radius: float, width: float, colour: Colour, corners: int = ROUND) -> None:
        self._bands(centre + np.multiply.outer(radius + _edges(width), circle(corners)), colour, (0, 1, 1, 0))

    def line(self, points: Array, width: float, colour: Colour) -> None:
        """Through (n, 2) points. It is left out if any of them is behind the viewer."""
        across = rot.unit(np.gradient(points, axis=0))[:, ::-1] * (1, -1)
        self._bands(points + np.multiply.outer(_edges(width), across), colour, (0, 1, 1, 0))

    def dashes(self, start: Array, end: Array, width: float, colour: Colour) -> None:
        if np.isfinite(length := np.linalg.norm(end - start)):
            count = int(np.clip(length / (2 * DASH * width), 1, 40))
            for pair in np.linspace(start, end, 2 * count).reshape(count, 2, 2):
                self.line(pair, width, colour)

    def _bands(self, rows: Array, colour: Colour, opacities: Sequence[float]) -> None:
        """Fill between successive rows of points (rows, n, 2), each of which has its own opacity."""
        if not np.isfinite(rows).all():
            return
        grid = np.arange(rows.shape[0] * rows.shape[1]).reshape(rows.shape[:2])
        near, far = grid[:-1], grid[1:]
        order = np.stack([near[:, :-1], near[:, 1:], far[:, 1:], near[:, :-1], far[:, 1:], far[:, :-1]], -1).ravel()
        colours = np.tile(np.array(colour, dtype=float), (len(rows), 1))
        colours[:, 3] *= opacities
        self._corners.append(rows.reshape(-1, 2)[order])
        self._colours.append(colours[order // rows.shape[1]])


def circle(corners: int) -> Array:
    """(corners + 1, 2), closed."""
    angles = np.linspace(0, 2 * np.pi, corners + 1)
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def _edges(width: float) -> Array:
    return np.array([-width - 1, 1 - width, width - 1, width + 1]) / 2
