"""Which gait suits a speed: how often the legs step, for how long each stands, and in what order."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.integrate import cumulative_trapezoid

from ...arrays import Array
from ...inbetween.blending import blurred, spread
from ...motion.contacts import runs
from .footing import Footing

# Speeds are in leg lengths a second.
TROT, GALLOP = 1.7, 3.8
# The same two where a gait is asked for. It still sets off and stops in a walk.
CHOSEN_CHANGES = {"walk": (np.inf, np.inf), "trot": (0.95, np.inf), "gallop": (0.95, 1.5)}
BEAT_SPEEDS = (0, 2.2, 4.2), (TROT, 40, 40)  # by gait, the least and the most
BRIEFEST_GAIT, DECISIVE = 1.2, 1.25  # seconds; and how far over its speed a briefer one must be
SPEEDS = (0, 0.15, 0.5, 1.1, 2.5, 5.5, 12, 40)
CADENCES = (0.35, 0.45, 0.78, 0.98, 1.5, 1.9, 2.5, 3.2)  # strides a second
DUTIES = (0.84, 0.8, 0.69, 0.62, 0.45, 0.3, 0.22, 0.2)  # the share of a stride for which a paw stands
MANY_LEGS_DUTY, FASTEST_CADENCE, LEAST_DUTY = 0.5, 4.0, 0.12
HURRY = (0.45, 0.6), (0.8, 1.0)  # by duty, how far a short sweep is made up by stepping faster
SLOW_DUTY = 0.3
BRISK, BRISK_TIME = 0.9, 1.0
CHANGE_TIME = 0.22  # seconds over which one gait becomes the next
# In strides, for a walk, a trot and a gallop: by how much a right leg follows the left, and a leg the one behind it.
ACROSS, ALONG = (0.5, 0.5, 0.14), (0.23, 0.5, 0.46)
SWEEPS = (1.0, 1.05, 1.25)  # of the creature's own
ALONG_MANY_LEGS = (0.42, 0.5, 0.5)  # alternate legs step together, with a ripple when slow


@dataclass(frozen=True, eq=False)
class Pattern:
    """Over the frames."""

    times: Array
    speeds: Array
    gaits: Array  # 0 in a walk, 1 in a trot or a biped's run, 2 in a gallop, and between those while it changes
    cadences: Array
    duties: Array
    sweeps: Array  # the farthest that the body goes over a planted paw, in the scene's units
    delays: Array  # (frames, legs) in strides, after the left hind leg

    @classmethod
    def of(cls, footing: Footing, times: Array, speeds: Array) -> "Pattern":
        is_many = footing.ranks.max(initial=0) > 1
        gallops = footing.creature.is_quadruped and footing.sprawl < 0.5
        steady = blurred(speeds, times, CHANGE_TIME / 2)
        # The first and last steps are as brisk as those of the walk.
        steady = np.maximum(steady, spread(np.minimum(steady, BRISK), times, BRISK_TIME))
        trot, gallop = CHOSEN_CHANGES[footing.gait] if footing.gait else (TROT, GALLOP)
        trots, is_gallop = (_lasting(steady, times, least) for least in (trot, gallop if gallops else np.inf))
        gaits = blurred(1.0 * (trots | is_gallop) + is_gallop, times, CHANGE_TIME)
        # A gait that was asked for keeps its own beat, at any speed.
        bounds = (np.interp(gaits, (0, 1, 2), one) for one in BEAT_SPEEDS)
        beat = np.clip(steady, *bounds) if footing.gait else steady
        duties = np.maximum(np.interp(beat, SPEEDS, DUTIES), MANY_LEGS_DUTY * is_many)
        sweeps = footing.sweep * np.interp(gaits, (0, 1, 2), SWEEPS)
        # Legs that cannot sweep as far as the speed asks step faster in a walk, and stand more briefly in a run.
        needed = steady * footing.unit / sweeps
        cadences = np.maximum(np.interp(beat, SPEEDS, CADENCES), needed * duties * np.interp(duties, *HURRY))
        cadences = np.minimum(cadences, FASTEST_CADENCE)
        duties = np.clip(cadences / np.maximum(needed, 1e-9), LEAST_DUTY, duties)
        across, along = (np.interp(gaits, (0, 1, 2), one) for one in (ACROSS, ALONG_MANY_LEGS if is_many else ALONG))
        delays = across[:, None] * (footing.sides < 0) + along[:, None] * footing.ranks
        return cls(times, speeds, gaits, cadences, duties, sweeps, delays)

    @cached_property
    def clock(self) -> Array:
        """Strides so far."""
        return cumulative_trapezoid(self.cadences, self.times, initial=0)

    def hastened(self, ratio: Array | float) -> "Pattern":
        """With that many times the strides. Longer ones sweep farther, and spend more of their time in the air."""
        shorter = np.minimum(ratio, 1) ** SLOW_DUTY
        return replace(
            self,
            cadences=self.cadences * ratio,
            duties=self.duties * shorter,
            sweeps=self.sweeps * shorter / np.minimum(ratio, 1),
        )


def _lasting(speeds: Array, times: Array, least: float) -> Array:
    """Where the speed is over `least`. No animal changes its gait for a stride or two, and the mix looks lame."""
    over = speeds > least
    for first, stop in runs(over):
        is_brief = first > 0 and stop < len(times) and times[stop] - times[first] < BRIEFEST_GAIT
        over[first:stop] = not is_brief or speeds[first:stop].max() > DECISIVE * least
    return over
