"""From a route whose points have times to a track. Lengths are in leg lengths."""

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from . import frames as layout
from .brief import Route
from .route import TURN_BLUR

MOVING = 0.15  # leg lengths a second, below which a way has no direction
STOP_BLUR = 0.2  # seconds


def track_through(route: Route, times: Array, travels: Array, turns: Array, heading: float) -> Array:
    """(frames, 3) at the even `times`. Before and after the route it goes straight on, in the frames that `travels`.

    Where the route gives no heading it faces `turns` away from the way ahead, or `heading` if it never moves.
    """
    assert route.times is not None and route.headings is not None
    curve, within = PchipInterpolator(route.times, route.points), np.clip(times, *route.times[[0, -1]])
    going = gaussian_filter1d(travels.astype(float), STOP_BLUR * layout.RATE, mode="nearest")
    spent = np.cumsum(going) * (times[1] - times[0])
    places = curve(within) + curve(within, 1) * (spent - np.interp(within, times, spent))[:, None]
    ahead = np.gradient(places, times, axis=0)
    headings = np.full(len(times), heading)
    if (moves := np.hypot(*ahead.T) > MOVING).any():
        own = np.unwrap(np.arctan2(ahead[moves, 0], -ahead[moves, 1]) + turns[moves])
        headings = layout.smoothed(np.interp(times, times[moves], own), TURN_BLUR * layout.RATE)
    if (is_given := ~np.isnan(route.headings)).any():
        at = route.times[is_given]
        headings = headings + np.interp(times, at, np.unwrap(route.headings[is_given] - np.interp(at, times, headings)))
    return np.c_[places, headings]
