"""A tree of joints."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from . import rotations as rot


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Joints in a reference pose, Z up, in which every joint's axes are the world's.

    Bone roll and rotation modes therefore do not exist in the model layer.
    """

    names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for joint 0; every parent comes before its children
    offsets: Array  # (joints, 3) from the parent; joint 0's is its position

    def __post_init__(self) -> None:
        if self.offsets.shape != (len(self.names), 3) or len(self.parents) != len(self.names):
            raise ValueError("A skeleton needs one parent and one offset for each name.")
        if self.parents[0] != -1 or any(not 0 <= parent < j for j, parent in enumerate(self.parents) if j):
            raise ValueError("A skeleton has one root, and lists each parent before its children.")

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: joint for joint, name in enumerate(self.names)}

    @cached_property
    def ancestry(self) -> Array:
        """(joints, joints): 1 where the column is the row's joint or one of its ancestors."""
        table = np.eye(len(self))
        for joint, parent in enumerate(self.parents[1:], 1):
            table[joint] += table[parent]
        return table

    @cached_property
    def rest(self) -> Array:
        """(joints, 3) positions in the reference pose."""
        return self.ancestry @ self.offsets

    @cached_property
    def parent_index(self) -> Array:
        """Parents as an index array in which the root is its own parent."""
        return np.maximum(self.parents, 0)

    def world_rotations(self, local: Array) -> Array:
        """(..., joints, 3, 3) from rotations relative to the parent."""
        world = local.copy()
        for joints, parents in self._levels:
            world[..., joints, :, :] = world[..., parents, :, :] @ local[..., joints, :, :]
        return world

    def local_rotations(self, world: Array) -> Array:
        local = rot.inverse(world[..., self.parent_index, :, :]) @ world
        local[..., 0, :, :] = world[..., 0, :, :]
        return local

    def positions(self, root: Array, world: Array, offsets: Array | None = None) -> Array:
        """(..., joints, 3) from the root's position and every joint's world rotation."""
        bones = rot.apply(world[..., self.parent_index, :, :], self.offsets if offsets is None else offsets)
        bones[..., 0, :] = root
        return self.ancestry @ bones

    @cached_property
    def _levels(self) -> list[tuple[Array, Array]]:
        depths = self.ancestry.sum(axis=1)
        levels = [np.flatnonzero(depths == depth) for depth in np.unique(depths)[1:]]
        return [(joints, self.parent_index[joints]) for joints in levels]
