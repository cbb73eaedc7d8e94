"""The simulation's units, in which every body is an adult on Earth.

Bodies of one shape move alike once lengths are scaled by size and times by sqrt(size / gravity). So one set of
constants serves a toy and a giant.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..errors import PoiseError

LEG, KILOGRAMS, GRAVITY = 0.85, 70.0, 9.81
STEP = 1 / 240
MOST_PACE = 50.0


@dataclass(frozen=True, eq=False)
class Units:
    scale: float  # metres for each unit of the scene
    pace: float  # simulated seconds for each second of the scene
    origin: Array  # (3,) on the floor
    start: float  # the scene's time at the hand-over
    fineness: int = 1  # steps for each usual one

    @classmethod
    def of(cls, size: float, gravity: float, origin: Array, start: float) -> "Units":
        """`size` is the leg length of an adult as big as the body."""
        pace = float(np.sqrt(gravity / size * LEG / GRAVITY))
        if not 1 / MOST_PACE**2 < pace < MOST_PACE:
            raise PoiseError(
                f"Under this gravity the character would fall {pace:.3g} times as fast as an adult. "
                "Check its size, and Unit Scale and Gravity in Scene Properties."
            )
        return cls(LEG / size, pace, origin, start)

    @property
    def haste(self) -> float:
        """A giant that is animated at a person's pace needs quicker muscles and shorter steps, by this factor."""
        return max(1.0, 1 / self.pace)

    @property
    def step(self) -> float:
        return STEP / self.haste / self.fineness

    def points(self, world: Array) -> Array:
        return (world - self.origin) * self.scale

    def times(self, seconds: Array) -> Array:
        return (seconds - self.start) * self.pace
