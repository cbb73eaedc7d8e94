"""The joints of a creature's armature, and which of its legs IK bends."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.creatures import anatomy_roles
from ...model_server.creatures.anatomy import CreatureMap
from ...model_server.creatures.anatomy_rest import at_rest
from ...model_server.creatures.anatomy_roles import EXTRA
from ...model_server.creatures.anatomy_tree import shape_of
from ...model_server.creatures.creature import Creature
from ...model_server.motion import rotations as rot
from ...model_server.rigs import roles
from ...model_server.rigs.humanoid import Limb
from .controls import COPIES_ROTATION, Control, Slides
from .joints import Joints
from .layout import Layout, Link, orientations
from .mapping import read_bones


def extra_joints(armature: bpy.types.Object, bones: Mapping[str, str], names: Collection[str]) -> dict[str, str]:
    """Role -> parent role, parents first, for bones without a role and for those between them and the body."""
    if not names:
        return {}
    tree = shape_of(read_bones(armature.data), [*bones.values(), *names])
    role_of = {name: role for role, name in bones.items() if role != roles.ROOT}
    found = {}
    for name in names:
        line = [tree.names[bone] for bone in tree.lineage[tree.index[name]]]
        start = max((at for at, one in enumerate(line) if one in role_of), default=None)
        parent = "hips" if start is None else role_of[line[start]]
        for one in line[-1 if start is None else start + 1 :]:
            found[EXTRA + one], parent = parent, EXTRA + one
    return found


def measure_creature(
    layout: Layout,
    found: CreatureMap,
    bones: Mapping[str, str],
    gauges: Mapping[str, str],
    scale: Array,
    extras: Mapping[str, str],
) -> Joints:
    """As `Joints.measure`. The roles in `bones` and `gauges` have the sides that they show in the world."""
    if scale[0] < 0:
        bases = {roles.mirrored(limb): role for limb, role in found.bases.items()}
        found = replace(found, bases=bases, ends={roles.mirrored(role): end for role, end in found.ends.items()})
    found = replace(found, bases=found.bases | _gauged_bases(layout, bones, gauges))
    points = {role: layout.rest[layout.index[name], :3, 3] * scale for role, name in bones.items()}
    parents = {role: parent if parent in bones else "hips" for role, parent in extras.items()}
    rest = at_rest(points, found, scale, parents)
    body, skeleton = rest.body, rest.body.skeleton
    owners = [skeleton.names[skeleton.parents[j] if j in body.stumps else j] for j in range(len(skeleton))]
    rows = np.array([layout.index[bones[role]] for role in owners])
    gauge_rows = np.array([layout.index[gauges.get(role, bones[role])] for role in owners])
    alignment = rot.inverse(orientations(layout.rest[gauge_rows])) * np.sign(scale) @ rest.axes
    ground = rest.points[0] + (rest.floor - rest.points[0] @ rest.axes[:, 2]) * rest.axes[:, 2]
    arms = rot.apply(np.linalg.inv(layout.rest[rows, :3, :3]), rest.points / scale - layout.rest[rows, :3, 3])
    above = {leg.end: layout.lineage(rows[leg.end]) for leg in body.legs if layout.is_plain}
    loose = [
        paw for paw, line in above.items() if rows[skeleton.parents[paw]] not in line and layout.can_slide[line[0]]
    ]
    body = replace(body, loose=frozenset(loose))
    limbs = _ik_limbs(layout, body, gauge_rows)
    return Joints(body, rows, gauge_rows, alignment, ground / scale, arms if body.stumps else None, limbs)


def carriers(layout: Layout, joints: Joints, root: str | None) -> list[Control]:
    """A deforming bone above the hips holds the whole body, so it must not stay behind."""
    above = layout.lineage(int(joints.bones[0]))[1:]
    above = above[: above.index(layout.index[root])] if root and layout.index[root] in above else above
    own = [row for row in above if row in joints.bones or layout.bones[row].links]
    if own or not above or not (layout.can_slide[above[-1]] and layout.turns_freely[above[-1]]):
        return []
    return [Control(above[-1], "hips", slides=Slides.ALWAYS)]


def _gauged_bases(layout: Layout, bones: Mapping[str, str], gauges: Mapping[str, str]) -> dict[str, str]:
    """On a control rig, a limb may ride on the control of the joint next to the one that it seems to hang from."""
    trunk = {layout.index[gauges[role]]: role for role in anatomy_roles.backbone(gauges)}
    found = {}
    for limb, (top, *_) in anatomy_roles.limbs(gauges.keys() & bones.keys()).items():
        above = layout.lineage(layout.index[gauges[top.role]])
        if top.kind == anatomy_roles.LEG and (base := next((trunk[row] for row in above if row in trunk), None)):
            found[limb] = base
    return found


def _ik_limbs(layout: Layout, body: Creature, gauges: Array) -> tuple[Limb, ...]:
    """Each ends where its IK target pulls, and may have more bones than two."""
    limbs = []
    for leg in body.legs:
        links = [_ik_of(layout, int(gauges[joint])) for joint in leg.joints[:-1]]
        bent = [at for at, own in enumerate(links) if own & next(filter(None, links), set())]
        if len(bent) > 1:
            limbs.append(body.limb(leg.joints[bent[0]], leg.joints[bent[1]], leg.joints[bent[-1] + 1], leg))
        elif len(leg.joints) > 2:
            limbs.append(body.limb(leg.joints[-3], leg.joints[-2], leg.end, leg))
    return tuple(limbs)


def _ik_of(layout: Layout, row: int, depth: int = 4) -> set[Link]:
    """The IK that turns a bone, or one that it copies."""
    copied = [link.target for link in layout.bones[row].links if link.kind in COPIES_ROTATION and link.target]
    return set(layout.chains[row]).union(*(_ik_of(layout, layout.index[name], depth - 1) for name in copied if depth))
