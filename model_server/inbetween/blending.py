"""Ways to ease a correction in and out over frames at any spacing."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
from scipy.interpolate import PchipInterpolator

from ..arrays import Array


def through(knots: Array, values: Array, times: Array) -> Array:
    """A smooth curve through the values that overshoots none, and is level at both ends."""
    return PchipInterpolator(np.r_[knots[0] - 1, knots, knots[-1] + 1], np.r_[values[:1], values, values[-1:]])(times)


def spread(needed: Array, times: Array, seconds: float) -> Array:
    """The least curve above `needed` (frames, ...), which is not negative, that falls off like a bell this wide."""
    result = needed.copy()
    for apart, bell in _bells(times, seconds, needed.ndim):
        result[apart:] = np.maximum(result[apart:], needed[:-apart] * bell)
        result[:-apart] = np.maximum(result[:-apart], needed[apart:] * bell)
    return result


def blurred(values: Array, times: Array, seconds: float) -> Array:
    """(frames, ...) under a Gaussian this wide."""
    total, weight = values.copy(), np.ones(values.shape)
    for apart, bell in _bells(times, seconds, values.ndim):
        for here, there in permutations((slice(apart, None), slice(-apart))):
            total[here] += values[there] * bell
            weight[here] += bell
    return total / weight


def _bells(times: Array, seconds: float, dimensions: int) -> Iterator[tuple[int, Array]]:
    """Each number of frames that is near enough to matter, and the bell's height between frames that far apart."""
    for apart in range(1, len(times)):
        bell = np.exp(-0.5 * ((times[apart:] - times[:-apart]) / seconds) ** 2)
        if bell.max() < 0.01:
            break
        yield apart, bell.reshape(-1, *[1] * (dimensions - 1))


def marked_around(marked: Array) -> tuple[Array, Array]:
    """For each frame, the last marked one up to it and the first from it on. Both ends count as marked."""
    rows = np.arange(len(marked))
    return np.maximum.accumulate(rows * marked), np.minimum.accumulate(np.where(marked, rows, rows[-1])[::-1])[::-1]


def from_marked(times: Array, marked: Array) -> Array:
    """(frames,) seconds to the nearest marked frame."""
    before, after = marked_around(marked)
    return np.minimum(times - times[before], times[after] - times)


def from_nearest(times: Array, knots: Array) -> Array:
    """(frames,) seconds to the nearest of the sorted `knots`. It is infinite if there are none."""
    knots = np.r_[-np.inf, knots, np.inf]
    after = knots.searchsorted(times)
    return np.minimum(knots[after] - times, times - knots[after - 1])


def bridged(values: Array, times: Array, known: Array, seconds: float) -> Array:
    """`values` (frames, axes) on the `known` frames. Between those they go on at their speed, and die away."""
    result = np.where(known[:, None], values, 0.0)
    before, after = marked_around(known)
    reach = np.clip(times[after] - times[before], 1e-9, seconds)
    for edge, inward in ((before, -1), (after, 1)):
        inner = np.clip(edge + inward, 0, len(times) - 1)
        apart = np.where(known[inner] & (inner != edge), np.abs(times[edge] - times[inner]), np.inf)
        rise = (values[edge] - np.where(known[inner, None], values[inner], 0)) * (reach / apart)[:, None]
        share = np.minimum(np.abs(times - times[edge]) / reach, 1)[:, None]
        result += ~known[:, None] * (1 - share) ** 2 * (values[edge] * (1 + 2 * share) + rise * share)
    return result
