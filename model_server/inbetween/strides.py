"""Breaks a long walk or run into single steps, which the network fills well.

A passing pose is put at each step: the training data's mean at that speed, as one foot passes the other.
"""

from collections.abc import Mapping

import numpy as np
from scipy.interpolate import interp1d

from ..arrays import Array
from ..motion import rotations as rot
from ..rigs import standard
from ..rigs.humanoid import FORWARD, LEFT
from . import features
from .features import ANKLES, PART_OF_VECTOR, PELVIS, POINTS

# In leg lengths and seconds.
SPEEDS = np.array([-1.0, 0.6, 1.0, 1.4, 1.8, 2.4, 3.2, 4.2])  # of the table's rows; the first walks backward
SHORTEST_TRIP, SHORTEST_TIME, QUICKEST_STEP = 1.4, 1.3, 0.12
FEET_APART, FOOT_LIFTED, OFF_THE_FLOOR, STARTING_TIME = 0.2, 0.08, 0.3, 0.35
UPPER_BODY_PARTS = (1, 2, 3)
RUNNING, MOST_LEAN = 2.4, np.radians(20)
NECK = standard.NAMES.index("neck")
# Speeds, and the most steps a second that a runner takes at them. Faster means longer steps, not only quicker ones.
CADENCES = ((RUNNING, 4.2, 7.0, 11.0), (2.8, 2.9, 3.4, 4.3))


def with_strides(tables: Mapping[str, Array], poses: Array, times: Array) -> tuple[Array, Array]:
    """The key poses and their times, with passing poses added to each gap that travels far on foot."""
    if "passing_poses" not in tables:  # trained on clips in which nobody walks
        return poses, times
    trips = rot.length(np.diff(poses[:, ANKLES, :2], axis=0)).min(axis=(1, 2))
    upright = poses[:, 1, 2] > 0.5
    rise = np.abs(np.diff(poses[:, ANKLES, 2].min(axis=1)))
    on_foot = upright[1:] & upright[:-1] & (rise < OFF_THE_FLOOR + 0.5 * trips)
    all_poses, all_times = [poses], [times]
    for gap in np.flatnonzero((trips > SHORTEST_TRIP) & (np.diff(times) > SHORTEST_TIME) & on_foot):
        passing, shares = _passing_poses(tables, poses[gap : gap + 2], times[gap + 1] - times[gap])
        all_poses.append(passing)
        all_times.append(times[gap] + shares * (times[gap + 1] - times[gap]))
    order = np.argsort(np.concatenate(all_times))
    return np.concatenate(all_poses)[order], np.concatenate(all_times)[order]


def _passing_poses(tables: Mapping[str, Array], ends: Array, duration: float) -> tuple[Array, Array]:
    """The poses, and the share of the gap at which each falls."""
    travel = (ends[1, PELVIS] - ends[0, PELVIS]) * (1, 1, 0)
    distance, direction = float(np.linalg.norm(travel)), rot.unit(travel)
    headings = rot.about_z(np.arctan2(ends[:, 0, 1], ends[:, 0, 0]))
    backward = (headings @ FORWARD @ direction < -0.5).all()
    speed = SPEEDS[0] if backward else np.clip(distance / duration, SPEEDS[1], SPEEDS[-1])
    pose = interp1d(SPEEDS, tables["passing_poses"], axis=0)(speed)

    along = (ends[:, ANKLES] - ends[0, PELVIS]) @ direction
    runs = speed > RUNNING
    (first, starts), (last, stops) = _stance(ends[0], along[0], runs), _stance(ends[1], -along[1], runs)
    span = along[1, last] - along[0, first]
    usual = span / np.interp(speed, SPEEDS, tables["step_lengths"])
    usual = min(usual, duration * np.interp(distance / duration, *CADENCES) * span / distance)
    parity = first != last
    steps = round(usual) if starts or stops else 2 * round((usual - parity) / 2) + parity
    steps = max(2, min(steps, int(duration / QUICKEST_STEP)))
    first = (last + steps) % 2 if starts else first

    count = np.arange(1, steps)
    progress = np.clip((along[0].mean() if starts else along[0, first]) + span * count / steps, 0, distance) / distance
    slack = np.minimum(STARTING_TIME / duration, 0.15) * np.array([starts, stops]) * np.clip(speed / 2, 0.6, 1.5)
    facing = -direction if backward else direction
    turn = rot.about_z(np.arctan2(facing[0], -facing[1]))
    sides = np.concatenate([pose[None], features.mirror_poses(pose[None])])
    sides = _leaning_as(sides, ends @ headings) if runs else sides
    passing = _in_the_keys_manner(sides, ends @ headings, tables["passing_poses"][1])[(first + count) % 2] @ turn.T
    ground = ends[:, ANKLES, 2].min(axis=1)
    passing[:, POINTS] += (ends[0, PELVIS] * (1, 1, 0) + progress[:, None] * travel)[:, None]
    passing[:, POINTS, 2] += np.interp(progress, (0, 1), np.where(np.abs(ground) < FOOT_LIFTED, 0, ground))[:, None]
    inside = (np.diff(progress, prepend=0) > 0) & (progress < 1)
    return passing[inside], (slack[0] + progress * (1 - slack.sum()))[inside]


def _stance(pose: Array, ahead: Array, runs: bool) -> tuple[int, bool]:
    """The foot that stays down while the other takes the nearest step, and whether the key just stands."""
    heights = pose[ANKLES, 2]
    # A runner's lifted foot is far from where it last stood, or will stand.
    if np.ptp(ahead) > FEET_APART and not (runs and np.ptp(heights) > FOOT_LIFTED):
        return int(ahead.argmax()), False
    return int(heights.argmin()), bool(np.ptp(heights) < FOOT_LIFTED)


def _leaning_as(poses: Array, ends: Array) -> Array:
    """A runner leans forward at least as much as in the more upright of the keys. All face -Y."""
    trunks = (features.POSITIONS[NECK] - features.POSITIONS[0]) @ np.concatenate([poses[:1], ends])
    own, *keyed = np.arctan2(trunks @ FORWARD, trunks[:, 2])
    poses, vectors = poses.copy(), np.isin(PART_OF_VECTOR, UPPER_BODY_PARTS)
    poses[:, vectors] = poses[:, vectors] @ rot.exp(LEFT * np.clip(min(keyed) - own, 0, MOST_LEAN)).T
    return poses


def _in_the_keys_manner(poses: Array, ends: Array, strolling: Array) -> Array:
    """What both keys share and a walk lacks, such as a crouch or a carried box, stays on the way."""
    poses = poses.copy()
    for part in UPPER_BODY_PARTS:
        vectors = part == PART_OF_VECTOR
        held = ends[:, vectors].mean(axis=0)
        unusual = rot.length(held - strolling[vectors]).mean() - rot.length(np.diff(ends[:, vectors], axis=0)).mean()
        poses[:, vectors] += np.clip((unusual - 0.35) / 0.25, 0, 1) * (held - poses[:, vectors])
    height = (ends[:, PELVIS, 2] - ends[:, ANKLES, 2].min(axis=1)).max()
    poses[:, PELVIS, 2] = np.minimum(poses[:, PELVIS, 2], height + 0.03)
    return poses
