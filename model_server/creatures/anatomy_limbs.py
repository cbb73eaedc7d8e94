"""Finding a creature's legs, wings, tails and tentacles. These are rules, not a trained model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from . import anatomy_roles as naming
from .anatomy_axes import ON_MIDLINE
from .anatomy_tree import says
from .anatomy_trunk import SMALLEST_PART, Frame

# In lengths of the limb.
OFF_GROUND = 0.3
LONGEST_PAW = 0.16
SAME_LEVEL = 0.05
MOST_LEG_BONES = 8


@dataclass(eq=False)
class Branch:
    frame: Frame
    bones: list[int]
    paw: int | None = None  # a loose one, among `bones`
    ranks: dict[int, int] | None = None  # rank -> place among `bones`, if those are settled

    @cached_property
    def points(self) -> Array:
        return np.array([*self.frame.heads[self.bones], self.frame.tails[self.bones[-1]]])

    @cached_property
    def length(self) -> float:
        return float(rot.length(np.diff(self.points, axis=0)).sum())

    @property
    def side(self) -> str:
        aside = self.points[np.abs(self.points[:, 0]).argmax(), 0]
        return "" if abs(aside) < 1.5 * ON_MIDLINE * self.frame.tree.size else "L" if aside > 0 else "R"

    @property
    def lowest(self) -> float:
        return float(self.points[1:, 2].min())

    def says(self, meaning: str) -> bool:
        return 2 * sum(says(self.frame.tree, bone, meaning) for bone in self.bones) >= min(len(self.bones), 3)


def find_limbs(frame: Frame, backbone: list[int]) -> dict[str, int]:
    """Role -> bone."""
    tree, head = frame.tree, backbone[-1] if len(backbone) > 1 else None
    trunk = [frame.hub] * (frame.hub not in backbone) + backbone
    tail = _tail(frame, trunk, head)
    branches = [
        branch
        for bone in (*trunk, *tail)
        for child in tree.children[bone]
        if child not in (*trunk, *tail, *frame.loose) and not tree.carries[child, trunk].any()
        for branch in _branches(frame, [child])
        if not says(tree, branch.bones[0], "trim")
        if bone != head or branch.says("tentacle") or branch.length > 0.3 * tree.size
    ]
    branches = _with_loose_paws(frame, branches)
    kinds = _kinds(frame, branches)
    named = next((at for at, bone in enumerate(tail) if says(tree, bone, "tail")), 0)
    return limb_roles(({Branch(frame, tail[named if named < 2 else 0 :]): "tail"} if tail else {}) | kinds)


def limb_roles(kinds: Mapping[Branch, str]) -> dict[str, int]:
    """Role -> bone. Limbs are numbered from the front, and tails as they come."""
    found = {}
    for kind in (naming.LEG, *naming.KINDS):
        own = [branch for branch in kinds if kinds[branch] == kind]
        pairs = [[tail] for tail in own] if kind == "tail" else _paired(own)
        stems = [naming.stem_of(kind, place) for place in range(len(pairs))]
        for stem, pair in zip(naming.pair_stems(len(pairs)) if kind == naming.LEG else stems, pairs, strict=True):
            for limb in pair:
                side = "" if kind == "tail" else limb.side
                for rank, at in (limb.ranks or _ranks_as(kind, pair[0], limb)).items():
                    found[naming.Place(kind, stem, side, rank).role] = limb.bones[at]
    return found


def _ranks_as(kind: str, first: Branch, limb: Branch) -> dict[int, int]:
    """Both limbs of a pair are read alike, if they have equally many bones."""
    if kind == naming.LEG:
        return (first.ranks or _ranks(first)) if len(first.bones) == len(limb.bones) else _ranks(limb)
    return {at + 1: at for at in range(len(_to_the_hand(limb) if kind == "arm" else limb.bones))}


def _tail(frame: Frame, trunk: list[int], head: int | None) -> list[int]:
    tree = frame.tree
    starts = [child for bone in trunk if bone != head for child in tree.children[bone] if child not in trunk]
    lines = [
        frame.central_line(bone)
        for bone in starts
        if frame.is_central[bone] and not tree.labels[bone].side and not tree.carries[bone, trunk].any()
    ]

    def claim(line: list[int]) -> float:
        branch, behind = Branch(frame, line), frame.tails[line[-1], 1] - frame.heads[trunk, 1].max()
        if branch.says("tail") and behind > -SMALLEST_PART * tree.size:
            return branch.length + tree.size
        is_other = any(branch.says(word) for word in ("trim", "fin", "tentacle", "leg"))
        return branch.length * (len(line) > 1 and behind > 0 and not is_other)

    best = max(lines, key=claim, default=[])
    return best if best and claim(best) > 0 else []


def _branches(frame: Frame, stem: list[int]) -> Iterator[Branch]:
    """Several limbs may share a short stem. Toes and feathers fork far out, or are short."""
    tree, bone = frame.tree, stem[-1]
    children = sorted(frame.kin(bone), key=lambda child: -frame.reach[child])
    rivals = [child for child in children if frame.reach[child] > 0.6 * frame.reach[children[0]]]
    way = sum(tree.distance(*pair) for pair in pairwise(stem))
    if not children or way > 0.25 * frame.reach[bone]:
        yield Branch(frame, stem[:-1] + frame.line(bone))
    elif len(rivals) > 1:
        for child in rivals:
            yield from _branches(frame, [child])
    else:
        yield from _branches(frame, [*stem, frame.line(bone)[1]])


def _with_loose_paws(frame: Frame, branches: list[Branch]) -> list[Branch]:
    """Each loose paw joins the limb that points at it, unless that has a paw there already."""
    tree = frame.tree

    def cost(pair: tuple[Branch, int]) -> float:
        (knee, end), paw = pair[0].points[-2:], frame.heads[pair[1]]
        return float(np.linalg.norm(paw - knee) * (2 - rot.unit(paw - knee) @ rot.unit(end - knee)))

    sided = [branch for branch in branches if branch.side and len(branch.bones) > 1]
    pairs = [(one, paw) for one in sided for paw in frame.loose if (frame.heads[paw, 0] > 0) == (one.side == "L")]
    joined: dict[Branch, Branch] = {}
    taken = set()
    for branch, paw in sorted(pairs, key=cost):
        if branch not in joined and paw not in taken:
            taken.add(paw)
            gaps, before = [tree.distance(bone, paw) for bone in branch.bones], tree.distance(*branch.bones[-2:])
            is_missing = 0.3 * before < gaps[-1] < 3 * branch.length and min(gaps) > 0.1 * before
            joined[branch] = Branch(frame, branch.bones + frame.line(paw), paw) if is_missing else branch
    return [joined.get(branch, branch) for branch in branches]


def _kinds(frame: Frame, branches: list[Branch]) -> dict[Branch, str]:
    """Empty for what is no limb."""
    size = frame.tree.size
    named = {one: next((kind for kind in ("wing", "fin", "tentacle") if one.says(kind)), "") for one in branches}
    hanging = [one for one in branches if one.side and not named[one] and one.length > SMALLEST_PART * size]
    ground = min((one.lowest for one in hanging), default=0.0)
    is_aloft = ground - frame.heads[:, 2].min() > 0.2 * size

    def kind(one: Branch) -> str:
        top, count = one.points[:-1, 2].max(), len(one.bones)
        if named[one]:
            return named[one] if count > 1 or named[one] == "wing" or one.length > 0.15 * size else ""
        if one in hanging:
            is_low = one.lowest - ground < OFF_GROUND * one.length
            is_down = is_low and top - one.lowest > 0.1 * one.length
            is_under = one.lowest < frame.heads[frame.hub, 2] and (count > 1 or one.length > 0.15 * size)
            if one.says("leg") and (is_low or is_aloft):
                return naming.LEG
            if is_down and is_under:
                return naming.LEG if len(_ranks(one)) <= MOST_LEG_BONES else "tentacle"
        if count < 2 or one.length < 1.5 * SMALLEST_PART * size:
            return ""
        if one.says("tail"):
            return "tail"
        if not one.side:
            is_behind = one.points[-1, 1] > one.points[0, 1] + one.length / 2
            return "" if count < 4 or one.length < 0.2 * size else "tail" if is_behind else "tentacle"
        spans = np.ptp(one.points[:, 0]) > 0.3 * size and not one.says("leg")
        return "tentacle" if count > MOST_LEG_BONES else "wing" if spans else "arm"

    kinds = {branch: kind(branch) for branch in branches}
    legs = [one for one in branches if kinds[one] == naming.LEG]
    shortest = min((one.length for one in legs), default=0.0)
    drooping = [one for one in legs if np.ptp(one.points[:, 0]) > 2 * shortest and not one.says("leg")]
    return kinds | dict.fromkeys(drooping, "wing")


def _paired(branches: list[Branch]) -> list[list[Branch]]:
    """Left with right, from the front."""

    def unlike(pair: tuple[Branch, Branch]) -> float:
        left, right = (one.points[[0, -1]] for one in pair)
        return float(rot.length(left * (-1, 1, 1) - right).sum())

    pairs: list[list[Branch]] = []
    possible = [(left, right) for left in branches for right in branches if (left.side, right.side) == ("L", "R")]
    for pair in sorted(possible, key=unlike):
        if not any(one in taken for taken in pairs for one in pair):
            pairs.append(list(pair))
    pairs += [[one] for one in branches if not any(one in pair for pair in pairs)]
    return sorted(pairs, key=lambda pair: float(np.mean([one.points[:, 1].mean() for one in pair])))


def _ranks(leg: Branch) -> dict[int, int]:
    """Rank -> place among the bones. There is no paw if the last bone itself reaches down to the ground."""
    points, bones = leg.points, leg.bones
    along = np.r_[0, np.cumsum(rot.length(np.diff(points, axis=0)))]
    heights = points[:, 2]
    is_stump = len(bones) < 3 or heights[-2] - max(heights[-1], leg.frame.heads[:, 2].min()) > 0.2 * leg.length
    if leg.paw is not None:
        paw = bones.index(leg.paw)
    elif is_stump or (heights[-2] - heights[-1] > 0.2 * leg.length and abs(heights[-1]) < SAME_LEVEL * leg.length):
        paw = len(bones)
    else:
        paw = int(np.flatnonzero(heights[2:-1] < heights[2:-1].min() + SAME_LEVEL * leg.length)[0]) + 2
    top = 0
    while paw - top > 2 and _is_girdle(leg, top, float(along[paw])):
        top += 1
    if leg.paw is None and paw < len(bones):
        longest = LONGEST_PAW * (along[paw] - along[top])
        paw = next(at for at in range(top + 2, paw + 1) if along[paw] - along[at] <= longest)
    ranks = ({naming.GIRDLE: top - 1} if top else {}) | dict(enumerate(range(top, paw), 1))
    if paw < len(bones):
        has_toe = len(leg.frame.tree.children[bones[paw]]) == 1 and paw + 1 < len(bones)
        ranks |= {naming.PAW: paw} | ({naming.TOE: paw + 1} if has_toe else {})
    return ranks


def _is_girdle(leg: Branch, at: int, length: float) -> bool:
    """A girdle leads from near the spine out to the side of the body."""
    start, end = leg.points[at : at + 2]
    span = float(np.linalg.norm(end - start))
    if says(leg.frame.tree, leg.bones[at], "girdle"):
        return True
    rises = end[2] - start[2] > 0.25 * span and span > 0.15 * length
    is_inner = at == 0 or abs(start[0]) < ON_MIDLINE * leg.frame.tree.size
    is_steep = start[2] - end[2] > 0.9 * span
    return bool(is_inner and abs(start[0]) < 0.65 * abs(end[0]) and not rises and not is_steep)


def _to_the_hand(arm: Branch) -> list[int]:
    forks = (at for at, bone in enumerate(arm.bones) if at > 1 and len(arm.frame.tree.children[bone]) > 1)
    return arm.bones[: next(forks, len(arm.bones)) + 1]
