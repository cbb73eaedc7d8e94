"""Blinks, eye darts, and accents of the brows and the head: seeded rules that follow the phrases and stresses.

Times are those of the frames, in seconds from the start of the speech. Angles are in degrees, left and up.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..motion.easing import ease
from .prosody import Prosody

BLINK_CLOSING, BLINK_OPENING = 0.08, 0.16
BLINK_GAP, LEAST_BLINK_GAP = 4.0, 1.1
DART_SECONDS = 0.05
NOD, SWAY = 3.2, 2.2


def blinks(prosody: Prosody, times: Array, length: float, rate: float, random: np.random.Generator) -> Array:
    """From open at 0 to shut at 1. People blink where a phrase ends, and otherwise every few seconds."""
    lids = np.zeros(len(times))
    if not rate:
        return lids
    pauses = [phrase.end for phrase in prosody.phrases if random.random() < 0.75 * rate]
    last, due = -np.inf, random.uniform(0.15, 0.8) * BLINK_GAP / rate
    while True:
        soonest = last + LEAST_BLINK_GAP / max(rate, 1)
        last = next((pause for pause in pauses if soonest < pause < due + LEAST_BLINK_GAP + 0.4), max(due, soonest))
        if last > length:
            return lids
        shut = times[np.abs(times - last).argmin()]
        lids = np.maximum(lids, _pulse(times, shut, BLINK_CLOSING, 0.02, BLINK_OPENING))
        due = last + random.uniform(0.55, 1.45) * BLINK_GAP / rate


def gaze(prosody: Prosody, times: Array, length: float, random: np.random.Generator) -> Array:
    """(times, 2). The eyes dart over the listener's face, and often look away while a long phrase begins."""
    darts, time = [], random.uniform(0.2, 0.8)
    while time < length - 0.3:
        darts.append((time, random.uniform(-1, 1, 2) * (2.8, 1.6)))
        time += random.uniform(0.45, 1.6)
    for phrase in prosody.phrases:
        if phrase.end - phrase.start > 1.5 and random.random() < 0.5:
            away, back = phrase.start, phrase.start + random.uniform(0.5, 1.0)
            aside = np.array([random.choice((-1, 1)) * random.uniform(6, 11), random.uniform(-5, 4)])
            darts = [dart for dart in darts if not away - 0.3 < dart[0] < back + 0.3]
            darts += [(away, aside), (back, np.zeros(2))]
    darts = [*sorted(darts, key=lambda dart: dart[0]), (length, np.zeros(2))]
    return _moves(times, [(time, DART_SECONDS, place) for time, place in darts], 2)


def brows(prosody: Prosody, times: Array, random: np.random.Generator) -> Array:
    """They rise just ahead of the strongest stresses, and at the end of a question."""
    raised, last = np.zeros(len(times)), -np.inf
    for accent in prosody.accents:
        if accent.time - last > 1.2 and random.random() < 2.5 * (accent.strength - 0.45):
            pulse = _pulse(times, accent.time - 0.04, 0.16, random.uniform(0.08, 0.3), 0.32)
            raised, last = np.maximum(raised, accent.strength * pulse), accent.time
    for phrase in (phrase for phrase in prosody.phrases if phrase.rises):
        raised = np.maximum(raised, 0.9 * _pulse(times, phrase.end - 0.2, 0.2, 0.25, 0.3))
    return raised


def head(prosody: Prosody, times: Array, length: float, random: np.random.Generator) -> Array:
    """(times, 3) turn, lift and tilt. It lifts before a stress and dips on it, and takes a new attitude by phrase."""
    attitudes = []
    for phrase in prosody.phrases:
        for time in np.arange(phrase.start - 0.1, phrase.end - 0.7, 2.2):
            attitudes.append((time, 0.7, random.uniform(-1, 1, 3) * (SWAY, 0.4 * SWAY, 0.8 * SWAY)))
    attitudes = [one for one in attitudes if one[0] < length - 1.2]
    angles = _moves(times, [*attitudes, (length - 0.5, 0.6, np.zeros(3))], 3)
    for accent in prosody.accents:
        size = NOD * accent.strength**2 * random.uniform(0.8, 1.4)
        lift, dip = _pulse(times, accent.time - 0.17, 0.22, 0, 0.2), _pulse(times, accent.time + 0.05, 0.2, 0, 0.4)
        angles += size * (np.outer(dip, (random.uniform(-0.3, 0.3), -1, 0)) + np.outer(lift, (0, 0.4, 0)))
    return angles


def _pulse(times: Array, peak: float, rise: float, hold: float, fall: float) -> Array:
    return ease(np.minimum(1 + (times - peak) / rise, 1 - (times - peak - hold) / fall))


def _moves(times: Array, moves: Sequence[tuple[float, float, Array]], size: int) -> Array:
    """From zero, through each (start, seconds, place) in turn."""
    values, before = np.zeros((len(times), size)), np.zeros(size)
    for start, seconds, place in moves:
        values += np.outer(ease((times - start) / seconds), place - before)
        before = place
    return values
