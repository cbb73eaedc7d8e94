"""Which stretches off the ground are free flight. The rest is swimming, hovering, climbing or skimming the floor."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..creatures.creature import Body, Creature
from ..errors import PoiseError
from ..motion.contacts import runs
from ..motion.motion import Motion
from .limbs import stature
from .supports import Supports

# In leg lengths.
LEAP_CLEARANCE = 0.15  # limbs that stay lower than this may be skimming an uneven floor
CLEAR_RISE = 0.25
SMALL_CHANGE = 0.06
# How far a path may stray from an arc, as a share of that arc's height, and still be meant as one.
ARC_LIKENESS = 0.25
# Seconds. A creature that is off the ground for less leaps, whatever the shape of its path: any, and one without wings.
BOUND, LONGEST_LEAP = 0.35, 1.5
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


@dataclass(frozen=True, eq=False)
class Flight:
    """Frames `start` to `stop`, excluded, are in the air. `first` and `last` are those on the ground beside them."""

    start: int
    stop: int
    first: int
    last: int
    heights: Array  # of the centre of mass from `first` to `last`, in scene units
    pull: float  # gravity in scene units per frame squared

    @classmethod
    def of(cls, start: int, stop: int, heights: Array, pull: float) -> "Flight":
        """`heights` are the whole shot's."""
        first, last = max(start - 1, 0), min(stop, len(heights) - 1)
        return cls(start, stop, first, last, heights[first : last + 1], pull)

    @property
    def is_whole(self) -> bool:
        """Whether the shot holds both its take-off and its landing."""
        return self.first < self.start and self.last == self.stop

    @property
    def steps(self) -> int:
        return self.last - self.first

    @property
    def rise(self) -> float:
        """From the take-off to the top, as the motion has it."""
        return float(self.heights.max() - self.heights[0])

    @property
    def free_rise(self) -> float:
        """The same, as free fall has it in this time."""
        speed = (self.heights[-1] - self.heights[0]) / self.steps + self.pull * self.steps / 2
        return float(max(speed, 0) ** 2 / (2 * self.pull))

    def steps_for(self, rise: float) -> float:
        """The frames that free fall takes between the same two levels, if it rises this far."""
        drop = max(rise + self.heights[0] - self.heights[-1], 0)
        return float(np.sqrt(2 * rise / self.pull) + np.sqrt(2 * drop / self.pull))


def find_flights(body: Body, motion: Motion, centre: Array, supports: Supports, gravity: float) -> Array:
    """(frames,) whether nothing but gravity acts on the body, whose centre of mass is `centre`."""
    flying, leg = supports.flung.copy(), body.leg_length
    if not body.legs:  # it has nothing to jump with
        return flying
    has_wings = isinstance(body, Creature) and bool(body.chains_of("wing"))
    clearances = (supports.points[..., 2].min(axis=(1, 2)) - supports.ground) / leg
    for start, stop in runs(supports.airborne):
        span = slice(max(start - 1, 0), stop + 1)
        if len(clearances[span]) < 3 or supports.propelled[start:stop].any():
            continue
        arc = Arc.of(centre[span, 2] / leg, clearances[span], gravity / leg / motion.fps**2)
        # Without its take-off or its landing in the shot, a slow arc may as well be flying or swimming.
        whole = start > 0 and stop < len(motion)
        jump = arc.is_jump and ((whole and not has_wings) or arc.needed < 3 * arc.drawn)
        hands = supports.heights[span, len(body.legs) :]
        # Between one hand's hold and the next, the body is seldom free.
        by_hand = supports.grips[span].any() or hands.min(initial=np.inf) < LEAP_CLEARANCE * leg
        stride = arc.is_nearly_right and (arc.drawn > arc.needed / 2 or not by_hand)
        if isinstance(body, Creature) and whole:
            cannot_hover = not has_wings and arc.clearance > LEAP_CLEARANCE
            jump |= stop - start < (LONGEST_LEAP if cannot_hover else BOUND) * motion.fps
        flying[start:stop] |= stride or jump or (arc.is_fall and (whole or not has_wings))
    return flying


def require_possible(body: Body, motion: Motion, flight: Flight) -> None:
    if flight.free_rise - flight.rise > largest_change(body):
        raise PoiseError(
            f"The jump in {name_frames(motion, flight.start, flight.stop)} lasts too long: at this size and gravity, "
            f"one of its height is in the air for {max(1, round(flight.steps_for(flight.rise)))} of those frames. "
            "Press Fix Timing, switch on Life Size for a small character, or leave it out of the range."
        )


def largest_change(body: Body) -> float:
    """How much higher a jump may become, in scene units, before it is no longer the animator's."""
    return LARGEST_CHANGE * stature(body)


def frame_number(motion: Motion, index: int) -> int:
    """The scene's number for a frame of `motion`."""
    return round(motion.times[index] * motion.fps)


def name_frames(motion: Motion, start: int, stop: int) -> str:
    """The scene's numbers for these frames, `stop` excluded."""
    first, last = frame_number(motion, start), frame_number(motion, stop - 1)
    return f"frame {first}" if first == last else f"frames {first} to {last}"
