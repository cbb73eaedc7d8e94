"""Existing motion as the generator sees it."""

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..inbetween.features import encode_poses
from ..motion.contacts import planted_feet
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from . import frames as layout

SHORTEST_REFERENCE = 0.5  # seconds


def frames_of(body: Humanoid, motion: Motion, floor: float, times: Array) -> tuple[Array, Array]:
    """Frames and track at the model's rate, from those even times."""
    poses = layout.resampled(encode_poses(body, motion, floor), motion.times, times)
    planted = np.transpose([np.interp(times, motion.times, foot) for foot in planted_feet(body, motion).T]) > 0.5
    return layout.encode(poses, planted, layout.RATE)


def manner_in(body: Humanoid, motion: Motion, floor: float) -> Array:
    """What the model's encoder turns into a reference's code."""
    if np.ptp(motion.times) < SHORTEST_REFERENCE:
        raise PoiseError(f"The reference is shorter than {SHORTEST_REFERENCE} s. Choose a longer one.")
    times = np.arange(motion.times[0], motion.times[-1], 1 / layout.RATE)
    return layout.manner_of(frames_of(body, motion, floor, times)[0])
