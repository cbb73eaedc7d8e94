"""Which bone plays which role. Names are believed where they make a body; shape decides the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ..errors import PoiseError
from . import digits, roles, torso
from .bone_tree import BoneTree, body_bones
from .figure import Figure
from .limb_search import ARM_PARTS, LEG_PARTS, Limbs, Pair, search_limbs
from .named_limbs import named_limb

LIMB_ROLES = tuple(f"{part}.{side}" for part in (*ARM_PARTS, *LEG_PARTS) for side in roles.SIDES)
OTHER_BODY = "For any other body, choose Creature in the Rig panel."
ON_FOUR_LEGS = "It rests on four legs."
CLEAR_FACING = 0.3
# Blender's characters face -Y, and those of Y-up formats +Z.
USUAL_FORWARD = np.array([0.0, -1.0, 1.0])


@dataclass(frozen=True)
class RigMap:
    bones: dict[str, str]  # role -> bone name
    doubts: dict[str, str] = field(default_factory=dict)  # role -> why the user should check it
    fault: str = ""  # why tools cannot use it, apart from missing roles

    @property
    def missing(self) -> list[str]:
        return [role for role in roles.REQUIRED if role not in self.bones]

    @property
    def problem(self) -> str:
        """Why tools cannot use the mapping, and the way out; empty if they can."""
        if self.missing:
            return f"No bone was found for {', '.join(self.missing)}. Assign them in the Rig panel of the Poise tab."
        return self.fault

    def require_usable(self, rig: str) -> None:
        if self.problem:
            raise PoiseError(f'"{rig}" cannot be used as a humanoid. {self.problem} {OTHER_BODY}')


def automap(bones: BoneTree, chosen: Mapping[str, str] | None = None) -> RigMap:
    """Map as much as can be mapped. `chosen` holds the user's choices; an empty name leaves a role out."""
    chosen = chosen or {}
    if not len(bones) or not np.isfinite(bones.heads).all():
        return RigMap({})
    tree = body_bones(bones, [bones.index[name] for name in chosen.values() if name])
    fixed = {role: tree.index[name] for role, name in chosen.items() if name}
    found, doubts = _find_limbs(tree, fixed)
    fault = ""
    if all(role in found for role in LIMB_ROLES):
        figure = Figure(tree, found)
        found = found | _find_rest(figure, fixed, doubts)
        fault = _fault(figure, None if "hips" in fixed else found.get("hips"))
    else:
        found |= {part: named[0] for part in ("hips", "head") if (named := tree.named(part))}
    # A bone plays one role: the one that the user gave it, else the first found.
    role_of = {bone: role for role, bone in reversed(found.items()) if role not in chosen}
    role_of |= {bone: role for role, bone in fixed.items()}
    mapped = {role: tree.names[bone] for bone, role in role_of.items()}
    ordered = {role: mapped[role] for role in (roles.ROOT, *roles.tree(mapped)) if role in mapped}
    return RigMap(ordered, {role: why for role, why in doubts.items() if role in mapped and role not in chosen}, fault)


def _find_limbs(tree: BoneTree, fixed: dict[str, int]) -> tuple[dict[str, int], dict[str, str]]:
    known: dict[str, int] = {}
    for side in roles.SIDES:
        known |= named_limb(tree, ARM_PARTS, side) | named_limb(tree, LEG_PARTS, side)
    fixed_limbs = {role: bone for role, bone in fixed.items() if role in LIMB_ROLES}
    known |= fixed_limbs
    legs, arms = _pair(known, LEG_PARTS), _pair(known, ARM_PARTS)
    doubts = {}
    if legs and arms:
        found = known
    elif limbs := search_limbs(tree, legs, arms, fixed_limbs):
        found = _by_role(limbs)
        doubts = {role: "Another bone fits about as well." for role, bone in found.items() if bone in limbs.rivalled}
    else:
        return known, {}
    found, side_doubt = _settle_sides(Figure(tree, found), fixed_limbs)
    return found | fixed_limbs, doubts | dict.fromkeys(LIMB_ROLES if side_doubt else (), side_doubt)


def _pair(known: dict[str, int], parts: tuple[str, ...]) -> Pair | None:
    if any(f"{part}.{side}" not in known for part in parts for side in roles.SIDES):
        return None
    left, right = ([known[f"{part}.{side}"] for part in parts] for side in roles.SIDES)
    return Pair((left[0], left[1], left[2]), (right[0], right[1], right[2]))


def _by_role(limbs: Limbs) -> dict[str, int]:
    return {
        f"{part}.{side}": bone
        for parts, pair in ((ARM_PARTS, limbs.arms), (LEG_PARTS, limbs.legs))
        for side, chain in zip(roles.SIDES, (pair.first, pair.second), strict=True)
        for part, bone in zip(parts, chain, strict=True)
    }


def _settle_sides(figure: Figure, fixed: dict[str, int]) -> tuple[dict[str, int], str]:
    """The limbs with left and right the right way round, and any doubt about that."""
    limbs = figure.limbs
    swapped = {roles.mirrored(role): bone for role, bone in limbs.items()}
    if votes := sum((limbs[role] == bone) - (swapped[role] == bone) for role, bone in fixed.items()):
        return (limbs if votes > 0 else swapped), ""
    facing = figure.facing_evidence()
    sides = [(role[-1], figure.tree.labels[bone].side) for role, bone in limbs.items()]
    if votes := sum(1 if side == named else -1 for side, named in sides if named):
        if facing * np.sign(votes) > -1.3:
            return (limbs if votes > 0 else swapped), ""
        return (swapped if votes > 0 else limbs), "The feet point backward for these names, so the sides were swapped."
    if abs(facing) > CLEAR_FACING:
        return (limbs if facing > 0 else swapped), ""
    facing += 0.15 * figure.axes[1] @ USUAL_FORWARD
    return (limbs if facing > 0 else swapped), "Little shows which way the character faces: check left and right."


def _find_rest(figure: Figure, fixed: dict[str, int], doubts: dict[str, str]) -> dict[str, int]:
    """Every role but the limbs', adding to `doubts`."""
    carrier = fixed.get("chest", torso.arm_carrier(figure))
    hips, head = fixed.get("hips", torso.find_hips(figure, carrier)), fixed.get("head", torso.named_head(figure))
    if head is None and carrier is not None:
        head, sure = torso.shaped_head(figure, carrier)
        if not sure:
            doubts["head"] = "A neck bone or the marker on top of the skull fits about as well."
    found = {"hips": hips, "head": head}
    if hips is not None and head is not None and carrier is not None:
        if np.linalg.norm(figure.places[hips]) > 0.5:
            doubts["hips"] = "This bone is far from the thighs."
        found |= torso.spine_and_neck(figure, hips, carrier, head)
        found[roles.ROOT] = torso.find_root(figure, hips)
        for side in roles.SIDES:
            found[f"shoulder.{side}"] = torso.find_shoulder(figure, side, carrier)
    for side in roles.SIDES:
        found |= {f"toe.{side}": digits.find_toe(figure, side), **digits.find_fingers(figure, side)}
    return {role: bone for role, bone in found.items() if bone is not None}


def _fault(figure: Figure, guessed_hips: int | None) -> str:
    tree, limbs = figure.tree, figure.limbs
    for side in roles.SIDES:
        for upper, lower in (ARM_PARTS[:2], ARM_PARTS[1:], LEG_PARTS[:2], LEG_PARTS[1:]):
            first, second = limbs[f"{upper}.{side}"], limbs[f"{lower}.{side}"]
            if not tree.distance(first, second) > 2e-3 * figure.torso_length:
                return (
                    f'{upper}.{side} has no length, since "{tree.names[first]}" and "{tree.names[second]}" start at '
                    "the same point. Move the joint in Edit Mode, or choose another bone in the Rig panel."
                )
    if figure.on_all_fours():
        return ON_FOUR_LEGS
    if guessed_hips is not None and np.linalg.norm(figure.places[guessed_hips]) > 1:
        return "No bone lies between its thighs. If it is a humanoid, assign hips in the Rig panel."
    return ""
