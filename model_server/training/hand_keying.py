"""Makes captured motion look like an animator's keys: bigger poses, other postures and builds, loose timing, holds."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..inbetween.features import ANKLES, END, PART_OF_VECTOR, PELVIS, POINTS, START
from ..motion import rotations as rot

RESTYLED, REBUILT, LOOSELY_TIMED, HELD = 0.3, 0.3, 0.12, 0.03  # shares of the examples; HELD is for each end
SUBTLE, IN_PLACE, AFLOAT = 0.05, 0.04, 0.03
STILL = 0.15  # leg lengths a second; a treadmill slower than this leaves feet planted
EASE_SECONDS = 0.4  # over which motion gets up to speed after a hold
_ABOVE_HIPS = np.flatnonzero(np.isin(PART_OF_VECTOR, (1, 2, 3)))[2:]


def restyle(random: np.random.Generator, poses: Array) -> None:
    """Exaggerates the upper body's movement, and shifts its posture, in some of `poses` (gaps, frames, VECTORS, 3)."""
    chosen = np.flatnonzero(random.random(len(poses)) < RESTYLED)
    left = poses[chosen, :, 0]
    facing = rot.about_z(np.arctan2(left[..., 1], left[..., 0])).astype(poses.dtype)
    place = np.ix_(chosen, np.arange(poses.shape[1]), _ABOVE_HIPS)
    axes = poses[place] @ facing
    gain = random.uniform(-0.3, 0.9, (len(chosen), 1, 1, 1))
    posture = random.normal(0, 0.12, (len(chosen), 1, len(_ABOVE_HIPS), 3)) * random.random(gain.shape)
    axes += gain.astype(poses.dtype) * (axes - axes.mean(axis=1, keepdims=True)) + posture.astype(poses.dtype)
    poses[place] = axes / np.maximum(rot.length(axes), 1e-3) @ facing.swapaxes(-1, -2)


def restage(random: np.random.Generator, poses: Array, seconds: Array) -> Array:
    """Makes some of `poses` subtle, some run on the spot, and some swim or fly. Returns which can still plant a foot.

    The first frames of each gap are its context keys, and `seconds` (gaps, frames) is the time of each frame.
    """
    kind = random.choice(4, len(poses), p=(SUBTLE, IN_PLACE, AFLOAT, 1 - SUBTLE - IN_PLACE - AFLOAT))
    subtle, in_place, afloat = (np.flatnonzero(kind == index) for index in range(3))
    mean = poses[subtle, START : END + 1].mean(axis=1, keepdims=True)
    poses[subtle] = mean + random.uniform(0.1, 0.6, (len(subtle), 1, 1, 1)) * (poses[subtle] - mean)
    poses[subtle, :, :PELVIS] /= np.maximum(rot.length(poses[subtle, :, :PELVIS]), 1e-3)

    travel = (poses[in_place, END, PELVIS] - poses[in_place, START, PELVIS]) * (1, 1, 0)
    velocity = travel / (seconds[in_place, END] - seconds[in_place, START])[:, None]
    poses[in_place, :, POINTS] -= velocity[:, None, None] * seconds[in_place, :, None, None]

    pelvis = poses[afloat, :, PELVIS : PELVIS + 1]
    height = random.uniform(0.08, 0.6, (len(afloat), 1, 1, 1)) * rot.UP
    poses[afloat, :, POINTS] += height - 0.85 * (pelvis - pelvis[:, START, None])
    grounded = kind != 2
    grounded[in_place] = rot.length(velocity)[:, 0] < STILL
    return grounded


def rebuild(random: np.random.Generator, keys: Array) -> None:
    """Gives some of `keys` wider or narrower hips, another pelvis height, or a floor that is not quite known."""
    count = len(keys)
    other_build = random.random(count) < REBUILT
    wider = (other_build * random.normal(0.01, 0.035, count))[:, None] * keys[:, START, 0] * (1, 1, 0)
    keys[:, :, ANKLES] += np.stack([wider, -wider], axis=1)[:, None].astype(keys.dtype)
    keys[:, :, PELVIS, 2] += (other_build * random.normal(0, 0.015, count))[:, None].astype(keys.dtype)
    lift = random.normal(0, 0.012, count) + random.exponential(0.4, count) * (random.random(count) < 0.03)
    keys[:, :, PELVIS:, 2] += lift[:, None, None].astype(keys.dtype)


def loosen_timing(random: np.random.Generator, spans: Array) -> None:
    """Puts the neighbouring keys of some gaps too early or too late."""
    error = random.normal(0, 0.3, spans.shape) * (random.random((len(spans), 1)) < LOOSELY_TIMED) * (spans > 0.1)
    error[:, START] = 0
    spans *= np.exp(error).astype(spans.dtype)


@dataclass(frozen=True)
class Holds:
    """Gaps that start or end in a hold. Their motion is warped in time so that it is at rest there."""

    held: Array  # (gaps, 2) at the start and at the end
    reach: Array  # (gaps, 1) share of the gap that each ease takes

    @classmethod
    def added(cls, random: np.random.Generator, keys: Array, spans: Array, chance: float) -> "Holds":
        """Repeats some gaps' own keys as their neighbours, in place."""
        held = random.random((len(keys), 2)) < chance
        keys[held[:, 0], :START], keys[held[:, 1], END:] = keys[held[:, 0], START, None], keys[held[:, 1], END, None]
        for rows, near, far in ((held[:, 0], START - 1, 0), (held[:, 1], END, -1)):
            spans[rows, near], spans[rows, far] = random.uniform(0.1, 1, rows.sum()), 0
        return cls(held, np.minimum(1, EASE_SECONDS / spans[:, START, None]))

    def captured(self, shares: Array) -> Array:
        """How far through the captured motion each gap is at `shares` (gaps, samples) of its time."""
        start, end = (time * np.maximum(1 - time / self.reach, 0) ** 3 for time in (shares, 1 - shares))
        return shares - self.held[:, :1] * start + self.held[:, 1:] * end

    def shown(self, captured: Array) -> Array:
        """The inverse of `captured`."""
        shares, grid = captured.astype(np.float32), np.linspace(0, 1, 65)
        rows = np.flatnonzero(self.held.any(axis=1))
        for row, curve in zip(rows, Holds(self.held[rows], self.reach[rows]).captured(grid), strict=True):
            shares[row] = np.interp(captured[row], curve, grid)
        return shares
