"""What a generated Rigify rig's structure does not tell: its torso, neck, finger, tail and wing controls.

Limbs need nothing here. From their ORG- bones, the constraints lead to the FK and IK controls.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import bpy

from ...model_server.creatures import anatomy_roles
from ...model_server.rigs import roles


@dataclass
class Convention:
    gauges: dict[str, str] = field(default_factory=dict)  # role -> the bone that shows its rotation
    controls: dict[str, str] = field(default_factory=dict)  # bone -> the role that it follows
    carrier: str = ""  # the control that takes the body's position
    skipped: list[str] = field(default_factory=list)  # roles that no control turns by themselves


def convention_of(armature: bpy.types.Object, bones: Mapping[str, str]) -> Convention:
    """Empty for any other rig."""
    found = Convention()
    if "rig_id" not in armature.data:
        return found
    posed = armature.pose.bones
    stems = {role: re.sub("^(DEF|ORG)-", "", name) for role, name in bones.items() if role != roles.ROOT}
    # DEF- limbs share their twist among segments, so only the ORG- bones show how a joint is turned.
    found.gauges = {role: f"ORG-{stem}" for role, stem in stems.items() if f"ORG-{stem}" in posed}
    spine = [role for role in ("hips", *roles.numbered("spine", stems), "chest") if role in stems]
    necks = roles.numbered("neck", stems)
    own = {role: re.sub(r"((\.\d+)?)$", r"_fk\1", stems[role], count=1) for role in spine}
    own |= {role: stems[role] for role in roles.FINGER_ROLES if role in stems}
    for role, stem in stems.items():
        place = anatomy_roles.place_of(role)
        if place and stem not in posed and place.rank == anatomy_roles.GIRDLE:
            found.skipped.append(role)
        elif role.startswith(anatomy_roles.EXTRA) or (place and place.kind != anatomy_roles.LEG):
            own[role] = stem
    if necks and "neck" in posed:
        own[necks[0]] = "neck"
        found.skipped += necks[1:]
    for role, name in own.items():
        if name in posed:
            found.gauges[role], found.controls[name] = name, role
    if all(name in posed for name in ("torso", "hips", "chest")):
        pivot = posed["hips"].bone.head_local
        middle = min(spine, key=lambda role: (posed[bones[role]].bone.head_local - pivot).length)
        found.controls |= {"torso": middle, "hips": "hips", "chest": spine[-1]}
        found.carrier = "torso"
    return found
