"""From samples to timed phones. The network gives each step's chances, and a best path makes them hold together."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np
from scipy.ndimage import binary_opening
from scipy.signal import resample_poly

from ..arrays import Array, all_finite
from ..errors import PoiseError
from ..steps import Steps, as_part
from . import spectrum
from .network import PhoneNetwork, load_network
from .spectrum import RATE, STEP
from .visemes import CLOSED, MEMBERS, PHONES, SILENCE, VISEME_OF, Phone

SILENT_PEAK = 1e-4  # of full scale
SHORTEST_SPEECH = 0.08  # seconds
# In units of log probability, chosen on LibriSpeech's held-out speakers.
CHANGE_COST = 3.0
CLOSURE_BONUS = 0.75  # a missed p, b or m shows more than a needless one
GATE, GATE_STEPS = 1e-5, 20  # a stretch this far under the voice's power, for this long, is a pause
STEADY = 1.2  # loud steps over quiet ones, in power; the network would take a tone or a hum for one long vowel


@dataclass(frozen=True, eq=False)
class Speech:
    samples: Array  # mono, at `RATE`
    phones: list[Phone]  # end to end, pauses included

    @property
    def length(self) -> float:
        return len(self.samples) / RATE


def mono(samples: Array, rate: float, name: str = "The audio") -> Array:
    """(samples,) or (samples, channels) at any rate -> mono at `RATE`, with a peak of about one."""
    if len(samples) < SHORTEST_SPEECH * rate or not np.size(samples):
        raise PoiseError(f"{name} is empty, or too short to hold a word. Choose a recording of speech.")
    channels = np.asarray(samples, np.float32).reshape(len(samples), -1).T.copy()
    if not all_finite(channels):
        raise PoiseError(f"{name} is damaged: some samples are not numbers. Export it again.")
    peak = max(float(channels.max()), -float(channels.min()), SILENT_PEAK)
    channels /= peak
    channels -= channels.mean(axis=1, keepdims=True)
    mixed, powers = channels.mean(axis=0), np.einsum("ij,ij->i", channels, channels)
    if mixed @ mixed < 0.1 * powers.max():  # the channels cancel, or most are empty
        mixed = channels[powers.argmax()]
    if np.abs(mixed).max() * peak <= SILENT_PEAK:
        raise PoiseError(f"{name} is silent. Choose a recording of speech.")
    ratio = Fraction(RATE / rate).limit_denominator(2000)
    return resample_poly(mixed / np.abs(mixed).max(), ratio.numerator, ratio.denominator)


def listen(samples: Array, rate: float, name: str = "The audio", network: PhoneNetwork | None = None) -> Steps[Speech]:
    samples = mono(samples, rate, name)
    yield 0.2
    powers = spectrum.band_powers(samples)
    yield 0.3
    chances = yield from as_part((network or load_network()).chances(spectrum.features(powers)), 0.3, 0.9)
    total = powers.sum(axis=1)
    is_pause = binary_opening(total < GATE * np.quantile(total, 0.98), np.ones(GATE_STEPS))
    chances[is_pause] = np.eye(len(PHONES))[SILENCE]
    phones = decode(chances)
    quiet, loud = np.quantile(total, (0.1, 0.9))
    if loud < STEADY * quiet or sum(phone.length for phone in phones if phone.viseme != SILENCE) < SHORTEST_SPEECH:
        raise PoiseError(f"{name} holds no speech that Poise can hear. Choose a recording of a voice.")
    return Speech(samples, phones)


def decode(chances: Array, change_cost: float = CHANGE_COST, closure_bonus: float = CLOSURE_BONUS) -> list[Phone]:
    """(steps, phones) -> the likeliest run of visemes, each named after its likeliest phone."""
    scores = np.log(chances @ MEMBERS + 1e-6)
    scores[:, CLOSED] += closure_bonus
    path = best_path(scores, change_cost)
    phones = []
    for start, stop in pairwise([0, *(np.flatnonzero(np.diff(path)) + 1).tolist(), len(path)]):
        votes = np.where(path[start] == VISEME_OF, chances[start:stop].sum(axis=0), -1)
        phones.append(Phone(PHONES[votes.argmax()], start * STEP, stop * STEP))
    return phones


def best_path(scores: Array, change_cost: float) -> Array:
    """Viterbi's algorithm: a column for each row, with the greatest total less the cost of each change."""
    totals = np.array(scores, dtype=float)
    for before, row in pairwise(totals):
        row += np.maximum(before - before.max(), -change_cost)
    leaders, stays = totals.argmax(axis=1).tolist(), totals >= totals.max(axis=1, keepdims=True) - change_cost
    path = [leaders[-1]]
    for step in range(len(totals) - 2, -1, -1):
        path.append(path[-1] if stays[step, path[-1]] else leaders[step])
    return np.array(path[::-1])
