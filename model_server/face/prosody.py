"""Phrases and stressed syllables, by rule: a stressed vowel is louder, longer and higher than those around it."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft, rfft
from scipy.ndimage import median_filter

from ..arrays import Array
from .spectrum import RATE
from .speech import Speech
from .visemes import SILENCE, VOWELS, Phone

PAUSE = 0.22  # seconds that end a phrase
ACCENT_GAP = 0.55  # seconds between two accents
LOWEST_PITCH, HIGHEST_PITCH, PITCH_WINDOW = 65, 500, 800
NEIGHBOURS = 15  # the syllables that one is compared with
RISE = 2.5  # semitones by which the end of a question lies above the voice's usual pitch


@dataclass(frozen=True)
class Accent:
    time: float
    strength: float  # 0 to 1


@dataclass(frozen=True)
class Phrase:
    start: float
    end: float
    rises: bool = False


@dataclass(frozen=True, eq=False)
class Prosody:
    phrases: tuple[Phrase, ...] = ()
    accents: tuple[Accent, ...] = ()
    stresses: tuple[tuple[Phone, float], ...] = ()  # each vowel, and its stress from 0 to 1

    def stretched(self, factor: float) -> "Prosody":
        return Prosody(
            tuple(Phrase(one.start * factor, one.end * factor, one.rises) for one in self.phrases),
            tuple(Accent(one.time * factor, one.strength) for one in self.accents),
            tuple((vowel.stretched(factor), stress) for vowel, stress in self.stresses),
        )


def prosody_of(speech: Speech) -> Prosody:
    spans: list[list[float]] = []
    for phone in (phone for phone in speech.phones if phone.viseme != SILENCE):
        if spans and phone.start - spans[-1][1] < PAUSE:
            spans[-1][1] = phone.end
        else:
            spans.append([phone.start, phone.end])
    vowels = [phone for phone in speech.phones if phone.name in VOWELS]
    if not vowels:
        return Prosody(tuple(Phrase(start, end) for start, end in spans))
    middles, lengths = np.array([(vowel.middle, vowel.length) for vowel in vowels]).T
    cuts = np.pad(speech.samples, PITCH_WINDOW)[
        (middles * RATE).astype(int)[:, None] + PITCH_WINDOW // 2 + np.arange(PITCH_WINDOW)
    ]
    louder, higher = _above_usual(10 * np.log10(cuts.var(axis=1) + 1e-10)), _above_usual(12 * np.log2(pitches(cuts)))
    higher[np.abs(higher) > 10] = 0  # most likely the wrong octave
    longer = np.log2(np.minimum(lengths, 0.2) / 0.08)
    stress = 0.5 + 0.5 * np.tanh(0.07 * louder + 0.06 * higher + 0.45 * longer)
    phrases, accents = [], list[Accent]()
    for start, end in spans:
        inside = np.flatnonzero((middles > start) & (middles < end))
        phrases.append(Phrase(start, end, len(inside) > 1 and bool(higher[inside[-1]] > RISE)))
        taken: list[Accent] = []
        for index in inside[np.argsort(-stress[inside])]:
            time = vowels[index].start + min(lengths[index] / 2, 0.05)
            if stress[index] > (0.62 if taken else 0.4) and all(abs(time - one.time) > ACCENT_GAP for one in taken):
                taken.append(Accent(float(time), float(stress[index])))
        accents += sorted(taken, key=lambda accent: accent.time)
    return Prosody(tuple(phrases), tuple(accents), tuple(zip(vowels, stress.tolist(), strict=True)))


def pitches(cuts: Array) -> Array:
    """The pitch in hertz of each row of samples, from the peak of its autocorrelation."""
    spectra = np.abs(rfft(cuts * np.hanning(cuts.shape[1]), 2 * cuts.shape[1]))
    shortest = RATE // HIGHEST_PITCH
    # The power under 2 evens out the harmonics, so that a strong formant does not pass for the pitch.
    return RATE / (shortest + irfft(spectra**1.3)[:, shortest : RATE // LOWEST_PITCH].argmax(axis=1))


def _above_usual(values: Array) -> Array:
    usual = median_filter(values, NEIGHBOURS, mode="reflect") if len(values) > NEIGHBOURS else np.median(values)
    return values - usual
