"""What the generator is told at each token about keys, travel and footfalls. All zeros says nothing.

Training and inference share this code. Arrays have a leading axis of windows.
"""

import numpy as np

from ..arrays import Array
from ..inbetween.features import PART_OF_VECTOR, PARTS, VECTORS
from .codec import PATCH
from .frames import POSE, RATE, velocity_along

NEARNESS = np.array([0.1, 0.35, 1.2], dtype=np.float32)  # seconds over which a key's nearness fades
KEY_CUES = 2 * (3 * VECTORS + PARTS * len(NEARNESS))
TRAVEL_CUES, FOOTFALL_CUES = 5, 2 * PATCH
CUES = KEY_CUES + TRAVEL_CUES + FOOTFALL_CUES
KEYS, TRAVEL, FOOTFALLS = slice(0, KEY_CUES), slice(KEY_CUES, -FOOTFALL_CUES), slice(-FOOTFALL_CUES, None)
_POSE_SCALE, _TRAVEL_SCALE = 2.5, np.array([1.5, 1.0, 0.8], dtype=np.float32)


def key_cues(poses: Array, is_key: Array, centre: Array, times: Array | None = None) -> Array:
    """(windows, tokens, KEY_CUES): for each body part, its last key and its next one, and how near they are.

    `poses` (windows, frames, VECTORS, 3) are seen from their own track, and count where `is_key` (windows, frames,
    PARTS) holds. `times` (frames,) gives the exact times of keys that lie between frames.
    """
    windows, count = is_key.shape[:2]
    frames = np.arange(count)
    times = frames / RATE if times is None else times
    middles = (frames[::PATCH] + (PATCH - 1) / 2) / RATE
    last = np.maximum.accumulate(np.where(is_key, frames[:, None], -1), axis=1)[:, PATCH // 2 - 1 :: PATCH]
    coming = np.minimum.accumulate(np.where(is_key, frames[:, None], count)[:, ::-1], axis=1)[:, ::-1]
    cues = []
    for nearest in (last, coming[:, PATCH // 2 :: PATCH]):
        at = np.clip(nearest, 0, count - 1)
        away = np.abs(times[at] - middles[:, None]).astype(np.float32)
        nearness = np.exp(-away[..., None] / NEARNESS) * (at == nearest)[..., None]
        keyed = poses[np.arange(windows)[:, None, None], at[..., PART_OF_VECTOR], np.arange(VECTORS)]
        keyed = (keyed - centre[POSE].reshape(VECTORS, 3)) * (_POSE_SCALE * nearness[..., PART_OF_VECTOR, -1:])
        cues += [keyed.reshape(*at.shape[:2], -1), 2 * nearness.reshape(*at.shape[:2], -1)]
    return np.concatenate(cues, axis=-1, dtype=np.float32)


def travel_cues(track: Array, on_path: Array, between_keys: Array) -> Array:
    """(windows, tokens, TRAVEL_CUES) from a track (windows, frames, 3).

    In the frames `on_path` the body follows it. In those `between_keys` it is only the straight way from key to key.
    """
    velocity = velocity_along(track) * _TRAVEL_SCALE * (on_path | between_keys)[..., None]
    cues = np.concatenate([velocity, on_path[..., None], between_keys[..., None]], axis=-1, dtype=np.float32)
    return 2 * cues.reshape(len(cues), -1, PATCH, TRAVEL_CUES).mean(axis=2)


def footfall_cues(contacts: Array, is_known: Array) -> Array:
    """(windows, tokens, FOOTFALL_CUES) from contacts (windows, frames, foot) between 0 and 1."""
    return (1.5 * (2 * contacts - 1) * is_known).reshape(len(contacts), -1, FOOTFALL_CUES).astype(np.float32)
