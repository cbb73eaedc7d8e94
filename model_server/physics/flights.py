"""Which stretches off the ground are free flight. The rest is swimming, hovering, climbing or skimming the floor."""

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion.contacts import runs
from ..motion.motion import Motion
from .supports import Supports

# In leg lengths.
LEAP_CLEARANCE = 0.15  # feet that stay lower than this may be skimming an uneven floor
SMALL_CHANGE = 0.06
LARGEST_CHANGE = 6.0
# How far a path may stray from an arc, as a share of that arc's height, and still be meant as a jump.
ARC_LIKENESS = 0.25


def find_flights(motion: Motion, centre: Array, supports: Supports, gravity: float, leg: float) -> Array:
    """(frames,) whether nothing but gravity acts on the body, whose centre of mass is `centre`."""
    flying = np.zeros(len(motion), dtype=bool)
    clearance = (supports.points[..., 2].min(axis=(1, 2)) - supports.ground) / leg
    for start, stop in runs(supports.airborne):
        span = slice(max(start - 1, 0), stop + 1)
        times, heights = motion.times[span], centre[span, 2] / leg
        if len(times) < 3:
            continue
        drawn, stray = _arc(heights)
        needed = gravity / leg * (times[-1] - times[0]) ** 2 / 8
        highest = clearance[start:stop].max()
        nearly_right = abs(needed - drawn) + stray < SMALL_CHANGE + max(highest, 0) and needed < 2 * (
            drawn + LEAP_CLEARANCE
        )
        meant_as_jump = highest > LEAP_CLEARANCE and drawn > LEAP_CLEARANCE / 2 and stray < ARC_LIKENESS * drawn
        if meant_as_jump and needed - drawn > LARGEST_CHANGE:
            lasts = np.sqrt(8 * drawn * leg / gravity) * motion.fps
            raise PoiseError(
                f"The jump in {name_frames(motion, start, stop)} lasts too long: at this gravity a jump of its "
                f"height is in the air for {max(1, round(lasts))} frame(s). Shorten it, lower the scene's gravity, "
                "or leave it out of the range."
            )
        flying[start:stop] = nearly_right or meant_as_jump
    return flying


def name_frames(motion: Motion, start: int, stop: int) -> str:
    """The scene's numbers for these frames, `stop` excluded."""
    first, last = (round(motion.times[index] * motion.fps) for index in (start, stop - 1))
    return f"frame {first}" if first == last else f"frames {first} to {last}"


def _arc(heights: Array) -> tuple[float, float]:
    """How far the nearest parabola rises above its chord, and the path's RMS distance from it."""
    across = np.linspace(-1, 1, len(heights))
    parabola = np.polyfit(across, heights, 2)
    return float(-parabola[0]), float(np.std(heights - np.polyval(parabola, across)))
