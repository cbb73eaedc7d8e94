"""MuJoCo numbers bodies depth first. A creature lists its joints limb by limb, so it is renumbered for the run."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..creatures.creature import Creature
from ..motion.motion import Motion
from ..motion.skeleton import Skeleton
from .shapes import Capsules


@dataclass(frozen=True, eq=False)
class DepthFirst:
    source: Creature

    @cached_property
    def old(self) -> Array:
        """(joints,) the source's number for each new one."""
        lines = [np.flatnonzero(row).tolist() for row in self.source.skeleton.ancestry]
        return np.array(sorted(range(len(lines)), key=lines.__getitem__))

    @cached_property
    def new(self) -> Array:
        """The reverse."""
        return np.argsort(self.old)

    @cached_property
    def body(self) -> Creature:
        skeleton, new = self.source.skeleton, self.new.tolist()
        parents = (-1, *(new[skeleton.parents[joint]] for joint in self.old[1:]))
        renumbered = Skeleton(tuple(skeleton.names[joint] for joint in self.old), parents, skeleton.offsets[self.old])
        tips = {new[joint]: tip for joint, tip in self.source.tips.items()}
        return Creature(renumbered, tips, frozenset(new[joint] for joint in self.source.stumps))

    def capsules(self, capsules: Capsules) -> Capsules:
        joints = self.new[capsules.joints]
        rows = np.argsort(joints, kind="stable")
        return Capsules(joints[rows], capsules.ends[rows], capsules.radii[rows], capsules.is_bump[rows])

    def motion(self, motion: Motion) -> Motion:
        return _taken(motion, self.body.skeleton, self.old)

    def restored(self, motion: Motion) -> Motion:
        return _taken(motion, self.source.skeleton, self.new)


def _taken(motion: Motion, skeleton: Skeleton, joints: Array) -> Motion:
    offsets = None if motion.offsets is None else motion.offsets[:, joints]
    return replace(motion, skeleton=skeleton, local=motion.local[:, joints], offsets=offsets)
