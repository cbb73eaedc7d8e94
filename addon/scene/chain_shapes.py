"""Chains at rest, in the armature's space: where their links run, how thick they are and which bones go with them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from ...model_server.secondary.chain import from_capsules
from ...model_server.secondary.limbs import chain_points
from ...model_server.secondary.naming import is_end_marker
from ...model_server.secondary.spring import SETTINGS, Spring, spring_of
from .chain_flesh import rest_pose
from .chains import Chains, ChainSettings

NO_LENGTH = 0.01  # of the longest link
ON_THE_CHAIN = 0.02  # of its length
ALIGNED = 0.8  # a cosine


@dataclass(frozen=True, eq=False)
class Shape:
    bones: list[str]  # one for each link
    joints: list[int]  # the same as joints of the body, if they are
    rest: Array  # (links + 1, 3)
    moved: set[str]  # all bones that go with it
    spring: Spring
    above: set[str]  # the bones that it hangs from

    def carries(self, other: "Shape") -> bool:
        return not other.above.isdisjoint(self.bones)


def shape_of(chains: Chains, settings: ChainSettings, skin: dict[str, Array]) -> Shape:
    rig, names = chains.rig, settings["bones"]
    bones, spring = rig.armature.data.bones, spring_of(settings["preset"], {name: settings[name] for name in SETTINGS})
    if all(map(chains.role, names)):
        joints = [rig.body.skeleton.index[rig.role_of(name)] for name in names]
        rest = chain_points(rig.body, rest_pose(rig), joints)[0] / rig.build.scale
        rows = rig.build.joints.bones[np.flatnonzero(rig.body.skeleton.ancestry[joints[0]])[:-1]]
        above = {rig.build.layout.bones[row].name for row in rows}
    else:
        joints, line = [], [bones[name] for name in names]
        above = {bone.name for bone in line[0].parent_recursive}
        if len(line) > 1 and is_end_marker(names[-1]) and names[-1] not in skin:
            names, tip = names[:-1], np.array(line.pop().head_local)
        else:
            tip = _tip(line, skin.get(names[-1]))
        rest = np.array([*(bone.head_local for bone in line), tip])
        lengths = rot.length(np.diff(rest, axis=0))[:, 0]
        kept = np.flatnonzero(lengths > NO_LENGTH * lengths.max())
        if not len(kept):
            kept, rest = np.array([0]), np.array([line[0].head_local, line[0].tail_local])
        names, rest = [names[link] for link in kept], rest[[*kept, -1]]
    return Shape(names, joints, rest, _moved(bones, names, rest), spring, above)


def _tip(line: list[Any], skin: Array | None) -> Array:
    """Where the last bone's link ends. An imported bone's tail may point anywhere, and its skin knows better."""
    last = line[-1]
    head, span = np.array(last.head_local), np.array(last.tail_local - last.head_local)
    if len(line) > 1:
        way = last.head_local - line[-2].head_local
        if way.length and way.normalized().dot((line[-2].tail_local - line[-2].head_local).normalized()) < ALIGNED:
            span = np.array(last.matrix_local.to_3x3() @ line[-2].matrix_local.to_3x3().inverted() @ way)
    if skin is not None and len(skin) > 3:
        middle = skin.mean(axis=0) - head
        is_beside = (
            np.linalg.norm(middle) > np.linalg.norm(skin.std(axis=0)) and rot.unit(middle) @ rot.unit(span) < ALIGNED
        )
        direction = rot.unit(middle if is_beside else span)
        span = direction * max(float(((skin - head) @ direction).max()), 0.25 * float(np.linalg.norm(span)))
    return head + span


def _moved(bones: Any, names: list[str], rest: Array) -> set[str]:
    """Control rigs deform with copies, which lie along the chain but hang elsewhere."""
    links, length = np.stack([rest[:-1], rest[1:]], axis=1), float(rot.length(np.diff(rest, axis=0)).sum())
    ends = np.array([(bone.head_local, (bone.head_local + bone.tail_local) / 2) for bone in bones])
    apart = rot.length(from_capsules(ends, links))[..., 0].min(axis=2).max(axis=1)
    above = {bone.name for bone in bones[names[0]].parent_recursive}
    along = [
        bone for bone, gap in zip(bones, apart, strict=True) if gap < ON_THE_CHAIN * length and bone.name not in above
    ]
    tops = [bones[names[0]], *(bone for bone in along if bone.use_deform)]
    return {one.name for top in tops for one in (top, *top.children_recursive)}
