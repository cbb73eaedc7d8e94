"""Keeping tails out of the ground."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..inbetween.blending import spread
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..rigs.humanoid import FORWARD
from .creature import Chain, Creature

CLEARANCE = 0.06  # leg lengths, for the flesh around its bones
SHARE = 0.6  # of the lift that is still needed, which each joint takes
EASING = 0.08  # seconds


def chain_points(creature: Creature, chain: Chain, motion: Motion) -> Array:
    """(frames, joints + 1, 3) its joints and its tip."""
    joints, last = motion.positions[:, chain.joints], chain.joints[-1]
    tip = joints[:, -1] + motion.rotations[:, last] @ creature.tips.get(last, np.zeros(3))
    return np.concatenate([joints, tip[:, None]], axis=1)


def with_tails_clear(
    creature: Creature,
    motion: Motion,
    floors: Array,
    plain: Motion,
    freedom: Array | float = 1.0,
    under: Callable[[Array], Array] | None = None,
) -> Motion:
    """Each tail bent up, from its root outward, wherever it would sink into the `floors` (frames,).

    It may be as low as it is in `plain`. `freedom` (frames,) is from 0 where nothing may change to 1. If `motion` has
    other ground than `plain`, `under` gives its heights at points (frames, n, 3).
    """
    for tail in creature.chains_of("tail"):
        points, turns = chain_points(creature, tail, motion), motion.rotations[:, (tail.base, *tail.joints)]
        had = chain_points(creature, tail, plain)[..., 2] - floors[:, None]
        lowest = (under(points) if under else floors[:, None]) + np.minimum(had, CLEARANCE * creature.leg_length)
        if (points[..., 2] >= lowest).all():
            continue
        backward = -rot.about_z(rot.heading(turns[:, 0])) @ FORWARD
        for place in range(len(tail.joints)):
            arms = points[:, place + 1 :] - points[:, place, None]
            lengths = np.maximum(rot.length(arms)[..., 0], rot.TINY)
            wanted = (lowest[:, place + 1 :] - points[:, place, None, 2]) / lengths
            needed = (
                (np.arcsin(wanted.clip(-1, 1)) - np.arcsin((arms[..., 2] / lengths).clip(-1, 1))).max(axis=1).clip(0)
            )
            # The joints share the bend, so that it lies along the floor in a curve.
            angles = spread(needed, motion.times, EASING) * freedom * max(SHARE, 1 / (len(tail.joints) - place))
            axes = rot.unit(rot.cross(rot.unit(arms[:, -1]) + 0.3 * backward, rot.UP))
            lift = rot.exp(axes * angles[:, None])[:, None]
            points[:, place + 1 :] = points[:, place, None] + rot.apply(lift, arms)
            turns[:, place + 1 :] = lift @ turns[:, place + 1 :]
        local = motion.local.copy()
        local[:, tail.joints] = rot.inverse(turns[:, :-1]) @ turns[:, 1:]
        motion = replace(motion, local=local)
    return motion
