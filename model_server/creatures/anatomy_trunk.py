"""Finding a creature's backbone. These are rules about shapes and names, not a trained model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..rigs.bone_names import tokens_of
from ..rigs.bone_tree import BoneTree
from .anatomy_axes import ON_MIDLINE
from .anatomy_tree import reaches, says

SMALLEST_PART = 0.06  # sizes
LOW = 0.22  # of the height
CLEAR_FACING = 1.0


@dataclass(frozen=True, eq=False)
class Frame:
    """Bones seen along axes (left, back, up), with X = 0 on the mirror plane."""

    tree: BoneTree
    axes: Array  # (3, 3) as columns, in the armature's space
    middle: float

    @cached_property
    def heads(self) -> Array:
        return self.tree.heads @ self.axes - (self.middle, 0, 0)

    @cached_property
    def tails(self) -> Array:
        return self.tree.tails @ self.axes - (self.middle, 0, 0)

    @cached_property
    def reach(self) -> Array:
        return reaches(self.tree)

    @cached_property
    def is_central(self) -> Array:
        return np.abs(self.heads[:, 0]) < ON_MIDLINE * self.tree.size

    @cached_property
    def is_low(self) -> Array:
        heights = self.heads[:, 2]
        return heights <= heights.min() + LOW * np.ptp(heights)

    @cached_property
    def top(self) -> int:
        """The root that carries the most."""
        roots = [bone for bone, parent in enumerate(self.tree.parents) if parent < 0]
        return max(roots, key=lambda bone: (self.tree.carries[bone].sum(), self.reach[bone]))

    @cached_property
    def loose(self) -> list[int]:
        """Paws that hang from the root, or from nothing, as IK leaves them."""
        tree, found = self.tree, []
        for bone, parent in enumerate(tree.parents):
            below = tree.carries[bone]
            is_adrift = bone != self.top if parent < 0 else parent in self.roots
            is_small = below.sum() <= 3 or self.reach[bone] < 0.1 * tree.size
            if is_adrift and is_small and self.is_low[below].all() and not self.is_central[bone]:
                found.append(bone)
        return found

    @cached_property
    def roots(self) -> list[int]:
        """The bones at the top that carry the travel, and are no part of the body."""
        tree, found, bone = self.tree, list[int](), self.top
        while tree.children[bone]:
            is_named = tree.labels[bone].means("root") or "root" in tokens_of(tree.names[bone])
            is_on_floor = self.heads[bone, 2] < self.heads[:, 2].min() + 0.02 * tree.size
            is_mark = is_on_floor and np.linalg.norm(tree.heads[bone]) < 0.02 * tree.size
            counts = sorted(tree.carries[child].sum() for child in tree.children[bone])
            if not (is_named or is_mark) or (len(counts) > 1 and counts[-2] > 2):
                break
            found.append(bone)
            bone = max(tree.children[bone], key=lambda child: tree.carries[child].sum())
        return found

    @cached_property
    def hub(self) -> int:
        """The first bone at which the body forks, else the first below the roots."""
        tree = self.tree
        first = max(tree.children[self.roots[-1]], key=lambda b: tree.carries[b].sum()) if self.roots else self.top
        bone = first
        while len(parts := self.parts(bone)) == 1 and not tree.labels[bone].means("hips"):
            bone = parts[0]
        return bone if parts else first

    def parts(self, bone: int) -> list[int]:
        """The children that are large enough to be limbs or trunk."""
        return [
            child
            for child in self.tree.children[bone]
            if child not in self.loose
            and (self.reach[child] > SMALLEST_PART * self.tree.size or self.tree.carries[child].sum() > 2)
        ]

    def kin(self, bone: int) -> list[int]:
        """Its children, but for those named as feathers, ears and the like."""
        return [child for child in self.tree.children[bone] if not says(self.tree, child, "trim")]

    def line(self, bone: int) -> list[int]:
        """The longest way down from a bone."""
        found = [bone]
        while children := self.kin(found[-1]):
            found.append(max(children, key=lambda child: self.tree.distance(found[-1], child) + self.reach[child]))
        return found

    def central_line(self, bone: int) -> list[int]:
        """The longest way down from a bone that keeps to the middle where it can."""
        found = [bone]
        while children := self.tree.children[found[-1]]:
            central = [child for child in children if self.stays_central(child) and not says(self.tree, child, "fin")]
            if not central and (len(children) > 1 or self.tree.labels[children[0]].side):
                break
            found.append(max(central or children, key=lambda child: self.reach[child]))
        return found

    def stays_central(self, bone: int) -> bool:
        """Whether what it carries is balanced about the middle."""
        below = self.tree.carries[bone]
        aside = np.concatenate([self.heads[below, 0], self.tails[below, 0]])
        is_balanced = abs(aside.max() + aside.min()) < max(4 * ON_MIDLINE * self.tree.size, 0.4 * np.ptp(aside))
        return bool(self.is_central[bone] and is_balanced and not self._has_twin(bone))

    def _has_twin(self, bone: int) -> bool:
        siblings = self.tree.children[self.tree.parents[bone]] if self.tree.parents[bone] >= 0 else [bone]
        own, *others = (self.tails[self.tree.carries[one]].mean(axis=0) for one in (bone, *siblings))
        return bool(rot.length(own * (-1, 1, 1) - np.array(others)).min() < abs(own[0]) / 2)

    def turned_round(self) -> "Frame":
        return Frame(self.tree, self.axes * (-1, -1, 1), -self.middle)


def facing(frame: Frame, fixed: Mapping[str, int]) -> float:
    """Above 0 if the creature faces the frame's front; 1 is about one clear sign."""
    tree, ahead = frame.tree, -frame.heads[:, 1]
    middle, bones = ahead[frame.hub], range(len(tree))

    def lead(found: list[int], behind: float = float(np.median(ahead))) -> float:
        return float(np.clip((ahead[found].mean() - behind) / (0.03 * tree.size), -1, 1)) if found else 0.0

    vote = 20 * lead([fixed["head"]] if "head" in fixed else []) - 10 * lead([fixed["hips"]] if "hips" in fixed else [])
    vote += 4 * lead(tree.named("head")) - 3 * lead([bone for bone in bones if says(tree, bone, "tail")])
    sides = [np.sign(frame.heads[b, 0]) * (1 if side == "L" else -1) for b in bones if (side := tree.labels[b].side)]
    vote += 2 * float(np.mean(sides)) if sides else 0
    # Rigs grow forward from the hips, and the limbs hang ahead of those.
    limbs = [b for b in tree.below(frame.hub) if not frame.is_central[b] and frame.is_central[tree.parents[b]]]
    vote += lead([bone for bone in limbs if frame.reach[bone] > 2 * SMALLEST_PART * tree.size], middle)
    # A tail ends in a long run of bones, and a head soon after it forks.
    leaves = [b for b in tree.below(frame.hub) if not tree.children[b] and frame.is_central[b]]
    if leaves:
        runs = [_run_length(tree, pick(leaves, key=lambda bone: ahead[bone])) for pick in (min, max)]
        vote += float(np.clip((runs[0] - runs[1]) / 3, -1.2, 1.2))
    # Blender's characters and those of Y-up formats have their left at +X.
    return vote + 0.8 * float(frame.axes[0, 0])


def _run_length(tree: BoneTree, leaf: int) -> int:
    return next((at for at, bone in enumerate(tree.lineage[leaf][::-1]) if len(tree.children[bone]) > 1), 0)


def find_head(frame: Frame) -> int | None:
    tree = frame.tree
    if named := [bone for bone in tree.named("head") if tree.carries[frame.top, bone]]:
        return named[0]
    ends = [
        bone
        for bone in tree.below(frame.hub)
        if frame.is_central[tree.lineage[bone][len(tree.lineage[frame.hub]) :]].all()
        and not any(says(tree, bone, word) for word in ("tail", "fin", "tentacle", "trim"))
    ]
    lead = (frame.heads + frame.tails - 2 * frame.heads[frame.hub]) @ (0, -1, 0.5)
    if not ends or lead[nose := max(ends, key=lambda bone: lead[bone])] <= 0:
        return None
    path = tree.lineage[nose][len(tree.lineage[frame.hub]) :]
    if faces := [bone for bone in path if "face" in tokens_of(tree.names[bone])]:
        return tree.parents[faces[0]]
    carriers = [at for at, bone in enumerate(path) if any(_is_limb(frame, child) for child in tree.children[bone])]
    neck = path[carriers[-1] + 1 :] if carriers else path
    for bone in neck:
        if len(tree.children[bone]) > 1 and bone != neck[0]:
            return bone
    return tree.parents[nose] if says(tree, nose, "marker") else nose


def _is_limb(frame: Frame, bone: int) -> bool:
    ends = frame.tails[frame.tree.carries[bone]] - frame.heads[bone]
    is_large = np.abs(ends[:, 0]).max() > 0.12 * frame.tree.size or -ends[:, 2].min() > 0.2 * np.ptp(frame.heads[:, 2])
    return is_large and not frame.stays_central(bone) and not says(frame.tree, bone, "trim")


def find_backbone(frame: Frame, head: int | None, hips: int | None) -> list[int]:
    """From the hips to the head, whatever the parenting."""
    tree, hub = frame.tree, frame.hub
    if head is None or head == hips:
        return [hub if hips is None else hips]
    if tree.carries[head, hub]:  # built from the head backward, as snakes are
        behind = max(tree.children[head], key=lambda bone: frame.reach[bone], default=None)
        return [head] if behind is None else [behind if hips is None else hips, head]
    path = [bone for bone in tree.lineage[head] if not tree.carries[bone, hub] or bone == hub]
    # Some rigs hang the rear of the spine and its front side by side from one bone that moves the whole body.
    rears = [frame.central_line(b) for b in tree.children[hub] if b not in path and frame.stays_central(b)]
    for rear in sorted(rears, key=lambda rear: (not tree.labels[rear[0]].means("hips"), -len(rear))):
        run = frame.heads[rear[0], 1] - frame.tails[rear[-1], 1]
        is_behind = frame.heads[rear[0], 1] > frame.heads[path[min(1, len(path) - 1)], 1] + SMALLEST_PART * tree.size
        if is_behind and run > SMALLEST_PART * tree.size and not says(tree, rear[0], "trim"):
            path = [hub, *rear, *path[1:]]
            break
    if hips is not None:
        return path[path.index(hips) :] if hips in path else [hips, *path[1:]]
    if len(path) > 2 and path[0] == hub and not tree.labels[hub].means("hips"):
        step = rot.unit(frame.heads[path[1]] - frame.heads[hub])
        if step[1] > 0.2 or tree.labels[path[1]].means("hips"):
            return path[1:]
    return path
