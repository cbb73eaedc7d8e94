"""The choices that turn some bones into a limb, or into none."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..errors import PoiseError
from ..rigs.bone_tree import BoneTree
from . import anatomy_roles as naming
from .anatomy import CreatureMap
from .anatomy_limbs import Branch, limb_roles
from .anatomy_tree import shape_of
from .anatomy_trunk import Frame


def with_limb(found: CreatureMap, bones: BoneTree, names: Sequence[str], kind: str | None) -> dict[str, str]:
    """Role -> bone for all limbs, named afresh from the front. Limbs that had one of these bones are gone."""
    if taken := [role for role in ("hips", "head") if found.bones.get(role) in names]:
        raise PoiseError(
            f'"{found.bones[taken[0]]}" is the {taken[0]}. Leave it out, or first choose other {taken[0]}.'
        )
    tree, axes = shape_of(bones, [*found.bones.values(), *names]), np.transpose(found.axes)
    frame = Frame(tree, axes, float(np.median(tree.heads @ axes[:, 0])))
    kinds = {}
    for places in naming.limbs(found.bones).values():
        own = [found.bones[place.role] for place in places]
        if set(own).isdisjoint(names):
            ranks = {place.rank: at for at, place in enumerate(places)}
            kinds[Branch(frame, [tree.index[name] for name in own], ranks=ranks)] = places[0].kind
    if kind is not None:
        line = _outward(tree, [tree.index[name] for name in names])
        is_loose = len(line) > 1 and not tree.carries[line[0], line[-1]]
        paw = next(bone for bone in line if not tree.carries[line[0], bone]) if is_loose else None
        kinds[branch := Branch(frame, line, paw)] = kind
        if kind == naming.LEG and not branch.side:
            raise PoiseError("These bones lie on the middle of the body, and a leg needs a side. Make them a tentacle.")
    return {role: tree.names[bone] for role, bone in limb_roles(kinds).items()}


def _outward(tree: BoneTree, bones: list[int]) -> list[int]:
    """From the body outward. A loose paw, which hangs from elsewhere, comes last."""
    top = max(bones, key=lambda bone: (tree.carries[bone, bones].sum(), len(tree.lineage[bone])))
    line = sorted(bones, key=lambda bone: (not tree.carries[top, bone], len(tree.lineage[bone])))
    breaks = [pair for pair in pairwise(line) if not tree.carries[pair]]
    if len(breaks) > 1 or any(len(tree.lineage[later]) >= len(tree.lineage[top]) for _, later in breaks):
        first, second = (tree.names[bone] for bone in breaks[0])
        raise PoiseError(f'"{first}" and "{second}" are not in one chain. Give the bones of one limb at a time.')
    return line
