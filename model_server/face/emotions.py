"""The six emotions, and the tags on the timeline that ask for them."""

import re
from collections.abc import Iterable

import numpy as np

from ..arrays import Array
from ..motion.easing import ease

EMOTIONS = ("happy", "sad", "angry", "afraid", "surprised", "suspicious")
NEUTRAL = "neutral"
CHANGE_SECONDS = 0.35
_PART = re.compile(rf"({'|'.join((*EMOTIONS, NEUTRAL))})\s*(?:=?\s*([0-9]+\.?[0-9]*|\.[0-9]+)\s*(%?))?")


def read_tag(text: str, names: Iterable[str]) -> dict[str, float] | None:
    """The amounts in "happy", "sad 0.5" or "Ann: angry 40% + afraid". None if it is no tag, or is for another name."""
    name, _, tag = text.lower().rpartition(":")
    if name and name.strip() not in (one.lower() for one in names):
        return None
    amounts = {}
    for part in re.split("[+,]", tag):
        if not (found := _PART.fullmatch(part.strip())):
            return None
        amounts[found[1]] = min(float(found[2] or 1) / (100 if found[3] else 1), 1)
    return {emotion: amount for emotion, amount in amounts.items() if emotion != NEUTRAL}


def tagged(tags: Iterable[tuple[float, dict[str, float]]], times: Array) -> Array:
    """(times, emotions). Each (time, amounts) is reached at its time, and holds until the next one."""
    values = np.zeros((len(times), len(EMOTIONS)))
    for time, amounts in sorted(tags, key=lambda tag: tag[0]):
        share = ease(1 + (times - time) / CHANGE_SECONDS)[:, None]
        values += share * ([amounts.get(emotion, 0) for emotion in EMOTIONS] - values)
    return values


def blended(amounts: Array) -> Array:
    """Emotions that add up to more than one share the face."""
    amounts = amounts.clip(0, 1)
    return amounts / np.maximum(amounts.sum(axis=1, keepdims=True), 1)
