"""The names that Poise gives to a humanoid's joints, whatever the rig calls its bones.

The torso runs `hips`, `spine`, `spine.1`, `spine.2`, ..., `chest`, `neck`, `neck.1`, ..., `head`.
`chest` is the bone that carries the arms, so a one-bone spine has only `chest`. Fingers are
`index.1.L` to `index.3.L` and so on. `root` is the bone that carries the travel, not a body joint.
"""

import re
from collections.abc import Iterable

SIDES = ("L", "R")
ARM = ("shoulder", "upper_arm", "forearm", "hand")
LEG = ("thigh", "shin", "foot", "toe")
FINGERS = ("thumb", "index", "middle", "ring", "little")
ROOT = "root"
REQUIRED = ("hips", "head", *(f"{part}.{side}" for side in SIDES for part in (*ARM[1:], *LEG[:3])))
_JOINT_WORDS = {"elbow": "forearm", "wrist": "hand", "knee": "shin", "ankle": "foot"}
ALIASES = {f"{word}.{side}": f"{part}.{side}" for word, part in _JOINT_WORDS.items() for side in SIDES}


def finger(name: str, side: str) -> tuple[str, ...]:
    return tuple(f"{name}.{segment}.{side}" for segment in (1, 2, 3))


FINGER_ROLES = tuple(role for side in SIDES for name in FINGERS for role in finger(name, side))


def numbered(stem: str, roles: Iterable[str]) -> list[str]:
    """The roles `stem`, `stem.1`, `stem.2`, ... that are present, in order."""
    found = [role for role in roles if re.fullmatch(rf"{stem}(\.[1-9]\d*)?", role)]
    return sorted(found, key=lambda role: int(role.partition(".")[2] or 0))


def tree(roles: Iterable[str]) -> dict[str, str | None]:
    """Each body role's anatomical parent among `roles`, parents first. Other names are left out."""
    present = set(roles)
    parents: dict[str, str | None] = {}

    def hang(chain: Iterable[str], parent: str | None) -> str | None:
        for role in chain:
            if role in present:
                parents[role], parent = parent, role
        return parent

    chest = hang(["hips", *numbered("spine", present), "chest"], None)
    hang([*numbered("neck", present), "head"], chest)
    for side in SIDES:
        hand = hang((f"{part}.{side}" for part in ARM), chest)
        for name in FINGERS:
            hang(finger(name, side), hand)
    for side in SIDES:
        hang((f"{part}.{side}" for part in LEG), "hips")
    return parents


def mirrored(role: str) -> str:
    stem, _, side = role.rpartition(".")
    return f"{stem}.{SIDES[side == 'L']}" if side in SIDES else role


def is_role(name: str) -> bool:
    return name == ROOT or name in tree([name])
