"""What of the hips' way over the ground is sway, and no travel."""

import numpy as np

from ..arrays import Array
from ..inbetween.blending import bridged
from ..motion import rotations as rot
from ..motion.loops import Loop
from ..motion.motion import Motion
from . import frames as layout

BLUR, HOLD_REACH = 0.3, 0.6  # seconds
WIDEST, STRAIGHT_LAP = 0.15, 0.35  # leg lengths: of any sway, and of a loop's from the line that it counts as keeping
LEAST_TURN = np.radians(2)


def sway_of(motion: Motion, leg: float, start: Array, is_held: Array) -> Array:
    """(frames, 3) level, and zero on the held frames. What is left of a straight loop has one velocity.

    If the motion begins near `start`, the travel begins exactly there.
    """
    times, places = motion.times, motion.root[:, :2]
    sway = places - places[0] - np.outer((times - times[0]) / np.ptp(times), places[-1] - places[0])
    loop = Loop.find(motion, leg, 0)
    if loop is None or abs(loop.turn) > LEAST_TURN or rot.length(sway).max() > STRAIGHT_LAP * leg:
        even = np.linspace(times[0], times[-1], len(times))
        steady = layout.smoothed(layout.resampled(places, times, even), BLUR / (even[1] - even[0]))
        sway = WIDEST * leg * np.tanh((places - layout.resampled(steady, even, times)) / (WIDEST * leg))
    if np.hypot(*(aside := places[0] - start[:2])) < WIDEST * leg:
        sway = sway + aside
    return np.pad(sway - bridged(sway * is_held[:, None], times, is_held, HOLD_REACH), ((0, 0), (0, 1)))
