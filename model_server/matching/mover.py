"""What matching needs to know of a body, alike for a humanoid and any creature."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..creatures.creature import Body, Creature
from ..creatures.gait import leg_ik, paws
from ..motion import limb_ik
from ..motion import rotations as rot
from ..motion.contacts import sole_points
from ..motion.motion import Motion
from ..motion.skeleton import Skeleton
from ..rigs import roles
from .ground import Track, flat
from .poses import ACROSS, NO_PARTNER

OTHER_MARKERS = 6
LOPSIDED = 0.08  # body sizes between a joint and its partner's mirror image, at rest


@dataclass(frozen=True, eq=False)
class Mover:
    body: Body

    @property
    def skeleton(self) -> Skeleton:
        return self.body.skeleton

    @property
    def size(self) -> float:
        return self.body.leg_length

    @cached_property
    def legs(self) -> list[list[int]]:
        """Those that it stands on, each from the hip to the foot."""
        if isinstance(self.body, Creature):
            return [list(leg.joints) for leg in self.body.legs if self.body.stands]
        return [[leg.upper, leg.middle, leg.end] for leg in self.body.legs]

    @cached_property
    def feet(self) -> list[int]:
        return [leg[-1] for leg in self.legs]

    @cached_property
    def spine(self) -> list[int]:
        """The joints that curve along a turn."""
        if not isinstance(self.body, Creature):
            return []
        tails = (chain for chain in self.body.chains_of("tail") if not chain.side)
        return [*self.body.backbone, *(joint for tail in tails for joint in tail.joints)]

    @cached_property
    def centre(self) -> list[int]:
        """The joints whose mean follows the path."""
        return [leg[0] for leg in self.legs] or self._trunk

    @cached_property
    def markers(self) -> list[int]:
        """The joints that tell a pose: the hips, the feet, and others that lie far from those and from each other."""
        rest, chosen = self.skeleton.rest, [0, *self.feet]
        for _ in range(OTHER_MARKERS):
            gaps = rot.length(rest[:, None] - rest[chosen])[..., 0].min(axis=1)
            if gaps.max() > 0:
                chosen.append(int(gaps.argmax()))
        return chosen

    @cached_property
    def partners(self) -> Array | None:
        """Each joint's counterpart on the other side. None if the two sides rest too differently to trade motion."""
        index, rest = self.skeleton.index, self.skeleton.rest
        partners = np.array([index.get(roles.mirrored(name), NO_PARTNER) for name in self.skeleton.names])
        gaps = rot.length((rest - rest[0])[partners] * ACROSS - (rest - rest[0]))[partners != NO_PARTNER]
        return None if gaps.max() > LOPSIDED * self.size or (partners[self.feet] == NO_PARTNER).any() else partners

    def track_of(self, motion: Motion) -> Track:
        """With all the sway of its strides."""
        headings = np.unwrap(rot.heading(motion.rotations[:, self._trunk].sum(axis=1)))
        return Track(flat(motion.positions[:, self.centre].mean(axis=1)), headings)

    def soles_of(self, motion: Motion) -> Array:
        """(frames, feet, points, 3) that touch the floor."""
        if not self.feet:
            return np.zeros((len(motion), 0, 1, 3))
        if isinstance(self.body, Creature):
            return paws.paw_points(self.body, motion)[:, :, None]
        return sole_points(self.body, motion)

    def heights(self, motion: Motion) -> Array:
        """(frames, feet)."""
        return self.soles_of(motion)[..., 2].min(axis=2)

    def reach(self, motion: Motion, targets: Array) -> Motion:
        """Bring the `feet` to `targets` (frames, feet, 3)."""
        if isinstance(self.body, Creature):
            return leg_ik.reach(motion, self.body.legs, targets, soft=True)
        return limb_ik.reach(motion, self.body.legs, targets, soft=True)

    def with_stumps_aligned(self, motion: Motion) -> Motion:
        return paws.with_stumps_aligned(self.body, motion) if isinstance(self.body, Creature) else motion

    @cached_property
    def _trunk(self) -> list[int]:
        """The joints that tell which way it faces. All of a snake does."""
        if isinstance(self.body, Creature):
            return list(self.body.spine) if self.body.legs else self.spine
        return [0, self.skeleton.index.get("chest", 0)]
