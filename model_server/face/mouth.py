"""Coarticulation: timed phones become overlapping weights of visemes.

Each phone dominates around its own time, and the weights are its share of all dominance (Cohen and Massaro 1993).
Sounds made by the tongue dominate little, so the vowels beside them show through, and rounded lips start early.
No shape may outweigh the one that sounds, which keeps quick speech readable.
Lips that must touch then overrule the rest, on a whole frame so that the touch is seen at any frame rate.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ..arrays import Array
from ..motion.easing import ease
from .visemes import SILENCE, VISEME_OF, VISEMES, Phone, phones_at

# Dominance, and the seconds over which it grows before the phone and fades after it.
DOMINANCE = {
    "sil": (1.0, 0.07, 0.05),
    "PP": (1.0, 0.04, 0.035),
    "FF": (1.0, 0.04, 0.035),
    "TH": (1.2, 0.045, 0.035),
    "DD": (0.7, 0.04, 0.035),
    "kk": (0.5, 0.04, 0.035),
    "CH": (1.6, 0.065, 0.05),
    "SS": (1.3, 0.05, 0.04),
    "nn": (0.6, 0.04, 0.035),
    "RR": (1.0, 0.06, 0.05),
    "aa": (1.0, 0.055, 0.055),
    "E": (1.0, 0.055, 0.055),
    "ih": (0.9, 0.055, 0.055),
    "oh": (1.3, 0.08, 0.065),
    "ou": (1.7, 0.085, 0.065),
}
GLIDES = {"ay": "iy", "ey": "iy", "oy": "iy", "aw": "uw", "ow": "uw"}
GLIDE_SHARE, SHORTEST_GLIDE = 0.35, 0.11
OPENNESS = {"ah": 0.7, "hh": 0.8}  # against the other phones of their visemes
TOUCH = {"PP": 1.0, "FF": 0.9}
RELEASE = {"p": 0.4, "b": 0.2}  # the share that is a puff of air, through lips that have parted already
TOUCH_SECONDS = 0.045  # for the lips to meet, and to part
LEAST_SHARE = 0.56  # of the shape that sounds, against any one other
INSET = 0.2  # the share at each end of a phone in which it does not yet dominate fully
SETTLE = 0.1  # seconds of a pause in which the mouth still relaxes
UNSEEN = 0.01


def viseme_weights(phones: list[Phone], stresses: Mapping[Phone, float], times: Array, scale: float = 1) -> Array:
    """(times, visemes) for increasing frame times. `scale` exaggerates all but the touches. Silence has no weight."""
    shapes, total = np.zeros((len(times), len(VISEMES))), np.full(len(times), 1e-3)
    for phone, amount in _targets(phones, stresses):
        strength, before, after = DOMINANCE[VISEMES[phone.viseme]]
        start, end = phone.start + INSET * phone.length, phone.end - INSET * phone.length
        if phone.viseme == SILENCE:
            start = min(phone.start + SETTLE, phone.middle)
            end, strength = max(phone.end - SETTLE, start), strength * min(phone.length / (2 * SETTLE), 1) ** 2
        near = slice(*times.searchsorted((start - 3 * before, end + 3 * after)))
        away = np.maximum((start - times[near]) / before, (times[near] - end) / after).clip(0)
        dominance = strength * np.exp(-(away**2))
        shapes[near, phone.viseme] += amount * dominance
        total[near] += dominance
    weights = (scale * shapes / total[:, None] - UNSEEN).clip(0, 1)
    _keep_readable(weights, np.where(times < phones[0].start, SILENCE, VISEME_OF[phones_at(phones, times)]))
    for name in ("FF", "PP"):
        viseme = VISEMES.index(name)
        touch = TOUCH[name] * _touches([phone for phone in phones if phone.viseme == viseme], times)
        weights *= 1 - touch[:, None]
        weights[:, viseme] += touch
    weights[:, SILENCE] = 0
    return weights


def _keep_readable(weights: Array, sounding: Array) -> None:
    """No shape outweighs the one that sounds: the excess goes over to that."""
    rows = np.flatnonzero(sounding != SILENCE)
    for _ in range(3):
        leaders = weights[rows].argmax(axis=1)
        both = weights[rows, leaders] + weights[rows, sounding[rows]]
        share = np.where(leaders == sounding[rows], 0.5, LEAST_SHARE)
        weights[rows, leaders], weights[rows, sounding[rows]] = both * (1 - share), both * share


def _targets(phones: Sequence[Phone], stresses: Mapping[Phone, float]) -> Iterator[tuple[Phone, float]]:
    """What the mouth aims at, and how far. It rests before and after the recording."""
    spoken = [phone for phone in phones if phone.viseme != SILENCE]
    edges = [-10.0, *(time for phone in spoken for time in (phone.start, phone.end)), phones[-1].end + 10]
    pauses = [Phone("sil", start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if end > start]
    for phone in (*spoken, *pauses):
        amount = OPENNESS.get(phone.name, 1) * (0.6 + 0.45 * stresses[phone] if phone in stresses else 0.9)
        if phone.name in GLIDES and phone.length >= SHORTEST_GLIDE:
            turn = phone.end - GLIDE_SHARE * phone.length
            yield Phone(phone.name, phone.start, turn), amount
            yield Phone(GLIDES[phone.name], turn, phone.end), 0.8 * amount
        else:
            yield phone, amount


def _touches(phones: Sequence[Phone], times: Array) -> Array:
    touch = np.zeros(len(times))
    for phone in phones:
        start, end = phone.start + 0.1 * phone.length, phone.end - RELEASE.get(phone.name, 0.1) * phone.length
        near = slice(*(times.searchsorted((start - TOUCH_SECONDS, end + TOUCH_SECONDS)) + np.array([-1, 1])).clip(0))
        if len(around := times[near]):
            frame = around[np.abs(around - (start + end) / 2).argmin()]
            away = np.maximum(min(start, frame) - around, around - max(end, frame))
            touch[near] = np.maximum(touch[near], ease(1 - away / TOUCH_SECONDS))
    return touch
