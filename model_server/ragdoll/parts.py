"""The names and bounds in which an animator describes a ragdoll. The sidebar loads this, so it stays light."""

from collections.abc import Mapping, Sequence

from ..errors import PoiseError
from ..rigs import roles

_KINDS = {"torso": ("hips", "spine", "chest"), "head": ("neck", "head"), "arm": roles.ARM, "leg": roles.LEG}
GROUPS = ("body", "arms", "legs", "torso", "head", "arm.L", "arm.R", "leg.L", "leg.R")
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


def strengths(names: Sequence[str], muscle: Mapping[str, float]) -> list[float]:
    """For each joint, from strengths by group or role. What is not named is limp."""
    if unknown := [name for name in muscle if name not in GROUPS and name not in names]:
        raise PoiseError(f"There is no body part {unknown[0]!r}. Use a joint's role, or one of: {', '.join(GROUPS)}.")
    return [next((muscle[name] for name in _names_of(role) if name in muscle), 0.0) for role in names]


def _names_of(role: str) -> tuple[str, ...]:
    """Narrowest first."""
    group = next((group for group, kinds in _KINDS.items() if kind_of(role) in kinds), "body")
    return role, f"{group}{role[-2:]}", f"{group}s", group, "body"
