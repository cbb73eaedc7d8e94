"""Rolls over the floor that are keyed with few poses.

Two poses do not tell which way round the body goes, and the network's vectors shrink to nothing half way through a
wide turn. Poses are put in between, turned the way that a wheel would roll from one key to the next.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..ground.balls import balls_of
from ..motion import rotations as rot
from ..motion.contacts import sole_points
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from ..rigs.torso_bulk import torso_frame

# The turns that get more poses, those that may as well go the other way round, and the most between two poses.
WIDE, EITHER_WAY, WIDEST_PIECE = np.radians((105, 135, 75))
LEVEL_AXIS = 0.5  # the most that a tumble's axis points up
# In leg lengths and seconds.
ON_FLOOR, SEATED, TRAVEL, ROLLING_SPEED, SHORTEST = 0.25, 0.35, 0.5, 1.0, 0.2


def with_tumbles(body: Humanoid, keys: Motion, floor: float) -> Motion:
    """The keys, and more poses in each gap in which the body goes head over heels on the floor."""
    trunks, leg = torso_frame(body, keys)[1], body.leg_length
    is_head_down = trunks[:, 2, 2] < 0
    may_tumble = (is_head_down[1:] | is_head_down[:-1]) & (np.diff(keys.times) > SHORTEST)
    may_tumble &= rot.length(np.diff(keys.positions[:, body.feet], axis=0)).min(axis=(1, 2)) > TRAVEL * leg
    added = []
    for gap in np.flatnonzero(may_tumble):
        ends = keys[gap : gap + 2]
        turn = _way_round(body, ends, rot.log(trunks[gap + 1] @ rot.inverse(trunks[gap])), floor)
        is_wide = np.linalg.norm(turn) > WIDE and abs(rot.unit(turn)[2]) < LEVEL_AXIS
        if is_wide and np.abs(_heights(body, ends, floor)).max() < ON_FLOOR * leg:
            added.append(_tumble(body, ends, turn, floor))
    if not added:
        return keys
    poses = Motion.joined([keys, *added])
    return poses[np.argsort(poses.times)]


def _way_round(body: Humanoid, ends: Motion, turn: Array, floor: float) -> Array:
    """The short `turn`, or the long one if the body rolls that way. Zero if it only bends over and stands again."""
    is_seated = ends.root[:, 2] < floor + SEATED * body.leg_length
    is_on_feet = sole_points(body, ends)[..., 2].min(axis=(1, 2)) < floor + ON_FLOOR * body.leg_length
    if (is_on_feet & ~is_seated).all():
        return np.zeros(3)
    travel, angle = np.diff(ends.positions.mean(axis=1), axis=0)[0] / body.leg_length, np.linalg.norm(turn)
    against = -rot.cross(rot.UP, travel) @ rot.unit(turn)
    is_rolling = against > max(TRAVEL, ROLLING_SPEED * np.ptp(ends.times))
    return turn * (1 - 2 * np.pi / angle) if is_rolling and (angle > EITHER_WAY or is_seated.any()) else turn


def _tumble(body: Humanoid, ends: Motion, turn: Array, floor: float) -> Motion:
    centres, trunks = ends.positions.mean(axis=1), torso_frame(body, ends)[1]
    shares = np.linspace(0, 1, int(np.linalg.norm(turn) / WIDEST_PIECE) + 2)[1:-1]
    poses = ends.resampled(ends.times[0] + shares * np.ptp(ends.times))
    local = poses.local.copy()
    local[:, 0] = rot.exp(shares[:, None] * turn) @ trunks[0] @ rot.inverse(torso_frame(body, poses)[1]) @ local[:, 0]
    poses = replace(poses, local=local)
    shift = centres[0] + shares[:, None] * (centres[1] - centres[0]) - poses.positions.mean(axis=1)
    shift[:, 2] = np.interp(shares, (0, 1), _heights(body, ends, floor)) - _heights(body, poses, floor)
    return replace(poses, root=poses.root + shift)


def _heights(body: Humanoid, poses: Motion, floor: float) -> Array:
    return balls_of(body).undersides(body, poses)[..., 2].min(axis=1) - floor
