"""Colours, and what previews add to the AutoPose tool's canvas: many marks at once, broken lines and labels."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from ...model_server.motion.contacts import runs
from ..viewport.shapes import Canvas, Colour

WHITE, SHADE = (1.0, 1.0, 1.0), (0.02, 0.03, 0.04)


class Label(NamedTuple):
    text: str
    place: tuple[float, float]  # of its bottom left corner
    colour: Colour
    size: float = 1.0  # of the interface's text


class Sheet(Canvas):
    """Sizes given to its own methods are in pixels at an interface scale of 1."""

    def __init__(self, scale: float = 1.0) -> None:
        super().__init__()
        self.scale = scale
        self.labels: list[Label] = []

    def marks(self, centres: Array, radius: float, colour: Colour, corners: int = 10) -> None:
        """Dots or diamonds with a dark edge, so that they show on any background."""

        def mark(canvas: Canvas) -> None:
            canvas.disc(np.zeros(2), (radius + 1.3) * self.scale, (*SHADE, 0.7), corners)
            canvas.disc(np.zeros(2), radius * self.scale, colour, corners)

        self._stamp(centres, mark)

    def path(self, points: Array, width: float, colour: Colour) -> None:
        """Through (n, 2) points, broken where they are not numbers."""
        for start, stop in runs(np.isfinite(points).all(axis=1)):
            if stop - start > 1:
                self.line(points[start:stop], (width + 1.6) * self.scale, (*SHADE, 0.35 * colour[3]))
                self.line(points[start:stop], width * self.scale, colour)

    def loop(self, corners: Array, width: float, colour: Colour) -> None:
        """Each edge by itself, since one line would pinch at sharp corners."""
        for edge in np.stack([corners, np.roll(corners, 1, axis=0)], axis=1):
            self.line(edge, width * self.scale, colour)

    def arrow(self, start: Array, tip: Array, width: float, colour: Colour) -> None:
        along = rot.unit(tip - start) * min(4.5 * width * self.scale, float(np.linalg.norm(tip - start)))
        across = 0.45 * along[::-1] * (1, -1)
        self.path(np.array([start, tip - along]), width, colour)
        self.fill(np.array([tip, tip - along + across, tip - along - across]), colour)

    def fill(self, outline: Array, colour: Colour) -> None:
        """A convex polygon."""
        if len(outline) > 2:
            self._bands(np.stack([np.broadcast_to(outline[0], outline.shape), outline]), colour, (1, 1))

    def boxes(self, sides: Array, bottom: float, top: float, colour: Colour) -> None:
        """A row of them, with (n, 2) left and right `sides`."""
        across = sides[:, [0, 1, 1, 0, 1, 0]]
        up = np.broadcast_to([bottom, bottom, top, bottom, top, top], across.shape)
        self._corners.append(np.stack([across, up], axis=-1).reshape(-1, 2))
        self._colours.append(np.tile(colour, (across.size, 1)))

    def _stamp(self, centres: Array, paint: Callable[[Canvas], None]) -> None:
        paint(one := Canvas())
        corners, colours = one.triangles()
        centres = centres[np.isfinite(centres).all(axis=1)]
        self._corners.append((centres[:, None] + corners).reshape(-1, 2))
        self._colours.append(np.tile(colours, (len(centres), 1)))
