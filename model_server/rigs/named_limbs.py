"""Arms and legs found by their names, however the bones are parented."""

from itertools import pairwise, product

import numpy as np

from .bone_names import WORDS
from .bone_tree import BoneTree

MOST_CANDIDATES = 6
# These words usually mean a neighbouring bone, and serve only where no other does.
LAST_RESORTS = {"upper_arm": "shoulder", "hand": "palm", "thigh": "hip"}


def named_limb(tree: BoneTree, parts: tuple[str, ...], side: str) -> dict[str, int]:
    """Role -> bone for as many of a limb's three `parts` as are named. Shape settles ambiguous words."""
    candidates = [[*_candidates(tree, part, side), None] for part in parts]
    choices = (
        {part: bone for part, bone in zip(parts, bones, strict=True) if bone is not None}
        for bones in product(*candidates)
    )
    best = min(choices, key=lambda choice: _cost(tree, choice) + 100 * (len(parts) - len(choice)))
    return {f"{part}.{side}": bone for part, bone in best.items()}


def _candidates(tree: BoneTree, part: str, side: str) -> list[int]:
    """A limb split for twisting repeats its word; only the first piece starts at the joint."""
    found = [bone for bone in tree.named(part, side) if not _continues_parent(tree, bone)]
    return sorted(found, key=lambda bone: _name_cost(tree, part, bone))[:MOST_CANDIDATES]


def _continues_parent(tree: BoneTree, bone: int) -> bool:
    parent = tree.parents[bone]
    return parent >= 0 and tree.labels[parent] == tree.labels[bone] and tree.deforms[parent] >= tree.deforms[bone]


def _name_cost(tree: BoneTree, part: str, bone: int) -> float:
    word = tree.labels[bone].word
    return 0.05 * WORDS[part].index(word) + 2 * (word == LAST_RESORTS.get(part)) + float(not tree.deforms[bone])


def _cost(tree: BoneTree, choice: dict[str, int]) -> float:
    bones = list(choice.values())
    if len(set(bones)) < len(bones) or any(tree.carries[lower, upper] for upper, lower in pairwise(bones)):
        return np.inf
    cost = sum(_name_cost(tree, part, bone) for part, bone in choice.items())
    cost += sum(not tree.carries[upper, lower] for upper, lower in pairwise(bones))
    if len(bones) == 3:
        first, second = (tree.distance(*pair) + 1e-3 * tree.size + 1e-30 for pair in pairwise(bones))
        cost += min(1.5, abs(np.log(first / second)))
    return float(cost)
