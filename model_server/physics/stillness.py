"""When a part of the body counts as at rest, and how thick its flesh is where it rests."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..arrays import Array
from ..motion import rotations as rot

# In leg lengths and seconds.
HAND_HEIGHT, JOINT_HEIGHT, TRUNK_HEIGHT = 0.13, 0.14, 0.25  # of a joint whose flesh lies on the floor
BRIEF_STAND, LONG_STAND = 0.08, 0.4


def steady_speeds(points: Array, fps: float) -> Array:
    """Of points (frames, ..., 3), evened out over a few frames so that jitter does not count."""
    window = round(BRIEF_STAND * fps) | 1
    return rot.length(uniform_filter1d(np.gradient(points, axis=0) * fps, window, axis=0, mode="nearest"))[..., 0]
