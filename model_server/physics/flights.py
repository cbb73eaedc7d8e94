"""Which stretches off the ground are free flight. The rest is swimming, hovering, climbing or skimming the floor."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion.contacts import runs
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from .supports import Supports

# In leg lengths.
LEAP_CLEARANCE = 0.15  # limbs that stay lower than this may be skimming an uneven floor
CLEAR_RISE = 0.25
SMALL_CHANGE = 0.06
# How far a path may stray from an arc, as a share of that arc's height, and still be meant as one.
ARC_LIKENESS = 0.25
LARGEST_CHANGE = 3.5  # heights of the body


@dataclass(frozen=True)
class Arc:
    """A stretch in the air. Heights are the centre of mass's, in leg lengths."""

    drawn: float  # how far the nearest parabola rises above its chord
    needed: float  # how far free fall would, in the same time
    stray: float  # RMS distance from that parabola
    climb: float  # between its ends, up or down
    clearance: float  # of the lowest limb above the ground, throughout the middle third

    @classmethod
    def of(cls, heights: Array, clearances: Array, gravity: float) -> "Arc":
        """From three frames or more. `gravity` is in leg lengths per frame squared."""
        across, third = np.linspace(-1, 1, len(heights)), len(heights) // 3
        parabola = np.polyfit(across, heights, 2)
        stray = float(np.std(heights - np.polyval(parabola, across)))
        needed = gravity * (len(heights) - 1) ** 2 / 8
        return cls(-parabola[0], needed, stray, abs(heights[-1] - heights[0]), max(clearances[third:-third].min(), 0))

    @property
    def is_nearly_right(self) -> bool:
        """Free fall would change it by little, for its height. Running strides and true jumps are."""
        arches = -self.needed / 3 < self.drawn and self.needed < 2 * (self.drawn + LEAP_CLEARANCE)
        return arches and abs(self.needed - self.drawn) + self.stray < SMALL_CHANGE + self.clearance

    @property
    def is_jump(self) -> bool:
        """Plainly up and down once, however badly timed."""
        rises = self.drawn > min(CLEAR_RISE, self.needed / 8)
        return rises and self.clearance > LEAP_CLEARANCE and self.stray < ARC_LIKENESS * self.drawn

    @property
    def is_fall(self) -> bool:
        """A drop, or a leap onto something, that takes less than twice as long as it should."""
        return self.climb > 2 * LEAP_CLEARANCE and self.needed < self.climb and self.stray < ARC_LIKENESS * self.climb


def find_flights(body: Humanoid, motion: Motion, centre: Array, supports: Supports, gravity: float) -> Array:
    """(frames,) whether nothing but gravity acts on the body, whose centre of mass is `centre`."""
    flying, leg = np.zeros(len(motion), dtype=bool), body.leg_length
    clearances = (supports.points[..., 2].min(axis=(1, 2)) - supports.ground) / leg
    for start, stop in runs(supports.airborne):
        span = slice(max(start - 1, 0), stop + 1)
        if len(clearances[span]) < 3:
            continue
        arc = Arc.of(centre[span, 2] / leg, clearances[span], gravity / leg / motion.fps**2)
        # Without its take-off or its landing in the shot, a slow arc may as well be flying or swimming.
        whole = start > 0 and stop < len(motion)
        jump = arc.is_jump and (whole or arc.needed < 3 * arc.drawn)
        if jump and (arc.needed - arc.drawn) * leg > largest_change(body):
            lasts = max(1, round((stop - start) * np.sqrt(arc.drawn / arc.needed)))
            raise PoiseError(
                f"The jump in {name_frames(motion, start, stop)} lasts too long: at this size and gravity, one of "
                f"its height is in the air for {lasts} of those frames. Shorten it, lower the scene's gravity, "
                "or leave it out of the range."
            )
        flying[start:stop] = arc.is_nearly_right or jump or arc.is_fall
    return flying


def largest_change(body: Humanoid) -> float:
    """How much higher a jump may become, in scene units, before it is no longer the animator's."""
    return LARGEST_CHANGE * float(body.skeleton.rest[:, 2].max())


def name_frames(motion: Motion, start: int, stop: int) -> str:
    """The scene's numbers for these frames, `stop` excluded."""
    first, last = (round(motion.times[index] * motion.fps) for index in (start, stop - 1))
    return f"frame {first}" if first == last else f"frames {first} to {last}"
