"""Keeps wrists and elbows out of the torso, an elliptic tube sized from the shoulders."""

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.ik import Task
from ..motion.ik_tasks import ClearanceTask
from ..motion.motion import Motion
from ..rigs import standard
from ..rigs.humanoid import Humanoid
from .targets import Targets

RADII = np.array([0.85, 0.7])  # sideways and forward, in half shoulder widths
WATCHED = 1.25  # radii from the axis
WEIGHT = 4.0
# From both thighs and both shoulders: the torso's bottom, its axis, and the line across its top.
_TORSO_FRAME = np.array([[0.5, 0.5, 0, 0], [-0.5, -0.5, 0.5, 0.5], [0, 0, 1, -1]])


def torso_clearance(body: Humanoid, prior: Motion, goals: Targets, allowed: Motion | None) -> list[Task]:
    """A free arm moves out; from a held one the torso moves away. `allowed` shows depths to accept."""
    joints = np.array([joint for arm in body.arms for joint in (arm.middle, arm.end)])
    places = prior.positions[0].copy()
    places[goals.joints] = goals.points
    outward, reach = _from_axis(body, prior, places[joints])
    near = reach < WATCHED
    if not near.any():
        return []
    # On the axis no way out is better than another. The push fades there, so that a drag through it cannot pop.
    wanted = np.minimum(1, 3 * reach)
    if allowed is not None:
        wanted = np.minimum(wanted, _from_axis(body, allowed, allowed.positions[0, joints])[1])
    torso = np.flatnonzero(body.skeleton.ancestry[standard.conversion(body).sources[2]])
    others = torso[rot.length(places[joints, None] - prior.positions[0, torso])[..., 0].argmin(axis=1)]
    cleared = places[joints] + outward * (wanted / np.maximum(reach, 1e-6) - 1)[:, None]
    distances = rot.dot(cleared - prior.positions[0, others], rot.unit(outward))[:, 0] / body.leg_length
    return [ClearanceTask(joints[near], others[near], rot.unit(outward)[near], distances[near], WEIGHT)]


def _from_axis(body: Humanoid, pose: Motion, points: Array) -> tuple[Array, Array]:
    """Each point's offset from the torso's axis, and that offset in radii."""
    at = pose.positions[0]
    bottom, axis, across = _TORSO_FRAME @ at[[limb.upper for limb in body.limbs]]
    along = ((points - bottom) @ axis / max(axis @ axis, rot.TINY)).clip(0.1, 0.85)
    outward = points - bottom - along[:, None] * axis
    half_width = (across @ across) ** 0.5 / 2
    sideways = outward @ rot.unit(across)
    otherwise = np.maximum(rot.dot(outward, outward)[:, 0] - sideways**2, 0)
    return outward, np.sqrt((sideways / RADII[0]) ** 2 + otherwise / RADII[1] ** 2) / max(half_width, rot.TINY)
