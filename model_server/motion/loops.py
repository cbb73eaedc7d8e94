"""A motion that ends in the pose it began with may be played in a loop, so tools treat it as one and leave no seam."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from . import rotations as rot
from .motion import Motion

SAME_POSE = 0.01  # radians, and leg lengths


@dataclass(frozen=True, eq=False)
class Loop:
    """Each lap carries the body on by a turn about the world's Z and then a shift. In place, both are zero."""

    motion: Motion
    turn: float
    shift: Array  # (3,) level
    margin: int  # frames that `unrolled` adds on each side

    @classmethod
    def find(cls, motion: Motion, leg: float, seconds: float) -> "Loop | None":
        """In evenly timed `motion`. `seconds` is how much of the laps before and after is needed."""
        if len(motion) < 3:
            return None
        turn = float(np.diff(rot.heading(motion.local[[0, -1], 0]))[0])
        first = motion.local[0].copy()
        first[0] = rot.about_z(turn) @ first[0]
        shift = motion.root[-1] - rot.about_z(turn) @ motion.root[0]
        mismatch = max(np.abs(rot.log(first @ rot.inverse(motion.local[-1]))).max(), abs(shift[2]) / leg)
        return cls(motion, turn, shift * (1, 1, 0), round(seconds * motion.fps)) if mismatch < SAME_POSE else None

    @property
    def frames(self) -> Array:
        """The frame of the motion that each frame of `unrolled` repeats. The last one repeats the first."""
        return self._steps % (len(self.motion) - 1)

    @property
    def original(self) -> slice:
        """Where the motion itself lies in `unrolled`."""
        return slice(self.margin, self.margin + len(self.motion))

    def unrolled(self) -> Motion:
        laps = self._steps // (len(self.motion) - 1)
        times = self.motion.times[0] + self._steps / self.motion.fps
        return replace(self._carried(self.motion[self.frames], laps), times=times)

    def repeated_pins(self, pinned: Array) -> Array:
        """Flags over the motion's frames, for those of `unrolled`. One on either end holds the seam."""
        return pinned[self.frames] | ((self.frames == 0) & pinned[-1])

    def closed(self, longer: Motion) -> Motion:
        """One lap of a motion like `unrolled`'s, whose last pose is exactly its first."""
        laps, frames = np.divmod(np.arange(len(self.motion)), len(self.motion) - 1)
        lap = self._carried(longer[self.margin + frames], laps)
        return replace(self.motion, root=lap.root, local=lap.local)

    @property
    def _steps(self) -> Array:
        return np.arange(-self.margin, len(self.motion) + self.margin)

    def _carried(self, motion: Motion, laps: Array) -> Motion:
        """Each frame as it comes so many laps later. The laps do not decrease, and zero is among them."""
        shifts = rot.about_z(self.turn * np.arange(laps[0], laps[-1])) @ self.shift
        shifts = np.cumsum(np.pad(shifts, ((1, 0), (0, 0))), axis=0)
        turns, local = rot.about_z(self.turn * laps), motion.local.copy()
        local[:, 0] = turns @ local[:, 0]
        root = rot.apply(turns, motion.root) + shifts[laps - laps[0]] - shifts[-laps[0]]
        return replace(motion, root=root, local=local)
