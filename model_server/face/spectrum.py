"""What the viseme network hears: a mel spectrum every 10 ms, relative to the voice around it."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft
from scipy.ndimage import uniform_filter1d

from ..arrays import Array

RATE, HOP, WINDOW, TRANSFORM = 16000, 160, 400, 512
STEP = HOP / RATE
BANDS, LOWEST, HIGHEST = 56, 70.0, 7600.0
VOICE_STEPS = 500  # the stretch over which a voice's level and colour are averaged
FLOOR = 3e-8  # of the recording's power
WHOLE_SHARE = 0.03
BLOCK = 4096


def times_of(count: int) -> Array:
    """The middle of each step, in seconds."""
    return (np.arange(count) + 0.5) * STEP


def windows(samples: Array, length: int) -> Array:
    """(steps, length) a view of the samples around the middle of each step."""
    padded = np.pad(samples, ((length - HOP) // 2, length))
    return sliding_window_view(padded, length)[::HOP][: -(-len(samples) // HOP)]


def band_powers(samples: Array) -> Array:
    """(steps, BANDS) of mono samples at `RATE`."""
    samples = np.asarray(samples, np.float32)
    cuts = windows(np.r_[samples[:1] * 0, samples[1:] - np.float32(0.97) * samples[:-1]], WINDOW)
    taper = np.hanning(WINDOW).astype(np.float32)
    blocks = (rfft(cuts[start : start + BLOCK] * taper, TRANSFORM) for start in range(0, len(cuts), BLOCK))
    return np.concatenate([(block.real**2 + block.imag**2) @ _bands() for block in blocks])


def features(powers: Array) -> Array:
    """Log powers (..., steps, BANDS) less those of the loud steps nearby, which takes out level and microphone."""
    total = powers.sum(axis=-1, keepdims=True) + np.float32(1e-20)
    weights = total**0.4
    weights /= weights.mean(axis=-2, keepdims=True)
    logs = np.log(powers + FLOOR * (weights * total).mean(axis=-2, keepdims=True))

    def nearby(values: Array) -> Array:
        # The whole recording's share keeps the hiss of a long pause from being raised to the level of speech.
        local = uniform_filter1d(values, VOICE_STEPS, axis=-2, mode="reflect")
        return local + WHOLE_SHARE * values.mean(axis=-2, keepdims=True)

    return np.maximum(logs - nearby(weights * logs) / nearby(weights), -12) / 3 + 0.5


def band_centres() -> Array:
    return _edges()[1:-1]


def _edges() -> Array:
    return np.geomspace(LOWEST + 700, HIGHEST + 700, BANDS + 2) - 700


@lru_cache
def _bands() -> Array:
    hertz, edges = np.fft.rfftfreq(TRANSFORM, 1 / RATE), _edges()
    return np.array([np.interp(hertz, edges[band : band + 3], (0, 1, 0)) for band in range(BANDS)], np.float32).T
