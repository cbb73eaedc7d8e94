"""The limbs that may bear a body's weight, whether they are a humanoid's two bones or a creature's many."""

from collections.abc import Sequence
from typing import TypeAlias

from ..arrays import Array
from ..creatures.creature import Body, Creature, Leg
from ..creatures.gait import leg_ik
from ..motion.limb_ik import reach, straight_lengths
from ..motion.motion import Motion
from ..rigs.humanoid import Limb

Bearer: TypeAlias = Limb | Leg


def bearers(body: Body) -> tuple[Bearer, ...]:
    """The legs, and then a humanoid's arms."""
    return body.legs if isinstance(body, Creature) else body.limbs


def stature(body: Body) -> float:
    """A humanoid's height, or a creature's greatest extent."""
    return body.size if isinstance(body, Creature) else float(body.skeleton.rest[:, 2].max())


def reach_with(motion: Motion, limbs: Sequence[Bearer], targets: Array, *, soft: bool = False) -> Motion:
    """`limb_ik.reach`, for the limbs of one body of either kind."""
    if plain := [limb for limb in limbs if isinstance(limb, Limb)]:
        return reach(motion, plain, targets, soft=soft)
    return leg_ik.reach(motion, [limb for limb in limbs if isinstance(limb, Leg)], targets, soft=soft)


def full_lengths(motion: Motion, limbs: Sequence[Bearer]) -> Array:
    """(frames, limbs) how far each would reach. Bones may stretch."""
    if plain := [limb for limb in limbs if isinstance(limb, Limb)]:
        return straight_lengths(motion, plain)
    return leg_ik.straight_lengths(motion, [limb for limb in limbs if isinstance(limb, Leg)])
