"""Arms that are keyed nearly opposite ways.

The network's poses are vectors, which shrink to nothing half way through such a swing and then point anywhere.
The arm turns about one axis instead, by the way round that a shoulder can go.
"""

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.easing import ease
from ..rigs.humanoid import FORWARD, LEFT, Humanoid

WIDE = np.radians((115, 150))  # between the upper arm's two directions; over this span the arc takes over
HANDOVER = 0.25  # the share of the gap at each end in which the network's motion leads in and out
DETOUR_COST = 0.6  # comfort that each extra radian must gain


def swing_wide_arms(body: Humanoid, local: Array, keys: Array, gaps: Array, shares: Array) -> None:
    """Correct `local` (frames, joints, 3, 3). Each frame is `shares` of the way from one of the `keys` to the next."""
    for arm, outward in zip(body.arms, (LEFT, -LEFT), strict=True):
        aims = keys[:, arm.upper] @ outward
        width = ease(np.interp(np.arccos(np.clip(rot.dot(aims[:-1], aims[1:])[:, 0], -1, 1)), WIDE, (0, 1)))
        if not len(rows := np.flatnonzero(width[gaps])):
            continue
        joints, share = [arm.upper, arm.middle, arm.end], shares[rows]
        starts, ends = keys[gaps[rows]][:, joints], keys[gaps[rows] + 1][:, joints]
        turns = rot.log(ends @ rot.inverse(starts))
        turns[:, 0] = _comfortable_way(turns[:, 0], aims[gaps[rows]], outward)
        arcs = rot.exp(turns * ease(share)[:, None, None]) @ starts
        say = width[gaps[rows]] * ease(np.minimum(share, 1 - share) / HANDOVER)
        local[rows[:, None], joints] = rot.slerp(local[rows[:, None], joints], arcs, say[:, None])


def _comfortable_way(turns: Array, aims: Array, outward: Array) -> Array:
    """Each turn, or the one the other way round if that keeps the arm from passing behind or through the body."""
    angles = rot.length(turns)
    ways = np.stack([turns, turns * (1 - 2 * np.pi / angles)])
    comfort = rot.apply(rot.exp(ways / 2), aims) @ rot.unit(outward + FORWARD - rot.UP)
    return np.where((comfort[1] - comfort[0])[:, None] > DETOUR_COST * 2 * (np.pi - angles), ways[1], ways[0])
