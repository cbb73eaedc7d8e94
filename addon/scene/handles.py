"""The places at which the animator takes hold of a body."""

from typing import NamedTuple

from ...model_server.rigs import roles

# A joint's position, its rotation, the direction that it faces, and a fingertip's position.
POINT, TURN, AIM, TIP = KINDS = ("point", "turn", "aim", "tip")

_WORDS = {
    "shoulder": "Collarbone",
    "upper_arm": "Shoulder",
    "forearm": "Elbow",
    "hand": "Wrist",
    "thigh": "Hip",
    "shin": "Knee",
    "foot": "Ankle",
}
_FACINGS = {"hips": "Pelvis Direction", "chest": "Chest Direction", "head": "Gaze"}
_SIDES = {"L": "Left ", "R": "Right "}


class Handle(NamedTuple):
    kind: str
    role: str

    @classmethod
    def named(cls, name: str) -> "Handle":
        kind, _, role = name.partition(":")
        return cls(kind, role)

    @property
    def name(self) -> str:
        return f"{self.kind}:{self.role}"

    @property
    def label(self) -> str:
        part, side = self.role.partition(".")[0], _SIDES.get(self.role.rpartition(".")[2], "")
        if self.kind == POINT:
            return side + _WORDS.get(part, part.title())
        if self.kind == AIM:
            return _FACINGS.get(part, f"{side}{part.title()} Direction")
        return f"{side}{part.replace('_', ' ').title()} {'Rotation' if self.kind == TURN else 'Fingertip'}"


def _sided(*parts: str) -> tuple[str, ...]:
    return tuple(f"{part}.{side}" for part in parts for side in roles.SIDES)


# Other joints have handles only while they are held.
BODY = (
    *(Handle(POINT, role) for role in ("hips", "chest", "head")),
    *(Handle(POINT, role) for role in _sided("upper_arm", "forearm", "hand", "shin", "foot", "toe")),
    *(Handle(AIM, role) for role in _FACINGS),
    *(Handle(TURN, role) for role in _sided("hand", "foot")),
)
TIPS = _sided(*(f"{finger}.tip" for finger in roles.FINGERS))
