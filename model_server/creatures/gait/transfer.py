"""Motion moved from one creature to another with as many legs.

Joints turn from their own rest pose as the source's do from its, so each keeps its build and carriage. Paws follow
the source's, at the target's scale, and then stand as still as those do.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Array
from ...errors import PoiseError
from ...inbetween.blending import blurred
from ...motion import rotations as rot
from ...motion.contacts import TOUCH_HEIGHT
from ...motion.loops import Loop
from ...motion.motion import Motion
from ...motion.slip import without_slip
from ...rigs.retarget import LOOP_CONTEXT, REST_FLOOR_TRUSTED
from ..creature import Creature, Leg
from ..tails import with_tails_clear
from .footing import Footing
from .leg_ik import hinges, knee_turns
from .legwork import lowered_to_reach, with_paws_turned
from .paws import ground_velocity, paw_points, place_paws, planted_paws, with_stumps_aligned

NEAR_FLOOR = (0.15, 0.45)  # leg lengths over which the floor stops mattering to a paw
ON_ITS_LEGS = (0.3, 0.7)  # how far its back points up
BLUR = 0.03  # seconds


def require_alike(source: Creature, target: Creature, names: tuple[str, str]) -> None:
    if len(source.legs) != len(target.legs) or not source.legs:
        raise PoiseError(
            f'"{names[0]}" has {len(source.legs)} legs and "{names[1]}" has {len(target.legs)}. Retarget needs '
            "two creatures that both have legs, and equally many. If they do, correct the legs in the Rig panel."
        )


def retarget_creature(source: Creature, motion: Motion, target: Creature, *, keep_feet: bool = True) -> Motion:
    """`motion`, at uniform times, on `target`. Both stand on z = 0, and travel scales with leg length."""
    motion = replace(motion, root=motion.root - _floor_walked_on(source, motion) * rot.UP)
    loop = Loop.find(motion, source.leg_length, LOOP_CONTEXT)
    endless, shot = (loop.unrolled(), loop.original) if loop else (motion, slice(None))
    old, new = Footing(source), Footing(target)
    result = _copied(old, endless, new)
    result = _on_paws(old, endless, new, result) if keep_feet else with_stumps_aligned(target, result)
    result = with_tails_clear(target, result, np.zeros(len(result)), new.rest)
    return replace(result[shot], times=motion.times)


def _floor_walked_on(creature: Creature, motion: Motion) -> float:
    """Zero, unless the paws stand well away from where they do at rest."""
    lowest = float(np.percentile(paw_points(creature, motion)[..., 2].min(axis=1), 20))
    stays = planted_paws(creature, motion).all(axis=1).mean() > 0.5
    return lowest if stays and abs(lowest) > REST_FLOOR_TRUSTED * creature.leg_length else 0.0


def _copied(old: Footing, motion: Motion, new: Footing) -> Motion:
    source, target = old.creature, new.creature
    known = _along(source, motion, source.spine, target, target.spine)
    for ours, theirs in ((target.neck, source.neck or (source.chest, source.head)), ((target.head,), (source.head,))):
        known |= _along(source, motion, theirs, target, [joint for joint in ours if joint not in target.spine])
    chains = {chain.name: chain.joints for chain in source.chains}
    for chain in target.chains:
        known |= _along(source, motion, chains[chain.name], target, chain.joints) if chain.name in chains else {}
    for theirs_leg, leg in zip(source.legs, target.legs, strict=True):
        known |= _leg_turns(source, motion, theirs_leg, target, leg)

    world = np.empty((len(motion), len(target.skeleton), 3, 3))
    for joint, parent in enumerate(target.skeleton.parents):
        world[:, joint] = known[joint] if joint in known else world[:, parent]
    posed = Motion.from_rotations(target.skeleton, motion.times, np.zeros((len(motion), 3)), world)
    if new.wheelbase and old.wheelbase:
        posed = _tilted_like(old, motion, new, posed)
    scale, centres = new.unit / old.unit, old.centres(motion)
    # Crouching and lying go by the body's height, and jumping by the length of its legs.
    rise = centres[:, 2] - old.height
    heights = new.height + rise * np.where(rise < 0, new.height / max(old.height, rot.TINY), scale)
    return replace(posed, root=posed.root + np.c_[scale * centres[:, :2], heights] - new.centres(posed))


def _along(
    source: Creature, motion: Motion, theirs: Sequence[int], target: Creature, ours: Sequence[int]
) -> dict[int, Array]:
    """World rotations for our joints, each as the source is turned at the same share of its chain."""
    if not ours:
        return {}
    places = np.interp(_middles(target, ours), _middles(source, theirs), np.arange(len(theirs)))
    turns = motion.rotations[:, list(theirs)]
    return {
        joint: rot.slerp(turns[:, int(place)], turns[:, min(int(place) + 1, len(theirs) - 1)], place % 1)
        for joint, place in zip(ours, places, strict=True)
    }


def _middles(creature: Creature, joints: Sequence[int]) -> Array:
    """Where each bone's middle lies along a chain, from 0 to 1. The last bone counts as one of average length."""
    lengths = rot.length(np.diff(creature.skeleton.rest[list(joints)], axis=0))[:, 0] + rot.TINY
    lengths = np.r_[lengths, lengths.mean() if len(lengths) else 1]
    return (np.cumsum(lengths) - lengths / 2) / lengths.sum()


def _leg_turns(source: Creature, motion: Motion, theirs: Leg, target: Creature, ours: Leg) -> dict[int, Array]:
    """A leg that zigzags as the source's does takes its bones' turns. Another only swings, and is folded by IK."""
    turns, carrier = motion.rotations, motion.rotations[:, theirs.base]
    bends = [np.sign(hinges(body.skeleton, leg) @ leg.hinge) for body, leg in ((source, theirs), (target, ours))]
    if np.array_equal(bends[0], bends[1]):
        known = {joint: turns[:, other] for joint, other in zip(ours.joints, theirs.joints, strict=True)}
    else:
        at_rest = carrier @ (source.skeleton.rest[theirs.end] - source.skeleton.rest[theirs.upper])
        swing = rot.between(at_rest, motion.positions[:, theirs.end] - motion.positions[:, theirs.upper])
        paw = paw_points(source, motion)[:, source.legs.index(theirs), 2] / source.leg_length
        folds = rot.exp(np.cumsum(knee_turns(target.skeleton, ours, np.maximum(paw, 0)), axis=1))
        known = {joint: swing @ carrier @ folds[:, place] for place, joint in enumerate(ours.joints)}
    known[ours.end] = turns[:, theirs.end]
    for joint, other in ((ours.girdle, theirs.girdle), (ours.toe, theirs.toe)):
        if joint is not None and other is not None:
            known[joint] = turns[:, other]
    return known


def _tilted_like(old: Footing, motion: Motion, new: Footing, posed: Motion) -> Motion:
    """Turned until its shoulders lie the source's way from its hips, however few bones bend its back."""

    def chord(footing: Footing, one: Motion) -> Array:
        hips, is_front = one.positions[:, footing.hips], footing.frontness > 0.5
        return hips[:, is_front].mean(axis=1) - hips[:, ~is_front].mean(axis=1)

    trunk = motion.rotations[:, 0]
    lean = rot.between(trunk @ chord(old, old.rest)[0], chord(old, motion))
    local = posed.local.copy()
    local[:, 0] = rot.between(chord(new, posed), lean @ trunk @ chord(new, new.rest)[0]) @ local[:, 0]
    return replace(posed, local=local)


def _on_paws(old: Footing, original: Motion, new: Footing, motion: Motion) -> Motion:
    source, target, scale = old.creature, new.creature, new.unit / old.unit
    theirs, trunk = paw_points(source, original), original.rotations[:, [leg.base for leg in source.legs]]
    heights = theirs[..., 2] / old.unit
    upright = np.interp(original.rotations[:, source.spine, 2, 2].mean(axis=1), ON_ITS_LEGS, (0, 1))[:, None]
    grounded = np.interp(heights, NEAR_FLOOR, (1, 0)) * upright

    # Each paw is as far from its rest place under its hip as the source's. On the floor that place does not tilt.
    facing = rot.about_z(old.headings(original))[:, None]
    axes = rot.slerp(trunk, np.broadcast_to(facing, trunk.shape), grounded)
    below = [paw_points(one.creature, one.rest)[0] - one.creature.skeleton.rest[one.hips] for one in (old, new)]
    moved = theirs - original.positions[:, old.hips] - rot.apply(axes, below[0])
    points = motion.positions[:, new.hips] + rot.apply(axes, below[1]) + scale * moved
    points[..., 2] += grounded * (heights * new.unit - points[..., 2])
    points[..., 2] = np.maximum(points[..., 2], 0)

    planted = planted_paws(source, original, ground=ground_velocity(source, original))
    stance = np.maximum(planted, np.interp(heights, (TOUCH_HEIGHT / 2, TOUCH_HEIGHT), (1, 0)) * upright)
    if len(motion) > 1:
        slip = np.diff(points - scale * theirs, axis=0)[..., :2]
        points[..., :2] += without_slip(slip, np.minimum(stance[1:], stance[:-1]), motion.times)
    rolls = [rot.length(one.creature.soles[:, 1])[:, 0] / one.unit for one in (old, new)]
    # A paw without a bone tells nothing of its roll, and a long paw rolls less, to lift its ankle no higher.
    kept = np.minimum(rolls[0] / np.maximum(rolls[1], rot.TINY), 1) * [paw not in source.stumps for paw in source.feet]
    flat = np.broadcast_to(facing, trunk.shape)
    turns = rot.slerp(original.rotations[:, source.feet], flat, (1 - kept) * grounded)
    motion = with_paws_turned(new, motion, turns)
    stance = blurred(stance, motion.times, BLUR) > 0.4
    motion = lowered_to_reach(new, motion, points, stance & (grounded > 0), np.ones(len(motion)))
    return place_paws(target, motion, points, soft=True)
