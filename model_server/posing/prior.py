"""The pose that the solver starts from and stays near: the network's, with the animator's kept in it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, starmap

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..motion.toes import toe_joints
from ..rigs import standard
from ..rigs.humanoid import FORWARD, Humanoid
from .floor import floor_under
from .guesses import Question, guess_poses
from .targets import Targets

# How far the targets move, in leg lengths, before the present pose has mostly faded. A rest pose,
# known by its straight torso, holds no choices of the animator's and fades sooner.
FADE_DISTANCE, REST_FADE_DISTANCE = 0.7, 0.2
STILL_FOOT, NEW_STANCE = 0.1, 0.45
CALM_ARM, ARM_DROP, ELBOW_EASE = 0.9, np.radians(72), np.radians(15)


def prior_pose(body: Humanoid, current: Motion, targets: Targets, floor: float, keep_pose: bool) -> Motion:
    """With `keep_pose`, the present pose plus the change that the network expects from moving the targets.

    Unmoved targets therefore give back the present pose, and a small move makes a small change.
    """
    kept = _kept_share(body, current, targets.points - targets.present) if keep_pose else 0.0
    turns = dict(_turns(current, targets))
    wanted = Question(targets.points, turns, floor_under(body, targets, targets.points, floor))
    now = {joint: current.rotations[0, joint] for joint in turns}
    present = Question(targets.present, now, floor_under(body, targets, targets.present, floor)) if kept else None
    guess, *before = guess_poses(body, targets.joints, current.local[0, 0, :, 0].copy(), wanted, present)
    root, pose = guess.root[None], guess.local[None].copy()
    if before:
        pose = pose @ rot.power(rot.inverse(before[0].local) @ current.local[0], kept)
        root = root + kept * (current.root - before[0].root)
    if keep_pose and (toes := toe_joints(body)[1]):
        pose[:, toes] = current.local[
            :, toes
        ]  # the network has none, and the floor bends them once the feet are placed
    prior = Motion(body.skeleton, current.times, root, pose, current.offsets)
    if keep_pose:
        prior = _with_free_arms_calmed(body, prior, current, targets, kept)
    return _with_still_feet_kept(body, prior, current, targets, kept)


def _turns(current: Motion, targets: Targets) -> Iterator[tuple[int, Array]]:
    """The world rotations asked for. A joint that must face a point turns to it the short way."""
    yield from targets.rotations.items()
    for joint, point in targets.look_at.items():
        place = targets.points[targets.places[joint]] if joint in targets.places else current.positions[0, joint]
        facing, wanted = current.rotations[0, joint] @ FORWARD, rot.unit(point - place)
        # About the vertical first, as people turn, unless either direction is nearly vertical.
        level = min(1.0, 4 * float(np.linalg.norm(facing[:2]) * np.linalg.norm(wanted[:2])))
        turn = rot.about_z(level * np.arctan2(rot.cross(facing, wanted)[2], facing[:2] @ wanted[:2]))
        yield joint, rot.between(turn @ facing, wanted) @ turn @ current.rotations[0, joint]


def _is_at_rest(body: Humanoid, pose: Motion) -> bool:
    torso = pose.local[0].take(standard.conversion(body).sources[1:5], 0)
    return not np.count_nonzero(abs(torso - rot.IDENTITY) > 1e-4)


def _kept_share(body: Humanoid, current: Motion, moves: Array) -> float:
    fade = REST_FADE_DISTANCE if _is_at_rest(body, current) else FADE_DISTANCE
    # Moving all targets together is no change of pose.
    share = math.exp(-((_spread(moves) / body.leg_length / fade) ** 2))
    return share if share > 1e-3 else 0.0


def _spread(points: Array) -> float:
    return max(starmap(math.dist, combinations(points.tolist(), 2)), default=0.0)


def _with_free_arms_calmed(body: Humanoid, prior: Motion, current: Motion, targets: Targets, kept: float) -> Motion:
    """Arms move together in the training data, but an animator who lifts one hand does not mean the other.

    So an arm without a target follows the network only as far as the body's own stance changes.
    Until then it stays as it is, or drops from a rest pose to hang.
    """
    asked = {*targets.places, *targets.rotations}
    joints = [
        joint for arm in body.arms if asked.isdisjoint(bones := (arm.upper, arm.middle, arm.end)) for joint in bones
    ]
    if not joints:
        return prior
    moves = (prior.positions - current.positions)[0, [0, *body.feet, body.skeleton.index["head"]]]
    stance_change, local = _spread(moves) / body.leg_length, prior.local.copy()
    calm = rot.slerp(_hanging(body), current.local[0], kept) if _is_at_rest(body, current) else current.local[0]
    share = CALM_ARM * np.exp(-((stance_change / NEW_STANCE) ** 2))
    local[0, joints] = rot.slerp(local[0, joints], calm[joints], share)
    return replace(prior, local=local)


def _hanging(body: Humanoid) -> Array:
    """(joints, 3, 3) local rotations with the arms at ease."""
    turns = np.zeros((len(body.skeleton), 3))
    for arm in body.arms:
        turns[arm.upper, 1], turns[arm.middle] = -ARM_DROP * arm.hinge[2], ELBOW_EASE * np.array(arm.hinge)
    return rot.exp(turns)


def _with_still_feet_kept(body: Humanoid, prior: Motion, current: Motion, targets: Targets, kept: float) -> Motion:
    """A foot whose target stays where it is does not swivel on the floor."""
    shares = {}
    for foot in body.feet:
        if (place := targets.places.get(foot)) is not None:
            stillness = math.exp(-((targets.distances[place] / body.leg_length / STILL_FOOT) ** 2))
            if (share := 1.0 if targets.standing[place] else kept**0.25 * stillness) > 1e-3:
                shares[foot] = share
    if not shares:
        return prior
    feet, world = np.array(list(shares)), prior.rotations.copy()
    world[0, feet] = rot.slerp(world[0].take(feet, 0), current.rotations[0].take(feet, 0), list(shares.values()))
    for toe in toe_joints(body)[1]:
        world[0, toe] = world[0, body.skeleton.parents[toe]] @ prior.local[0, toe]
    return Motion.from_rotations(body.skeleton, prior.times, prior.root, world, prior.offsets)
