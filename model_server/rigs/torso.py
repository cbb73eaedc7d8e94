"""The bones between the limbs: hips, spine, neck, head, shoulders and root."""

from itertools import pairwise

import numpy as np

from ..motion import rotations as rot
from . import roles
from .figure import Figure

# In torso lengths, thighs to shoulders.
SMALLEST_STEP = 0.02
LONGEST_NECK = 0.35


def arm_carrier(figure: Figure) -> int | None:
    """The central bone that the arms hang from or, where they are parented elsewhere, should hang from."""
    tree, heights = figure.tree, figure.heights
    fork = tree.common_ancestor(*figure.both("upper_arm"))
    if fork is not None and heights[fork] > 0.3:
        return fork
    under_shoulders = figure.central & tree.deforms & (heights < figure.level("upper_arm")) & (heights > -0.5)
    reaches_head = (tree.carries & (figure.central & (heights > figure.level("upper_arm")))).any(axis=1)
    candidates = np.flatnonzero(under_shoulders & reaches_head)
    return int(candidates[heights[candidates].argmax()]) if len(candidates) else fork


def named_head(figure: Figure) -> int | None:
    tree = figure.tree
    heads = [bone for bone in tree.named("head") if figure.heights[bone] > 0.5]
    return min(heads, key=lambda bone: (not tree.deforms[bone], len(tree.lineage[bone])), default=None)


def shaped_head(figure: Figure, carrier: int) -> tuple[int | None, bool]:
    """The head on the column of bones above `carrier`, and whether its shape leaves no doubt."""
    tree = figure.tree
    column = [bone for bone in _column(figure, carrier) if tree.labels[bone].allows("head") or _is_spine(figure, bone)]
    if not column:
        return None, False
    face = max(reversed(column), key=lambda bone: len(tree.children[bone]))
    if len(tree.children[face]) > 2 or (len(tree.children[face]) == 2 and face == column[-1]):
        head, sure = face, True
    elif len(column) > 1 and _ends_in_marker(figure, column):
        head, sure = column[-2], False
    else:
        head, sure = column[-1], len(column) < 3 or _is_spine(figure, column[-1])
    return next(bone for bone in column if _same_joint(figure, bone, head)), sure


def _same_joint(figure: Figure, first: int, second: int) -> bool:
    return figure.tree.distance(first, second) < SMALLEST_STEP * figure.torso_length


def _is_spine(figure: Figure, bone: int) -> bool:
    """Rigify numbers the neck and head on as spine bones."""
    return figure.tree.labels[bone].word == "spine"


def _column(figure: Figure, start: int) -> list[int]:
    """The central bones that climb from `start`, taking the fuller branch at each fork."""
    tree, column = figure.tree, [start]
    free = figure.central & ~tree.carries[:, figure.both("upper_arm")].any(axis=1)
    while True:
        rising = []
        for child in tree.children[column[-1]]:
            step = figure.places[child] - figure.places[column[-1]]
            climbs = step[2] > 0.3 * np.linalg.norm(step) or _same_joint(figure, child, column[-1])
            if free[child] and climbs and not _has_mirror_twin(figure, child):
                rising.append(child)
        if not rising:
            return column[1:]
        column.append(max(rising, key=lambda bone: figure.heights[tree.carries[bone]].max()))


def _has_mirror_twin(figure: Figure, bone: int) -> bool:
    """Eyes and ears come in pairs."""
    siblings = figure.places[figure.tree.children[figure.tree.parents[bone]]]
    off_centre = abs(figure.places[bone, 0])
    return bool(rot.length(siblings - figure.places[bone] * (-1, 1, 1)).min() < off_centre > SMALLEST_STEP)


def _ends_in_marker(figure: Figure, column: list[int]) -> bool:
    """Whether the last bone only marks the top of the skull, as it does on rigs that mark their toes' tips."""
    tree = figure.tree
    steps = rot.length(np.diff(figure.places[column], axis=0))[:, 0]
    foot = figure.limbs["foot.L"]
    marks_tips = any(len(tree.children[toe]) == 1 for toe in tree.children[foot])
    if _is_spine(figure, column[-1]):
        return False
    if len(column) == 2:
        return bool(marks_tips and steps[-1] > LONGEST_NECK and figure.heights[column[0]] > figure.level("upper_arm"))
    return bool(marks_tips or steps[-1] > 1.6 * steps[-2])


def find_hips(figure: Figure, carrier: int | None) -> int | None:
    """The central bone nearest the thighs; best one that moves the legs and the spine together."""
    tree = figure.tree
    carried = [*figure.both("thigh"), *([] if carrier is None else [carrier])]
    counts = tree.carries[:, carried].sum(axis=1)

    def cost(bone: int) -> float:
        label = tree.labels[bone]
        hints = 0.1 * label.means("hips") - 0.2 * (not tree.deforms[bone])
        hints += 1e-2 * counts[bone] + 1e-3 * len(tree.lineage[bone])
        return float(np.linalg.norm(figure.places[bone])) + 0.25 * (counts[bone] < len(carried)) - hints

    candidates = [bone for bone in {*tree.named("hips"), *np.flatnonzero(counts).tolist()} if figure.central[bone]]
    both_sides = [bone for bone in candidates if len(set(tree.carries[bone, figure.both("thigh")])) == 1]
    return min(sorted(both_sides), key=cost, default=None)


def spine_and_neck(figure: Figure, hips: int, carrier: int, head: int) -> dict[str, int]:
    tree = figure.tree
    spine = [] if tree.carries[carrier, hips] else [*tree.between(hips, carrier), carrier]
    neck = [bone for bone in tree.between(carrier, head) if figure.central[bone] and figure.heights[bone] > 0.5]
    neck = [
        bone for bone in neck if tree.labels[bone].means("neck") or not tree.carries[bone, figure.limbs["upper_arm.L"]]
    ]
    neck = neck or [bone for bone in tree.named("neck") if tree.carries[carrier, bone] and bone != carrier][:1]
    # 3ds Max's Biped hangs the collarbones from the neck.
    at_shoulders = figure.heights[carrier] > figure.level("upper_arm") - SMALLEST_STEP
    if len(spine) > 1 and (tree.labels[carrier].means("neck") or (at_shoulders and not neck)):
        neck.insert(0, spine.pop())
    chest = {"chest": spine.pop()} if spine else {}
    spine = [bone for bone in spine if figure.heights[bone] > figure.heights[hips] - SMALLEST_STEP]
    neck = [bone for bone in neck if bone != head]
    return _numbered(figure, "spine", spine, chest.get("chest", head)) | chest | _numbered(figure, "neck", neck, head)


def _numbered(figure: Figure, stem: str, bones: list[int], following: int) -> dict[str, int]:
    """Roles for the bones that deform and have a length."""
    joints = [
        bone
        for bone, after in zip(bones, [*bones[1:], following], strict=False)
        if figure.tree.deforms[bone] and figure.tree.distance(bone, after) > 1e-3 * figure.torso_length
    ]
    return {f"{stem}.{number}" if number else stem: bone for number, bone in enumerate(joints)}


def find_shoulder(figure: Figure, side: str, carrier: int) -> int | None:
    tree, arm = figure.tree, figure.limbs[f"upper_arm.{side}"]
    other_arm = figure.limbs[roles.mirrored(f"upper_arm.{side}")]
    on_path = [bone for bone in tree.between(carrier, arm) if not tree.carries[bone, other_arm]]
    named = [bone for bone in tree.named("shoulder", tree.labels[arm].side or side) if not tree.carries[arm, bone]]
    # Of two bones on one joint, the first only offsets the second.
    turning = [bone for bone, after in pairwise([*on_path, arm]) if not _same_joint(figure, bone, after)]
    candidates = [*(bone for bone in on_path if bone in named), *turning]
    if not tree.carries[carrier, arm]:
        candidates = [*named, *candidates]
    long_enough = [bone for bone in candidates if not _same_joint(figure, bone, arm)]
    return min(long_enough, key=lambda bone: not tree.deforms[bone], default=None)


def find_root(figure: Figure, hips: int) -> int | None:
    """The ancestor of the hips that is named as a root, else the highest one that lies at the feet or the origin."""
    tree = figure.tree
    ancestors = tree.lineage[hips][:-1]
    at_feet = [bone for bone in ancestors if figure.heights[bone] < figure.level("shin")]
    at_origin = [bone for bone in ancestors if not tree.heads[bone].any() and tree.heads[hips].any()]
    return next(iter([*reversed(tree.named("root", among=ancestors)), *at_feet, *at_origin]), None)
