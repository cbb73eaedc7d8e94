"""A `Loop` that does not turn, with the pins of physics. The pass itself uses `Loop`."""

from dataclasses import dataclass

from ..arrays import Array
from ..motion.loops import SAME_POSE, Loop
from ..motion.motion import Motion

RUN_UP = 1.5  # seconds added on each side


@dataclass(frozen=True, eq=False)
class Cycle:
    motion: Motion
    travel: Array  # (3,) over one turn; zero for a cycle in place

    @classmethod
    def find(cls, motion: Motion, leg: float) -> "Cycle | None":
        loop = Loop.find(motion, leg, RUN_UP)
        return cls(motion, loop.shift) if loop and abs(loop.turn) < SAME_POSE else None

    def unrolled(self, pinned: Array) -> tuple[Motion, Array, Array]:
        """The cycle with a run-up before and after it, its pins, and which of its frames are on the seam."""
        loop = self._loop
        return loop.unrolled(), loop.repeated_pins(pinned), loop.frames == 0

    def rolled(self, longer: Motion) -> Motion:
        """One turn of a motion like `unrolled`'s, closed exactly."""
        return self._loop.closed(longer)

    @property
    def _loop(self) -> Loop:
        return Loop(self.motion, 0.0, self.travel, round(RUN_UP * self.motion.fps))
