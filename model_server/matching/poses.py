"""Poses as a character sees them from where it stands, with the bones that ride on its body."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..motion.skeleton import Skeleton
from .ground import Track, raised

ACROSS = np.array([-1.0, 1.0, 1.0])
NO_PARTNER = -1


@dataclass(frozen=True, eq=False)
class Poses:
    """Columns are the skeleton's joints, and then the riders: fingers, ears and whatever else is no joint of it.

    All are changes from the rest pose in the body's axes, so that a mirror image only swaps columns and signs.
    """

    turns: Array  # (frames, columns, 3, 3) relative to the parent
    shifts: Array  # (frames, columns, 3)
    scales: Array  # (frames, columns, 3)

    @classmethod
    def at_rest(cls, frames: int, columns: int = 0) -> "Poses":
        shape = frames, columns, 3
        return cls(np.tile(rot.IDENTITY, (frames, columns, 1, 1)), np.zeros(shape), np.ones(shape))

    @classmethod
    def of(cls, motion: Motion, riders: "Poses | None", track: Track) -> "Poses":
        skeleton = motion.skeleton
        shifts = np.zeros(motion.local.shape[:-1]) if motion.offsets is None else motion.offsets - skeleton.offsets
        shifts[:, 0] = motion.root
        body = cls(motion.local, shifts, np.ones(shifts.shape))
        return cls.joined([body, riders or cls.at_rest(len(motion))], axis=1).seen_from(track)

    @classmethod
    def joined(cls, parts: Sequence["Poses"], axis: int = 0) -> "Poses":
        return cls(*(np.concatenate(arrays, axis) for arrays in zip(*(part.arrays for part in parts), strict=True)))

    @property
    def arrays(self) -> tuple[Array, Array, Array]:
        return self.turns, self.shifts, self.scales

    def __len__(self) -> int:
        return len(self.turns)

    def __getitem__(self, where: slice | Array | list[int] | tuple[slice, slice]) -> "Poses":
        return Poses(*(array[where] for array in self.arrays))

    def toward(self, other: "Poses", shares: Array) -> "Poses":
        """`shares` (frames,) of the way to `other`."""
        share = shares[:, None, None]
        return Poses(
            rot.slerp(self.turns, other.turns, shares[:, None]),
            self.shifts + share * (other.shifts - self.shifts),
            self.scales + share * (other.scales - self.scales),
        )

    def mirrored(self, partners: Array) -> "Poses":
        """A column with NO_PARTNER stays as it is."""
        alone = (partners == NO_PARTNER)[:, None]
        return Poses(
            np.where(alone[..., None], self.turns, self.turns[:, partners] * ACROSS * ACROSS[:, None]),
            np.where(alone, self.shifts, self.shifts[:, partners] * ACROSS),
            np.where(alone, self.scales, self.scales[:, partners]),
        )

    def seen_from(self, track: Track) -> "Poses":
        return self._with_root(-track.headings, lambda turn, root: rot.apply(turn, root - raised(track.places)))

    def placed_on(self, track: Track) -> "Poses":
        return self._with_root(track.headings, lambda turn, root: rot.apply(turn, root) + raised(track.places))

    def motion(self, skeleton: Skeleton, fps: float) -> Motion:
        count = len(skeleton)
        offsets = skeleton.offsets + self.shifts[:, :count]
        return Motion(skeleton, np.arange(len(self)) / fps, self.shifts[:, 0], self.turns[:, :count], offsets)

    def riders(self, skeleton: Skeleton) -> "Poses":
        return self[:, len(skeleton) :]

    def _with_root(self, angles: Array, move: Callable[[Array, Array], Array]) -> "Poses":
        turn, turns, shifts = rot.about_z(angles), self.turns.copy(), self.shifts.copy()
        turns[:, 0], shifts[:, 0] = turn @ turns[:, 0], move(turn, shifts[:, 0])
        return replace(self, turns=turns, shifts=shifts)


@dataclass(frozen=True, eq=False)
class Packed:
    """`Poses` in a fifth of the memory, since a library may hold hours of them."""

    vectors: Array  # (frames, columns, turn or shift, 3) single precision
    scaled: Array  # the columns whose scale is not always 1
    scales: Array

    @classmethod
    def of(cls, poses: Poses) -> "Packed":
        scaled = np.flatnonzero((poses.scales != 1).any(axis=(0, 2)))
        vectors = np.stack([rot.log(poses.turns), poses.shifts], axis=2)
        return cls(vectors.astype(np.float32), scaled, poses.scales[:, scaled].astype(np.float32))

    def __getitem__(self, frames: slice | Array) -> Poses:
        turns, shifts = np.moveaxis(self.vectors[frames].astype(float), 2, 0)
        scales = np.ones(shifts.shape)
        scales[:, self.scaled] = self.scales[frames]
        return Poses(rot.exp(turns), shifts, scales)
