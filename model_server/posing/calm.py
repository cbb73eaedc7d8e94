"""How much of the network's change an animator means. One who moves a limb seldom means the rest to leap."""

import math
from dataclasses import replace
from itertools import combinations, starmap

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..rigs import standard
from ..rigs.humanoid import Humanoid, Limb
from .supports import STILL, spans
from .targets import Targets

# The shares of their change that parts forgo, and lengths in leg lengths.
CALM_ARM, NEW_STANCE = 0.9, 0.45
CALM_FOR_LEG, CALM_STANCE, MISREAD = 0.4, 0.85, (0.05, 0.18)
BEYOND_REACH = 0.55
ARM_DROP, ELBOW_EASE = np.radians(72), np.radians(15)


def is_at_rest(body: Humanoid, pose: Motion) -> bool:
    """A rest pose, known by its straight torso, holds no choices of the animator's."""
    torso = pose.local[0].take(standard.conversion(body).sources[1:5], 0)
    return not np.count_nonzero(abs(torso - rot.IDENTITY) > 1e-4)


def spread(points: Array) -> float:
    return max(starmap(math.dist, combinations(points.tolist(), 2)), default=0.0)


def moved_limb(body: Humanoid, targets: Targets) -> tuple[Limb, int] | None:
    """If a single target moves and it is on a limb: that limb, and the target's place."""
    least, standing = STILL * body.leg_length, targets.standing.tolist()
    moved = [place for place, far in enumerate(targets.distances) if far > least and not standing[place]]
    if len(moved) != 1:
        return None
    above = body.skeleton.ancestry[targets.joints[moved[0]]]
    return next(((limb, moved[0]) for limb in body.limbs if above[limb.middle]), None)


def stance_calm(body: Humanoid, current: Motion, targets: Targets, limb: Limb, place: int, read_hips: Array) -> float:
    """How far the body keeps its stance while `limb` can reach its target alone.

    It does on held hips, and where the targets do not tell the network what the stance is, as on a chair:
    then the network takes the present hips to be at `read_hips`. A leg always gets some, since the network
    swings the whole body round when one foot passes the other.
    """
    size, at = body.leg_length, current.positions[0]
    misread = np.inf if 0 in targets.places else math.dist(read_hips, at[0]) / size
    share = float(np.interp(misread, MISREAD, (CALM_FOR_LEG * (limb in body.legs), CALM_STANCE)))
    beyond = math.dist(targets.points[place], at[limb.upper]) - spans(body)[limb.upper, targets.joints[place]]
    return share * float(np.clip(1 - beyond / (BEYOND_REACH * size), 0, 1))


def with_free_arms_calmed(body: Humanoid, prior: Motion, current: Motion, targets: Targets, kept: float) -> Motion:
    """Arms move together in the training data, but an animator who lifts one hand does not mean the other.

    So an arm, below its last target, follows the network only as far as the body's own stance changes.
    Until then it stays as it is, or drops from a rest pose to hang.
    """
    joints = []
    for arm in body.arms:
        if arm.end not in targets.places and targets.rotations.keys().isdisjoint((arm.upper, arm.middle, arm.end)):
            is_aimed = arm.upper in targets.places or arm.middle in targets.places
            joints += [arm.middle, arm.end] if is_aimed else [arm.upper, arm.middle, arm.end]
    if not joints:
        return prior
    moves = (prior.positions - current.positions)[0, [0, *body.feet, body.skeleton.index["head"]]]
    stance_change, local = spread(moves) / body.leg_length, prior.local.copy()
    calm = rot.slerp(_hanging(body), current.local[0], kept) if is_at_rest(body, current) else current.local[0]
    share = CALM_ARM * np.exp(-((stance_change / NEW_STANCE) ** 2))
    local[0, joints] = rot.slerp(local[0, joints], calm[joints], share)
    return replace(prior, local=local)


def _hanging(body: Humanoid) -> Array:
    """(joints, 3, 3) local rotations with the arms at ease."""
    turns = np.zeros((len(body.skeleton), 3))
    for arm in body.arms:
        turns[arm.upper, 1], turns[arm.middle] = -ARM_DROP * arm.hinge[2], ELBOW_EASE * np.array(arm.hinge)
    return rot.exp(turns)
