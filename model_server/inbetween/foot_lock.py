"""Ankle paths on which planted feet stand still and swinging feet clear the floor."""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from ..motion import rotations as rot
from ..rigs import standard
from ..rigs.humanoid import Humanoid
from . import features
from .curves import GapCurves

SAMPLES = 2 * features.CONTACT_BINS - 1  # every bin, and the points half way between
SHARES = np.linspace(0, 1, SAMPLES)
# Seconds.
EDGE_BLUR, DRIFT_TIME, STEP_TIME = 0.035, 0.25, 0.35
PLANTED_STIFFNESS = 300.0
ROLL_KEPT = 0.8
STEP_HEIGHT, FULL_STEP = 0.055, 0.35  # leg lengths
_FOOT_AXES = [slice(2 * foot, 2 * foot + 2) for foot in standard.BODY.feet]


def ankle_corrections(body: Humanoid, curves: GapCurves, plan: Array) -> Array:
    """(gaps, SAMPLES, 2, 3) to add to the ankles. It is zero at the keys."""
    shares = np.tile(SHARES, (len(plan), 1))
    ankles = curves.at(shares, features.ANKLES)
    axes = np.stack([curves.at(shares, foot) for foot in _FOOT_AXES], axis=2)
    planted = _blurred(plan, curves.durations)
    soles = _sole_levers(body, axes)
    path = ankles + _without_slip(ankles, soles, planted, curves.durations)
    path[..., 2] = _clear_of_floor(body, path, soles, _arcs(path, plan, curves.durations))
    return path - ankles


def _blurred(plan: Array, durations: Array) -> Array:
    """(gaps, SAMPLES - 1, 2) how firmly each foot is planted between one sample and the next."""
    steps = np.repeat(plan, 2, axis=2)[..., 1:-1].astype(float)
    apart = (np.arange(SAMPLES - 1) - np.arange(SAMPLES - 1)[:, None]) / (SAMPLES - 1)
    kernels = np.exp(-0.5 * (apart * durations[:, None, None] / EDGE_BLUR) ** 2)
    return kernels / kernels.sum(axis=2, keepdims=True) @ steps.transpose(0, 2, 1)


def _sole_levers(body: Humanoid, axes: Array) -> Array:
    """(gaps, SAMPLES, 2, heel or ball, 3) from the ankle, in world axes."""
    x, z = rot.unit(axes[..., 0, :]), rot.unit(axes[..., 1, :])
    return body.soles / body.leg_length @ np.stack([x, rot.cross(z, x), z], axis=-2)


def _without_slip(ankles: Array, soles: Array, planted: Array, durations: Array) -> Array:
    """The least change of path that stops the lower end of a planted sole, and makes it up in the air.

    It minimises, over the changes d, sum(stiffness * (diff(d) + planted * slip)^2) + sum((d / DRIFT_TIME)^2).
    """
    on_ball = np.clip(0.5 + (soles[:, 1:, :, 0, 2:] - soles[:, 1:, :, 1, 2:]) / 0.03, 0, 1)
    rolls = np.diff(soles, axis=1)
    slip = np.diff(ankles, axis=1) + ROLL_KEPT * (rolls[..., 0, :] * (1 - on_ball) + rolls[..., 1, :] * on_ball)
    slip[..., 2] = 0
    stiffness = (1 + PLANTED_STIFFNESS * planted**4).transpose(0, 2, 1)
    pull = stiffness[..., None] * (planted[..., None] * slip).transpose(0, 2, 1, 3)
    drift = (durations / (SAMPLES - 1) / DRIFT_TIME)[:, None, None] ** 2
    diagonal = stiffness[..., 1:] + stiffness[..., :-1] + drift
    above = -stiffness[..., :-1] * (np.arange(SAMPLES - 2) > 0)  # no coupling from one path to the next
    inner = solveh_banded(np.stack([above.ravel(), diagonal.ravel()]), np.diff(pull, axis=2).reshape(-1, 3))
    return np.pad(inner.reshape(*diagonal.shape, 3), ((0, 0), (0, 0), (1, 1), (0, 0))).transpose(0, 2, 1, 3)


def _clear_of_floor(body: Humanoid, path: Array, soles: Array, arcs: Array) -> Array:
    """Ankle heights that keep soles out of the floor, any more than at the keys, and lift each step."""
    heights = path[..., 2]
    resting = -soles[..., 2].min(axis=3) - body.ankle_height / body.leg_length
    sunk = np.minimum((heights - resting)[:, [0, -1]], 0)
    lowest = resting + np.stack([1 - SHARES, SHARES], axis=1) @ sunk
    lowest = np.maximum(lowest, np.minimum(heights[:, [0, -1]].min(axis=1, keepdims=True), 0))
    stepping = np.minimum(heights[:, [0, -1]].min(axis=1, keepdims=True), np.maximum(lowest, 0)) + arcs
    lift = np.maximum(np.maximum(lowest, stepping) - heights, 0)
    lift = np.maximum(gaussian_filter1d(lift, 1.0, axis=1, mode="constant"), lowest - heights)
    lift[:, [0, -1]] = 0
    return heights + lift


def _arcs(path: Array, plan: Array, durations: Array) -> Array:
    """(gaps, SAMPLES, 2) least height of each step. One cut short by a key has no time to rise far."""
    down = np.repeat(plan, 2, axis=2)[..., :-1].transpose(0, 2, 1)
    place = np.arange(SAMPLES)[:, None]
    lifts = np.maximum.accumulate(np.where(down, place, 0), axis=1)
    lands = np.minimum.accumulate(np.where(down, place, SAMPLES - 1)[:, ::-1], axis=1)[:, ::-1]
    stride = np.take_along_axis(path, lands[..., None], axis=1) - np.take_along_axis(path, lifts[..., None], axis=1)
    height = STEP_HEIGHT * np.minimum(rot.length(stride[..., :2])[..., 0] / FULL_STEP, 1)
    height *= np.minimum((lands - lifts) / (SAMPLES - 1) * durations[:, None, None] / STEP_TIME, 1) ** 2
    return height * np.sin(np.pi * (place - lifts) / np.maximum(lands - lifts, 1)) ** 2
