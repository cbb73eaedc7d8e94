"""AutoPose: the network proposes a pose, and IK puts it exactly on the targets."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion import ik
from ..motion.ik_tasks import AimTask, PostureTask, ReachTask, RotationTask
from ..motion.limb_ik import reach
from ..motion.motion import Motion
from ..one_thread import one_thread
from ..rigs.humanoid import FORWARD, Humanoid
from ..rigs.torso_bulk import TorsoBulk, estimated_bulk
from . import anatomy
from .balance import over_feet
from .clearance import bulk_clearance
from .floor import Ground, floor_limit, floor_under, ledges_under, with_palms_laid, with_toes_bent
from .prior import prior_pose
from .targets import Targets, reachable_targets

MOVED_WEIGHT, HELD_WEIGHT, PRIOR_WEIGHT = 60.0, 150.0, 0.7
FOOT_TURN_WEIGHT, HEAD_TURN_WEIGHT, FACING_WEIGHT = 1.0, 0.3, 12.0
STRAIN = 6.0  # how hard the body pulls toward a target that is out of reach
EXACT, OUT_OF_REACH = 1e-4, 0.002  # misses, in leg lengths


@one_thread()
def solve_pose(
    body: Humanoid,
    current: Motion,
    targets: Mapping[str, Array],
    *,
    floor: float,
    keep_pose: bool = True,
    rotations: Mapping[str, Array] | None = None,
    look_at: Mapping[str, Array] | None = None,
    balance: bool = False,
    bulk: TorsoBulk | None = None,
    keep_supports: bool = True,
    ground: Ground | None = None,
) -> Motion:
    """The pose with joints on `targets` (role -> world point), or the nearest that the body can reach.

    `rotations` are world rotations from the T-pose, and `look_at` gives points for joints to face.
    Standing feet that have no target stay, and with `keep_supports` so does whatever else the body rests on.
    Without `keep_pose`, the present pose has no say in the rest.
    Arms stay outside `bulk`; without one, the shoulders tell how thick the torso is.
    Hands and feet are laid on `ground` where it is higher than the floor.
    """
    if not (targets or rotations or look_at):
        raise PoiseError('There is no target. Give at least one, such as {"hand.L": (x, y, z)}.')
    goals = reachable_targets(body, current, targets, floor, rotations, look_at, keep_pose and keep_supports)
    level, bulk = floor_under(body, goals, goals.points, floor), bulk or estimated_bulk(body)
    allowed = ik.State(current, body.leg_length) if keep_pose else None
    ledges = ledges_under(body, goals, level, ground)
    anatomical = [*anatomy.joint_limits(body, allowed), floor_limit(body, level, goals, allowed, ledges)]

    def solved(hints: Targets, near: Motion | None = None, *more: ik.Task) -> Motion:
        guess = with_palms_laid(body, prior_pose(body, current, hints, floor, keep_pose), current, hints, level, ledges)
        prior = ik.State(guess, body.leg_length)
        limits = [*anatomical, *bulk_clearance(body, bulk, prior, goals, allowed)]
        tasks = [*_near(body, prior, goals), *_facings(body, goals), *more]
        start = prior if near is None else ik.State(near, body.leg_length)
        return ik.solve(start, tasks, goal=_pulls(prior, goals), limits=limits)

    pose, hints = solved(goals), goals
    reached = pose.positions[0].take(goals.joints, 0)
    worst = max(map(math.dist, reached.tolist(), goals.points.tolist())) / body.leg_length
    if worst > OUT_OF_REACH:
        # Asked for the impossible, the network strains the pose a little more with each call. Ask for what can be.
        hints = replace(goals, points=goals.points + (reached - goals.points) * min(1.0, worst / OUT_OF_REACH - 1))
        pose = solved(hints, pose)
    if balance:
        pose = solved(hints, pose, *over_feet(body, pose, level))
    if worst > EXACT or balance:
        pose = _with_exact_ends(body, pose, goals)
    return with_toes_bent(body, pose, current if keep_pose else None, goals, level, ledges)


def _pulls(prior: ik.State, goals: Targets) -> ReachTask:
    """Joints go to their targets, and the others stay near the prior.

    Where targets conflict, those that moved farthest give way, and held ones and supports stay.
    """
    distances = [0.0 if stands else far for far, stands in zip(goals.distances, goals.standing.tolist(), strict=True)]
    farthest = max(distances) + EXACT * prior.size
    points, weights, forces = prior.points.copy(), [PRIOR_WEIGHT] * len(prior.points), [np.inf] * len(prior.points)
    points[goals.joints] = goals.points / prior.size
    for joint, distance in zip(goals.places, distances, strict=True):
        yielding = (distance / farthest) ** 4
        weights[joint], forces[joint] = (
            HELD_WEIGHT + (MOVED_WEIGHT - HELD_WEIGHT) * yielding,
            STRAIN / (yielding + 1e-3),
        )
    return ReachTask(slice(None), points, np.array(weights), np.array(forces))


def _near(body: Humanoid, prior: ik.State, goals: Targets) -> list[ik.Task]:
    weights = dict.fromkeys(body.feet, FOOT_TURN_WEIGHT) | {body.skeleton.index["head"]: HEAD_TURN_WEIGHT}
    weights |= dict.fromkeys(goals.rotations, FACING_WEIGHT)
    turns = np.array([goals.rotations.get(joint, prior.rotations[joint]) for joint in weights])
    return [
        PostureTask(prior.local, anatomy.stiffness(body)),
        RotationTask(np.array(list(weights)), turns, np.array(list(weights.values()))),
    ]


def _facings(body: Humanoid, goals: Targets) -> list[ik.Task]:
    if not goals.look_at:
        return []
    points = np.array(list(goals.look_at.values())) / body.leg_length
    return [AimTask(np.array(list(goals.look_at)), FORWARD, points, np.full(len(points), FACING_WEIGHT))]


def _with_exact_ends(body: Humanoid, pose: Motion, goals: Targets) -> Motion:
    """Weights leave a trace of error. A limb whose knee or elbow is free closes it."""
    wanted = dict(zip(goals.joints.tolist(), goals.points, strict=True))
    limbs = [limb for limb in body.limbs if limb.end in wanted and limb.middle not in wanted]
    return reach(pose, limbs, np.array([[wanted[limb.end] for limb in limbs]]), soft=True) if limbs else pose
