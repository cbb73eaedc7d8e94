"""Poses of one skeleton over time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from . import rotations as rot
from .skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class Motion:
    """World-space motion. A pose is a motion of one frame.

    Treat the arrays as read-only, since kinematics are cached; `dataclasses.replace` makes variants.
    """

    skeleton: Skeleton
    times: Array  # (frames,) seconds, increasing
    root: Array  # (frames, 3) position of joint 0
    local: Array  # (frames, joints, 3, 3) rotation from the reference pose, relative to the parent
    # (frames, joints, 3) in the parent's axes, where bones slide or stretch; else the skeleton's
    offsets: Array | None = None

    @classmethod
    def at_rest(cls, skeleton: Skeleton, times: Array | None = None) -> "Motion":
        times = np.zeros(1) if times is None else times
        local = np.tile(rot.IDENTITY, (len(times), len(skeleton), 1, 1))
        return cls(skeleton, times, np.tile(skeleton.offsets[0], (len(times), 1)), local)

    @classmethod
    def from_world(cls, skeleton: Skeleton, times: Array, positions: Array, rotations: Array) -> "Motion":
        """The motion that has exactly these world positions and rotations."""
        parents = skeleton.parent_index
        offsets = rot.apply(rot.inverse(rotations.take(parents, 1)), positions - positions.take(parents, 1))
        motion = cls.from_rotations(skeleton, times, positions[:, 0], rotations, offsets)
        vars(motion)["positions"] = positions  # fills the cache
        return motion

    @classmethod
    def from_rotations(
        cls, skeleton: Skeleton, times: Array, root: Array, rotations: Array, offsets: Array | None = None
    ) -> "Motion":
        """The motion that has these world rotations."""
        motion = cls(skeleton, times, root, skeleton.local_rotations(rotations), offsets)
        vars(motion)["rotations"] = rotations
        return motion

    @classmethod
    def joined(cls, parts: Sequence["Motion"]) -> "Motion":
        """Motions of one skeleton, end to end. All have offsets, or none."""
        if len(parts) == 1:
            return parts[0]
        names = ("times", "root", "local", "offsets")[: 3 if parts[0].offsets is None else 4]
        return cls(parts[0].skeleton, *(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, frames: slice | Array | list[int]) -> "Motion":
        offsets = None if self.offsets is None else self.offsets[frames]
        return Motion(self.skeleton, self.times[frames], self.root[frames], self.local[frames], offsets)

    @property
    def fps(self) -> float:
        """The usual sampling rate. It needs two frames."""
        return float(1 / np.median(np.diff(self.times)))

    @cached_property
    def rotations(self) -> Array:
        """(frames, joints, 3, 3) world rotations from the reference pose."""
        return self.skeleton.world_rotations(self.local)

    @cached_property
    def positions(self) -> Array:
        """(frames, joints, 3) world positions."""
        return self.skeleton.positions(self.root, self.rotations, self.offsets)

    def with_rotations(self, world: Array) -> "Motion":
        return replace(self, local=self.skeleton.local_rotations(world))

    def resampled(self, times: Array) -> "Motion":
        """Straight interpolation at other times; the end poses hold outside the range."""
        place = np.interp(times, self.times, np.arange(len(self)))
        before = np.minimum(place.astype(int), max(len(self) - 2, 0))
        after, share = np.minimum(before + 1, len(self) - 1), (place - before)[:, None]
        root = self.root[before] + share * (self.root[after] - self.root[before])
        offsets = self.offsets
        if offsets is not None:
            offsets = offsets[before] + share[..., None] * (offsets[after] - offsets[before])
        return Motion(self.skeleton, times, root, rot.slerp(self.local[before], self.local[after], share), offsets)
