"""Which finger angles move, how far, and the two shapes at the ends of a curl. Tables are written in degrees."""

import numpy as np

from ..arrays import Array
from ..rigs import roles
from .hand import FLEX, SEGMENTS, SWING, TWIST

SHAPE = (len(roles.FINGERS), SEGMENTS, 3)


def _table(thumb: list[float], finger: list[float], swings: list[float], thumb_twist: float) -> Array:
    """Angles from the flexes of thumb and fingers, the swing at each root, and the twist that opposes the thumb."""
    angles = np.zeros(SHAPE)
    angles[..., FLEX], angles[:, 0, SWING], angles[0, 0, TWIST] = [thumb, *4 * [finger]], swings, thumb_twist
    return np.radians(angles)


LEAST = _table([-35, -10, -25], [-30, 0, -10], [-50, -30, -20, -15, -20], -30)
MOST = _table([55, 65, 85], [95, 115, 90], [40, 20, 20, 25, 40], 55)
FREE = MOST > LEAST  # the other angles stay as the animator left them

FLAT = _table([-5, 5, 0], [0, 0, 0], [20, -8, -1, 5, 12], 0)
FIST = _table([12, 35, 55], [88, 102, 65], [-22, 1, 0, -1, -3], 25)
# What a spread of 1 adds to a flat hand.
FAN = _table([-22, -5, -5], [0, 0, 0], [-10, -9, -2, 6, 15], 0)
