"""From mouse and keys to a move or a turn, by the conventions of Blender's own transform tools."""

import contextlib
import math

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from .view import View

PRECISION = 0.1
TURN_INCREMENT = math.radians(5)
TRACKBALL_SPEED = 0.01  # radians a pixel
EDGE_ON = 0.1  # the sine at which an axis points into the view, or a plane is seen from its edge


class Gesture:
    """One drag about `pivot`. `own_axes` (3, 3) has the joint's axes as columns; `increment` is the snapping step."""

    def __init__(
        self, view: View, pivot: Array, own_axes: Array, mouse: Array, *, turns: bool, increment: float
    ) -> None:
        self.view, self.pivot, self.own_axes, self.turns, self.increment = view, pivot, own_axes, turns, increment
        self.mouse, self.travel, self.angle = mouse, np.zeros(2), 0.0
        self.axis: int | None = None
        self.is_plane = self.is_local = self.is_trackball = self.is_precise = self.snaps = False
        self.typed = ""

    def follow(self, mouse: Array, *, precise: bool = False, snap: bool = False) -> None:
        """Only the way that is covered while `precise` is slowed, so that switching it never jumps."""
        speed, centre = PRECISION if precise else 1.0, self.view.pixels(self.pivot)
        before, after = complex(*(self.mouse - centre)), complex(*(mouse - centre))
        self.angle += speed * float(np.angle(after * before.conjugate()))
        self.travel = self.travel + speed * (mouse - self.mouse)
        self.mouse, self.is_precise, self.snaps = mouse, precise, snap

    def constrain(self, axis: int, *, plane: bool = False) -> None:
        """The same choice again goes from the world's axes to the joint's, and then to none."""
        plane = plane and not self.turns
        is_same = (axis, plane) == (self.axis, self.is_plane)
        self.axis = None if is_same and self.is_local else axis
        self.is_plane, self.is_local, self.is_trackball = plane, is_same and not self.is_local, False

    def toggle_trackball(self) -> None:
        self.axis, self.is_trackball = None, self.turns and not self.is_trackball

    def type(self, character: str) -> None:
        """A digit, a point, a minus sign that flips the number, or a backspace."""
        if character == "-":
            self.typed = self.typed[1:] if self.typed.startswith("-") else f"-{self.typed}"
        elif character == "\b":
            self.typed = self.typed[:-1]
        elif len(self.typed) < 12 and not (character == "." and "." in self.typed):
            self.typed += character

    @property
    def axes(self) -> Array:
        """Rows."""
        return self.own_axes.T if self.is_local else rot.IDENTITY

    @property
    def free_axes(self) -> list[int]:
        """Those that the drag is constrained to, if it is."""
        return [] if self.axis is None else [axis for axis in range(3) if (axis == self.axis) != self.is_plane]

    def shift(self) -> Array:
        if self.turns:
            return np.zeros(3)
        if self.typed:
            return self._number() * self.axes[next(iter(self.free_axes), 0)]
        shift = self._constrained(self.travel @ self.view.axes[:2] * self.view.pixel_size(self.pivot))
        return self._snapped(self.axes @ shift, self.increment) @ self.axes

    def rotation(self) -> Array:
        """Axis times angle, in the world."""
        if not self.turns:
            return np.zeros(3)
        right, up, back = self.view.axes
        if self.is_trackball:
            return self._snapped(self.travel * TRACKBALL_SPEED, TURN_INCREMENT) @ np.array([up, -right])
        axis = back if self.axis is None else self.axes[self.axis]
        if self.typed:
            return math.radians(self._number()) * axis
        return self._snapped(np.array(math.copysign(1, axis @ back) * self.angle), TURN_INCREMENT) * axis

    def describe(self) -> str:
        """For the header."""
        if self.typed:
            amount = f"[{self.typed}|]"
        elif self.turns:
            amount = f"{math.degrees(np.linalg.norm(self.rotation())):.1f}°"
        else:
            amount = "  ".join(f"D{name}: {value:.4f}" for name, value in zip("xyz", self.shift() + 0.0, strict=True))
        if self.axis is None:
            return amount + "  trackball" * self.is_trackball
        space = "local" if self.is_local else "global"
        return f"{amount}  {'locking' if self.is_plane else 'along'} {space} {'XYZ'[self.axis]}"

    def _constrained(self, free: Array) -> Array:
        """The point of the axis or plane that lies under the freely moved one, as seen."""
        if self.axis is None:
            return free
        axis, sight = self.axes[self.axis], self.view.toward_viewer(self.pivot + free)
        facing = float(axis @ sight)
        if self.is_plane:
            return free - (free @ axis) * (sight / facing if abs(facing) > EDGE_ON else axis)
        if 1 - facing**2 < EDGE_ON**2:  # up on the screen is away from the viewer
            return -math.copysign(1, facing) * (free @ self.view.axes[1]) * axis
        return free @ (axis - facing * sight) / (1 - facing**2) * axis

    def _snapped(self, values: Array, increment: float) -> Array:
        increment *= PRECISION if self.is_precise else 1.0
        return np.round(values / increment) * increment if self.snaps else values

    def _number(self) -> float:
        with contextlib.suppress(ValueError):  # only a sign or a point so far
            return float(self.typed)
        return 0.0
