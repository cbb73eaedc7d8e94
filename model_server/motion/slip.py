"""The one solve behind every foot lock: stop a point while it is planted, and make up the distance in the air."""

import numpy as np
from scipy.linalg import solveh_banded

from ..arrays import Array

DRIFT_TIME = 0.25  # seconds in which a free point returns to its own path
STIFFNESS = 1000.0


def without_slip(slip: Array, stance: Array, times: Array, fixed: Array | None = None) -> Array:
    """(frames, points, axes) the least change of path d that cancels `slip` (frames - 1, points, axes).

    `stance` (frames - 1, points) says from 0 to 1 how firmly, and d is zero on the `fixed` frames. It minimises
    the integral of (1 + STIFFNESS * stance^4) * (d' + stance * slip')^2 + (d / DRIFT_TIME)^2.
    A foot lands within a frame, so `stance` may have a last axis of samples through each step.
    """
    steps = np.diff(times)
    free = np.ones(len(times), dtype=bool) if fixed is None else ~fixed
    samples = np.atleast_3d(stance)
    stance, give = samples.mean(axis=2), (1 / (1 + STIFFNESS * samples**4)).mean(axis=2)
    stiffness = np.pad(1 / (give.T * steps), ((0, 0), (1, 1)))
    pull = stiffness[..., None] * np.pad((stance[..., None] * slip).swapaxes(0, 1), ((0, 0), (1, 1), (0, 0)))
    diagonal = stiffness[:, 1:] + stiffness[:, :-1] + np.gradient(times) / DRIFT_TIME**2
    above = -stiffness[:, :-1] * (free & np.roll(free, 1))  # its leading zero parts one point's path from the next
    goal = np.diff(pull, axis=1) * free[:, None]
    bands = np.stack([above.ravel(), diagonal.ravel()])
    return solveh_banded(bands, goal.reshape(-1, slip.shape[2]), check_finite=False).reshape(goal.shape).swapaxes(0, 1)
