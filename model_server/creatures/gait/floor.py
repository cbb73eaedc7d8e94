"""The floor under a creature's keys, where the animator has chosen none."""

from ...motion.contacts import SAME_FLOOR
from ...motion.motion import Motion
from ..creature import Creature
from .paws import paw_points
from .waves import wing_spread

ALOFT = 1.0  # leg lengths
UPRIGHT = 0.8  # how far its back points up


def floor_under(creature: Creature, keys: Motion, found: float) -> float:
    """`found` is by the lowest joint, which may be a tail that hangs through the floor, or a bird high in the air."""
    wings, unit = creature.chains_of("wing"), creature.leg_length
    if wings and found > ALOFT * unit and all(wing_spread(creature, wing, keys).mean() > 0.5 for wing in wings):
        return 0.0
    if not creature.stands:
        return found
    paws = paw_points(creature, keys)[..., 2].min(axis=1)
    is_upright = keys.rotations[paws.argmin(), creature.spine, 2, 2].mean() > UPRIGHT
    return float(paws.min()) if is_upright and paws.min() > found + SAME_FLOOR * unit else found
