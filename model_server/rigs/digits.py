"""Fingers and toes."""

import numpy as np

from ..motion import rotations as rot
from . import roles
from .bone_tree import BoneTree
from .figure import Figure


def find_toe(figure: Figure, side: str) -> int | None:
    """The one bone that bends at the ball of the foot. A foot with only separate toes has none."""
    tree, foot = figure.tree, figure.limbs[f"foot.{side}"]
    ahead = figure.places[:, 1] - figure.places[foot, 1]
    toes = [bone for bone in tree.below(foot) if ahead[bone] > 0.02 and tree.labels[bone].allows("toe")]
    toes = [bone for bone in toes if tree.labels[bone].means("toe")] or toes
    first = [bone for bone in toes if not any(tree.carries[other, bone] for other in toes if other != bone)]
    toe = max(first, key=ahead.__getitem__, default=None)
    return None if toe is None or sum(ahead[first] > 0.7 * ahead[toe]) > 2 else toe


def find_fingers(figure: Figure, side: str) -> dict[str, int]:
    tree, hand = figure.tree, figure.limbs[f"hand.{side}"]
    chains = _named_fingers(tree, hand, tree.labels[hand].side or side)
    if set(chains) <= {"thumb"}:
        chains = _shaped_fingers(figure, hand, figure.limbs[f"forearm.{side}"]) | chains
    return {
        role: bone
        for name, chain in chains.items()
        for role, bone in zip(roles.finger(name, side), chain, strict=False)
    }


def _named_fingers(tree: BoneTree, hand: int, side: str) -> dict[str, list[int]]:
    chains = {}
    for name in roles.FINGERS:
        bones = tree.named(name, side, tree.below(hand)) or tree.named(name, side)
        bones = [bone for bone in bones if tree.deforms[bone]]
        if bones:
            tip = max(bones, key=lambda bone: len(tree.lineage[bone]))
            chain = [bone for bone in tree.lineage[tip] if bone in bones]
            chains[name] = chain if name == "thumb" else _without_palm(tree, hand, chain)
    return chains


def _shaped_fingers(figure: Figure, hand: int, forearm: int) -> dict[str, list[int]]:
    tree, wrist = figure.tree, figure.tree.heads[hand]
    outward = rot.unit(wrist - tree.heads[forearm])
    chains = [chain for chain in _free_chains(tree, hand) if (tree.heads[chain[-1]] - wrist) @ outward > 0]
    if sum(len(chain) > 1 for chain in chains) > 1:
        chains = [chain for chain in chains if len(chain) > 1]
    chains = sorted(chains, key=len, reverse=True)[: len(roles.FINGERS)]
    if len(chains) < 2:
        return {}
    knuckles = np.array([tree.heads[_without_palm(tree, hand, chain)[0]] for chain in chains])
    tips = tree.heads[[chain[-1] for chain in chains]]
    along = rot.unit((tips - wrist).sum(axis=0))
    # A thumb starts nearer the wrist than the knuckles and ends short of the fingers.
    thumb = int(((knuckles + tips - 2 * wrist) @ along).argmin())
    across = tips[thumb] - wrist - ((tips[thumb] - wrist) @ along) * along
    others = sorted(set(range(len(chains))) - {thumb}, key=lambda finger: -knuckles[finger] @ across)
    ordered = [chains[thumb], *(_without_palm(tree, hand, chains[finger]) for finger in others)]
    return dict(zip(roles.FINGERS, ordered, strict=False))


def _free_chains(tree: BoneTree, hand: int) -> list[list[int]]:
    """The unbranched runs of bones that end at each tip under the hand."""
    chains = []
    for tip in (bone for bone in tree.below(hand) if not tree.children[bone]):
        chain = [tip]
        while (parent := tree.parents[chain[0]]) != hand and len(tree.children[parent]) == 1:
            chain.insert(0, parent)
        if chain := [bone for bone in chain if tree.deforms[bone] and not tree.labels[bone].helper]:
            chains.append(chain)
    return chains


def _without_palm(tree: BoneTree, hand: int, chain: list[int]) -> list[int]:
    """A first bone that is longer than its distance from the wrist lies in the palm."""
    in_palm = len(chain) > 3 and tree.distance(chain[0], chain[1]) > tree.distance(hand, chain[0])
    return chain[1:] if in_palm else chain
