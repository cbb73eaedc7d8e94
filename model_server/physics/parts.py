"""The names under which the animator edits masses and supports."""

from ..creatures.anatomy_roles import PAW, place_of

SIDED = ("upper_arm", "forearm", "hand", "thigh", "shin", "foot")
MASS_PARTS = ("head", "chest", "spine", "hips", *(f"{part}.{side}" for part in SIDED for side in "LR"))
LIMB_ENDS = ("foot.L", "foot.R", "hand.L", "hand.R")
# What may rest on the ground beside feet and hands, and the joint that each is at.
RESTS = {
    f"{part}.{side}": f"{joint}.{side}"
    for part, joint in (("knee", "shin"), ("elbow", "forearm"), ("hip", "thigh"), ("shoulder", "upper_arm"))
    for side in "LR"
} | {"head": "head"}
SUPPORT_PARTS = ("body", *LIMB_ENDS, *RESTS)


def part_of(role: str) -> str:
    """Of a joint that carries mass. However many bones the spine has, it is one part."""
    return "spine" if role.startswith("spine") else role


def is_support(part: str) -> bool:
    """Of any body. A creature's are its paws, such as "front_paw.L"."""
    return part in SUPPORT_PARTS or bool((place := place_of(part)) and place.rank == PAW)


def named(name: object, parts: tuple[str, ...]) -> list[str]:
    """The part of that name, or both sides of it. There is none for any other name."""
    return [part for part in parts if isinstance(name, str) and part in (name, f"{name}.L", f"{name}.R")]
