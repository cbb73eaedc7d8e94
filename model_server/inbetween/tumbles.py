"""Rolls over the floor that are keyed with few poses.

Two poses do not tell which way round the body goes, and in a wide turn that the network does not know, its vectors
shrink to nothing half way. Only there, poses are put in between, turned the way that a wheel would roll.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..ground.balls import balls_of
from ..motion import rotations as rot
from ..motion.contacts import sole_points
from ..motion.motion import Motion
from ..network import shipped_network
from ..rigs import standard
from ..rigs.humanoid import Humanoid
from ..rigs.torso_bulk import torso_frame
from . import features
from .context import gaps_between
from .curves import GapCurves
from .flips import WHIPPING
from .model import predict_both_ways

# The turns that get more poses, those that may as well go the other way round, and the most between two poses.
WIDE, EITHER_WAY, WIDEST_PIECE = np.radians((105, 135, 75))
LEVEL_AXIS = 0.5  # the most that a tumble's axis points up
# In leg lengths and seconds.
ON_FLOOR, SEATED, TRAVEL, ROLLING_SPEED, SHORTEST = 0.25, 0.35, 0.5, 1.0, 0.2
TRUNK = [standard.NAMES.index(name) for name in ("hips", "spine", "chest")]
SAMPLES = 25  # of a gap


def with_tumbles(body: Humanoid, keys: Motion, floor: float) -> Motion:
    """The keys, and more poses in each gap with a roll over the floor that the network cannot make."""
    trunks, leg = torso_frame(body, keys)[1], body.leg_length
    is_head_down = trunks[:, 2, 2] < 0
    may_tumble = (is_head_down[1:] | is_head_down[:-1]) & (np.diff(keys.times) > SHORTEST)
    may_tumble &= rot.length(np.diff(keys.positions[:, body.feet], axis=0)).min(axis=(1, 2)) > TRAVEL * leg
    added = []
    for gap in np.flatnonzero(may_tumble):
        ends = keys[gap : gap + 2]
        turn = _way_round(body, ends, rot.log(trunks[gap + 1] @ rot.inverse(trunks[gap])), floor)
        is_wide = np.linalg.norm(turn) > WIDE and abs(rot.unit(turn)[2]) < LEVEL_AXIS
        is_low = np.abs(_heights(body, ends, floor)).max() < ON_FLOOR * leg
        if is_wide and is_low and not _network_rolls(body, keys, gap, floor):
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
    angle = np.linalg.norm(turn)
    goes_round = _is_against_travel(body, ends, turn) and (angle > EITHER_WAY or is_seated.any())
    return turn * (1 - 2 * np.pi / angle) if goes_round else turn


def _is_against_travel(body: Humanoid, ends: Motion, turn: Array) -> bool:
    travel = np.diff(ends.positions.mean(axis=1), axis=0)[0] / body.leg_length
    return bool(-rot.cross(rot.UP, travel) @ rot.unit(turn) > max(TRAVEL, ROLLING_SPEED * np.ptp(ends.times)))


def _network_rolls(body: Humanoid, keys: Motion, gap: int, floor: float) -> bool:
    """Whether its own guess for the gap turns the trunk with the travel, and without a whip. It is then the truer."""
    first = max(gap - 2, 0)
    near, gap = keys[first : gap + 4], gap - first
    poses, ends = features.encode_poses(body, near, floor), near.times[gap : gap + 2]
    terms = predict_both_ways(shipped_network("inbetween"), gaps_between(poses, near.times, np.array([gap]))).terms
    curves = GapCurves(poses[[gap]], poses[[gap + 1]], np.diff(ends), terms, np.zeros((1, 2, *poses.shape[1:])))
    times, step = np.linspace(ends[0], ends[1], SAMPLES, retstep=True)
    trunk = standard.from_axes(features.axes_of(curves.played(ends, times)))[:, TRUNK]
    steps = rot.log(trunk[1:] @ rot.inverse(trunk[:-1]))
    is_smooth = bool(rot.length(steps).max() < WHIPPING * step)
    return is_smooth and not _is_against_travel(body, near[gap : gap + 2], steps.sum(axis=(0, 1)))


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
