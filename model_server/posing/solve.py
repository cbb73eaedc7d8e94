"""AutoPose: the network proposes a pose, and IK puts it exactly on the targets."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Array
from ..motion import ik
from ..motion import rotations as rot
from ..motion.ik_tasks import PositionTask, PostureTask, RotationTask
from ..motion.limb_ik import reach
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from . import anatomy
from .prior import prior_pose
from .targets import Targets, reachable_targets

TARGET_WEIGHT, STANDING_WEIGHT, PRIOR_WEIGHT = 40.0, 80.0, 0.7
FOOT_TURN_WEIGHT, HEAD_TURN_WEIGHT = 1.0, 0.3
# Targets still missed by this many leg lengths are out of reach; the body then strains only this hard.
OUT_OF_REACH, STRAIN_WEIGHT = 0.004, 2.5


def solve_pose(
    body: Humanoid, current: Motion, targets: Mapping[str, Array], *, floor: float, keep_pose: bool = True
) -> Motion:
    """The pose with joints on `targets` (role -> world point), or the nearest that the body can reach.

    Standing feet that have no target stay. Without `keep_pose`, the present pose has no say in the rest.
    """
    goals = reachable_targets(body, current, targets, floor)
    floor = _floor_under(body, goals, floor)
    prior = ik.State(prior_pose(body, current, goals, floor, keep_pose), body.leg_length)
    limits = anatomy.limits(body, floor, ik.State(current, body.leg_length) if keep_pose else None)
    manners = [*_near(body, prior), *limits]

    def solved(weights: Array) -> Motion:
        return ik.solve(prior, [PositionTask(goals.joints, goals.points / body.leg_length, weights), *manners])

    weights = np.where(goals.standing, STANDING_WEIGHT, TARGET_WEIGHT)
    pose = solved(weights)
    missed = _misses(body, pose, goals)
    if missed.max() > OUT_OF_REACH:
        pose = solved(_eased(body, current, goals, weights, missed))
    return _with_exact_ends(body, pose, goals)


def _floor_under(body: Humanoid, goals: Targets, floor: float) -> float:
    """Targets under the floor, or feet sent to another storey, show that it lies elsewhere."""
    is_foot = (goals.joints[:, None] == body.feet).any(axis=1)
    if not is_foot.any():
        return floor
    lowest_sole = float(goals.points[is_foot, 2].min()) - body.ankle_height
    upstairs = is_foot.sum() == 2 and goals.points[:, 2].min() > floor + 1.5 * body.leg_length
    return lowest_sole if lowest_sole < floor or upstairs else floor


def _near(body: Humanoid, prior: ik.State) -> list[ik.Task]:
    everything = np.arange(len(body.skeleton))
    ends = np.array([*body.feet, body.skeleton.index["head"]])
    turn_weights = np.array([FOOT_TURN_WEIGHT, FOOT_TURN_WEIGHT, HEAD_TURN_WEIGHT])
    return [
        PositionTask(everything, prior.points, np.full(len(everything), PRIOR_WEIGHT)),
        PostureTask(prior.pose.local[0], anatomy.stiffness(body)),
        RotationTask(ends, prior.pose.rotations[0, ends], turn_weights),
    ]


def _misses(body: Humanoid, pose: Motion, goals: Targets) -> Array:
    return rot.length(pose.positions[0, goals.joints] - goals.points)[:, 0] / body.leg_length


def _eased(body: Humanoid, current: Motion, goals: Targets, weights: Array, missed: Array) -> Array:
    """Weights under which the targets that moved farthest give way, gradually, so that a drag stays smooth."""
    moved = _misses(body, current, goals)
    blame = (moved / max(moved.max(), rot.TINY)) ** 4 * (missed > missed.max() / 10)
    strain = min(1.0, (missed.max() - OUT_OF_REACH) / (10 * OUT_OF_REACH))
    return weights * (STRAIN_WEIGHT / weights) ** (blame * strain)


def _with_exact_ends(body: Humanoid, pose: Motion, goals: Targets) -> Motion:
    """Weights leave a trace of error. A limb whose knee or elbow is free closes it exactly."""
    wanted = dict(zip(goals.joints.tolist(), goals.points, strict=True))
    limbs = [limb for limb in (*body.legs, *body.arms) if limb.end in wanted and limb.middle not in wanted]
    return reach(pose, limbs, np.array([[wanted[limb.end] for limb in limbs]])) if limbs else pose
