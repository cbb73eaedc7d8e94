"""Putting fitted keys into a stretch of a curve, without changing how the rest of it plays."""

from collections.abc import Callable

import numpy as np

from ...model_server.arrays import Array
from .keys import (
    ALIGNED,
    BEZIER,
    FREE,
    HANDLE_TYPES,
    HANDLES,
    LINEAR,
    SAME_FRAME,
    frames_of,
    generated_keys,
    in_order,
    is_among,
    is_automatic,
    nearest,
)

Evaluate = Callable[[Array], Array]


def cut(keys: Array, frames: Array, evaluate: Evaluate) -> Array:
    """The same curve with a key on each of `frames`. `evaluate` gives its values."""
    for frame in frames[~is_among(frames, frames_of(keys))]:
        keys = keys.copy()
        after = int(np.searchsorted(frames_of(keys), frame))
        if after in (0, len(keys)):
            added = _extend(keys, after, frame, evaluate)
        elif keys["interpolation"][after - 1] == BEZIER:
            added = _subdivide(keys[after - 1 : after + 1], frame)
        else:
            added = _resample(keys[after - 1 : after + 1], frame, evaluate)
        keys = in_order(keys, added)
    return keys


def splice(keys: Array, kept: Array, frames: Array, values: Array, slopes: Array) -> Array:
    """Replace what lies between the first and last of `frames`, both of which `keys` has, by a fitted curve.

    The keys that `kept` marks are on `frames`. They take the new value, and keep their frame and type.
    """
    first, last = np.searchsorted(frames_of(keys), (frames[0] - SAME_FRAME, frames[-1] + SAME_FRAME))
    old = keys[first:last].compress(kept[first:last])
    is_new = np.ones(len(frames), dtype=bool)
    is_new[nearest(frames, frames_of(old))] = False
    inner = in_order(old, generated_keys(frames[is_new], values[is_new]))

    times = frames_of(inner)
    sample = nearest(frames, times)
    values, slopes, reach = values[sample], slopes[sample], (times[1:] - times[:-1]) / 3
    points, left, right = inner["co"], inner["handle_left"], inner["handle_right"]
    left[0, 1] += values[0] - points[0, 1]
    right[-1, 1] += values[-1] - points[-1, 1]
    points[:, 1] = values
    left[1:, 0], left[1:, 1] = times[1:] - reach, values[1:] - reach * slopes[1:]
    right[:-1, 0], right[:-1, 1] = times[:-1] + reach, values[:-1] + reach * slopes[:-1]
    inner["interpolation"][:-1] = BEZIER
    for name in HANDLE_TYPES:
        inner[name] = FREE
        inner[name][1:-1] = ALIGNED
    return inner if (first, last) == (0, len(keys)) else in_order(keys[:first], inner, keys[last:])


def extrapolate_like(keys: Array, evaluate: Evaluate) -> None:
    """Aim the outer handles of a linearly extrapolated curve along the lines that `evaluate` continues on."""
    first, last = frames_of(keys)[[0, -1]]
    rises = np.diff(evaluate(np.array([first - 100, first, last, last + 100])))[::2] / 100
    if keys["interpolation"][0] == LINEAR:  # it would follow the second key instead of its handle
        third = (keys["co"][1] - keys["co"][0]) / 3
        keys["handle_right"][0], keys["handle_left"][1] = keys["co"][0] + third, keys["co"][1] - third
        keys["interpolation"][0] = BEZIER
        freeze(keys, [1])
    keys["interpolation"][-1] = BEZIER
    keys["handle_left"][0], keys["handle_right"][-1] = keys["co"][0] - (1, rises[0]), keys["co"][-1] + (1, rises[1])
    freeze(keys, [0, -1])


def freeze(keys: Array, which: Array | list[int]) -> None:
    """Stop Blender from moving these keys' handles."""
    for name in HANDLE_TYPES:
        keys[name][which] = FREE


def drifted(wanted: Array, settled: Array) -> Array:
    """The keys whose automatic handles Blender has put somewhere other than wanted."""
    moved = [
        is_automatic(wanted[kind]) & ~np.isclose(wanted[handle], settled[handle], rtol=2e-7, atol=1e-7).all(axis=1)
        for handle, kind in zip(HANDLES, HANDLE_TYPES, strict=True)
    ]
    curved = wanted["interpolation"][:-1] == BEZIER  # other segments ignore their handles
    return (moved[0] & np.r_[False, curved]) | (moved[1] & np.r_[curved, False])


def _extend(keys: Array, after: int, frame: float, evaluate: Evaluate) -> Array:
    """A key on the straight line along which a curve continues past its ends."""
    added = generated_keys(np.array([frame]), evaluate(np.array([frame])))
    if len(keys) and after == 0:
        added["interpolation"] = LINEAR
    elif len(keys):
        keys["interpolation"][-1] = LINEAR
    return added


def _subdivide(pair: Array, frame: float) -> Array:
    """De Casteljau's split of a Bezier segment. The pair's inner handles are shortened in place."""
    points = np.array([pair["co"][0], pair["handle_right"][0], pair["handle_left"][1], pair["co"][1]], dtype=float)
    # Blender shortens a handle that reaches past the other key before it evaluates.
    for handle, key in ((1, 0), (2, 3)):
        excess = abs(points[handle, 0] - points[key, 0]) / (points[3, 0] - points[0, 0])
        points[handle] = points[key] + (points[handle] - points[key]) / max(excess, 1)
    low, high = 0.0, 1.0
    x0, x1, x2, x3 = points[:, 0].tolist()
    for _ in range(40):
        t = (low + high) / 2
        reached = (1 - t) ** 3 * x0 + 3 * t * (1 - t) * ((1 - t) * x1 + t * x2) + t**3 * x3
        low, high = (t, high) if reached < frame else (low, t)
    first = points[:-1] + t * np.diff(points, axis=0)
    second = first[:-1] + t * np.diff(first, axis=0)
    added = generated_keys(np.array([frame]), second[:1, 1] + t * (second[1, 1] - second[0, 1]))
    pair["handle_right"][0], pair["handle_left"][1] = first[0], first[2]
    added["handle_left"], added["handle_right"] = second
    freeze(pair, [0, 1])
    return added


def _resample(pair: Array, frame: float, evaluate: Evaluate) -> Array:
    """Keys that split a stepped or straight segment. Easings such as Bounce cannot be split, so they are sampled."""
    frames = np.array([frame])
    if pair["interpolation"][0] > BEZIER:
        start, end = frames_of(pair)
        whole = np.arange(np.floor(start + SAME_FRAME) + 1, end - SAME_FRAME)
        frames = np.union1d(frames, whole[~is_among(whole, frames)])
        pair["interpolation"][0] = LINEAR
    added = generated_keys(frames, evaluate(frames))
    added["interpolation"] = pair["interpolation"][0]
    return added
