"""Few Bezier keys that follow sampled channels to a tolerance.

Keys sit on samples and have one slope, with handles a third of the way to each neighbour. Time is
then linear along a segment, which makes it a cubic Hermite spline and the best slopes a tridiagonal
least-squares problem. All channels are solved as one such system.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import binary_opening

from ..arrays import Array

# The pull of a slope toward the samples' own, which keeps short segments from swinging between samples.
SLOPE_PRIOR = 0.01
LEVEL_PRIOR = 1e9
# A channel rests where it moves less than this share of its tolerance for this many steps.
REST_CHANGE, REST_STEPS = 1e-3, 3


@dataclass(frozen=True, eq=False)
class Fit:
    keyed: Array  # (channels, frames) which samples are keys
    slopes: Array  # (channels, frames) value per frame, at the keys


def fit_curves(
    frames: Array, values: Array, tolerances: Array, forced: Array | None = None, *, is_loop: bool = False
) -> Fit:
    """Keys for `values` (channels, frames) that miss no sample by more than its channel's tolerance.

    `tolerances` is (channels,), or (channels, frames) where some samples must be met more closely than others.
    `frames` increase, at any spacing. Both ends are keys, and so are the samples that `forced` marks.
    Where a channel rests, as a planted foot's control does, its curve is level. A loop ends at its first slope.
    """
    keyed = np.zeros(values.shape, dtype=bool) if forced is None else np.broadcast_to(forced, values.shape).copy()
    keyed[:, [0, -1]] = True
    slopes = np.zeros(values.shape)
    if len(frames) < 2 or not len(values):
        return Fit(keyed, slopes)

    limits = np.maximum(tolerances, 1e-9).reshape(len(values), -1)
    scale = limits.max(axis=1, keepdims=True)
    scaled, strictness = values / scale, np.broadcast_to(scale / limits, values.shape)
    resting, rest_edges = _rests(scaled)
    keyed |= rest_edges
    prior = np.where(resting, 0, np.gradient(scaled, frames, axis=1))
    weight = np.where(resting, LEVEL_PRIOR, SLOPE_PRIOR * np.median(np.diff(frames)) ** 2)
    if is_loop:
        moves = ~resting[:, [0, -1]].any(axis=1, keepdims=True)
        prior[:, [0, -1]], weight[:, [0, -1]] = moves * prior[:, [0, -1]].mean(axis=1, keepdims=True), LEVEL_PRIOR
    rows = np.arange(len(values))
    while len(rows):
        slopes[rows], splits = _refine(frames, scaled[rows], keyed[rows], prior[rows], weight[rows], strictness[rows])
        keyed[rows] |= splits
        rows = rows[splits.any(axis=1)]
    return Fit(keyed, slopes * scale)


def extremes(values: Array, heights: Array) -> Array:
    """(channels, frames) the peaks and troughs that a channel leaves by more than its height on both sides."""
    steps = np.diff(values, axis=1)
    rows, frames = np.nonzero(np.pad(steps[:, 1:] * steps[:, :-1] < 0, ((0, 0), (1, 1)), constant_values=True))
    levels, chosen = (values[rows, frames] / heights[rows]).tolist(), []
    for first, stop in pairwise([*np.flatnonzero(frames == 0).tolist(), len(frames)]):
        low, high, way = first, first, 0
        for place in range(first, stop):
            level = levels[place]
            low, high = (place if level < levels[low] else low), (place if level > levels[high] else high)
            if way >= 0 and level < levels[high] - 1:
                chosen += [high] * abs(way)
                low, way = place, -1
            elif way <= 0 and level > levels[low] + 1:
                chosen += [low] * abs(way)
                high, way = place, 1
    found = np.zeros(values.shape, dtype=bool)
    found[rows[chosen], frames[chosen]] = True
    return found


def _rests(values: Array) -> tuple[Array, Array]:
    """The samples at which a channel rests, and those among them where a rest starts or ends."""
    steps = binary_opening(np.abs(np.diff(values, axis=1)) < REST_CHANGE, np.ones((1, REST_STEPS), dtype=bool))
    padded = np.pad(steps, ((0, 0), (1, 1)))
    return padded[:, :-1] | padded[:, 1:], padded[:, :-1] ^ padded[:, 1:]


def _refine(
    frames: Array, values: Array, keyed: Array, prior: Array, weight: Array, strictness: Array
) -> tuple[Array, Array]:
    """The best slopes for these keys, and one more key for each segment that still misses by over 1."""
    times, samples = np.tile(frames, len(values)), values.ravel()
    keys, between = np.flatnonzero(keyed), np.flatnonzero(~keyed)
    segment = between - np.arange(len(between)) - 1
    left, right = keys[segment], keys[segment + 1]
    span = times[right] - times[left]
    u = (times[between] - times[left]) / span
    # A sample, less the segment with level ends, should equal out_share * left slope + in_share * right slope.
    rest = samples[between] - samples[left] - (samples[right] - samples[left]) * u * u * (3 - 2 * u)
    middle = u * (1 - u)
    out_share, in_share = span * middle * (1 - u), -span * middle * u

    def total(offset: int, terms: Array) -> Array:
        return np.bincount(segment + offset, terms, len(keys))

    pull = weight.ravel()[keys]
    bands = np.stack([total(1, out_share * in_share), pull + total(0, out_share**2) + total(1, in_share**2)])
    goal = pull * prior.ravel()[keys] + total(0, out_share * rest) + total(1, in_share * rest)
    solved = solveh_banded(bands, goal, check_finite=False)
    miss = np.abs(rest - out_share * solved[segment] - in_share * solved[segment + 1]) * strictness.ravel()[between]

    slopes, splits = np.zeros(values.shape), np.zeros(values.shape, dtype=bool)
    slopes.ravel()[keys] = solved
    splits.ravel()[between[_split_points(segment, miss, miss * middle)]] = True
    return slopes, splits


def _split_points(segment: Array, miss: Array, merit: Array) -> Array:
    """The index of the greatest `merit` in each segment that should be split."""
    if not len(segment):
        return segment
    is_first = np.diff(segment, prepend=-1) > 0
    starts, group = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    worst = np.maximum.reduceat(miss, starts)
    best = np.flatnonzero((worst > 1)[group] & (merit == np.maximum.reduceat(merit, starts)[group]))
    return best[np.diff(group[best], prepend=-1) > 0]
