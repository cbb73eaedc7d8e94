"""The skeleton that an engine gets: the bones that deform or carry a mesh, in one tree under one root."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.motion import rotations as rot
from ...model_server.rigs import roles
from ..scene.layout import orientations
from ..scene.mapping import mapping_of
from ..scene.rig import Rig

RIGIFY_PREFIX = re.compile("^(DEF|ORG)-")


@dataclass(frozen=True, eq=False)
class DeformSkeleton:
    names: tuple[str, ...]  # parents first
    parents: tuple[int, ...]
    has_own_root: bool  # or else the first bone is added, and stands for the object
    hips: int
    upright: Array  # (3, 3) from the armature's space to one where the rest pose stands on Z and faces -Y

    @classmethod
    def of(cls, armature: Any, carriers: Iterable[str]) -> "DeformSkeleton":
        bones, mapped = armature.data.bones, dict[str, str]()
        if not len(bones):
            raise PoiseError(f'"{armature.name}" has no bones. Choose the character\'s armature.')
        with suppress(PoiseError):  # a door or a machine has no body, and can be sent all the same
            mapped = mapping_of(armature)
        kept = {bone.name for bone in bones if bone.use_deform} or set(bones.keys())
        is_rigify = "rig_id" in armature.data
        kept |= {*carriers, *(name for name in mapped.values() if not is_rigify)}
        root = bones.get(mapped.get(roles.ROOT, "root" if is_rigify else ""))
        if root:
            root = next((bone for bone in root.parent_recursive[::-1] if bone.name in kept), root)
        top = root.name if root else next(name for name in _root_names() if name not in bones)
        parent_of = _tree([bone for bone in bones if bone.name in kept - {top}], top, is_rigify)
        names = _depth_first(top, parent_of)
        parents = (-1, *(names.index(parent_of[name]) for name in names[1:]))
        hips = mapped.get("hips", "")
        hips = next((name for name in (hips, RIGIFY_PREFIX.sub("DEF-", hips)) if name in names), "")
        trunk = hips or max(names[1:] or names, key=lambda name: len(_depth_first(name, parent_of)))
        return cls(tuple(names), parents, bool(root), names.index(trunk), _upright(armature))


def _root_names() -> Iterator[str]:
    yield "root"
    yield from (f"root_{number}" for number in count(1))


def _tree(bones: list[Any], top: str, is_rigify: bool) -> dict[str, str]:
    """Each bone's parent. Rigify hangs its DEF- bones from machinery, but the ORG- bones keep the anatomy."""
    kept, parent_of = {bone.name for bone in bones}, dict[str, str]()

    def is_free(name: str, parent: str) -> bool:
        """Whether hanging it there makes no loop."""
        while parent in parent_of and parent != name:
            parent = parent_of[parent]
        return parent != name

    loose = []
    for bone in bones:
        lineage = [above.name for above in bone.parent_recursive]
        if is_rigify:
            twin = bone.id_data.bones.get(RIGIFY_PREFIX.sub("ORG-", bone.name), bone)
            lineage += [above.name for above in twin.parent_recursive]
            lineage = [one for name in lineage for one in (RIGIFY_PREFIX.sub("DEF-", name), name)]
        parent = next((name for name in lineage if name in kept and is_free(bone.name, name)), None)
        parent_of[bone.name] = parent or top
        loose += [bone.name] if parent is None and is_rigify and bone.use_deform else []
    for name in sorted(loose, key=lambda one: len(_depth_first(one, parent_of)))[:-1]:
        _join(name, bones, parent_of)
    return parent_of


def _join(loose: str, bones: list[Any], parent_of: dict[str, str]) -> None:
    """Hang a loose branch from where it touches the rest. A Rigify tail begins at its tip, and is turned round."""
    branch = set(_depth_first(loose, parent_of))
    pairs = [(one, other) for one in bones if one.name in branch for other in bones if other.name not in branch]
    bone, other = min(pairs, key=lambda pair: _gap(*pair))
    if _gap(bone, other) < bone.length:
        name, parent = bone.name, other.name
        while name in branch:
            parent_of[name], parent, name = parent, name, parent_of[name]


def _gap(*bones: Any) -> float:
    first, second = ((bone.head_local, bone.tail_local) for bone in bones)
    return float(min((one - other).length for one in first for other in second))


def _depth_first(name: str, parent_of: dict[str, str]) -> list[str]:
    found, waiting = [], [name]
    while waiting:
        found.append(waiting.pop())
        waiting += [child for child, parent in parent_of.items() if parent == found[-1]][::-1]
    return found


def _upright(armature: Any) -> Array:
    """Whole quarter turns, found from the body if there is one, so that every shot has the same rest pose."""
    try:
        build = Rig.of(armature, read_only=True).build
        facing = orientations(build.layout.rest[build.joints.gauges[0]]) @ build.joints.alignment[0]
        turn = facing.T * np.sign(build.scale)[:, None]
    except PoiseError:
        turn = rot.between(np.array(armature.matrix_world)[2, :3], rot.UP)
    snapped = np.zeros((3, 3))
    cells = linear_sum_assignment(np.abs(turn), maximize=True)
    snapped[cells] = np.where(turn[cells] < 0, -1, 1)
    snapped[0] *= np.linalg.det(snapped)
    return snapped
