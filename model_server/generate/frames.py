"""How the generator sees motion. Training and inference share this code.

A track is (x, y, heading) over the ground. A frame is a pose of `inbetween.features` as seen from a smoothed track,
then the feet's contacts, then that track's velocity. Nothing in it tells place or heading, so one network serves any
length and any path. Lengths are in leg lengths.
"""

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from ..inbetween.features import PELVIS, POINTS, VECTORS, mirror_poses
from ..motion import rotations as rot
from ..rigs import standard

RATE = 20  # frames a second
POSE, CONTACTS, VELOCITY = slice(0, 3 * VECTORS), slice(3 * VECTORS, 3 * VECTORS + 2), slice(3 * VECTORS + 2, None)
CHANNELS = 3 * VECTORS + 5
TRACK_BLUR, CONTACT_BLUR = 0.18, 0.04  # seconds
MIRRORED_TRACK = np.array([-1, 1, -1], dtype=np.float32)
_CHEST = 2 * standard.NAMES.index("chest")
_UPRIGHT_ENOUGH = 0.3  # the squared cosine of half the trunk's tilt


def headings_of(poses: Array) -> tuple[Array, Array]:
    """Each pose's heading, and whether it has one: a body that is upside down does not."""
    left, up = (poses[..., axis, :] + poses[..., _CHEST + axis, :] for axis in (0, 1))
    left, up = rot.unit(left), rot.unit(up)
    back = rot.cross(up, left)
    sine, cosine = left[..., 1] - back[..., 0], left[..., 0] + back[..., 1]
    return np.arctan2(sine, cosine), np.hypot(sine, cosine) > 2 * _UPRIGHT_ENOUGH


def own_track(poses: Array, times: Array) -> Array:
    """(frames, 3): where the pelvis is and which way the trunk faces, with turns taken the short way."""
    headings, is_sure = headings_of(poses)
    if not is_sure.any():
        is_sure[:] = True
    return np.c_[poses[:, PELVIS, :2], np.interp(times, times[is_sure], np.unwrap(headings[is_sure]))]


def own_track_along(track: Array, poses: Array) -> Array:
    """That of poses which are seen from `track`. Where the body is upside down, the heading is the track's."""
    headings, is_sure = headings_of(poses)
    return track + turned(np.concatenate([poses[..., PELVIS, :2], (headings * is_sure)[..., None]], -1), track[..., 2])


def smoothed(track: Array, frames: float, axis: int = 0) -> Array:
    """Blurred over that many frames, keeping its speed up to both ends."""
    reach = [(0, 0)] * track.ndim
    reach[axis] = (margin := int(3 * frames) + 1), margin
    blurred = gaussian_filter1d(np.pad(track, reach, "reflect", reflect_type="odd"), frames, axis=axis, truncate=3)
    return blurred.take(np.arange(track.shape[axis]) + margin, axis)


def resampled(values: Array, times: Array, wanted: Array) -> Array:
    """Along the first axis, on a smooth curve through the values."""
    curve = CubicHermiteSpline(times, values, np.gradient(values, times, axis=0))
    return curve(np.clip(wanted, times[0], times[-1])).astype(values.dtype)


def turned(vectors: Array, angles: Array) -> Array:
    """About Z. Only the first two of the last axis change."""
    sine, cosine, x, y = np.sin(angles), np.cos(angles), vectors[..., 0], vectors[..., 1]
    result = vectors.copy()
    result[..., 0], result[..., 1] = cosine * x - sine * y, sine * x + cosine * y
    return result


def seen_from(track: Array, poses: Array) -> Array:
    moved = poses.copy()
    moved[..., POINTS, :2] -= track[..., None, :2]
    return turned(moved, -track[..., 2:])


def placed_on(track: Array, poses: Array) -> Array:
    """The inverse of `seen_from`."""
    placed = turned(poses, track[..., 2:])
    placed[..., POINTS, :2] += track[..., None, :2]
    return placed


def velocity_along(track: Array, rate: float = RATE) -> Array:
    """(..., frames, 3) to the left, backward and about Z, a second."""
    return turned(np.gradient(track, axis=-2) * rate, -track[..., 2])


def travelled(velocity: Array, start: Array | float = 0.0) -> Array:
    """(frames, 3) the track from `start` that has this `velocity_along` it."""

    def summed(rates: Array) -> Array:
        return (np.cumsum(rates, axis=0) - (rates + rates[0]) / 2) / RATE

    start = np.broadcast_to(start, 3)
    return start + summed(turned(velocity, start[2] + summed(velocity[:, 2])))


def encode(poses: Array, planted: Array, rate: float) -> tuple[Array, Array]:
    """The frames (frames, CHANNELS) of evenly timed world poses, and the track that they are seen from."""
    track = smoothed(own_track(poses, np.arange(len(poses))), TRACK_BLUR * rate)
    contacts = gaussian_filter1d(planted.astype(float), CONTACT_BLUR * rate, axis=0, mode="nearest")
    columns = [seen_from(track, poses).reshape(len(poses), -1), contacts, velocity_along(track, rate)]
    return np.concatenate(columns, axis=1, dtype=np.float32), track


def poses_in(frames: Array) -> Array:
    return frames[..., POSE].reshape(*frames.shape[:-1], VECTORS, 3)


def _mirror_table() -> tuple[Array, Array]:
    """The channel that each takes its value from in a mirror, and the sign."""
    labels = np.arange(1, CHANNELS + 1, dtype=np.float32)
    seen = np.r_[mirror_poses(poses_in(labels)).ravel(), labels[CONTACTS][::-1], labels[VELOCITY] * MIRRORED_TRACK]
    return np.abs(seen).astype(int) - 1, np.sign(seen)


_MIRROR_SOURCES, _MIRROR_SIGNS = _mirror_table()


def mirrored(frames: Array) -> Array:
    return frames.take(_MIRROR_SOURCES, -1) * _MIRROR_SIGNS


def manner_of(frames: Array) -> Array:
    """(MANNER_SIZE,) what a stretch of frames is like, on either side: its mean posture, its range and its briskness."""
    changes = np.abs(np.diff(frames, axis=0)).mean(axis=0) * RATE
    return np.concatenate([frames.mean(axis=0), np.sqrt(frames.std(axis=0)), np.sqrt(changes)], dtype=np.float32)


MANNER_SIZE = 3 * CHANNELS
