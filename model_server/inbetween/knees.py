"""Legs that reach their ankles without the knees popping.

Near full stretch a millimetre of reach is degrees of knee. There the knee keeps the bend that the network gave it,
and the millimetres go to the hips' height, or to a foot that is in the air.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.easing import ease
from ..motion.limb_ik import reach, straight_lengths
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from .blending import blurred, spread

STRAIGHT = (0.95, 1.0)  # shares of the leg's length between which the network's knee takes over
STRAIGHTEST = 0.995
SAY = 0.7  # of the network's knee, in a straight leg
MOST_DIP, MOST_GIVE = 0.15, 0.03  # leg lengths
DIP_BLUR, SINK_BLUR = 0.07, 0.05  # seconds


def on_feet(body: Humanoid, motion: Motion, points: Array, stance: Array, from_key: Array) -> Motion:
    """`motion` moved so that the middle of its thighs and its ankles are at `points` (frames, 3, 3).

    `stance` (frames, foot) is how firmly each is planted, and `from_key` the seconds to the nearest key.
    """
    thighs = motion.positions[:, [leg.upper for leg in body.legs]]
    full = straight_lengths(motion, body.legs)
    meant = rot.length(thighs - motion.positions[:, body.feet])[..., 0] / full
    shift, ankles = points[:, 0] - thighs.mean(axis=1), points[:, 1:]
    legs = thighs + shift[:, None] - ankles
    lengths = rot.length(legs)[..., 0]

    say = SAY * ease(np.interp(lengths / full, STRAIGHT, (0, 1)))
    bend = _bend(lengths / full) * (1 - say) + _bend(meant) * say
    wanted = np.sqrt(1 - bend**2) * full
    give = MOST_GIVE * body.leg_length
    excess = give * np.tanh((np.minimum(lengths, full) - wanted) / give)
    upright = np.maximum(legs[..., 2] / np.maximum(lengths, rot.TINY), 0)
    weights = stance * (say + 0.02) * upright
    sink = (weights * excess).sum(axis=1) / ((weights * upright).sum(axis=1) + 0.02)
    sink = blurred(sink, motion.times, SINK_BLUR) * np.tanh(from_key / SINK_BLUR)
    legs[..., 2] -= sink[:, None]

    # Whatever is left, a planted foot must be reached.
    longest = np.maximum(meant, STRAIGHTEST) * full
    level = np.maximum(longest**2 - (legs[..., :2] ** 2).sum(axis=2), 0)
    needed = np.clip(
        ((legs[..., 2] - np.sqrt(level)) * np.minimum(2 * stance, 1)).max(axis=1), 0, MOST_DIP * body.leg_length
    )
    dip = spread(needed, motion.times, DIP_BLUR)
    dip = np.maximum(dip * np.tanh(from_key / DIP_BLUR), needed * np.tanh(3 * from_key / DIP_BLUR))
    legs[..., 2] -= dip[:, None]
    shift[:, 2] -= sink + dip
    ankles = ankles + rot.unit(legs) * ((1 - stance) * np.maximum(rot.length(legs)[..., 0] - wanted, 0))[..., None]
    return reach(replace(motion, root=motion.root + shift), body.legs, ankles)


def _bend(extension: Array) -> Array:
    """How far the knee is off the line from hip to ankle, in thigh lengths."""
    return np.sqrt(np.maximum(1 - extension**2, 0))
