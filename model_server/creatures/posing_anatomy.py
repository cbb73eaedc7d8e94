"""How readily a creature's joints give, and what they cannot do. These are rules, not a trained model."""

from collections.abc import Collection
from functools import lru_cache

import numpy as np
from scipy.linalg import block_diag

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.ik import State
from ..motion.ik_tasks import BendTask, FloorTask
from ..motion.motion import Motion
from .creature import TELLING_BEND, Creature

# The usual turn of a joint, in radians. For a run of joints it is that of all together.
HIPS, SPINE, NECK, HEAD, CHAIN, OTHER = 0.22, 0.22, 0.4, 0.3, 1.0, 0.6
# About a leg's hinge, and about the other two axes.
GIRDLE, TOP, KNEE, PAW, TOE = (0.15, 0.1), (0.55, 0.22), (1.0, 0.14), (0.5, 0.2), (0.2, 0.05)
LEAST_BEND, MOST_BEND = np.radians([2, 160])
START_BEND = np.radians(12)
FLESH = 0.06  # leg lengths
LIMIT_WEIGHT = 20.0


@lru_cache(maxsize=32)
def looseness(body: Creature) -> Array:
    """(3 joints, 3 joints) the covariance of the joints' turns when each goes its own way."""
    spreads = np.full(len(body.skeleton), OTHER)
    runs = [(body.spine[1:], SPINE), (body.neck, NECK), ((body.head,), HEAD), ((0,), HIPS)]
    for joints, spread in (*runs, *((chain.joints, CHAIN) for chain in body.chains)):
        spreads[list(joints)] = spread / np.sqrt(max(len(joints), 1))
    blocks = spreads[:, None, None] ** 2 * rot.IDENTITY
    for leg in body.legs:
        ends = (leg.girdle, GIRDLE), (leg.upper, TOP), (leg.end, PAW), (leg.toe, TOE)
        for joint, (along, across) in (*((joint, KNEE) for joint in leg.joints[1:-1]), *ends):
            if joint is not None:
                blocks[joint] = across**2 * rot.IDENTITY + (along**2 - across**2) * np.outer(leg.hinge, leg.hinge)
    return np.asarray(block_diag(*blocks))


@lru_cache(maxsize=32)
def _knees(body: Creature) -> tuple[BendTask, Array]:
    """The ranges from rest of the joints inside legs, and their bends at rest."""
    joints, hinges, rests = [], [], []
    for leg in body.legs:
        for above, joint, below in zip(leg.joints, leg.joints[1:], leg.joints[2:], strict=False):
            upper, lower = rot.unit(body.skeleton.offsets[[joint, below]])
            bend = np.arctan2(rot.cross(upper, lower) @ leg.hinge, upper @ lower)
            is_clear = abs(np.sin(bend)) > TELLING_BEND
            sense = bend if is_clear else np.dot(body.limb(above, joint, below, leg).hinge, leg.hinge)
            joints.append(joint)
            hinges.append(leg.hinge * (1 if sense >= 0 else -1))
            rests.append(abs(bend))
    axes, bends = np.reshape(hinges, (-1, 3)), np.array(rests)
    bones, is_told = rot.perpendicular(axes), bends > 2 * TELLING_BEND
    least = np.where(is_told, LEAST_BEND - bends, -MOST_BEND)
    # The task cannot tell bends of less than a right angle backward from those far forward.
    least, most = np.maximum(least, -0.45 * np.pi), np.maximum(MOST_BEND - bends, 0)
    return BendTask(np.array(joints, dtype=int), axes, bones, rot.cross(axes, bones), least, most, LIMIT_WEIGHT), bends


def knee_limits(body: Creature, allowed: State | None) -> list[BendTask]:
    """Knees and hocks do not turn inside out, beyond what they do in `allowed`."""
    task = _knees(body)[0]
    if not len(task.joints):
        return []
    if allowed is None:
        return [task]
    now = task.bends(allowed)
    least, most = np.minimum(task.least, now), np.maximum(task.most, now)
    return [BendTask(task.joints, task.hinges, task.bones, task.inward, least, most, task.weight)]


def unlocked(body: Creature, pose: Motion, pulled: Collection[int] = ()) -> Motion:
    """A straight leg does not show a solver which way it folds, so it starts a little bent. So does a pulled chain."""
    task, rests = _knees(body)
    local = pose.local.copy()
    if len(task.joints):
        bends = rests + task.bends(State(pose, body.leg_length))
        more = np.where(bends > -TELLING_BEND, np.maximum(START_BEND - bends, 0), 0)
        local[0, task.joints] = rot.exp(task.hinges * more[:, None]) @ local[0, task.joints]
    for joints in (list(chain.joints) for chain in body.chains if any(joint in pulled for joint in chain.joints[2:])):
        ways = rot.unit(np.diff(pose.positions[0, joints], axis=0))
        if (ways @ ways[-1]).min() > np.cos(START_BEND):
            local[0, joints] = (
                rot.about_z(4 * START_BEND * np.sin(np.linspace(-2, 4, len(joints))) / len(joints)) @ local[0, joints]
            )
    return Motion(pose.skeleton, pose.times, pose.root, local, pose.offsets)


def clearances(body: Creature) -> Array:
    """(joints,) how near each may come to the floor. A paw's is for standing flat."""
    heights = np.clip(body.skeleton.rest[:, 2] / 2, 0, FLESH * body.leg_length)
    heights[body.feet] = -body.soles[:, 0, 2]
    return heights


def floor_limit(body: Creature, floor: float, points: dict[int, Array], allowed: State | None) -> FloorTask:
    """No joint, sole or tip sinks into the floor, except as deep as it is in `allowed`, or as its own target says."""
    tips = [joint for joint in body.tips if not any(joint in (leg.end, leg.toe) for leg in body.legs)]
    count, usual = len(body.skeleton), clearances(body)
    joints = np.array([*range(count), *np.repeat(body.feet, 2), *tips], dtype=int)
    offsets = np.array([*np.zeros((count, 3)), *body.soles.reshape(-1, 3), *(body.tips[joint] for joint in tips)])
    levels = np.r_[usual, np.zeros(len(joints) - count)] + floor
    levels[body.feet] -= usual[body.feet] / 2  # a paw may lie on its side
    for joint, point in points.items():
        levels[body.skeleton.ancestry[joints, joint] > 0] -= max(floor + usual[joint] - point[2], 0)
    task = FloorTask(joints, offsets / body.leg_length, levels / body.leg_length, LIMIT_WEIGHT)
    if allowed is None:
        return task
    return FloorTask(joints, task.offsets, np.minimum(task.levels, task.heights(allowed)), task.weight)
