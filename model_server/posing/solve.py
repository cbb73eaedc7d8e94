"""AutoPose: the network proposes a pose, and IK puts it exactly on the targets."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion import ik
from ..motion import rotations as rot
from ..motion.ik_tasks import AimTask, PositionTask, PostureTask, ReachTask, RotationTask
from ..motion.limb_ik import reach
from ..motion.motion import Motion
from ..rigs.humanoid import FORWARD, Humanoid
from . import anatomy
from .balance import over_feet
from .clearance import torso_clearance
from .prior import prior_pose
from .targets import Targets, by_joint, reachable_targets

MOVED_WEIGHT, HELD_WEIGHT, PRIOR_WEIGHT = 60.0, 150.0, 0.7
FOOT_TURN_WEIGHT, HEAD_TURN_WEIGHT, FACING_WEIGHT = 1.0, 0.3, 12.0
STRAIN = 6.0  # how hard the body pulls toward a target that is out of reach
EXACT, OUT_OF_REACH = 1e-4, 0.02  # misses, in leg lengths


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
) -> Motion:
    """The pose with joints on `targets` (role -> world point), or the nearest that the body can reach.

    `rotations` are world rotations from the T-pose, and `look_at` gives points for joints to face.
    Standing feet that have no target stay. Without `keep_pose`, the present pose has no say in the rest.
    """
    if not (targets or rotations or look_at):
        raise PoiseError('There is no target. Give at least one, such as {"hand.L": (x, y, z)}.')
    goals = replace(
        reachable_targets(body, current, targets, floor),
        rotations=by_joint(body, rotations or {}, "rotation", (3, 3)),
        look_at=by_joint(body, look_at or {}, "look-at point", (3,)),
    )
    floor = _floor_under(body, goals, floor)
    allowed, pulls = current if keep_pose else None, _pulls(body, current, goals)
    anatomical = anatomy.limits(body, floor, allowed)

    def solved(hints: Targets, *more: ik.Task) -> Motion:
        prior = ik.State(prior_pose(body, current, hints, floor, keep_pose), body.leg_length)
        limits = [*anatomical, *torso_clearance(body, prior.pose, goals, allowed)]
        return ik.solve(prior, [pulls, *_near(body, prior, goals), *_facings(body, goals), *limits, *more])

    pose, hints = solved(goals), goals
    misses = pose.positions[0, goals.joints] - goals.points
    worst = float(rot.length(misses).max()) / body.leg_length
    if worst > OUT_OF_REACH:
        # Asked for the impossible, the network strains the pose a little more with each call. Ask for what can be.
        hints = replace(goals, points=goals.points + misses * (1 - OUT_OF_REACH / worst))
        pose = solved(hints)
    if balance:
        pose = solved(hints, *over_feet(body, pose, floor))
    return pose if worst < EXACT and not balance else _with_exact_ends(body, pose, goals)


def _pulls(body: Humanoid, current: Motion, goals: Targets) -> ReachTask:
    """Where targets conflict, those that moved farthest give way, and held ones stay."""
    moved = rot.length(goals.points - current.positions[0, goals.joints])[:, 0]
    yielding = (moved / (moved.max() + EXACT * body.leg_length)) ** 4
    weights = HELD_WEIGHT + (MOVED_WEIGHT - HELD_WEIGHT) * yielding
    return ReachTask(goals.joints, goals.points / body.leg_length, weights, STRAIN / (yielding + 1e-3))


def _floor_under(body: Humanoid, goals: Targets, floor: float) -> float:
    """Targets under the floor, or feet sent to another storey, show that it lies elsewhere."""
    is_foot = (goals.joints[:, None] == body.feet).any(axis=1)
    if not is_foot.any():
        return floor
    lowest_sole = float(goals.points[is_foot, 2].min()) - body.ankle_height
    upstairs = is_foot.sum() == 2 and goals.points[:, 2].min() > floor + 1.5 * body.leg_length
    return lowest_sole if lowest_sole < floor or upstairs else floor


def _near(body: Humanoid, prior: ik.State, goals: Targets) -> list[ik.Task]:
    everything = np.arange(len(body.skeleton))
    turn_weights = dict.fromkeys(body.feet, FOOT_TURN_WEIGHT) | {body.skeleton.index["head"]: HEAD_TURN_WEIGHT}
    turn_weights |= dict.fromkeys(goals.rotations, FACING_WEIGHT)
    turns = np.array([goals.rotations.get(joint, prior.pose.rotations[0, joint]) for joint in turn_weights])
    return [
        PositionTask(everything, prior.points, np.full(len(everything), PRIOR_WEIGHT)),
        PostureTask(prior.pose.local[0], anatomy.stiffness(body)),
        RotationTask(np.array(list(turn_weights)), turns, np.array(list(turn_weights.values()))),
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
