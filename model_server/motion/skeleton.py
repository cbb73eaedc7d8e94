"""A tree of joints."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from . import rotations as rot

FEW_POSES = 4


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
        if local.size <= 9 * FEW_POSES * len(self):
            # Each round doubles the length of the chains multiplied out: more arithmetic, far fewer calls.
            world = np.empty((*local.shape[:-3], len(self) + 1, 3, 3))
            world[..., :-1, :, :], world[..., -1, :, :] = local, rot.IDENTITY
            for ancestors in self._jumps:
                world = world.take(ancestors, -3) @ world
            return world[..., :-1, :, :]
        world = local.copy()
        for joint, parent in enumerate(self.parents[1:], 1):
            world[..., joint, :, :] = rot.compose(world[..., parent, :, :], local[..., joint, :, :])
        return world

    def local_rotations(self, world: Array) -> Array:
        local = rot.compose(rot.inverse(world.take(self.parent_index, axis=-3)), world)
        local[..., 0, :, :] = world[..., 0, :, :]
        return local

    def positions(self, root: Array, world: Array, offsets: Array | None = None) -> Array:
        """(..., joints, 3) from the root's position and every joint's world rotation."""
        bones = rot.apply(world.take(self.parent_index, -3), self.offsets if offsets is None else offsets)
        bones[..., 0, :] = root
        return self.ancestry @ bones

    @cached_property
    def _jumps(self) -> list[Array]:
        """Each joint's 1st, 2nd, 4th, ... ancestor. -1 is an extra row that stands for the world."""
        jumps = [np.array([*self.parents, -1])]
        while (farther := jumps[-1][jumps[-1]]).max() >= 0:
            jumps.append(farther)
        return jumps
