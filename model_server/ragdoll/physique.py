"""All that the simulation needs to know of a body's joints, as tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..rigs.humanoid import Humanoid
from .anatomy import TISSUES, chain_length, joint_ranges, relaxed_turns
from .parts import kind_of

CORE = ("hips", "spine", "chest", "neck", "shoulder")  # these overlap in any pose
# The least stiffness of joints that hold a weight up, in body weights times leg lengths.
STANDING = {"thigh": 2.0, "shin": 2.0, "foot": 1.5, "toe": 0.08, "neck": 0.25, "head": 0.2}


@dataclass(frozen=True, eq=False)
class Physique:
    """Turns are local rotation vectors, about each joint's `axes`. The hips have none."""

    least: Array  # (joints - 1, 3)
    most: Array
    relaxed: Array
    tone: Array  # (joints - 1, 3), as in `Tissue`
    damping: Array  # (joints - 1,)
    chains: Array  # (joints,) how many bones share each one's bend
    standing: Array  # (joints,) as in `STANDING`
    overlapping: Sequence[tuple[int, int]]  # pairs of joints whose flesh never collides
    thighs: Sequence[tuple[int, int]] = ()  # a hip and a knee that one muscle crosses
    axes: Array | None = None  # (joints - 1, 3, 3) as columns; by default, the joint's own

    @classmethod
    def of(cls, body: Humanoid) -> "Physique":
        kinds = [kind_of(name) for name in body.skeleton.names]
        tissues = [TISSUES[kind] for kind in kinds[1:]]
        return cls(
            *joint_ranges(body),
            relaxed=relaxed_turns(body),
            tone=np.array([np.broadcast_to(one.tone, 3) for one in tissues]),
            damping=np.array([one.damping for one in tissues]),
            chains=np.array([chain_length(kind, kinds) for kind in kinds]),
            standing=np.array([STANDING.get(kind, 0) for kind in kinds]),
            overlapping=core_pairs(body.skeleton.names),
            thighs=[(leg.upper, leg.middle) for leg in body.legs],
        )

    def about_axes(self, vectors: Array) -> Array:
        """(joints - 1, 3) from the joints' own axes."""
        return vectors if self.axes is None else rot.apply(rot.inverse(self.axes), vectors)

    def about_joints(self, vectors: Array) -> Array:
        """The reverse."""
        return vectors if self.axes is None else rot.apply(self.axes, vectors)


def core_pairs(names: Sequence[str]) -> list[tuple[int, int]]:
    return list(combinations((joint for joint, name in enumerate(names) if kind_of(name) in CORE), 2))
