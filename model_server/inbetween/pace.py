"""Spacing: how the shot's time maps to the time of the predicted motion. The two agree at every key."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicHermiteSpline, PchipInterpolator

from ..arrays import Array
from ..motion.contacts import runs
from ..motion.direction import Timing
from .features import CONTACT_BINS

MOST_FAVOUR = 0.3  # of the gap, at its middle
SLOWEST_SWING = 0.9  # seconds that a step may keep a foot in the air
NEAREST_KEY = 1e-3  # seconds


@dataclass(frozen=True)
class Warp:
    start: float
    end: float
    curve: Callable[..., Array]  # from the share of the gap's time to the share of its motion, or its derivative


@dataclass(frozen=True)
class Pace:
    warps: Sequence[Warp] = ()  # applied in turn

    def __call__(self, times: Array) -> Array:
        """`times` are sorted."""
        paced = np.array(times, dtype=float)
        for warp in self.warps:
            inside, length = slice(*paced.searchsorted((warp.start, warp.end))), warp.end - warp.start
            paced[inside] = warp.start + length * warp.curve((paced[inside] - warp.start) / length)
        return paced

    def rates(self, times: Array) -> Array:
        """(gaps, 2) how fast the motion plays as it leaves each of the keys at `times`, and reaches the next."""
        rates = np.ones((len(times) - 1, 2))
        for warp in self.warps:
            first, last = times.searchsorted((warp.start, warp.end))
            rates[[first, last - 1], [0, 1]] *= warp.curve([0, 1], 1)
        return rates


def timed(timings: Sequence[Timing], keys: Array) -> Pace:
    """A timing that spans several gaps, since a key was added, eases at its outer keys and favours in each gap."""
    warps = []
    for timing in timings:
        inside = keys[(keys > timing.start - NEAREST_KEY) & (keys < timing.end + NEAREST_KEY)]
        for gap in range(len(inside) - 1):
            ease_out = timing.ease_out * (inside[gap] < timing.start + NEAREST_KEY)
            ease_in = timing.ease_in * (inside[gap + 1] > timing.end - NEAREST_KEY)
            warps.append(Warp(inside[gap], inside[gap + 1], spacing(ease_out, ease_in, timing.favour)))
    return Pace(warps)


def spacing(ease_out: float, ease_in: float, favour: float) -> CubicHermiteSpline:
    """A curve from (0, 0) to (1, 1) that never turns back. Favour alone leaves the speed at both keys as it is."""
    middle = float(np.clip(0.5 + MOST_FAVOUR * favour + (ease_in - ease_out) / 8, 0.1, 0.9))
    before, after = 2 * middle, 2 - 2 * middle
    slopes = 1 - ease_out, (1 + (ease_out + ease_in) / 4) * before * after, 1 - ease_in
    return CubicHermiteSpline((0, 0.5, 1), (0, middle, 1), np.minimum(slopes, 3 * np.array([before, 1, after])))


def brisk_steps(keys: Array, guides: Array, plan: Array, allowed: Array) -> list[Warp]:
    """Warps that keep the steps of a very slow gap at a walking pace, and spend the rest standing on both feet.

    `plan` is the footwork between the `guides`, which include the `keys`. `allowed` marks the keys' gaps to treat.
    """
    warps = []
    for gap in np.flatnonzero(allowed & (np.diff(keys) > 2 * SLOWEST_SWING)):
        first, last = guides.searchsorted(keys[gap : gap + 2])
        edges = np.interp(
            np.arange((last - first) * CONTACT_BINS + 1) / CONTACT_BINS, np.arange(len(guides)) - first, guides
        )
        down, spans = np.concatenate(plan[first:last], axis=1), np.diff(edges)
        given = spans.copy()
        # A foot that a key shows in the air is the animator's to time.
        for lift, land in (run for foot in down for run in runs(~foot) if run[0] and run[1] < len(spans)):
            given[lift:land] = spans[lift:land] * min(1, SLOWEST_SWING / spans[lift:land].sum())
        standing, saved = down.all(axis=0), spans.sum() - given.sum()
        if saved > 0 and standing.any():
            given[standing] *= 1 + saved / given[standing].sum()
            knots = np.r_[0, np.flatnonzero(np.diff(standing)) + 1, len(spans)]
            shares = (np.r_[0, np.cumsum(part)][knots] / spans.sum() for part in (given, spans))
            warps.append(Warp(keys[gap], keys[gap + 1], PchipInterpolator(*shares)))
    return warps
