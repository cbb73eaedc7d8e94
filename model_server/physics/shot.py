"""What the physics pass knows about a shot before it changes anything."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import distance_transform_edt

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.contacts import runs
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid, Limb
from .banded import BEND, STEP, VALUE, Terms
from .flights import find_flights
from .mass import MassModel
from .supports import Supports, find_supports

# Seconds over which a correction comes and goes. It is also the solvers' unit of time.
EASE = 0.1
# Weights of residuals, against 1 for a correction's size on the ground.
IN_THE_AIR, AT_THE_ENDS, AT_REST, PINNED = 0.1, 3.0, 30.0, 1e6
FREE_FLIGHT, PINNED_FLIGHT = 100.0, 1.0


@dataclass(frozen=True, eq=False)
class Shot:
    body: Humanoid
    motion: Motion  # evenly timed, three frames or more
    gravity: float
    mass: MassModel
    supports: Supports
    flying: Array  # (frames,)
    pinned: Array  # (frames,)

    @classmethod
    def of(cls, body: Humanoid, motion: Motion, floor: float, gravity: float, pinned: Array) -> "Shot":
        mass, supports = MassModel.of(body), find_supports(body, motion, floor)
        flying = find_flights(motion, mass.centre(motion), supports, gravity, body.leg_length)
        return cls(body, motion, gravity, mass, supports, flying, pinned)

    @property
    def limbs(self) -> tuple[Limb, ...]:
        return (*self.body.legs, *self.body.arms)

    @cached_property
    def centre(self) -> Array:
        return self.mass.centre(self.motion)

    @cached_property
    def standing(self) -> Array:
        """(frames,) whether feet and hands on the ground are all that holds the body."""
        return self.supports.touching.any(axis=1) & ~self.supports.resting

    @cached_property
    def pace(self) -> float:
        """Frames in one `EASE`."""
        return EASE * self.motion.fps

    @cached_property
    def flight_weights(self) -> Array:
        """(frames,) how firmly the laws of flight hold. A pin in the air may contradict them, and it wins."""
        weights = np.zeros(len(self.motion))
        for start, stop in runs(self.flying):
            weights[start:stop] = PINNED_FLIGHT if self.pinned[start:stop].any() else FREE_FLIGHT
        weights[[0, -1]] = 0  # an acceleration needs a frame on each side
        return weights

    def seconds_from(self, frames: Array) -> Array:
        """(frames,) time to the nearest true frame."""
        return distance_transform_edt(~frames) / self.motion.fps if frames.any() else np.full(len(frames), np.inf)

    def keep_close(self, correction: Array, stiffness: float = 1.0) -> list[Terms]:
        """Terms that keep `correction` (frames, 3), plus the unknown, small and free of wobble."""
        weights = np.where(self.flying, IN_THE_AIR, stiffness)
        weights[[0, -1]] *= AT_THE_ENDS
        weights[~self.standing & ~self.flying] = AT_REST
        weights[self.pinned] = PINNED
        smoothness = np.where(self.flying, IN_THE_AIR, 1.0)
        wishes = []
        for stencil, weight in (
            (VALUE, weights),
            (STEP, 2**0.5 * self.pace * smoothness),
            (BEND, self.pace**2 * smoothness),
        ):
            terms = Terms.of(stencil, rot.IDENTITY, np.zeros_like(correction))
            wishes.append(Terms(terms.slopes, terms.change(correction)).times(weight))
        return wishes
