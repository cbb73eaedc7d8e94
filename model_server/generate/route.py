"""From a path to a track: when the body is where on it, and which way it faces. Lengths are in leg lengths."""

import numpy as np

from ..arrays import Array
from ..inbetween.blending import through
from . import frames as layout
from .brief import Route

CORNER_BLUR, TURN_BLUR = 0.15, 0.25  # seconds
SAMPLES = 2000
OFF_PATH = 0.5  # a key at either end that is farther from the path's end than this joins it
KEY_REACH = 1.5  # seconds over which the way leaves the path for a key that lies beside it


def track_along(route: Route, times: Array, paces: Array, turns: Array, key_times: Array, key_places: Array) -> Array:
    """(frames, 3) from the path's start at the first of the even `times` to its end at the last.

    It goes at speeds in proportion to `paces`, and faces `turns` away from the way ahead unless the route tells.
    """
    points, is_end = route.points, np.abs(key_times[:, None] - times[[0, -1]]) < np.ptp(times) / len(times)
    first, last = (
        places[:1][np.hypot(*(places[:1] - end).T) > OFF_PATH]
        for places, end in ((key_places[is_end[:, 0]], points[0]), (key_places[is_end[:, 1]], points[-1]))
    )
    points = np.r_[first, points, last]
    lengths = np.r_[0, np.cumsum(np.hypot(*np.diff(points, axis=0).T))]

    def at(distances: Array) -> Array:
        return np.stack([np.interp(distances, lengths, column) for column in points.T], axis=1)

    effort = np.r_[0, np.cumsum(paces[1:] + paces[:-1])]
    effort /= effort[-1]
    inner = ~is_end.any(axis=1)
    shares = np.interp(key_times[inner], times, effort)
    marks = np.linspace(0, lengths[-1], SAMPLES)
    reached = _reached(at(marks), marks, key_places[inner], shares * lengths[-1])
    distances = np.interp(effort, np.r_[0, shares, 1], np.r_[0, reached, lengths[-1]])
    places = layout.smoothed(at(distances), CORNER_BLUR * layout.RATE)
    if len(key_times):
        free = np.r_[key_times - KEY_REACH, key_times + KEY_REACH]
        knots = np.union1d(key_times, free[np.abs(free[:, None] - key_times).min(axis=1) > 0.99 * KEY_REACH])
        misses = np.zeros((len(knots), 2))
        misses[knots.searchsorted(key_times)] = key_places - layout.resampled(places, times, key_times)
        places = places + through(knots, misses, np.clip(times, knots[0], knots[-1]))

    ahead = at(distances + 0.05) - at(distances - 0.05)
    if route.direction is not None:
        ahead, turns = np.broadcast_to(route.direction, ahead.shape), np.zeros(len(times))
    elif route.target is not None:
        ahead, turns = route.target - places, np.zeros(len(times))
    headings = np.unwrap(np.arctan2(ahead[:, 0], -ahead[:, 1]) + (turns if route.turn is None else route.turn))
    return np.c_[places, layout.smoothed(headings, TURN_BLUR * layout.RATE)]


def _reached(points: Array, marks: Array, places: Array, expected: Array) -> Array:
    """How far along each key is. Where the path passes it twice, the time of the key decides."""
    costs = np.hypot(*(points - places[:, None]).transpose(2, 0, 1)) + 0.05 * np.abs(marks - expected[:, None])
    return np.maximum.accumulate(marks[costs.argmin(axis=1)])
