"""Keeps a body out of the floor, and lifts it over the solids of the set, between poses that may not change.

The body may stay as deep as those poses have it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..inbetween.blending import blurred, from_marked, marked_around, spread
from ..motion import ik
from ..motion import rotations as rot
from ..motion.contacts import PLANTED_SPEED, planted_feet, runs
from ..motion.ik_tasks import FloorTask, PositionTask, PostureTask, RotationTask
from ..motion.limb_ik import reach
from ..motion.motion import Motion
from ..posing import anatomy
from ..rigs.humanoid import Humanoid
from ..steps import Steps, as_part, in_parts
from .balls import balls_of
from .solids import Solid

# In leg lengths and seconds.
SLIGHT, DEEP, MOST_LIFT = 0.005, 0.12, 0.7
LIFT_TIME, LEAP_TIME, BLUR = 0.05, 0.12, 0.02  # a lift comes and goes in the first, and a leg length's in the second
FRAMES_A_STEP, FRAMES_A_SEARCH, MOST_STEPS = 25, 2000, 12
STAYING, FOOT_TURN, PLANTED, CLEARING = 0.5, 0.6, 20.0, 12.0  # weights
FIRM_BACK = 4.0  # a head that rolls over the floor would otherwise be thrown back and then forward


class Cleared(NamedTuple):
    motion: Motion
    blocked: dict[str, Array]  # the solids that are still in the way, and (frames,) when


def kept_clear(
    body: Humanoid, motion: Motion, fixed: Array, planted: Array, solids: Sequence[Solid], floor: float
) -> Steps[Cleared]:
    """The `fixed` frames, the first and last among them, do not change. Nor do `planted` (frames, limbs) ends.

    Feet are not lifted off the `floor`: that is the foot lock's work.
    """
    points = yield from as_part(_undersides(body, motion), 0, 0.2)
    in_floor = np.maximum(floor - points[..., 2], 0) * ~balls_of(body).ends[:, :2].any(axis=1)

    def excess(depths: Array) -> Array:
        return _beyond_the_poses(depths / body.leg_length, motion.times, fixed)

    inside = ((solid.name, excess(solid.depths(points))) for solid in solids)
    return (yield from as_part(_lifted(body, motion, points, fixed, planted, inside, excess(in_floor)), 0.2, 1))


def kept_as_clear(
    body: Humanoid, motion: Motion, before: Motion, fixed: Array, solids: Sequence[Solid]
) -> Steps[Cleared]:
    """`motion` was made from `before`, and goes no deeper into the solids than that. Ends that stand still stay."""
    points = yield from as_part(_undersides(body, motion), 0, 0.1)
    earlier = yield from as_part(_undersides(body, before), 0.1, 0.2)
    steps = rot.length(np.diff(motion.positions[:, [limb.end for limb in body.limbs]], axis=0))[..., 0]
    still = np.pad(steps * motion.fps < PLANTED_SPEED * body.leg_length, ((1, 1), (0, 0)))
    planted = still[1:] | still[:-1]
    planted[:, :2] |= planted_feet(body, motion)

    def excess(solid: Solid) -> Array:
        allowed = solid.depths(earlier) / body.leg_length
        counts = ~(_whole_gaps((allowed > MOST_LIFT).any(axis=1), fixed) | fixed | (allowed > DEEP).any(axis=1))
        return np.maximum(solid.depths(points) / body.leg_length - allowed, 0) * counts[:, None]

    inside = ((solid.name, excess(solid)) for solid in solids)
    needed = np.zeros(points.shape[:2])
    return (yield from as_part(_lifted(body, motion, points, fixed, planted, inside, needed), 0.2, 1))


def _undersides(body: Humanoid, motion: Motion) -> Steps[Array]:
    parts = yield from in_parts(len(motion), FRAMES_A_SEARCH, lambda at: balls_of(body).undersides(body, motion, at))
    return np.concatenate(parts)


def _lifted(
    body: Humanoid,
    motion: Motion,
    points: Array,
    fixed: Array,
    planted: Array,
    inside: Iterable[tuple[str, Array]],
    needed: Array,
) -> Steps[Cleared]:
    """Lift the balls at `points` by what is `needed` (frames, balls), and by as much as they are `inside` solids."""
    balls, times = balls_of(body), motion.times
    stays, blocked = planted @ balls.ends.T, {}
    for name, depths in inside:
        stuck = _whole_gaps((depths > np.where(stays, DEEP, MOST_LIFT)).any(axis=1), fixed)
        needed = np.maximum(needed, depths * ~stuck[:, None])
        if stuck.any():
            blocked[name] = stuck & (depths > DEEP).any(axis=1)
        yield 0.0
    if not (needed := np.where(stays | (needed < SLIGHT), 0, needed)).any():
        return Cleared(motion, blocked)
    lifts = _eased(needed, times, fixed) * ~stays
    levels = np.where(lifts > SLIGHT / 5, points[..., 2] / body.leg_length + balls.radii + lifts, -np.inf)
    rows = np.flatnonzero(np.isfinite(levels).any(axis=1))

    def solved(part: slice) -> Array:
        return np.array([_change(body, motion[row : row + 1], levels[row], planted[row]) for row in rows[part]])

    changes = np.zeros((len(motion), len(body.skeleton) + 1, 3))
    changes[rows] = np.concatenate((yield from in_parts(len(rows), FRAMES_A_STEP, solved)))
    return Cleared(_changed(body, motion, blurred(changes, times, BLUR) * ~fixed[:, None, None], planted), blocked)


def _beyond_the_poses(depths: Array, times: Array, fixed: Array) -> Array:
    """(frames, balls) less what the fixed frames allow. One that is deep inside shows that the thing is not solid."""
    if not depths.any():
        return depths
    before, after = marked_around(fixed)
    share = ((times - times[before]) / np.maximum(times[after] - times[before], rot.TINY))[:, None]
    is_inside = (depths > DEEP).any(axis=1)
    excess = depths - depths[before] * (1 - share) - depths[after] * share
    return np.maximum(excess, 0) * ~(is_inside[before] | is_inside[after])[:, None]


def _whole_gaps(flags: Array, fixed: Array) -> Array:
    whole = np.zeros_like(flags)
    for start, stop in runs(~fixed):
        whole[start:stop] = flags[start:stop].any()
    return whole


def _eased(needed: Array, times: Array, fixed: Array) -> Array:
    """(frames, balls) lifts that come and go smoothly. A high one begins sooner."""
    lifts = np.maximum(spread(needed, times, LIFT_TIME), spread(np.maximum(needed - DEEP, 0), times, LEAP_TIME))
    return np.maximum(lifts * np.tanh(from_marked(times, fixed) / LIFT_TIME)[:, None], needed)


def _change(body: Humanoid, pose: Motion, levels: Array, planted: Array) -> Array:
    """(1 + joints, 3) the root's move and each joint's turn that bring the balls' centres up to their levels."""
    state, balls = ik.State(pose, body.leg_length), balls_of(body)
    ends = np.array([limb.end for limb in body.limbs])[planted]
    weights = np.full(len(body.skeleton), STAYING)
    weights[ends] = PLANTED
    is_back = body.skeleton.ancestry[body.skeleton.index["head"], :, None] > 0
    tasks: list[ik.Task] = [
        PositionTask(np.arange(len(weights)), state.points, weights),
        PostureTask(state.local, anatomy.stiffness(body) * np.where(is_back, FIRM_BACK, 1)),
    ]
    steady = np.union1d(ends, body.feet)  # a foot is lifted, where a hand may as well bend back
    tasks.append(RotationTask(steady, state.rotations[steady], np.maximum(weights[steady], FOOT_TURN)))
    limits = [FloorTask(balls.joints, balls.offsets, levels, CLEARING), *anatomy.joint_limits(body, state)]
    solved = ik.solve(state, tasks, MOST_STEPS, limits=limits)
    return np.r_[solved.root - pose.root, rot.log(rot.inverse(pose.local[0]) @ solved.local[0])]


def _changed(body: Humanoid, motion: Motion, changes: Array, planted: Array) -> Motion:
    """With the planted ends back exactly where they were."""
    rows, ends = np.flatnonzero(changes.any(axis=(1, 2))), [limb.end for limb in body.limbs]
    before, stays = motion[rows], planted[rows, :, None]
    moved = replace(before, root=before.root + changes[rows, 0], local=before.local @ rot.exp(changes[rows, 1:]))
    world = moved.rotations.copy()
    world[:, ends] = np.where(stays[..., None], before.rotations[:, ends], world[:, ends])
    targets = np.where(stays, before.positions[:, ends], moved.positions[:, ends])
    moved = reach(moved.with_rotations(world), body.limbs, targets)
    root, local = motion.root.copy(), motion.local.copy()
    root[rows], local[rows] = moved.root, moved.local
    return replace(motion, root=root, local=local)
