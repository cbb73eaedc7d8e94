"""A bone tree whose limbs are known, which gives it an up, a front and a size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from . import roles
from .bone_tree import BoneTree


@dataclass(frozen=True, eq=False)
class Figure:
    tree: BoneTree
    limbs: dict[str, int]  # role -> bone, for the three joints of each arm and leg

    def both(self, part: str) -> list[int]:
        return [self.limbs[f"{part}.{side}"] for side in roles.SIDES]

    def middle(self, part: str) -> Array:
        return self.tree.heads[self.both(part)].mean(axis=0)

    @cached_property
    def axes(self) -> Array:
        """Rows: left, forward, up."""
        across = sum(np.subtract(*self.tree.heads[self.both(part)]) for part in ("thigh", "upper_arm"))
        up, left, back = rot.from_axes(self.middle("upper_arm") - self.middle("foot"), np.asarray(across)).T
        return np.array([left, -back, up])

    @cached_property
    def torso_length(self) -> float:
        return max(float(np.linalg.norm(self.middle("upper_arm") - self.middle("thigh"))), rot.TINY)

    @cached_property
    def places(self) -> Array:
        """(bones, left | forward | up): bone heads from between the thighs, in torso lengths."""
        return (self.tree.heads - self.middle("thigh")) @ self.axes.T / self.torso_length

    @cached_property
    def heights(self) -> Array:
        return self.places[:, 2]

    def level(self, part: str) -> float:
        return float(self.heights[self.both(part)].mean())

    @cached_property
    def central(self) -> Array:
        """(bones,) whether each lies near the body's middle plane, outside the limbs."""
        width = self.tree.distance(*self.both("upper_arm")) / self.torso_length
        in_limb = self.tree.carries[list(self.limbs.values())].any(axis=0)
        return (abs(self.places[:, 0]) < 0.2 * width) & ~in_limb

    def on_all_fours(self) -> bool:
        """Whether both pairs of limbs reach the same way, across the line of the spine."""
        pelvis, chest = self._girdle("thigh"), self._girdle("upper_arm")
        legs = self.tree.heads[self.tree.carries[self.both("foot")].any(axis=0)].mean(axis=0) - pelvis
        arms = self.tree.heads[self.tree.carries[self.both("hand")].any(axis=0)].mean(axis=0) - chest
        return bool(rot.unit(chest - pelvis) @ rot.unit(legs) > -0.5 and rot.unit(arms) @ rot.unit(legs) > 0.7)

    def _girdle(self, part: str) -> Array:
        """Where a pair of limbs leaves the body, which may be some bones above the mapped ones."""
        pair = self.both(part)
        tops = [[*self.tree.between(other, bone), bone][0] for bone, other in (pair, pair[::-1])]
        return self.tree.heads[tops].mean(axis=0)

    def facing_evidence(self) -> float:
        """Above 0 if the body faces the way that its left and right imply; 1 is about one clear sign."""
        forward, heads = self.axes[1], self.tree.heads
        evidence = sum(self._foot_direction(foot) @ forward for foot in self.both("foot"))
        for parts, sign in ((roles.LEG[:3], 1), (roles.ARM[1:], -1)):
            for upper, middle, end in zip(*map(self.both, parts), strict=True):
                kink = rot.unit(heads[middle] - heads[upper]) - rot.unit(heads[end] - heads[middle])
                evidence += sign * np.clip(2 * kink @ forward, -0.2, 0.2)
        return float(evidence)

    def _foot_direction(self, foot: int) -> Array:
        """Toward the farthest toe. A tail counts for less, since importers make tails up."""
        toes = self.tree.heads[self.tree.carries[foot]] - self.tree.heads[foot]
        farthest = toes[rot.length(toes).argmax()]
        if np.linalg.norm(farthest) > 0.02 * self.torso_length:
            return rot.unit(farthest)
        return 0.4 * rot.unit(self.tree.tails[foot] - self.tree.heads[foot])
