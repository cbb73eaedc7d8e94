"""A shot that ends in the pose it began with may be played in a loop, so it is solved as one and gets no seam."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion

SAME_POSE = 1e-3  # leg lengths and radians
RUN_UP = 1.5  # seconds added on each side: longer than any correction lingers


@dataclass(frozen=True, eq=False)
class Cycle:
    motion: Motion
    travel: Array  # (3,) over one turn; zero for a cycle in place

    @classmethod
    def find(cls, motion: Motion, leg: float) -> "Cycle | None":
        moved = motion.positions[-1] - motion.positions[0]
        travel = moved[0] * (1, 1, 0)
        difference = max(np.abs(moved - travel).max() / leg, rot.length(motion.local[-1] - motion.local[0]).max())
        return cls(motion, travel) if difference < SAME_POSE else None

    def unrolled(self, pinned: Array) -> tuple[Motion, Array, Array]:
        """The cycle with a run-up before and after it, its pins, and which of its frames are on the seam."""
        steps = np.arange(-self._run_up, len(self.motion) + self._run_up)
        turns, frames = np.divmod(steps, len(self.motion) - 1)
        repeated, seams = self.motion[frames], frames == 0
        times = self.motion.times[0] + steps / self.motion.fps
        longer = replace(repeated, times=times, root=repeated.root + turns[:, None] * self.travel)
        return longer, pinned[frames] | (seams & pinned[-1]), seams

    def rolled(self, longer: Motion) -> Motion:
        """One turn of a motion like `unrolled`'s, closed exactly."""
        turn = longer[self._run_up + np.arange(len(self.motion)) % (len(self.motion) - 1)]
        root = turn.root.copy()
        root[-1] += self.travel
        return replace(self.motion, root=root, local=turn.local)

    @property
    def _run_up(self) -> int:
        return round(RUN_UP * self.motion.fps)
