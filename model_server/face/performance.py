"""A whole performance as cues: named curves from 0 to 1 that any face can be wired to."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..motion.easing import ease
from . import liveliness
from .cues import FULL_LOOK, LOOKS, SPOKEN
from .emotions import EMOTIONS, blended
from .mouth import viseme_weights
from .prosody import Prosody, prosody_of
from .speech import Speech
from .visemes import VISEMES

MARGIN = 0.25  # seconds before and after, in which the face leaves its rest and returns
# How each emotion carries the head: turn, lift and tilt in degrees.
CARRIAGE = np.array([(0, 2, 2), (0, -6, 2), (0, -4, 0), (2, -2, 0), (0, 3, 0), (6, -3, -2)])


@dataclass(frozen=True)
class Manner:
    """1 is the usual amount of each, and 0 none."""

    intensity: float = 1.0
    blinks: float = 1.0
    eyes: float = 1.0
    brows: float = 1.0
    head: float = 1.0
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Performance:
    cues: dict[str, Array]
    head: Array  # (times, 3) turn to the left, lift and tilt to the right, in degrees
    speaking: Array  # 1 during phrases, and easing to 0 around them
    prosody: Prosody


def presence(times: Array, length: float) -> Array:
    """1 from 0 to `length`, and 0 beyond the margins."""
    return ease(1 + np.minimum(times, length - times) / MARGIN)


def perform(speech: Speech | None, times: Array, length: float, emotions: Array, manner: Manner) -> Performance:
    """`times` are the frames', in seconds from the start, and `emotions` is (times, emotions).

    The speech is stretched to last `length` seconds. Without one, the face only listens.
    """
    prosody, cues = Prosody(), dict.fromkeys(SPOKEN, np.zeros(len(times)))
    if speech:
        pace = length / speech.length
        prosody, phones = prosody_of(speech).stretched(pace), [phone.stretched(pace) for phone in speech.phones]
        weights = viseme_weights(phones, dict(prosody.stresses), times, manner.intensity)
        cues = {name: weights[:, VISEMES.index(name)] for name in SPOKEN}
    # Each part has its own random numbers, so that changing one leaves the others as they were.
    for_lids, for_eyes, for_brows, for_head = (np.random.default_rng([manner.seed, part]) for part in range(4))
    emotions, present = blended(emotions), presence(times, length)
    head = manner.head * (liveliness.head(prosody, times, length, for_head) + emotions @ CARRIAGE)
    # The eyes stay on the listener while the head moves.
    darts = manner.eyes * liveliness.gaze(prosody, times, length, for_eyes)
    look = (darts - bool(manner.eyes) * head[:, :2]) / FULL_LOOK
    cues |= zip(EMOTIONS, emotions.T, strict=True)
    cues |= zip(LOOKS, (look[:, 0], -look[:, 0], look[:, 1], -look[:, 1]), strict=True)
    cues["brows"] = manner.brows * liveliness.brows(prosody, times, for_brows) * (1 - 0.7 * cues["angry"])
    cues = {name: values.clip(0, 1) * (1 if name in SPOKEN else present) for name, values in cues.items()}
    cues["blink"] = liveliness.blinks(prosody, times, length, manner.blinks, for_lids)
    speaking = np.zeros(len(times))
    for phrase in prosody.phrases:
        speaking = np.maximum(speaking, presence(times - phrase.start, phrase.end - phrase.start))
    return Performance(cues, head * present[:, None], speaking, prosody)
