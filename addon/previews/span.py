"""Which frames previews cover."""

from typing import Any

import numpy as np

from ...model_server.arrays import Array

Span = tuple[float, float]  # the first and last frame
MOST_FRAMES = 1200  # that are read ahead, analysed, or shown by the ghost


def playing_span(scene: Any) -> Span:
    if scene.use_preview_range:
        return scene.frame_preview_start, scene.frame_preview_end
    return scene.frame_start, scene.frame_end


def window(span: Span, now: float, most: int = MOST_FRAMES) -> Span:
    """The part of a long span around `now`. It moves in strides, so that most frame changes leave it alone."""
    first, last = span
    if last - first <= most:
        return span
    stride = most // 4
    start = min(max(round(now / stride) * stride - most // 2, first), last - most)
    return start, start + most


def whole_frames(span: Span) -> Array:
    return np.arange(np.ceil(span[0]), np.floor(span[1]) + 1)


def nearest_first(frames: Array, now: float) -> list[float]:
    return frames[np.argsort(np.abs(frames - now), kind="stable")].tolist()
