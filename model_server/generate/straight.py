"""Keeping free travel on a line, and a loop that should not travel on its spot. Lengths are in leg lengths.

The network is told a straight course, but it only gives speeds, and their small errors add up to a curve.
"""

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.contacts import runs
from . import frames as layout

VEER_BLUR = 0.8  # seconds; a sway or a stagger that is quicker than this stays
# Leg lengths a second: of a loop that was meant to travel, and of a course that only keeps a heading.
DRIFT, STILL = 0.35, 0.1


def corrected(track: Array, change: Array) -> Array:
    """`change` is to the heading (frames, 1), which turns the steps with it, or else to the position (frames, 2)."""
    if change.shape[1] == 2:
        return track + np.pad(change, ((0, 0), (0, 1)))
    steps = layout.turned(np.diff(track[:, :2], axis=0), (change[1:, 0] + change[:-1, 0]) / 2)
    return np.c_[np.cumsum(np.r_[track[:1, :2], steps], axis=0), track[:, 2] + change[:, 0]]


def ways_of(course: Array, applies: Array) -> Array | None:
    """(frames, 2) the direction of a `course` that keeps its heading, where it `applies` and moves. None if nowhere."""
    velocity = layout.velocity_along(course)[:, :2]
    moves = applies & (rot.length(velocity)[:, 0] > STILL)
    return rot.unit(velocity) * moves[:, None] if moves.any() else None


def without_veer(track: Array, ways: Array) -> Array:
    """Each stretch keeps the heading that it starts with, and goes its `ways` (frames, 2) as seen from that.

    A way is a unit vector, or zero where the track is left alone.
    """
    for first, stop in runs(ways.any(axis=1)):
        rows, heading = slice(first, stop), track[first, 2:]
        around = (first, len(track) - stop), (0, 0)
        track = corrected(track, np.pad(_slow(heading - track[rows, 2:]), around, "edge"))
        ahead, steps = layout.turned(ways[rows], heading), np.diff(track[rows, :2], axis=0, prepend=track[[first], :2])
        strayed = np.cumsum(steps - ahead * (steps * ahead).sum(axis=1, keepdims=True), axis=0)
        track = corrected(track, np.pad(_slow(-strayed), around, "edge"))
    return track


def along(lap: Array, way: Array, heading: float, *, may_turn: bool) -> Array:
    """A lap that ends straight along `way`, as seen from `heading`. If it `may_turn`, that is its mean heading."""
    if may_turn:
        lap = corrected(lap, np.full((len(lap), 1), heading - lap[:-1, 2].mean()))
    ahead, travel = layout.turned(way, np.array(heading)), lap[-1, :2] - lap[0, :2]
    return corrected(lap, np.linspace(0, ahead * (ahead @ travel) - travel, len(lap)))


def without_drift(lap: Array) -> Array:
    """A lap that ends where it starts, unless it travels in earnest, as a cartwheel does."""
    if np.hypot(*(lap[-1] - lap[0])[:2]) > DRIFT * (len(lap) - 1) / layout.RATE:
        return lap
    return along(lap, np.zeros(2), 0, may_turn=False)


def _slow(misses: Array) -> Array:
    """From zero."""
    slow = layout.smoothed(misses, VEER_BLUR * layout.RATE)
    return slow - slow[0]
