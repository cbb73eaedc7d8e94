"""Which bone plays which role in a creature, and the body that follows from that."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion import rotations as rot
from ..rigs import roles
from ..rigs.automap import ON_FOUR_LEGS, RigMap
from ..rigs.bone_tree import BoneTree
from . import anatomy_roles as naming
from .anatomy_axes import find_up, mirror_plane
from .anatomy_limbs import find_limbs
from .anatomy_tree import says, shape_of
from .anatomy_trunk import CLEAR_FACING, Frame, facing, find_backbone, find_head

LONGEST_LOOSE_CHAIN = 5  # bones; a longer one that lies level is a snake
UPRIGHT, MOST_STOOP = np.cos(np.radians([30, 45]))


@dataclass(frozen=True)
class CreatureMap(RigMap):
    """Points and directions are in the armature's space."""

    axes: list[list[float]] = field(default_factory=rot.IDENTITY.tolist)  # the creature's left, back and up
    bases: dict[str, str] = field(default_factory=dict)  # limb -> the role that carries it
    ends: dict[str, list[float]] = field(default_factory=dict)  # the last role of each limb -> where its bone ends

    @property
    def missing(self) -> list[str]:
        return [] if "hips" in self.bones else ["hips"]

    def require_usable(self, rig: str) -> None:
        if self.problem:
            raise PoiseError(f'"{rig}" cannot be used as a creature. {self.problem}')

    @property
    def summary(self) -> str:
        counts = {kind: self.count(kind) for kind in (naming.LEG, *naming.KINDS)}
        return ", ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in counts.items() if count) or "No limbs"

    def count(self, kind: str) -> int:
        return sum(places[0].kind == kind for places in naming.limbs(self.bones).values())


def discover(bones: BoneTree, chosen: Mapping[str, str] | None = None, hint: Array = rot.UP) -> CreatureMap:
    """`chosen` holds the user's choices; an empty name leaves a role out. `hint` is the way that may be up."""
    chosen = chosen or {}
    if not len(bones) or not np.isfinite([bones.heads, bones.tails]).all():
        return CreatureMap({})
    tree = shape_of(bones, [name for name in chosen.values() if name])
    if not len(tree):
        return CreatureMap({})
    fixed = {role: tree.index[name] for role, name in chosen.items() if name}
    frame, is_clear = _framed(tree, fixed, hint)
    head = None if chosen.get("head") == "" else fixed["head"] if "head" in fixed else find_head(frame)
    backbone = find_backbone(frame, head, fixed.get("hips"))
    limbs = find_limbs(frame, backbone)
    found = _backbone_roles(frame, backbone, limbs | fixed) | limbs
    if frame.roots:
        found[roles.ROOT] = frame.roots[-1]
    # A bone plays one role: the one that the user gave it, else the first found.
    role_of = {bone: role for role, bone in reversed(found.items()) if role not in chosen}
    mapped = {role: bone for bone, role in (role_of | {bone: role for role, bone in fixed.items()}).items()}
    mapped = _without_remnants(mapped, fixed)
    ordered = {role: tree.names[mapped[role]] for role in (roles.ROOT, *naming.in_order(mapped)) if role in mapped}
    doubt = "Little shows which end is the front: check the head."
    doubts = {"head": doubt} if "head" in mapped and not (is_clear or "head" in chosen) else {}
    chains = [naming.backbone(mapped), *([one.role for one in places] for places in naming.limbs(mapped).values())]
    ends = {chain[-1]: tree.tails[mapped[chain[-1]]].tolist() for chain in chains if chain}
    return CreatureMap(ordered, doubts, _fault(tree, mapped), frame.axes.T.tolist(), _bases(tree, mapped), ends)


def may_be_creature(humanoid: RigMap, bones: BoneTree) -> bool:
    """Whether the rig makes no humanoid, or one that stoops like a bird."""
    if humanoid.problem:
        return True
    hips, head, *feet = (bones.heads[bones.index[humanoid.bones[one]]] for one in ("hips", "head", "foot.L", "foot.R"))
    return bool(rot.unit(head - hips) @ rot.unit(hips - np.mean(feet, axis=0)) < MOST_STOOP)


def is_evident(found: CreatureMap, humanoid: RigMap, bones: BoneTree) -> bool:
    """Whether a rig that `may_be_creature` is one, and not a person with a flaw or a mere chain."""
    legs = found.count(naming.LEG)
    if found.problem:
        return False
    if not humanoid.problem:
        return found.count("tail") > 0
    if legs > 2 and humanoid.fault == ON_FOUR_LEGS:
        return True
    trunk = [bones.heads[bones.index[found.bones[role]]] for role in naming.backbone(found.bones)]
    is_upright = rot.unit(trunk[-1] - trunk[0]) @ found.axes[2] > UPRIGHT
    is_nearly_human = len(humanoid.missing) < 3 and legs <= 2
    if is_nearly_human or (is_upright and legs <= 4 and not any(map(found.count, ("tail", "fin", "tentacle")))):
        return False
    if legs or any(found.count(kind) for kind in ("wing", "fin", "tentacle")):
        return True
    points = bones.heads[[bones.index[name] for role, name in found.bones.items() if role != roles.ROOT]]
    _, length, height = np.ptp(points @ np.transpose(found.axes), axis=0)
    return len(points) > LONGEST_LOOSE_CHAIN and length > 2 * height


def _framed(tree: BoneTree, fixed: Mapping[str, int], hint: Array) -> tuple[Frame, bool]:
    if not tree.size > 0:
        return Frame(tree, rot.IDENTITY, 0.0), True
    normal, middle = mirror_plane(tree, hint)
    up = find_up(tree, normal, middle, hint, [bone for role, bone in fixed.items() if "_paw." in role])
    frame = Frame(tree, np.stack([normal, rot.cross(up, normal), up], axis=1), middle)
    vote = facing(frame, fixed)
    return frame if vote >= 0 else frame.turned_round(), abs(vote) > CLEAR_FACING


def _backbone_roles(frame: Frame, backbone: list[int], limbs: Mapping[str, int]) -> dict[str, int]:
    """The chest is the last bone before one that is named a neck; else it carries the front limbs."""
    tree, (hips, *between) = frame.tree, backbone
    found = {"hips": hips} | ({"head": between.pop()} if between else {})
    necks = [at for at, bone in enumerate(between) if says(tree, bone, "neck")]
    tops = [bone for role, bone in limbs.items() if (place := naming.place_of(role)) and place.side]
    carriers = [at for at, bone in enumerate(between) if tree.carries[bone, tops].any()]
    count = necks[0] if necks else carriers[-1] + 1 if carriers else (len(between) + 1) // 2
    spine, neck = between[:count], between[count:]
    found |= {"chest": spine.pop()} if spine else {}
    for stem, bones in (("spine", spine), ("neck", neck)):
        found |= {f"{stem}.{at}" if at else stem: bone for at, bone in enumerate(bones)}
    return found


def _without_remnants(mapped: dict[str, int], fixed: Mapping[str, int]) -> dict[str, int]:
    """A girdle, paw or toe is nothing without its leg, nor a toe without its paw."""
    kept = dict(mapped)
    for places in naming.limbs(mapped).values():
        ranks = {place.rank for place in places}
        has_leg = bool(ranks - {naming.GIRDLE, naming.PAW, naming.TOE})
        for place in places:
            is_idle = not has_leg or (place.rank == naming.TOE and naming.PAW not in ranks)
            if is_idle and place.role not in fixed:
                del kept[place.role]
    return kept


def _bases(tree: BoneTree, mapped: Mapping[str, int]) -> dict[str, str]:
    """A limb hangs from its nearest ancestor on the backbone or tail; without one, from the nearest joint."""
    limbs, trunk = naming.limbs(mapped), naming.backbone(mapped)
    found = {}
    for name, places in limbs.items():
        hosts = trunk + [place.role for place in limbs.get("tail", []) if name != "tail"]
        top, role_of = mapped[places[0].role], {mapped[role]: role for role in hosts}
        above = [role_of[bone] for bone in tree.lineage[top][:-1] if bone in role_of]
        ends = [role for role in ("hips", "chest") if role in mapped] or trunk
        if above or ends:
            found[name] = above[-1] if above else min(ends, key=lambda role: tree.distance(mapped[role], top))
    return found


def _fault(tree: BoneTree, mapped: Mapping[str, int]) -> str:
    joints = [bone for role, bone in mapped.items() if role != roles.ROOT]
    if joints and not np.ptp([*tree.heads[joints], tree.tails[joints[-1]]], axis=0).any():
        return "Its bones have no length. Move their joints in Edit Mode."
    for name, places in naming.limbs(mapped).items():
        if places[0].kind != naming.LEG:
            continue
        ranks = {place.rank: mapped[place.role] for place in places}
        bones = [bone for rank, bone in ranks.items() if naming.GIRDLE < rank < naming.PAW]
        if not bones or (naming.TOE in ranks and naming.PAW not in ranks):
            lacking = places[0]._replace(rank=naming.PAW if bones else 1).role
            return f"{name} has no bone for {lacking}. Assign one in the Rig panel, or remove the leg there."
        end = tree.heads[ranks[naming.PAW]] if naming.PAW in ranks else tree.tails[bones[-1]]
        if not np.linalg.norm(end - tree.heads[bones[0]]) > 1e-3 * tree.size:
            return f"{name} has no length. Move its joints in Edit Mode, or choose other bones in the Rig panel."
    return ""
