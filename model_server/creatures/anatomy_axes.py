"""Which way is sideways and up on a creature at rest. These are rules, not a trained model."""

from itertools import combinations

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..rigs.bone_tree import BoneTree
from .anatomy_tree import says

# In sizes of the rig.
ON_MIDLINE, SAME_PLACE = 0.015, 0.04
SAME_AXIS = np.cos(np.radians(8))
MOST_TILT = np.radians(15)
MOST_SLANTS = 12


def mirror_plane(tree: BoneTree, hint: Array) -> tuple[Array, float]:
    """The normal of the plane that mirrors the bones best, and the plane's place along it. `hint` may be up."""
    depths = np.array([len(path) for path in tree.lineage])

    def fit(normal: Array) -> float:
        aside = tree.heads @ normal - np.median(tree.heads @ normal)
        is_off = np.abs(aside) > ON_MIDLINE * tree.size
        images = (tree.heads - 2 * aside[:, None] * normal)[is_off]
        gaps = np.where(depths[is_off, None] == depths, rot.length(images[:, None] - tree.heads)[..., 0], np.inf)
        gaps[np.arange(len(images)), np.flatnonzero(is_off)] = np.inf
        paired = np.exp(-((gaps.min(axis=1) / (SAME_PLACE * tree.size)) ** 2)).sum()
        usual = 0.02 * abs(normal[0]) + 0.03 * np.abs(normal).max() - 0.15 * abs(normal @ hint)
        return float((paired + 0.6 * np.count_nonzero(~is_off)) / len(tree) + usual)

    normal = max((*rot.IDENTITY, *_slanted_normals(tree)), key=fit)
    return normal, float(np.median(tree.heads @ normal))


def _slanted_normals(tree: BoneTree) -> list[Array]:
    """Across sibling bones that carry equally many, for a rig that was not built along the axes."""
    counts = tree.carries.sum(axis=1)
    pairs = [pair for own in tree.children for pair in combinations(own[:12], 2) if counts[pair[0]] == counts[pair[1]]]
    found = []
    for first, second in sorted(pairs, key=lambda pair: -counts[pair[0]])[:MOST_SLANTS]:
        across = tree.heads[tree.carries[first]].mean(axis=0) - tree.heads[tree.carries[second]].mean(axis=0)
        if np.linalg.norm(across) > SAME_PLACE * tree.size and np.abs(rot.unit(across)).max() < SAME_AXIS:
            found.append(rot.unit(across))
    return found


def find_up(tree: BoneTree, normal: Array, middle: float, hint: Array, paws: list[int]) -> Array:
    """Paws lie level, under the body, and most often at the height of the origin. `paws` are the user's."""
    is_off = np.abs(tree.heads @ normal - middle) > ON_MIDLINE * tree.size
    legs = paws or [bone for bone in np.flatnonzero(is_off).tolist() if says(tree, bone, "leg")]
    trunk = tree.heads[~is_off] if not is_off.all() else tree.heads

    def evidence(up: Array) -> float:
        heights, along = tree.heads @ up, tree.heads @ rot.cross(up, normal)
        lowest, height = heights.min(), max(float(np.ptp(heights)), 0.1 * tree.size)
        low = along[is_off & (heights < lowest + 0.12 * height)]
        score = up @ hint + 0.5 * up[2] + (-0.05 < lowest / height < 0.15)
        score += 1.5 * (len(low) > 3 and np.ptp(low) > 0.2 * np.ptp(along))
        if legs:
            score += (4 if paws else 1) * rot.unit(np.median(trunk, axis=0) - tree.heads[legs].mean(axis=0)) @ up
        return float(score)

    axes = [axis for axis in (*rot.IDENTITY, *-rot.IDENTITY) if abs(axis @ normal) < 0.75]
    named = [bone for bone in np.flatnonzero(is_off).tolist() if says(tree, bone, "paw") and not tree.children[bone]]
    axes += _over_paws(tree, paws or named, trunk, normal)
    return max((rot.unit(axis - normal * (axis @ normal)) for axis in axes), key=evidence)


def _over_paws(tree: BoneTree, bones: list[int], trunk: Array, normal: Array) -> list[Array]:
    """Square to the paws, for a rig that rests tilted. None unless it has four or more, on legs that are alike."""
    paws, depths = tree.heads[bones], [len(tree.lineage[bone]) for bone in bones]
    lengths = rot.length(paws[:, None] - trunk).min(axis=1)
    if len(paws) < 4 or lengths.min() < 0.6 * lengths.max() or np.ptp(depths) > 2:
        return []
    spread = paws - paws.mean(axis=0)
    along = np.linalg.svd(spread - np.outer(spread @ normal, normal), full_matrices=False)[2][0]
    up = rot.cross(normal, along)
    return [] if np.abs(up).max() > np.cos(MOST_TILT) else [up, -up]
