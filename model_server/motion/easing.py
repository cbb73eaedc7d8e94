"""Easing in and out."""

import numpy as np

from ..arrays import Array


def ease(progress: Array | float) -> Array:
    """From 0 at 0 to 1 at 1, level at both ends and beyond them."""
    share = np.clip(progress, 0, 1)
    return share * share * (3 - 2 * share)
