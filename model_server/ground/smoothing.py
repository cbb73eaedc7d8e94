"""The smoothest curve that stays near a target and between bounds."""

import numpy as np
from scipy.linalg import solveh_banded

from ..arrays import Array

FIXED = 3000.0  # a pull that holds a sample on its target
SLACK = 0.3  # the least pull, which keeps the problem definite
# Bounds are springs that stiffen in turn. Starting soft finds where they touch in few rounds.
BOUND_PULLS = np.geomspace(15, FIXED, 10)
ROUNDS = 4


def smoothed(
    times: Array, target: Array, pull: Array | float, lower: Array | float = -np.inf, upper: Array | float = np.inf
) -> Array:
    """Minimises the integral of x''^2 + pull^4 (x - target)^2. `pull` is in radians a second: a low pass's corner.

    `target` is (samples,), or (samples, n) if there are no bounds. Where bounds cross, `upper` holds.
    """
    lower = np.minimum(lower, upper)
    if len(times) < 3:
        return np.clip(target, lower, upper)
    spans = np.gradient(times)
    bands, weights = _bending(times), np.maximum(pull, SLACK) ** 4 * spans

    def solve(more: Array | float, toward: Array | float) -> Array:
        system = bands.copy()
        system[-1] += weights + more
        return solveh_banded(system, (weights * target.T + more * toward).T, check_finite=False)

    curve = solve(0.0, 0.0)
    if ((curve >= lower) & (curve <= upper)).all():
        return curve
    for bound_pull in BOUND_PULLS:
        for _ in range(ROUNDS):
            allowed = np.clip(curve, lower, upper)
            touching = allowed != curve
            curve = solve(touching * bound_pull**4 * spans, allowed)
            if np.array_equal(touching, (curve < lower) | (curve > upper)):
                break
    return np.clip(curve, lower, upper)


def seconds_from(times: Array, marked: Array) -> Array:
    """How far each time is from the nearest marked one; a long time if none is."""
    marks = np.r_[times[0] - 1e3, times[marked], times[-1] + 1e3]
    after = marks.searchsorted(times)
    return np.minimum(marks[after] - times, times - marks[after - 1])


def _bending(times: Array) -> Array:
    """The upper bands of the integral of x''^2, for samples at any spacing."""
    before, after = np.diff(times)[:-1], np.diff(times)[1:]
    stencil = np.stack([1 / before, -1 / before - 1 / after, 1 / after]) / np.sqrt((before + after) / 2)
    bands, count = np.zeros((3, len(times))), len(before)
    for row in range(3):
        for column in range(row, 3):
            bands[2 - column + row, column : column + count] += stencil[row] * stencil[column]
    return bands
