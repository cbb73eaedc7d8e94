"""An armature's bones as plain data, and the part of them that shows the body."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from .bone_names import Label, read_labels

FEWEST_BODY_BONES = 14


@dataclass(frozen=True, eq=False)
class BoneTree:
    """Bones at rest, in any one space and any order. There may be several roots."""

    names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for a root
    heads: Array  # (bones, 3)
    tails: Array  # (bones, 3); importers often guess these
    deforms: Array  # (bones,) bool

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: bone for bone, name in enumerate(self.names)}

    @cached_property
    def labels(self) -> list[Label]:
        return read_labels(self.names)

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.names]
        for bone, parent in enumerate(self.parents):
            if parent >= 0:
                children[parent].append(bone)
        return children

    @cached_property
    def lineage(self) -> list[list[int]]:
        """For each bone, the path from its root down to itself."""
        paths: list[list[int]] = [[] for _ in self.names]
        waiting = [bone for bone, parent in enumerate(self.parents) if parent < 0]
        for bone in waiting:
            paths[bone] = [*paths[self.parents[bone]], bone] if self.parents[bone] >= 0 else [bone]
            waiting.extend(self.children[bone])
        return paths

    @cached_property
    def carries(self) -> Array:
        """(bones, bones): whether the row is the column's bone or one of its ancestors."""
        table = np.zeros((len(self), len(self)), dtype=bool)
        for bone, path in enumerate(self.lineage):
            table[path, bone] = True
        return table

    @cached_property
    def size(self) -> float:
        return float(2 * rot.length(self.heads - self.heads.mean(axis=0)).max())

    def below(self, bone: int) -> list[int]:
        return [int(other) for other in np.flatnonzero(self.carries[bone]) if other != bone]

    def between(self, upper: int, lower: int) -> list[int]:
        """The ancestors of `lower`, from the top, that do not carry `upper` too."""
        return [bone for bone in self.lineage[lower][:-1] if not self.carries[bone, upper]]

    def common_ancestor(self, first: int, second: int) -> int | None:
        return next((bone for bone in reversed(self.lineage[first]) if self.carries[bone, second]), None)

    def distance(self, first: int, second: int) -> float:
        return float(np.linalg.norm(self.heads[first] - self.heads[second]))

    def named(self, part: str, side: str = "", among: Iterable[int] | None = None) -> list[int]:
        bones = range(len(self)) if among is None else among
        return [bone for bone in bones if self.labels[bone].means(part) and self.labels[bone].side == side]


def body_bones(bones: BoneTree, keep: Iterable[int] = ()) -> BoneTree:
    """The deforming bones, those in `keep` and what carries them, without a control rig's machinery.

    Such rigs hang deforming bones from hidden copies of their anatomical parents. A copy is replaced by
    the deforming bone that it lies on, which restores one hierarchy.
    """
    shown = _deforming(bones)
    shown[list(keep)] = True
    parents = list(bones.parents)
    kept = [int(bone) for bone in np.flatnonzero(shown)]
    for bone in kept:
        parent = parents[bone]
        if parent >= 0 and not shown[parent]:
            parents[bone] = parent = _deforming_twin(bones, parent, shown, parents, bone)
        if parent >= 0 and parent not in kept:
            kept.append(parent)
    kept.sort()
    place = {-1: -1} | {bone: new for new, bone in enumerate(kept)}
    names = tuple(bones.names[bone] for bone in kept)
    return BoneTree(names, tuple(place[parents[b]] for b in kept), bones.heads[kept], bones.tails[kept], shown[kept])


def _deforming(bones: BoneTree) -> Array:
    """Exchange formats mark every bone as deforming, but a `DEF-` prefix survives them."""
    prefixed = np.array([name.upper().startswith(("DEF-", "DEF_")) for name in bones.names], dtype=bool)
    for shown in (bones.deforms & prefixed, bones.deforms):
        if shown.sum() >= FEWEST_BODY_BONES:
            return shown.copy()
    return np.ones(len(bones), dtype=bool)


def _deforming_twin(bones: BoneTree, hidden: int, shown: Array, parents: list[int], child: int) -> int:
    """The shown bone that starts at `hidden` and points its way, else `hidden`. It never closes a loop."""
    directions = rot.unit(bones.tails - bones.heads)
    same_start = rot.length(bones.heads - bones.heads[hidden])[:, 0] < 1e-4 * bones.size
    for twin in np.flatnonzero(shown & same_start & (directions @ directions[hidden] > 0.999)):
        ancestor = twin
        while ancestor not in (-1, child):
            ancestor = parents[ancestor]
        if ancestor != child:
            return int(twin)
    return hidden
