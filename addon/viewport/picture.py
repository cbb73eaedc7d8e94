"""The handles as one view shows them: what to draw, and what lies under the mouse."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from ...model_server.posing.floor import HAND_LENGTH
from ..scene.handles import AIM, POINT, TIP, TURN, Handle
from .gesture import Gesture
from .markers import Marker, State
from .shapes import DIAMOND, ROUND, Canvas, Colour
from .view import View

COLOURS = {State.PREDICTED: (0.36, 0.86, 0.45), State.HELD: (0.13, 0.56, 1.0), State.PINNED: (1.0, 0.36, 0.78)}
AXIS_COLOURS = ((1.0, 0.2, 0.32), (0.55, 0.86, 0.0), (0.16, 0.56, 1.0))
WHITE, SHADE = (1.0, 1.0, 1.0), (0.02, 0.03, 0.04)

# In pixels, at an interface scale of 1.
RADII = {POINT: 6.0, TIP: 4.0, AIM: 10.0, TURN: 15.0}
ARC_RADIUS = 44.0
SLACK = 5.0  # how far beside a handle the mouse may be
DEPTH_BIAS = 2.0  # of two handles on one spot, the nearer wins
LEAST_HAND = 70.0  # a hand that is smaller on the screen shows no fingertips
FAR_SHADE = 0.4  # how much darker the far side's handles are, which tells left from right


class Pick(NamedTuple):
    handle: Handle
    axis: int | None = None  # the joint's own, if the mouse is on one of its arcs


class Picture:
    """`opened` is a role whose rotation handle shows an arc for each axis."""

    def __init__(self, markers: Sequence[Marker], view: View, scale: float, opened: str = "") -> None:
        self.view, self.scale, self.opened = view, scale, opened
        shown = [marker for marker in markers if np.isfinite(view.pixels(marker.point)).all()]
        self.markers = sorted(shown, key=lambda marker: (marker.handle.kind != TURN, marker.point @ view.axes[2]))
        points = np.array([marker.point for marker in shown] or [np.zeros(3)])
        self.middle: Array = points.mean(axis=0)
        self.spread = float(points.std(axis=0).max())
        self.pixels = {marker.handle: view.pixels(marker.point) for marker in self.markers}

    def pick(self, mouse: Array) -> Pick | None:
        """A dot wins wherever the mouse is on it or close by, even inside a ring or a diamond."""
        gaps = [(gap, pick) for gap, pick in self._gaps(mouse) if gap < SLACK]
        return min(gaps, key=lambda item: item[0])[1] if gaps else None

    def opened_by(self, mouse: Array) -> str:
        """Arcs open when the mouse touches their joint, and close when it leaves them or finds another handle."""
        if pick := self.pick(mouse):
            return pick.handle.role if pick.handle.kind != AIM else ""
        centre = self.pixels.get(Handle(TURN, self.opened))
        return self.opened if centre is not None and np.linalg.norm(mouse - centre) < ARC_RADIUS * self.scale else ""

    def paint(self, canvas: Canvas, hovered: Pick | None) -> None:
        for marker in self.markers:
            self._paint_lines(canvas, marker)
        for marker, axis, arc in self._arcs():
            is_hot = hovered == (marker.handle, axis)
            self._stroke(canvas, arc, 2.0 + is_hot, (*_lit(AXIS_COLOURS[axis], is_hot), 0.9))
        for marker in sorted(self.markers, key=lambda marker: marker.handle.kind in (POINT, TIP)):
            self._paint_handle(canvas, marker, hovered == (marker.handle, None))

    def paint_guides(self, canvas: Canvas, gesture: Gesture, handle: Handle, target: Array) -> None:
        """The axes that a drag is bound to, and a line from the handle to where it is being pulled."""
        length = 2 * self.view.size.max() * self.view.pixel_size(gesture.pivot)
        for axis in gesture.free_axes:
            line = self.view.pixels(gesture.pivot + np.outer(np.linspace(-length, length, 65), gesture.axes[axis]))
            canvas.line(line[np.isfinite(line).all(axis=1)], 1.2 * self.scale, (*AXIS_COLOURS[axis], 0.9))
        pulled = gesture.mouse if gesture.turns else self.view.pixels(target)
        if handle in self.pixels and np.linalg.norm(pulled - self.pixels[handle]) > RADII[POINT] * self.scale:
            canvas.dashes(self.pixels[handle], pulled, self.scale, (*WHITE, 0.8))
            canvas.ring(pulled, 3 * self.scale, self.scale, (*WHITE, 0.8))

    def _gaps(self, mouse: Array) -> Iterator[tuple[float, Pick]]:
        """How far the mouse is outside each handle, in unscaled pixels."""
        for order, marker in enumerate(self.markers):
            kind = marker.handle.kind
            gap = float(np.linalg.norm(mouse - self.pixels[marker.handle])) / self.scale - RADII[kind]
            gap = max(gap, 0.0) if kind in (TURN, AIM) else gap - SLACK / 2
            yield gap - DEPTH_BIAS * order / len(self.markers) * (gap < 0), Pick(marker.handle)
        for marker, axis, arc in self._arcs():
            yield float(rot.length(arc - mouse).min()) / self.scale, Pick(marker.handle, axis)

    def _arcs(self) -> Iterator[tuple[Marker, int, Array]]:
        """The half of each circle that faces the viewer, or more of it as the circle turns to face them."""
        for marker in self.markers:
            if marker.handle == (TURN, self.opened):
                radius = ARC_RADIUS * self.scale * self.view.pixel_size(marker.point)
                sight = self.view.toward_viewer(marker.point)
                for axis, normal in enumerate(marker.axes.T):
                    _, front, side = rot.from_axes(normal, sight).T
                    angles = np.linspace(-1, 1, 61) * np.interp(abs(normal @ sight), (0.9, 0.98), (np.pi / 2, np.pi))
                    around = np.outer(np.cos(angles), front) + np.outer(np.sin(angles), side)
                    yield marker, axis, self.view.pixels(marker.point + radius * around)

    def _paint_lines(self, canvas: Canvas, marker: Marker) -> None:
        pixel, colour = self.pixels[marker.handle], self._shaded(marker)
        line = np.array([self.view.pixels(marker.joint), pixel])
        if marker.handle.kind == AIM:
            self._stroke(canvas, line, 1.2, (*colour, 0.8))
        if marker.pin is not None:
            place = self.view.pixels(marker.pin)
            if np.linalg.norm(place - pixel) > RADII[POINT] * self.scale:
                canvas.dashes(pixel, place, 1.2 * self.scale, (*colour, 0.9))
                canvas.ring(place, 4 * self.scale, 1.5 * self.scale, (*colour, 0.9))

    def _paint_handle(self, canvas: Canvas, marker: Marker, is_hot: bool) -> None:
        """Held handles differ in shape too, for those who cannot tell the colours apart."""
        pixel, kind, is_held = self.pixels[marker.handle], marker.handle.kind, marker.state is not State.PREDICTED
        colour, unit = _lit(COLOURS[marker.state], is_hot) if is_hot else self._shaded(marker), self.scale
        if kind in (TURN, AIM):
            radius, corners = (RADII[kind] - 2 * (kind == AIM) + is_hot) * unit, DIAMOND if kind == AIM else ROUND
            width = (3.2 if is_held else 1.6) * unit * (1.3 if kind == AIM else 1)
            canvas.ring(pixel, radius, width + 2 * unit, (*SHADE, 0.55), corners)
            canvas.ring(pixel, radius, width, (*colour, 1.0), corners)
            return
        radius = (RADII[kind] - 1 + 1.5 * is_hot) * unit
        canvas.disc(pixel, radius + (2.8 if is_held else 1.3) * unit, (*SHADE, 0.75))
        if is_held:
            canvas.disc(pixel, radius + 1.8 * unit, (*WHITE, 1.0))
        canvas.disc(pixel, radius + 0.4 * unit * is_held, (*colour, 1.0))

    def _shaded(self, marker: Marker) -> Colour:
        behind = (self.middle - marker.joint) @ self.view.axes[2] / (self.spread + rot.TINY)
        light = 1 - float(np.interp(behind, (0.05, 0.35), (0, FAR_SHADE)))
        return [value * light for value in COLOURS[marker.state]]

    def _stroke(self, canvas: Canvas, points: Array, width: float, colour: Colour) -> None:
        """With a dark edge, so that it shows on any background."""
        canvas.line(points, (width + 1.6) * self.scale, (*SHADE, 0.35))
        canvas.line(points, width * self.scale, colour)


def shows_fingers(wrist: Marker, leg_length: float, view: View, scale: float) -> bool:
    return HAND_LENGTH * leg_length > LEAST_HAND * scale * view.pixel_size(wrist.point)


def _lit(colour: Colour, is_hot: bool) -> Colour:
    return [value + (1 - value) * 0.45 * is_hot for value in colour]
