"""Refuses a pose that holds NaN, before it spreads to other joints."""

import numpy as np

from ..errors import PoiseError
from ..motion.motion import Motion


def require_finite(pose: Motion) -> None:
    if not all(np.isfinite(array).all() for array in (pose.root, pose.local, pose.offsets) if array is not None):
        raise PoiseError(
            "The pose holds NaN or an infinite value. Clear the bones' transforms, or undo, and try again."
        )
