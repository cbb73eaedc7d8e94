"""How a creature stands: what stepping needs to know of its build."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Array
from ...motion import rotations as rot
from ...motion.motion import Motion
from ..creature import Creature
from .leg_ik import sprawl
from .paws import paw_points

# In leg lengths.
SHORTEST_WHEELBASE = 0.4
SWEEPS = 0.85, 0.4  # the farthest that the body goes over a planted paw, on upright and on sprawled legs
GRAVITIES = 11.0, 33.0  # a second squared: the least and the most


@dataclass(frozen=True, eq=False)
class Footing:
    creature: Creature
    gait: str | None = None  # one of `gaits.GAITS`; without one, the speed chooses
    weight: float = 0.0  # the scene's gravity, in its units

    @property
    def unit(self) -> float:
        return self.creature.leg_length

    @property
    def gravity(self) -> float:
        """What its jumps fall by. Game animals are often modelled far too large, and would float under the scene's."""
        return float(np.clip(self.weight, *np.multiply(GRAVITIES, self.unit)))

    @cached_property
    def rest(self) -> Motion:
        return Motion.at_rest(self.creature.skeleton)

    @cached_property
    def hips(self) -> list[int]:
        """The top joint of each leg."""
        return [leg.upper for leg in self.creature.legs]

    @cached_property
    def height(self) -> float:
        """Of its centre at rest."""
        return float(self.centres(self.rest)[0, 2])

    @cached_property
    def homes(self) -> Array:
        """(legs, 3) where the paws stand at rest, from the floor below the centre."""
        return (paw_points(self.creature, self.rest)[0] - self.centres(self.rest)) * (1, 1, 0)

    @cached_property
    def sides(self) -> Array:
        """(legs,) 1 on the left and -1 on the right."""
        return np.array([1 if leg.side == "L" else -1 for leg in self.creature.legs])

    @cached_property
    def ranks(self) -> Array:
        """(legs,) the number of pairs behind each."""
        pairs = np.array([leg.pair for leg in self.creature.legs], dtype=int)
        return pairs.max(initial=0) - pairs

    @cached_property
    def ahead(self) -> Array:
        """(legs,) how far each hip is in front of the centre."""
        return self.centres(self.rest)[0, 1] - self.creature.skeleton.rest[self.hips, 1]

    @cached_property
    def wheelbase(self) -> float:
        """From the hindmost hips to the foremost. Zero if they are too close to tilt the body."""
        length = float(np.ptp(self.ahead)) if self.hips else 0.0
        return length * (length > SHORTEST_WHEELBASE * self.unit)

    @cached_property
    def frontness(self) -> Array:
        """(legs,) from 0 at the hind end of the wheelbase to 1 at the front."""
        return (self.ahead - self.ahead.min()) / self.wheelbase if self.wheelbase else np.zeros(len(self.hips))

    @cached_property
    def sprawl(self) -> float:
        return float(np.mean([sprawl(self.creature.skeleton, leg) for leg in self.creature.legs] or [0]))

    @cached_property
    def stands(self) -> bool:
        """Whether it can step. A bird that is modelled in flight, with its legs trailing, cannot."""
        trails = bool(self.creature.chains_of("wing")) and len(self.hips) == 2 and self.sprawl > 0.5
        return self.creature.stands and not trails

    @cached_property
    def headroom(self) -> float:
        """The unit of a crouch. A spider's body hangs far lower than its legs are long."""
        return min(self.unit, self.height)

    @cached_property
    def sweep(self) -> float:
        """How far the body may go over a planted paw. The shortest legs decide."""
        shortest = min((leg.length for leg in self.creature.legs), default=self.unit)
        return float(np.interp(self.sprawl, (0, 1), SWEEPS)) * (shortest + min(self.unit, 1.3 * shortest)) / 2

    def centres(self, motion: Motion) -> Array:
        """(frames, 3) the point amid its hips and shoulders, or amid all its joints if it has no legs."""
        return motion.positions[:, self.hips or slice(None)].mean(axis=1)

    def headings(self, motion: Motion) -> Array:
        """(frames,) the way that its trunk faces, about Z, without jumps."""
        trunk = [*self.creature.spine, *(joint for tail in self._trailing for joint in tail)]
        return np.unwrap(rot.heading(motion.rotations[:, trunk].mean(axis=1)))

    @property
    def _trailing(self) -> list[tuple[int, ...]]:
        """A snake's tail is its trunk."""
        return [] if self.hips else [chain.joints for chain in self.creature.chains_of("tail")[:1]]
