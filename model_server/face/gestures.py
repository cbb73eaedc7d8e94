"""When to play which gesture, so that its stroke lands on a stressed syllable."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .prosody import Accent

OVERLAP = 0.15  # the share of a gesture's way back in which the next may begin
LONGEST_REST = 4.0  # seconds between gestures, at the lowest rate


@dataclass(frozen=True)
class Gesture:
    length: float  # seconds
    stroke: float  # seconds from its start


@dataclass(frozen=True)
class Beat:
    gesture: int
    start: float


def stroke_of(values: Array) -> int:
    """The first row of (frames, channels) that comes near the pose farthest from the first one, at its peak."""
    distance = np.linalg.norm(values - values[0], axis=1)
    frame = int((distance >= 0.9 * distance.max()).argmax())
    while frame + 1 < len(distance) and distance[frame + 1] > distance[frame] * 1.001:
        frame += 1
    return frame


def schedule(accents: Sequence[Accent], gestures: Sequence[Gesture], rate: float, seed: int) -> list[Beat]:
    """The strongest stresses choose first, each the gesture used least nearby that fits. `rate` is 0 to 1."""
    random, rest = np.random.default_rng(seed), LONGEST_REST * (1 - rate) ** 2
    beats: list[Beat] = []

    def busy_until(beat: Beat) -> float:
        gesture = gestures[beat.gesture]
        return beat.start + gesture.length - OVERLAP * (gesture.length - gesture.stroke) + rest

    for accent in sorted(accents if rate else (), key=lambda accent: -accent.strength):
        wear = random.uniform(0, 0.01, len(gestures))
        for beat in beats:
            wear[beat.gesture] += 1 / (1 + abs(beat.start - accent.time))
        for index in wear.argsort().tolist():
            new = Beat(index, accent.time - gestures[index].stroke)
            if all(busy_until(new) <= old.start or busy_until(old) <= new.start for old in beats):
                beats.append(new)
                break
    return sorted(beats, key=lambda beat: beat.start)
