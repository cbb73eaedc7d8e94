"""The names and bounds in which an animator describes a ragdoll. The sidebar loads this, so it stays light."""

from collections.abc import Mapping, Sequence

from ..creatures import anatomy_roles
from ..errors import PoiseError
from ..rigs import roles

_KINDS = {"torso": ("hips", "spine", "chest"), "head": ("neck", "head"), "arm": roles.ARM, "leg": roles.LEG}
GROUPS = ("body", "arms", "legs", "torso", "head", "arm.L", "arm.R", "leg.L", "leg.R")
# The joints of a creature that the sidebar's human parts stand for.
COUNTERPARTS = {"upper_arm": "front_leg.1", "forearm": "front_leg.2", "thigh": "hind_leg.1", "shin": "hind_leg.2"}
# Of a hit, in the T-pose's axes.
DIRECTIONS = {
    "back": (0, 1, 0),
    "forward": (0, -1, 0),
    "left": (1, 0, 0),
    "right": (-1, 0, 0),
    "up": (0, 0, 1),
    "down": (0, 0, -1),
}
STRONGEST_HIT = 30.0
USUAL_FRICTION, MOST_FRICTION = 0.6, 2.0


def kind_of(role: str) -> str:
    """A role without its number or side."""
    return role.partition(".")[0]


def groups_of(names: Sequence[str]) -> tuple[str, ...]:
    """`GROUPS`, and a creature's own, such as "tail", "wings" or "front_leg.L"."""
    limbs = (group for role in names if anatomy_roles.place_of(role) for group in _names_of(role)[1:])
    return tuple(dict.fromkeys([*GROUPS, *limbs]))


def strengths(names: Sequence[str], muscle: Mapping[str, float]) -> list[float]:
    """For each joint, from strengths by group or role. What is not named is limp."""
    groups = groups_of(names)
    if unknown := [name for name in muscle if name not in groups and name not in names]:
        raise PoiseError(f"There is no body part {unknown[0]!r}. Use a joint's role, or one of: {', '.join(groups)}.")
    return [next((muscle[name] for name in _names_of(role) if name in muscle), 0.0) for role in names]


def _names_of(role: str) -> tuple[str, ...]:
    """Narrowest first. A creature's front legs and wings also go by "arm", and its tails by "torso"."""
    if place := anatomy_roles.place_of(role):
        is_leg, kinds = place.kind == anatomy_roles.LEG, f"{place.kind}s"
        if not place.side:
            return role, place.limb, kinds, "torso", "body"
        if is_leg and place.stem != "front":
            return role, place.limb, f"leg.{place.side}", f"{place.stem}_legs", kinds, "body"
        plurals = ("front_legs", "arms", kinds) if is_leg else (kinds, "arms")
        return role, place.limb, f"arm.{place.side}", *plurals, "body"
    group = next((group for group, kinds in _KINDS.items() if kind_of(role) in kinds), "body")
    return role, f"{group}{role[-2:]}", f"{group}s", group, "body"
