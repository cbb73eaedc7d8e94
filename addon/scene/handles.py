"""The places at which the animator takes hold of a body."""

from typing import NamedTuple

from ...model_server.creatures import anatomy_roles
from ...model_server.creatures.creature import Body, Creature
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
        if self.role.startswith(anatomy_roles.EXTRA):
            return self.role.removeprefix(anatomy_roles.EXTRA) + " Rotation" * (self.kind == TURN)
        if self.kind == POINT and anatomy_roles.place_of(self.role):
            return side + self.role.removesuffix(".L").removesuffix(".R").replace("_", " ").replace(".", " ").title()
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
JOINTS_A_HANDLE = 4  # along a tail or wing


def is_paw(role: str) -> bool:
    return (place := anatomy_roles.place_of(role)) is not None and place.rank == anatomy_roles.PAW


def handles_of(body: Body) -> tuple[Handle, ...]:
    """Those that always show. A humanoid's are listed whether it has their joints or not."""
    if not isinstance(body, Creature):
        return BODY
    names, trunk = body.skeleton.names, [role for role in _FACINGS if role in body.skeleton.index]
    knees = [joint for leg in body.legs for joint in leg.joints[1 : -1 if len(body.legs) <= 4 else 2]]
    along = [joint for chain in body.chains for joint in chain.joints[:0:-JOINTS_A_HANDLE]]
    turning = [*(paw for paw in body.feet if paw not in body.stumps), *(one.joints[-1] for one in body.chains)]
    return (
        *(Handle(POINT, role) for role in (*trunk, *(names[joint] for joint in (*knees, *body.feet, *along)))),
        *(Handle(AIM, role) for role in trunk),
        *(Handle(TURN, names[joint]) for joint in turning),
    )
