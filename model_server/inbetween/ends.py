"""Whether a shot opens or closes in mid-run, which its poses tell even where its curves are flat."""

import numpy as np

from ..creatures.creature import Body, Creature
from ..motion import rotations as rot
from ..motion.contacts import sole_points
from ..motion.motion import Motion

RUNNING, LIFTED = 2.0, 0.1  # leg lengths a second, and leg lengths


def under_way(body: Body, keys: Motion) -> tuple[bool, bool]:
    """For the first and the last key: whether one foot is well above the other, and its gap goes at a running pace."""
    if isinstance(body, Creature):
        return False, False
    gaps, leg = [0, -1], body.leg_length
    speeds = rot.length(np.diff(keys.root[:, :2], axis=0)[gaps])[:, 0] / np.diff(keys.times)[gaps]
    soles = sole_points(body, keys[gaps])[..., 2].min(axis=2)
    is_lifted = np.ptp(soles, axis=1) > LIFTED * leg
    first, last = ((speeds > RUNNING * leg) & is_lifted).tolist()
    return first, last
