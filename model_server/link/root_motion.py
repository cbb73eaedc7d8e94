"""Which bone carries a clip's travel over the ground."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from ..motion import rotations as rot
from .clip import Clip

SMOOTHING = 0.2  # seconds; the hips' sway stays on the hips
STANDS = 0.01  # of the skeleton's size, or in radians


def root_travels(clip: Clip) -> bool:
    size = np.ptp(clip.rest[:, :3, 3], axis=0).max()
    place, heading = _on_ground(clip, 0)
    return bool(np.ptp(place, axis=0).max() > STANDS * size or np.ptp(heading) > STANDS)


def extracted(clip: Clip, hips: int) -> Clip:
    """The root follows the body over the ground, and turns with it. No other bone moves."""
    world = clip.world.copy()
    world[:, 0] = _ground_track(clip, hips) @ np.linalg.inv(_placing(*_on_ground(clip, 0))) @ world[:, 0]
    return replace(clip, world=world)


def in_place(clip: Clip, hips: int) -> Clip:
    """Without the travel and the turning that `extracted` would put on the root."""
    back = np.linalg.inv(_ground_track(clip, hips))
    return replace(clip, world=back[:, None] @ extracted(clip, hips).world)


def _ground_track(clip: Clip, hips: int) -> Array:
    """(frames, 4, 4). It starts with the root's heading, since a stance may hold the hips at an angle."""
    heading = _smoothed(_on_ground(clip, hips)[1], clip.fps)
    heading += _on_ground(clip, 0)[1][0] - heading[0]
    ahead = rot.about_z(heading) @ clip.rest[hips, :3, 3]
    return _placing(_smoothed(clip.world[:, hips, :2, 3] - ahead[:, :2], clip.fps), heading)


def _on_ground(clip: Clip, bone: int) -> tuple[Array, Array]:
    """Where the bone has carried the origin, (frames, 2), and how far it has turned about Z."""
    moved = clip.world[:, bone] @ np.linalg.inv(clip.rest[bone])
    return moved[:, :2, 3], np.unwrap(rot.heading(moved[:, :3, :3]))


def _placing(place: Array, heading: Array) -> Array:
    matrices = np.tile(np.eye(4), (len(place), 1, 1))
    matrices[:, :3, :3], matrices[:, :2, 3] = rot.about_z(heading), place
    return matrices


def _smoothed(values: Array, fps: float) -> Array:
    """Both ends stay, so that a loop travels exactly as far as its hips do."""
    margin = int(4 * SMOOTHING * fps) + 2
    padded = np.pad(values, [(margin, margin), *[(0, 0)] * (values.ndim - 1)], "reflect", reflect_type="odd")
    return gaussian_filter1d(padded, SMOOTHING * fps, axis=0)[margin:-margin]
