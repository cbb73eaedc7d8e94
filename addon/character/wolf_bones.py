"""The wolf's skeleton, in metres: 0.8 m at the shoulder, facing -Y. Each bone that has a role is named after it."""

from ...model_server.rigs import roles
from .bones import FORWARD, UP, Bone, Point, chain

# Chains of joints; the last point ends the last bone.
BACKBONE = (
    *((0, 0.35, 0.69), (0, 0.18, 0.7), (0, 0.01, 0.695), (0, -0.16, 0.695)),
    *((0, -0.33, 0.705), (0, -0.43, 0.76), (0, -0.53, 0.825), (0, -0.82, 0.785)),
)
TAIL = (
    *((0, 0.44, 0.695), (0, 0.53, 0.675), (0, 0.615, 0.635), (0, 0.695, 0.585)),
    *((0, 0.775, 0.535), (0, 0.86, 0.495), (0, 0.95, 0.47)),
)
FRONT = (
    *((0.055, -0.25, 0.735), (0.085, -0.345, 0.575), (0.085, -0.25, 0.41)),
    *((0.07, -0.28, 0.15), (0.07, -0.3, 0.035), (0.07, -0.375, 0.02)),
)
HIND = ((0.075, 0.35, 0.64), (0.09, 0.26, 0.41), (0.08, 0.445, 0.215), (0.08, 0.425, 0.035), (0.08, 0.35, 0.02))
JAW = ((0, -0.6, 0.785), (0, -0.79, 0.75))
EAR = ((0.052, -0.555, 0.88), (0.072, -0.555, 1.0))

BACKBONE_NAMES = ("hips", "spine", "spine.1", "chest", "neck", "neck.1", "head")
TAIL_NAMES = tuple(f"tail.{number}" for number in range(1, len(TAIL)))
FRONT_NAMES = ("front_girdle.L", "front_leg.1.L", "front_leg.2.L", "front_leg.3.L", "front_paw.L")
HIND_NAMES = ("hind_leg.1.L", "hind_leg.2.L", "hind_leg.3.L", "hind_paw.L")


def bones() -> tuple[list[Bone], dict[str, str | None]]:
    """Every bone, parents first, and each one's parent."""
    chains: list[tuple[str | None, tuple[str, ...], tuple[Point, ...]]] = [
        (None, (roles.ROOT,), ((0, 0, 0), (0, 0.3, 0))),
        (roles.ROOT, BACKBONE_NAMES, BACKBONE),
        ("hips", TAIL_NAMES, TAIL),
        ("head", ("jaw",), JAW),
        ("chest", FRONT_NAMES, FRONT),
        ("hips", HIND_NAMES, HIND),
        ("head", ("ear.L",), EAR),
    ]
    drawn, parents = list[Bone](), dict[str, str | None]()
    for parent, names, joints in chains:
        is_paired = names[0].endswith(".L")
        own = chain(names, joints, FORWARD + 0.5 * UP if is_paired else UP)
        for side in (own, [bone.mirrored() for bone in own])[: 1 + is_paired]:
            drawn += side
            parents |= zip((bone.name for bone in side), (parent, *(bone.name for bone in side)), strict=False)
    return drawn, parents
