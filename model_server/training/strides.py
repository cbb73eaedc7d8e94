"""Measures the table of passing poses that `inbetween.strides` uses."""

import numpy as np

from ..arrays import Array
from ..inbetween.features import PELVIS, POINTS
from ..inbetween.strides import SPEEDS
from ..motion import rotations as rot
from ..rigs import standard
from ..rigs.humanoid import FORWARD
from .dataset import Dataset

SPEED_BLUR = 0.15  # leg lengths a second
UPRIGHT_BIAS = np.where(SPEEDS < 2, 0.015, 0.05)[:, None]  # runners do crouch and lean
CHEST_UP = 2 * standard.NAMES.index("chest") + 1


def stride_tables(data: Dataset) -> dict[str, Array]:
    """Mean pose, facing -Y, and step length at each of `SPEEDS`, as the right foot passes the standing left."""
    left_to_right = data.poses[:, PELVIS + 2] - data.poses[:, PELVIS + 1]
    ahead = rot.dot(left_to_right, rot.cross(data.poses[:, 0], rot.UP))[:, 0]
    passes = np.flatnonzero((ahead[1:] * ahead[:-1] < 0) & (left_to_right[1:, 2] > 0))
    passes += np.abs(ahead[passes + 1]) < np.abs(ahead[passes])
    now, later = passes[:-1], passes[1:]
    headings = rot.about_z(np.arctan2(data.poses[now, 0, 1], data.poses[now, 0, 0]))
    stride = rot.apply(rot.inverse(headings), data.poses[later, PELVIS] - data.poses[now, PELVIS])
    seconds = np.maximum(later - now, 1) / data.fps[data.take_of_frame[now]]
    lengths, speeds = np.abs(stride @ FORWARD) / 2, stride @ FORWARD / seconds
    steady = (data.take_of_frame[now] == data.take_of_frame[later]) & (seconds > 0.4) & (seconds < 1.8)
    steady &= (rot.length(stride * (1, 0, 1))[:, 0] < 0.3 * lengths) & (data.poses[now, 1, 2] > 0.8)
    if not steady.any():
        return {}
    poses = data.poses[now[steady]].astype(float)
    poses[:, POINTS] -= poses[:, PELVIS, None] * (1, 1, 0) + poses[:, PELVIS + 1, None] * rot.UP
    poses = poses @ headings[steady]
    # Heavy tails, so that a speed with no example borrows from the nearest.
    weights = (1 + ((speeds[steady] - SPEEDS[:, None]) / SPEED_BLUR) ** 2) ** -3
    # The plain mean includes every crouch and shuffle, and walks with bent knees.
    weights *= np.exp((np.minimum(poses[:, PELVIS, 2], 0.99) + poses[:, CHEST_UP, 2] - 2) / UPRIGHT_BIAS)
    weights /= weights.sum(axis=1, keepdims=True)
    return {"passing_poses": np.tensordot(weights, poses, axes=1), "step_lengths": weights @ lengths[steady]}
