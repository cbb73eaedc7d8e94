"""The pose that the solver starts from and stays near: the network's, with the animator's kept in it."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..motion.toes import toe_joints
from ..rigs import standard
from ..rigs.humanoid import FORWARD, Humanoid, Limb
from . import calm
from .floor import floor_under
from .guesses import Question, guess_poses
from .targets import Targets

# How far the targets move, in leg lengths, before the present pose has mostly faded. A rest pose fades sooner.
FADE_DISTANCE, REST_FADE_DISTANCE = 0.7, 0.2
STILL_FOOT = 0.1


def prior_pose(body: Humanoid, current: Motion, targets: Targets, floor: float, keep_pose: bool) -> Motion:
    """With `keep_pose`, the present pose plus the change that the network expects from moving the targets.

    Unmoved targets therefore give back the present pose, and a small move makes a small change.
    """
    targets = targets.seen_from(current)
    if not keep_pose:
        return _with_still_feet_kept(body, _changed(body, current, targets, floor, 0.0)[0], current, targets, 0.0)
    is_at_rest = calm.is_at_rest(body, current)
    kept = _kept_share(body, targets, REST_FADE_DISTANCE if is_at_rest else FADE_DISTANCE)
    prior, read_hips = _changed(body, current, targets, floor, kept)
    if not is_at_rest and (moved := calm.moved_limb(body, targets)):
        share = calm.stance_calm(body, current, targets, *moved, read_hips) * min(1.0, 100 * kept)
        prior = _with_stance_kept(body, prior, current, targets, floor, kept, moved[0], share) if share else prior
    if toes := toe_joints(body)[1]:  # the network has none, and the floor bends them once the feet are placed
        local = prior.local.copy()
        local[:, toes] = current.local[:, toes]
        prior = Motion(body.skeleton, prior.times, prior.root, local, prior.offsets)
    prior = calm.with_free_arms_calmed(body, prior, current, targets, kept)
    return _with_still_feet_kept(body, prior, current, targets, kept)


def _changed(body: Humanoid, current: Motion, targets: Targets, floor: float, kept: float) -> tuple[Motion, Array]:
    """The network's guess, plus the share `kept` of how the present pose differs from the guess for that.

    Also where that second guess has the hips.
    """
    turns = dict(_turns(current, targets))
    wanted = Question(targets.points, turns, floor_under(body, targets, targets.points, floor))
    now = {joint: current.rotations[0, joint] for joint in turns}
    present = Question(targets.present, now, floor_under(body, targets, targets.present, floor)) if kept else None
    guesses = guess_poses(body, targets.joints, current.local[0, 0, :, 0].copy(), wanted, present)
    (root, local), before = guesses[0], guesses[-1]
    if kept:
        local = local @ rot.power(rot.inverse(before.local) @ current.local[0], kept)
        root = root + kept * (current.root[0] - before.root)
    return Motion(body.skeleton, current.times, root[None], local[None], current.offsets), before.root


def _with_stance_kept(
    body: Humanoid,
    prior: Motion,
    current: Motion,
    targets: Targets,
    floor: float,
    kept: float,
    limb: Limb,
    share: float,
) -> Motion:
    """The body goes back toward its present pose by `share`, and the network poses `limb` again to suit that."""
    root, local = prior.root + share * (current.root - prior.root), rot.slerp(prior.local[0], current.local[0], share)
    stance = replace(prior, root=root, local=local[None].copy())
    sources = standard.conversion(body).sources
    hips, chest, head = (int(sources[standard.SKELETON.index[name]]) for name in ("hips", "chest", "head"))
    added = np.array([joint for joint in (hips, head) if joint not in targets.places], dtype=int)
    told = Targets(
        np.concatenate([targets.joints, added]),
        np.concatenate([targets.points, stance.positions[0, added]]),
        np.concatenate([targets.standing, added >= 0]),
        {joint: stance.rotations[0, joint] for joint in (hips, chest) if joint not in targets.look_at}
        | {**targets.rotations},
        targets.look_at,
        np.concatenate([targets.present, current.positions[0, added]]),
    )
    joints = [limb.upper, limb.middle, limb.end]
    again = _changed(body, current, told, floor, kept)[0].local[0, joints]
    local[joints] = rot.slerp(prior.local[0, joints], again, min(1.0, 4 * share))
    return replace(stance, local=local[None])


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


def _kept_share(body: Humanoid, targets: Targets, fade: float) -> float:
    # Moving all targets together is no change of pose.
    share = math.exp(-((calm.spread(targets.points - targets.present) / body.leg_length / fade) ** 2))
    return share if share > 1e-3 else 0.0


def _with_still_feet_kept(body: Humanoid, prior: Motion, current: Motion, targets: Targets, kept: float) -> Motion:
    """A foot whose target stays where it is does not swivel on the floor."""
    shares = {}
    for foot in body.feet:
        if (place := targets.places.get(foot)) is not None:
            stillness = math.exp(-((targets.distances[place] / body.leg_length / STILL_FOOT) ** 2))
            if (share := stillness * (1.0 if targets.standing[place] else kept**0.25)) > 1e-3:
                shares[foot] = share
    if not shares:
        return prior
    feet, world = np.array(list(shares)), prior.rotations.copy()
    world[0, feet] = rot.slerp(world[0].take(feet, 0), current.rotations[0].take(feet, 0), list(shares.values()))
    for toe in toe_joints(body)[1]:
        world[0, toe] = world[0, body.skeleton.parents[toe]] @ prior.local[0, toe]
    return Motion.from_rotations(body.skeleton, prior.times, prior.root, world, prior.offsets)
