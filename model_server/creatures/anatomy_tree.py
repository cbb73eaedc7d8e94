"""The bones that show a creature's shape, without a rig's machinery, and what their names say."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..rigs.bone_names import tokens_of
from ..rigs.bone_tree import BoneTree, body_bones

WORDS = {
    "tail": ("tail", "abdomen", "尻尾"),
    "wing": ("wing", "wings", "翼"),
    "fin": ("fin", "flipper"),
    "tentacle": ("tentacle", "tentacles", "trunk", "proboscis"),
    "leg": ("leg", "thigh", "shin", "calf", "femur", "tibia", "foot", "paw", "hoof", "foreleg", "hindleg"),
    "paw": ("foot", "paw", "hoof", "toe"),
    "girdle": ("shoulder", "scapula", "clavicle", "collar", "pelvis", "anchor", "hip", "coxa"),
    "neck": ("neck",),
    "spine": ("spine", "torso", "chest"),
    "marker": ("end", "tip", "leaf", "nub"),
    "trim": (
        *("ear", "ears", "horn", "antler", "antenna", "whisker", "mane", "hair", "feather", "breast", "belly"),
        *("stomach", "ribcage", "jaw", "mouth", "chin", "teeth", "tongue", "eye", "saddle", "rein", "skirt", "cape"),
    ),
}
_MACHINERY = re.compile("MCH-|ORG-|tweak_")
_GUIDES = {"pole", "target", "twist", "roll"}
# Importers that find no tail give a bone one as short as this, next to the bone before it.
STUB = 0.15
STRAIGHT = np.cos(np.radians(1))


def says(tree: BoneTree, bone: int, meaning: str) -> bool:
    return not set(tokens_of(tree.names[bone])).isdisjoint(WORDS[meaning])


def shape_of(bones: BoneTree, keep: Collection[str] = ()) -> BoneTree:
    """One bone for each segment of the body, and those named in `keep`."""
    tree = body_bones(bones, [bones.index[name] for name in keep])
    heir, tails = list(range(len(tree))), tree.tails.copy()
    for bone in sorted(range(len(tree)), key=lambda bone: len(tree.lineage[bone])):
        name, parent = tree.names[bone], tree.parents[bone]
        if name in keep:
            continue
        # Rigify's deforming tail runs backward, and its controls the right way.
        if name.startswith("DEF-") and name[4:] in tree.index:
            heir[bone] = tree.index[name[4:]]
        elif name.endswith("_end") and parent >= 0 and not tree.children[bone]:
            heir[bone], tails[parent] = heir[parent], tree.heads[bone]
        elif _is_second_half(tree, bone):
            heir[bone], tails[parent] = heir[parent], tree.tails[bone]
        elif (_MACHINERY.match(name) and not tree.deforms[bone]) or not _GUIDES.isdisjoint(tokens_of(name)):
            heir[bone] = heir[parent] if parent >= 0 else -1
    kept = [bone for bone in range(len(tree)) if heir[bone] == bone]
    place = {-1: -1} | {bone: new for new, bone in enumerate(kept)}
    parents = tuple(place.get(heir[tree.parents[bone]], -1) if tree.parents[bone] >= 0 else -1 for bone in kept)
    shape = BoneTree(tuple(tree.names[b] for b in kept), parents, tree.heads[kept], tails[kept], tree.deforms[kept])
    return replace(shape, tails=_likely_tails(shape))


def _is_second_half(tree: BoneTree, bone: int) -> bool:
    """Whether it continues a limb's bone that was split to share out its twist."""
    parent = tree.parents[bone]
    if parent < 0 or not tree.labels[bone].side or tree.names[bone] != f"{tree.names[parent]}.001":
        return False
    first, second = rot.unit(tree.tails[[parent, bone]] - tree.heads[[parent, bone]])
    return bool(first @ second > STRAIGHT and rot.unit(tree.heads[bone] - tree.heads[parent]) @ first > STRAIGHT)


def _likely_tails(tree: BoneTree) -> Array:
    tails = tree.tails.copy()
    for bone, parent in enumerate(tree.parents):
        if parent < 0 or tree.children[bone]:
            continue
        before, along = tree.distance(parent, bone), tree.tails[bone] - tree.heads[bone]
        if says(tree, bone, "marker"):
            tails[bone] = tree.heads[bone]
        elif np.linalg.norm(along) < min(STUB * before, 0.01 * tree.size) and not says(tree, bone, "paw"):
            tails[bone] = tree.heads[bone] + rot.unit(along) * min(before / 2, 0.15 * tree.size)
    return tails


def reaches(tree: BoneTree) -> Array:
    """(bones,) the length of the longest way from each bone's head to the end of a bone below it."""
    reach = rot.length(tree.tails - tree.heads)[:, 0]
    for bone in sorted(range(len(tree)), key=lambda bone: -len(tree.lineage[bone])):
        if children := tree.children[bone]:
            reach[bone] = max(tree.distance(bone, child) + reach[child] for child in children)
    return reach
