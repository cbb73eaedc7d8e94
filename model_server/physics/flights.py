"""Which stretches off the ground are free flight. The rest is swimming, hovering, climbing or skimming the floor."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion.contacts import runs
from ..motion.motion import Motion
from .supports import Supports

# In leg lengths.
LEAP_CLEARANCE = 0.15  # feet that stay lower than this may be skimming an uneven floor
SMALL_CHANGE, LARGEST_CHANGE = 0.06, 6.0
# How far a path may stray from an arc, as a share of that arc's height, and still be meant as one.
ARC_LIKENESS = 0.25


@dataclass(frozen=True)
class Arc:
    """A stretch in the air. Heights are the centre of mass's, in leg lengths."""

    drawn: float  # how far the nearest parabola rises above its chord
    needed: float  # how far free fall would, in the same time
    stray: float  # RMS distance from that parabola
    climb: float  # between its ends, up or down
    clearance: float  # the most that the lowest limb has above the ground

    @classmethod
    def of(cls, heights: Array, needed: float, clearance: float) -> "Arc":
        across = np.linspace(-1, 1, len(heights))
        parabola = np.polyfit(across, heights, 2)
        stray = float(np.std(heights - np.polyval(parabola, across)))
        return cls(-parabola[0], needed, stray, abs(heights[-1] - heights[0]), max(clearance, 0))

    @property
    def is_nearly_right(self) -> bool:
        change = abs(self.needed - self.drawn) + self.stray
        return change < SMALL_CHANGE + self.clearance and self.needed < 2 * (self.drawn + LEAP_CLEARANCE)

    @property
    def is_jump(self) -> bool:
        """Up and down once, however badly timed."""
        clear = self.clearance > LEAP_CLEARANCE and self.drawn > LEAP_CLEARANCE / 2
        return clear and self.stray < ARC_LIKENESS * self.drawn

    @property
    def is_fall(self) -> bool:
        """A drop, or a leap onto something, that takes less than twice as long as it should."""
        return self.climb > 2 * LEAP_CLEARANCE and self.needed < self.climb and self.stray < ARC_LIKENESS * self.climb


def find_flights(motion: Motion, centre: Array, supports: Supports, gravity: float, leg: float) -> Array:
    """(frames,) whether nothing but gravity acts on the body, whose centre of mass is `centre`."""
    flying = np.zeros(len(motion), dtype=bool)
    clearance = (supports.points[..., 2].min(axis=(1, 2)) - supports.ground) / leg
    for start, stop in runs(supports.airborne):
        heights = centre[max(start - 1, 0) : stop + 1, 2] / leg
        if len(heights) < 3:
            continue
        needed = gravity / leg * ((len(heights) - 1) / motion.fps) ** 2 / 8
        arc = Arc.of(heights, needed, clearance[start:stop].max())
        if arc.is_jump and arc.needed - arc.drawn > LARGEST_CHANGE:
            lasts = max(1, round((stop - start) * np.sqrt(arc.drawn / arc.needed)))
            raise PoiseError(
                f"The jump in {name_frames(motion, start, stop)} lasts too long: at this size and gravity, one of "
                f"its height is in the air for {lasts} of those frames. Shorten it, lower the scene's gravity, "
                "or leave it out of the range."
            )
        flying[start:stop] = arc.is_nearly_right or arc.is_jump or arc.is_fall
    return flying


def name_frames(motion: Motion, start: int, stop: int) -> str:
    """The scene's numbers for these frames, `stop` excluded."""
    first, last = (round(motion.times[index] * motion.fps) for index in (start, stop - 1))
    return f"frame {first}" if first == last else f"frames {first} to {last}"
