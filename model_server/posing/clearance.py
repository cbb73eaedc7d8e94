"""Keeps wrists and elbows out of the torso, as an IK task."""

import math
import operator
from functools import lru_cache

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.ik import Limit, State, Task
from ..motion.ik_tasks import ClearanceTask
from ..motion.motion import Motion
from ..rigs import standard
from ..rigs.humanoid import Humanoid
from ..rigs.torso_bulk import TORSO_FRAME, TorsoBulk, estimated_bulk
from .targets import Targets

WATCHED = 1.25  # radii from the axis
WEIGHT = 4.0


def torso_clearance(body: Humanoid, prior: Motion, goals: Targets, allowed: Motion | None) -> list[Task]:
    """`bulk_clearance` for plain poses, with a torso that is sized from the shoulders."""
    accepted = None if allowed is None else State(allowed, body.leg_length)
    return [*bulk_clearance(body, estimated_bulk(body), State(prior, body.leg_length), goals, accepted)]


def bulk_clearance(body: Humanoid, bulk: TorsoBulk, prior: State, goals: Targets, allowed: State | None) -> list[Limit]:
    """A free arm moves out; from a held one the torso moves away. `allowed` shows depths to accept."""
    joints, corners, torso = _joints(body)
    places = prior.pose.positions.copy()
    places[0, goals.joints] = goals.points
    places = places.take(joints, 1)
    bottom, axis, _ = TORSO_FRAME.dot(prior.pose.positions[0].take(corners, 0)).tolist()
    if all(_from_line(place, bottom, axis) > WATCHED * bulk.widest for place in places[0].tolist()):
        return []
    other = (allowed or prior).pose.positions
    positions, places = np.concatenate([prior.pose.positions, other]), np.concatenate([places, other.take(joints, 1)])
    outward, depths = bulk.depths(body, positions, places)
    if not len(near := (depths[0] < WATCHED).nonzero()[0]):
        return []
    outward, depths, places = outward[0].take(near, 0), depths.take(near, 1), places[0].take(near, 0)
    # On the axis no way out is better than another. The push fades there, so that a drag through it cannot pop.
    wanted = np.minimum(np.minimum(1, 3 * depths[0]), 1 if allowed is None else depths[1])
    others = torso[rot.length(places[:, None] - positions[0].take(torso, 0))[..., 0].argmin(axis=1)]
    cleared, directions = places + outward * (wanted / np.maximum(depths[0], 1e-6) - 1), rot.unit(outward)
    distances = rot.dot(cleared - positions[0].take(others, 0), directions)[:, 0] / prior.size
    return [ClearanceTask(joints[near], others, directions, distances, WEIGHT)]


def _from_line(point: list[float], start: list[float], along: list[float]) -> float:
    (x, y, z), (i, j, k) = map(operator.sub, point, start), along
    return math.hypot(y * k - z * j, z * i - x * k, x * j - y * i) / max(math.hypot(i, j, k), rot.TINY)


@lru_cache(maxsize=32)
def _joints(body: Humanoid) -> tuple[Array, Array, Array]:
    """Elbows and wrists; thighs and shoulders; the spine."""
    arms = np.array([joint for arm in body.arms for joint in (arm.middle, arm.end)])
    spine = np.flatnonzero(body.skeleton.ancestry[standard.conversion(body).sources[2]])
    return arms, np.array([limb.upper for limb in body.limbs]), spine
