"""Limbs that would whip round in a frame or two.

Where the network is unsure of a bone, or the whole body turns over, its axes shrink to almost nothing and then point
anywhere. Those frames are bridged in the joints' own angles.
"""

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.contacts import runs
from ..rigs import standard
from ..rigs.humanoid import Humanoid
from . import features
from .blending import from_nearest

SHRUNK = 0.45  # the area between a bone's two axes, which is 1 when they are sound
WHIPPING = np.radians(1000)  # a second
AROUND = 0.11  # seconds on each side that are bridged too


def mend_flips(body: Humanoid, local: Array, poses: Array, times: Array, is_key: Array) -> None:
    """Correct `local` (frames, joints, 3, 3), which was decoded from `poses`."""
    axes = features.axes_of(poses)
    is_shrunk = rot.length(rot.cross(axes[..., 0, :], axes[..., 1, :]))[..., 0] < SHRUNK
    for limb, usual in zip(body.limbs, standard.BODY.limbs, strict=True):
        if not (doubtful := is_shrunk[:, [usual.upper, usual.middle]].any(axis=1)).any():
            continue
        joints = [limb.upper, limb.middle, limb.end]
        speeds = rot.log(rot.inverse(local[:-1, joints]) @ local[1:, joints]) / np.diff(times)[:, None, None]
        whips = (rot.length(speeds[:, :2]).max(axis=(1, 2)) > WHIPPING) & (doubtful[1:] | doubtful[:-1])
        bad = (from_nearest(times, (times[1:] + times[:-1])[whips] / 2) < AROUND) & ~is_key
        bad[[0, -1]] = False
        for start, stop in runs(bad):
            ends = [start - 1, stop]
            turn = rot.log(rot.inverse(local[ends[0], joints]) @ local[stop, joints])
            slopes = speeds[np.clip([start - 2, stop], 0, len(speeds) - 1)]
            slopes *= np.minimum(1, WHIPPING / 2 / np.maximum(rot.length(slopes), rot.TINY))
            bridge = CubicHermiteSpline(times[ends], np.stack([0 * turn, turn]), slopes)
            local[start:stop, joints] = local[ends[0], joints] @ rot.exp(bridge(times[start:stop]))
