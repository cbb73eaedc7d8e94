"""Arms and legs found from shape alone. This is a search with hand-set costs, not a trained model.

Any three joints that run down the hierarchy in two straight pieces may be a limb. Chains of equal size
make pairs, and the two pairs that look most like the legs and arms of one body win. Lengths enter only
as ratios and directions only against each other, so size, facing and up axis do not matter.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, product
from typing import TypeVar

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from . import roles
from .bone_tree import BoneTree

ARM_PARTS, LEG_PARTS = roles.ARM[1:], roles.LEG[:3]
MOST_TWIST_BONES = 4
SHORTEST_LIMB = 0.08  # of the skeleton's size
# Fingers or hair offer hundreds of near-equal chains, which must not crowd out the other limbs.
CHAINS_PER_BONE, CHAINS_KEPT = 4, 400
PAIRS_PER_BRANCH, PAIRS_KEPT = 6, 48
WORST_BODY = 7.0
CLOSE_CALL = 0.25

Chain = tuple[int, int, int]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Pair:
    """Two limbs that mirror each other. Which is the left one is settled later."""

    first: Chain
    second: Chain
    cost: float = 0.0

    @property
    def bones(self) -> set[int]:
        return {*self.first, *self.second}

    def swapped(self) -> "Pair":
        return Pair(self.second, self.first, self.cost)


@dataclass(frozen=True)
class Limbs:
    """`legs.first` and `arms.first` are on the same side."""

    legs: Pair
    arms: Pair
    rivalled: frozenset[int] = frozenset()  # bones that an almost equally good answer does without


def search_limbs(tree: BoneTree, legs: Pair | None, arms: Pair | None, chosen: Mapping[str, int]) -> Limbs | None:
    """The likeliest limbs, or None if nothing is shaped like a humanoid.

    `legs` or `arms` may be known already, and `chosen` (role -> bone) draws the search to the user's bones.
    """
    chains = dict(_chains(tree))
    favoured = {(bone, role.partition(".")[0]) for role, bone in chosen.items()}
    leg_pairs = [legs] if legs else _pairs(tree, chains, LEG_PARTS, favoured)
    arm_pairs = [arms] if arms else _pairs(tree, chains, ARM_PARTS, favoured)
    bodies = [_same_sides(tree, *pairs) for pairs in product(leg_pairs, arm_pairs) if _apart(tree, *pairs)]
    if not bodies:
        return None
    costs = _body_costs(tree, bodies)
    if not costs.min() < WORST_BODY:
        return None
    best = bodies[int(costs.argmin())]
    rivals = (bodies[close] for close in np.flatnonzero(costs < costs.min() + CLOSE_CALL))
    agreed = set.intersection(*(rival.legs.bones | rival.arms.bones for rival in rivals))
    return Limbs(best.legs, best.arms, frozenset((best.legs.bones | best.arms.bones) - agreed))


def _chains(tree: BoneTree) -> Iterator[tuple[Chain, float]]:
    """Every possible limb, with what its detours and skipped bones cost."""
    pieces = [dict(_straight_pieces(tree, bone)) for bone in range(len(tree))]
    for middle, uppers in enumerate(pieces):
        for upper, cost in uppers.items():
            if not tree.children[middle] and (end := _detached_end(tree, upper, middle)) is not None:
                yield (upper, middle, end), cost + 0.3
    for end, middles in enumerate(pieces):
        for middle, lower_cost in middles.items():
            for upper, upper_cost in pieces[middle].items():
                yield (upper, middle, end), upper_cost + lower_cost


def _straight_pieces(tree: BoneTree, lower: int) -> Iterator[tuple[int, float]]:
    """Ancestors from which the bones run about straight to `lower`."""
    travelled, previous = 0.0, lower
    for skipped, upper in enumerate(tree.lineage[lower][-2 : -MOST_TWIST_BONES - 3 : -1]):
        travelled += tree.distance(upper, previous)
        previous, chord = upper, tree.distance(upper, lower)
        if chord > SHORTEST_LIMB / 3 * tree.size and travelled < 1.08 * chord:
            yield upper, 0.08 * skipped + 20 * (travelled / chord - 1) + 0.5 * (not tree.deforms[upper])


def _detached_end(tree: BoneTree, upper: int, middle: int) -> int | None:
    """A foot or hand parented outside its limb: a bone that starts where the limb should end."""
    guesses = np.array([tree.tails[middle], 2 * tree.heads[middle] - tree.heads[upper]])
    misses = (rot.length(tree.heads[:, None] - guesses)[..., 0] / tree.distance(upper, middle) + (0, 0.1)).min(axis=1)
    for bone in np.argsort(misses + 0.1 * ~tree.deforms, kind="stable"):
        parent = tree.parents[bone]
        if misses[bone] > 0.8:
            break
        if not tree.carries[bone, middle] and not tree.carries[upper, bone]:
            hangs_from_body = parent < 0 or tree.carries[parent, upper] or not tree.deforms[parent]
            if hangs_from_body and tree.distance(bone, upper) > 1.3 * tree.distance(middle, upper):
                return int(bone)
    return None


def _pairs(
    tree: BoneTree, chains: dict[Chain, float], parts: tuple[str, ...], favoured: set[tuple[int, str]]
) -> list[Pair]:
    costs = {
        chain: cost + _limb_cost(tree, chain, parts) - 6 * len(favoured.intersection(zip(chain, parts, strict=True)))
        for chain, cost in chains.items()
        if all(tree.labels[bone].allows(part) for bone, part in zip(chain, parts, strict=True))
    }
    ranked = sorted((chain for chain in costs if costs[chain] < WORST_BODY), key=costs.__getitem__)
    best = _first_of_each(ranked, lambda chain: chain[0], CHAINS_PER_BONE)[:CHAINS_KEPT]
    lengths = {chain: np.log([tree.distance(*chain[:2]), tree.distance(*chain[1:])]).tolist() for chain in best}
    pairs = []
    for first, second in combinations(best, 2):
        unequal = sum(abs(a - b) for a, b in zip(lengths[first], lengths[second], strict=True))
        if unequal < 0.3 and not (tree.carries[first[0], second[0]] or tree.carries[second[0], first[0]]):
            cost = (costs[first] + costs[second]) / 2 + 4 * unequal
            cost += 0.5 * abs(len(tree.lineage[first[0]]) - len(tree.lineage[second[0]]))
            if first[2] != second[2] and tree.distance(first[0], second[0]) > 0.02 * tree.size:
                pairs.append(Pair(first, second, cost + _spacing_cost(tree, first, second)))
    pairs.sort(key=lambda pair: pair.cost)
    return _first_of_each(pairs, lambda pair: _branches(tree, pair), PAIRS_PER_BRANCH)[:PAIRS_KEPT]


def _first_of_each(items: list[Item], group: Callable[[Item], Hashable], count: int) -> list[Item]:
    seen: defaultdict[Hashable, Iterator[int]] = defaultdict(itertools.count)
    return [item for item in items if next(seen[group(item)]) < count]


def _branches(tree: BoneTree, pair: Pair) -> frozenset[int]:
    """The two bones at which the limbs' ancestries part."""
    tops = pair.first[0], pair.second[0]
    return frozenset([*tree.between(other, top), top][0] for top, other in (tops, tops[::-1]))


def _spacing_cost(tree: BoneTree, first: Chain, second: Chain) -> float:
    """Mirrored limbs start near each other, unlike fingers, and equally far from the bone that they share."""
    apart = tree.distance(first[0], second[0])
    cost = max(0.0, apart / (tree.distance(*first[:2]) + tree.distance(*first[1:])) - 2)
    fork = tree.common_ancestor(first[0], second[0])
    if fork is None:
        return cost + 0.5
    return cost + 4 * abs(tree.distance(fork, first[0]) - tree.distance(fork, second[0])) / apart


def _limb_cost(tree: BoneTree, chain: Chain, parts: tuple[str, ...]) -> float:
    upper, middle, end = tree.heads[list(chain)]
    first, second = tree.distance(*chain[:2]), tree.distance(*chain[1:])
    if first + second < SHORTEST_LIMB * tree.size:
        return np.inf
    beyond = tree.heads[tree.carries[chain[2]]] - end
    overhang = float(rot.length(beyond).max()) / (first + second)
    bend = 1 - float(rot.unit(middle - upper) @ rot.unit(end - middle))
    cost = 3 * np.log(second / first / 0.95) ** 2 + bend - 0.6 * np.log((first + second) / tree.size)
    digits = _digits(tree, chain[2]) if parts == ARM_PARTS else 0
    cost += min(2.0, 3 * max(0.0, overhang - 0.45 - 0.1 * digits)) + 0.5 * (not tree.deforms[chain[2]])
    # Riggers split both halves of a limb for twisting, or the lower half; seldom the upper half alone.
    upper_splits, lower_splits = len(tree.between(*chain[:2])), len(tree.between(*chain[1:]))
    cost += 0.8 * (upper_splits > lower_splits) + 0.25 * (upper_splits < lower_splits)
    cost += 0.6 * sum(len(tree.children[bone]) > 1 for bone in tree.between(chain[0], chain[2]) if bone != chain[1])
    cost -= 0.5 * sum(tree.labels[bone].means(part) for bone, part in zip(chain, parts, strict=True))
    if parts == ARM_PARTS:
        return float(cost - 0.4 * min(digits, 4) + 0.4)
    # A foot leaves the line of the shin; the next piece of a split shin does not.
    along = beyond @ rot.unit(end - middle)
    return float(cost + 2 * max(0.0, float(along.max()) / (first + second) - 0.15))


def _digits(tree: BoneTree, hand: int) -> int:
    """How many chains fan out from the bone."""
    count = sum(bool(tree.children[child]) for child in tree.children[hand])
    return count if count > 1 else 0


def _apart(tree: BoneTree, legs: Pair, arms: Pair) -> bool:
    leg_tops, arm_tops = [legs.first[0], legs.second[0]], [arms.first[0], arms.second[0]]
    nested = any(tree.carries[a, b] or tree.carries[b, a] for a, b in product(leg_tops, arm_tops))
    return not nested and legs.bones.isdisjoint(arms.bones)


def _same_sides(tree: BoneTree, legs: Pair, arms: Pair) -> Limbs:
    hips, shoulders = (tree.heads[pair.first[0]] - tree.heads[pair.second[0]] for pair in (legs, arms))
    return Limbs(legs, arms if hips @ shoulders > 0 else arms.swapped())


def _body_costs(tree: BoneTree, bodies: list[Limbs]) -> Array:
    legs = tree.heads[np.array([(body.legs.first, body.legs.second) for body in bodies])]  # (bodies, side, joint, 3)
    arms = tree.heads[np.array([(body.arms.first, body.arms.second) for body in bodies])]
    hips, shoulders = legs[:, :, 0].mean(axis=1), arms[:, :, 0].mean(axis=1)
    up, torso = rot.unit(shoulders - hips), rot.length(shoulders - hips)[:, 0] + rot.TINY * tree.size
    down = legs[:, :, 2] - legs[:, :, 0]
    leg_length = rot.length(down).mean(axis=(1, 2))
    hanging = -rot.dot(rot.unit(down), up[:, None]).mean(axis=(1, 2))
    leg_across, arm_across = (rot.unit(limbs[:, 0, 0] - limbs[:, 1, 0]) for limbs in (legs, arms))
    skew = 1 - rot.dot(leg_across, arm_across) + abs(rot.dot(leg_across, up)) + abs(rot.dot(arm_across, up))
    levels = up @ tree.heads[tree.deforms].T
    under_ankles = (rot.dot(legs[:, :, 2].mean(axis=1), up)[:, 0] - levels.min(axis=1)) / leg_length
    headless = levels.max(axis=1) < rot.dot(shoulders, up)[:, 0] + 0.01 * torso

    costs = np.array([body.legs.cost + body.arms.cost + _hierarchy_cost(tree, body) for body in bodies])
    costs += 4 * (1 - hanging) + 3 * skew[:, 0] + 3 * np.clip(under_ankles - 0.3, 0, 1) + 2 * headless
    costs += 0.5 * np.log(torso / leg_length / 0.7) ** 2
    return np.where(hanging > 0.6, costs, np.inf)


def _hierarchy_cost(tree: BoneTree, body: Limbs) -> float:
    """Skeletons are nearly always rooted at the hips, not at the chest."""
    pelvis, chest = (tree.common_ancestor(pair.first[0], pair.second[0]) for pair in (body.legs, body.arms))
    return 0.0 if pelvis is None or chest is None or not tree.carries[chest, pelvis] else 1.5
