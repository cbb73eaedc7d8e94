"""Keeping tails out of the ground, when a tool lowers or tilts the trunk."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ..arrays import Array
from ..creatures.creature import Creature
from ..creatures.gait.tails import chain_points
from ..motion import rotations as rot
from ..motion.motion import Motion

CLEARANCE = 0.08  # leg lengths, for the flesh around its bones
BLUR = 0.05  # seconds
STEEPEST = 0.8  # radians
NEAREST = 0.3  # of a tail's reach. Lifting it does little for what is nearer to its root


def with_tails_clear(
    body: Creature, source: Motion, levels: Array, moved: Motion, under: Callable[[Array], Array]
) -> Motion:
    """`moved` with each tail raised at its root, until it is as clear of the ground as in the `source`.

    `levels` (frames,) is the ground of the source, and `under` gives the new one at points (frames, n, 3).
    """
    local, blur = moved.local.copy(), BLUR * moved.fps
    for tail in body.chains_of("tail"):
        root, points = tail.joints[0], chain_points(body, tail, moved)[:, 1:]
        had = np.minimum(chain_points(body, tail, source)[:, 1:, 2] - levels[:, None], CLEARANCE * body.leg_length)
        arms = points - moved.positions[:, root, None]
        levers = np.maximum(np.hypot(arms[..., 0], arms[..., 1]), NEAREST * rot.length(arms).max(axis=1) + rot.TINY)
        angles = np.clip(((under(points) + had - points[..., 2]) / levers).max(axis=1), 0, STEEPEST)
        angles = gaussian_filter1d(maximum_filter1d(angles, 2 * round(2 * blur) + 1), blur, mode="nearest")
        parent = moved.rotations[:, tail.base]
        axes = rot.unit(rot.cross(arms[:, -1] + NEAREST * body.leg_length * parent[..., 1], rot.UP))
        local[:, root] = rot.inverse(parent) @ rot.exp(axes * angles[:, None]) @ parent @ local[:, root]
    return replace(moved, local=local)
