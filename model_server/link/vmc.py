"""A pose and a face as packets of the Virtual Motion Capture protocol.

It speaks Unity's terms: metres, left-handed axes with Y up, and bones that have no rotation in a T-pose facing +Z.
A `Humanoid` has none in its T-pose either, so only the axes change.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Array
from ..motion import rotations as rot
from ..rigs import roles
from . import osc

TO_UNITY = np.array([[-1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
SIDES = {"L": "Left", "R": "Right"}
LIMBS = dict(
    zip(
        (*roles.ARM, *roles.LEG),
        ("Shoulder", "UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot", "Toes"),
        strict=True,
    )
)
SEGMENTS = ("Proximal", "Intermediate", "Distal")


class Joint(NamedTuple):
    """In the world, in metres. Its parent comes before it."""

    name: str
    parent: str | None
    position: Array
    rotation: Array  # (3, 3) from the T-pose


def humanoid_names(present: Iterable[str]) -> dict[str, str]:
    """Role -> Unity's name. Unity has three bones for the spine and one for the neck."""
    present = list(present)
    names = {"hips": "Hips", "head": "Head", **dict.fromkeys(roles.numbered("neck", present)[:1], "Neck")}
    spine = [*roles.numbered("spine", present), *(["chest"] if "chest" in present else [])]
    kept = spine if len(spine) <= 3 else [spine[0], spine[len(spine) // 2], spine[-1]]
    names |= dict(zip(kept, ("Spine", "Chest", "UpperChest"), strict=False))
    for side, word in SIDES.items():
        names |= {f"{part}.{side}": word + name for part, name in LIMBS.items()}
        for finger in roles.FINGERS:
            segments = (word + finger.title() + segment for segment in SEGMENTS)
            names |= dict(zip(roles.finger(finger, side), segments, strict=True))
    return {role: names[role] for role in present if role in names}


def packets(joints: list[Joint], face: Mapping[str, float], seconds: float) -> list[bytes]:
    """The root carries the travel, so a receiver that ignores it shows the character in place."""
    root = Joint("root", None, joints[0].position * (1, 1, 0), rot.IDENTITY)
    named: dict[str | None, Joint] = {None: root, **{joint.name: joint for joint in joints}}
    parents = [root._replace(position=np.zeros(3)), *(named[joint.parent] for joint in joints)]
    sent = [root, *joints]
    back = TO_UNITY @ rot.inverse(np.array([parent.rotation for parent in parents]))
    places = rot.apply(back, np.array([one.position - up.position for one, up in zip(sent, parents, strict=True)]))
    turns = Rotation.from_matrix(back @ np.array([one.rotation for one in sent]) @ TO_UNITY.T).as_quat()
    messages = [osc.message("/VMC/Ext/OK", 1), osc.message("/VMC/Ext/T", float(seconds))]
    for one, numbers in zip(sent, np.c_[places, turns].tolist(), strict=True):
        messages.append(osc.message("/VMC/Ext/Root/Pos" if one is root else "/VMC/Ext/Bone/Pos", one.name, *numbers))
    messages += [osc.message("/VMC/Ext/Blend/Val", name, float(value)) for name, value in face.items()]
    return osc.bundles([*messages, osc.message("/VMC/Ext/Blend/Apply")])
