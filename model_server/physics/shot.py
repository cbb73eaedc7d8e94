"""What the physics pass knows about a shot before it changes anything."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import distance_transform_edt

from ..arrays import Array
from ..creatures.creature import Body, Creature
from ..motion import rotations as rot
from ..motion.contacts import runs
from ..motion.motion import Motion
from .banded import BEND, STEP, VALUE, Terms
from .flights import Flight, find_flights
from .limbs import Bearer, bearers, full_lengths
from .mass import MassModel
from .paws import find_paw_supports
from .style import Style
from .supports import Override, Supports, Surface, find_supports

# Seconds over which a correction comes and goes. It is also the solvers' unit of time.
EASE = 0.1
# Weights of residuals, against 1 for a correction's size on the ground.
IN_THE_AIR, AT_THE_ENDS, AT_REST, PINNED = 0.1, 5.0, 30.0, 1e6
FREE_FLIGHT, PINNED_FLIGHT = 100.0, 2.0
MOST_HANG, HANGING = 0.85, (0.2, 0.4)  # a stride is in the air for less than these seconds, and a jump for more
LONGEST_HOVER, DOWN = 0.3, 0.005  # seconds, leg lengths


@dataclass(frozen=True, eq=False)
class Shot:
    body: Body
    motion: Motion  # evenly timed, three frames or more
    gravity: float
    mass: MassModel
    centre: Array  # (frames, 3) of mass
    supports: Supports
    flying: Array  # (frames,)
    pinned: Array  # (frames,)
    ends: Array  # (frames,) the first and last pose, which other shots may have to match
    style: Style = field(default_factory=Style)

    @classmethod
    def of(
        cls,
        body: Body,
        motion: Motion,
        floor: float,
        gravity: float,
        pinned: Array,
        *,
        mass: MassModel | None = None,
        overrides: Sequence[Override] = (),
        surface: Surface | None = None,
        style: Style | None = None,
    ) -> "Shot":
        mass = mass or MassModel.of(body)
        centre = mass.centre(motion)
        if isinstance(body, Creature):
            supports = find_paw_supports(body, motion, centre, floor, overrides, surface)
        else:
            supports = find_supports(body, motion, centre, floor, overrides, surface)
        flying = find_flights(body, motion, centre, supports, gravity)
        lifted = _lifted_beside_pins(supports, flying, pinned, DOWN * body.leg_length, motion.fps)
        supports, flying = supports.released(lifted), flying | lifted
        ends = np.isin(np.arange(len(motion)), (0, len(motion) - 1))
        return cls(body, motion, gravity, mass, centre, supports, flying, pinned, ends, style or Style())

    def __getitem__(self, frames: slice) -> "Shot":
        arrays = ("motion", "centre", "supports", "flying", "pinned", "ends")
        return replace(self, **{name: getattr(self, name)[frames] for name in arrays})

    def showing(self, posed: Motion) -> "Shot":
        """Another motion on the same supports."""
        return replace(self, motion=posed, centre=self.mass.centre(posed))

    @property
    def limbs(self) -> tuple[Bearer, ...]:
        return bearers(self.body)

    @property
    def feet(self) -> slice:
        """The legs among the limbs."""
        return slice(len(self.body.legs))

    @cached_property
    def limb_lengths(self) -> Array:
        """(frames, limbs) when straight. Bones may stretch."""
        return full_lengths(self.motion, self.limbs)

    @cached_property
    def standing(self) -> Array:
        """(frames,) whether feet or hands on the ground carry the body."""
        return self.supports.touching.any(axis=1) & ~self.supports.resting

    @cached_property
    def unaided(self) -> Array:
        """(frames,) whether they carry it alone. A hand that holds on can pull as well as push."""
        return self.standing & ~self.supports.gripping

    @cached_property
    def bend(self) -> Array:
        """(frames - 2, 3) the acceleration of the centre of mass, in scene units per frame squared."""
        return self.mass.bend(self.motion)

    @cached_property
    def flights(self) -> list[Flight]:
        pull = self.gravity / self.motion.fps**2
        return [Flight.of(start, stop, self.centre[:, 2], pull) for start, stop in runs(self.flying)]

    @cached_property
    def pulls(self) -> Array:
        """(frames,) gravity in flight, in scene units per frame squared.

        Hang time turns the parabola 1 - u^2 toward 1 - u^4: as high and as long, but flat on top and steep below.
        """
        pulls = np.full(len(self.motion), self.gravity / self.motion.fps**2)
        for flight in self.flights if self.style.hang_time else ():
            top = min(np.sqrt(2 * flight.free_rise / flight.pull), flight.steps)
            across = (np.arange(flight.steps + 1) - top) / max(top, flight.steps - top)
            share = MOST_HANG * self.style.hang_time * np.interp(flight.steps / self.motion.fps, HANGING, (0, 1))
            pulls[flight.first : flight.last + 1] *= 1 - share + 6 * share * across**2
        return pulls

    @cached_property
    def pace(self) -> float:
        """Frames in one `EASE`."""
        return EASE * self.motion.fps

    @cached_property
    def flight_weights(self) -> Array:
        """(frames,) how firmly the laws of flight hold. A pin in the air may contradict them, and it wins."""
        weights = np.zeros(len(self.motion))
        for start, stop in runs(self.flying):
            contested = self.pinned[max(start, 1) : min(stop, len(weights) - 1)].any()
            weights[start:stop] = PINNED_FLIGHT if contested else FREE_FLIGHT
        weights[[0, -1]] = 0  # an acceleration needs a frame on each side
        return weights

    @cached_property
    def hover(self) -> Array:
        """(frames, limbs, 3) from a foot that eases off or onto the ground beside a flight, to where it stood."""
        hover = np.zeros((*self.supports.touching.shape, 3))
        longest = round(LONGEST_HOVER * self.motion.fps) + 1
        beside_flight = self.seconds_from(self.flying) <= EASE
        for foot in range(len(self.body.legs)):
            for start, stop in runs(self.supports.touching[:, foot]):
                for frames in (np.arange(start, stop)[:longest], np.arange(start, stop)[::-1][:longest]):
                    if beside_flight[frames[0]]:
                        hover[frames, foot] += self._way_down(foot, frames)
        return hover

    def _way_down(self, foot: int, frames: Array) -> Array:
        """(frames, 3) to the foot's place in the first of `frames` in which it is down; zero from there on."""
        points, heights = self.supports.points[frames, foot], self.supports.heights[frames, foot]
        lowest = heights.min(axis=1)
        plant = np.argmax(lowest < max(lowest.min(), 0) + DOWN * self.body.leg_length)
        point = heights[plant].argmin()
        way = np.c_[points[plant, point, :2] - points[:, point, :2], lowest[plant] - lowest]
        way[plant:] = 0
        return way

    def footholds(self, shift: Array) -> Array:
        """(frames, limbs, 3) where ankles and wrists belong. A hovering foot comes down as far as the body does."""
        share = np.clip(-shift[:, None, 2:] / np.maximum(rot.length(self.hover), rot.TINY), 0, 1)
        return self.motion.positions[:, [limb.end for limb in self.limbs]] + share * self.hover

    def seconds_from(self, frames: Array) -> Array:
        """(frames,) time to the nearest true frame."""
        return distance_transform_edt(~frames) / self.motion.fps if frames.any() else np.full(len(frames), np.inf)

    def away_from(self, frames: Array, seconds: float) -> Array:
        """(frames,) from 0 at the true `frames` to 1 at `seconds` from them, easing at both ends."""
        return eased(self.seconds_from(frames) / seconds)

    def keep_close(self, correction: Array, stiffness: float = 1.0, aloft: float = IN_THE_AIR) -> list[Terms]:
        """Terms that keep `correction` (frames, 3), plus the unknown, small and free of wobble."""
        weights = np.where(self.flying, aloft, stiffness)
        weights[self.ends] = AT_THE_ENDS * stiffness
        weights[~self.standing & ~self.flying] = AT_REST
        weights[self.pinned] = PINNED
        return small_and_smooth(self, correction, weights, np.where(self.flying, IN_THE_AIR, 1.0))


def small_and_smooth(shot: Shot, correction: Array, size: Array, smoothness: Array | float) -> list[Terms]:
    """Terms on `correction` (frames, 3) plus the unknown, with these weights on its size and on its changes."""
    wishes = []
    for stencil, weight in ((VALUE, size), (STEP, 2**0.5 * shot.pace * smoothness), (BEND, shot.pace**2 * smoothness)):
        terms = Terms.of(stencil, rot.IDENTITY, np.zeros_like(correction))
        wishes.append(Terms(terms.slopes, terms.change(correction)).times(weight))
    return wishes


def eased(progress: Array) -> Array:
    """From 0 at 0 to 1 at 1, and level at both."""
    return (1 - np.cos(np.pi * np.clip(progress, 0, 1))) / 2


def _lifted_beside_pins(supports: Supports, flying: Array, pinned: Array, down: float, fps: float) -> Array:
    """(frames,) those in which the feet hover between a flight and a pinned take-off or landing.

    They usually belong to the push, which then ends later than keyed. A pin forbids that, so they are flight.
    """
    lifted, longest = np.zeros_like(flying), round(LONGEST_HOVER * fps)
    hovering = (supports.heights.min(axis=(1, 2), initial=np.inf) > down) & ~(supports.resting | flying | pinned)
    for start, stop in runs(hovering):
        beside = [max(start - 1, 0), min(stop, len(flying) - 1)]
        grounded_pin = (pinned & ~flying)[beside].any()
        lifted[start:stop] = stop - start <= longest and grounded_pin and flying[beside].any()
    return lifted
