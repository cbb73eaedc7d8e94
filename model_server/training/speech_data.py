"""Aligned LibriSpeech as mel spectra, and examples from it in other voices, rooms and noises."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from ..arrays import Array
from ..face.spectrum import BANDS, RATE, STEP, band_centres, band_powers, features, times_of
from ..face.visemes import SILENCE, phones_at, read_labels
from ..whole_files import replacing

VALIDATION_SPEAKERS = ("121", "1089", "4446", "7176")


@dataclass(frozen=True, eq=False)
class Spoken:
    """Utterances end to end, each at the same mean power, and those of a speaker together."""

    powers: Array  # (steps, BANDS)
    phones: Array  # (steps,)

    @classmethod
    def of(cls, utterances: Iterable[tuple[Array, str]]) -> "Spoken":
        """From samples and the text of their label file."""
        powers, phones = [], []
        for samples, labels in utterances:
            heard = band_powers(samples)
            powers.append(heard / heard.sum(axis=1).mean())
            phones.append(phones_at(read_labels(labels), times_of(len(heard))))
        return cls(np.concatenate(powers), np.concatenate(phones))


def load_spoken(speech: Path, labels: Path, cache: Path, *, validation: bool) -> Spoken:
    import soundfile

    path = cache / ("speech_val.npz" if validation else "speech_train.npz")
    if not path.exists():
        files = [file for file in sorted(labels.glob("*.lab")) if file.stat().st_size]
        files = [file for file in files if (file.name.split("-")[0] in VALIDATION_SPEAKERS) == validation]
        spoken = Spoken.of((soundfile.read(speech / f"{file.stem}.opus")[0], file.read_text()) for file in files)
        with replacing(path) as partial, partial.open("wb") as stream:
            np.savez(stream, powers=spoken.powers, phones=spoken.phones)
    with np.load(path) as stored:
        return Spoken(stored["powers"], stored["phones"])


class Examples:
    def __init__(self, spoken: Spoken, noise_seconds: int = 120) -> None:
        random = np.random.default_rng(0)
        self._spoken = spoken
        self._hiss = band_powers(random.normal(size=noise_seconds * RATE))
        self._music = band_powers(_music(random, noise_seconds))

    def draw(self, random: np.random.Generator, count: int, steps: int) -> tuple[Array, Array]:
        """Features (count, steps, BANDS) and phones (count, steps)."""
        powers, phones = zip(*(self._one(random, steps) for _ in range(count)), strict=True)
        inputs = features(np.array(powers, np.float32))
        for example in inputs:
            for low in random.integers(BANDS, size=2):
                example[:, low : low + random.integers(7)] = 0
        return inputs, np.array(phones)

    def _one(self, random: np.random.Generator, steps: int) -> tuple[Array, Array]:
        places = np.arange(steps) * np.exp(random.uniform(-0.25, 0.2))
        places += random.uniform(0, len(self._spoken.phones) - places[-1] - 2)
        powers = _between(self._spoken.powers, places)
        phones = self._spoken.phones[np.rint(places).astype(int)]
        centres = band_centres()  # a longer or shorter vocal tract
        bands = np.interp(centres * np.exp(random.uniform(-0.16, 0.13)), centres, np.arange(BANDS) * (1 - 1e-6))
        powers = _between(powers.T, bands).T
        if random.random() < 0.15:  # a room
            decay = 10 ** (-6 * STEP / random.uniform(0.15, 0.8))
            powers = powers + random.uniform(0.02, 0.5) * lfilter([0, 0, 1 - decay], [1, -decay], powers, axis=0)
        if random.random() < 0.1:  # a telephone, or a low sample rate
            powers = powers / (1 + (centres / random.uniform(3300, 6000)) ** 60)
        if (chance := random.random()) < 0.03:
            return self._noise(random, steps, kinds=2), np.full(steps, SILENCE)
        if chance < 0.5:
            powers = powers + self._noise(random, steps, kinds=3) * 10 ** (-random.uniform(3, 35) / 10)
        if random.random() < 0.15:  # edited dialogue, with nothing at all in its pauses
            powers = powers * np.where(phones == SILENCE, 10 ** -random.uniform(1, 6), 1)[:, None]
        return powers, phones

    def _noise(self, random: np.random.Generator, steps: int, kinds: int) -> Array:
        """Coloured hiss, music or a crowd, at a mean power of one."""

        def some_of(powers: Array) -> Array:
            start = random.integers(len(powers) - steps)
            return powers[start : start + steps]

        kind = random.integers(kinds + 1) % kinds
        if kind == 2:
            noise = np.sum([some_of(self._spoken.powers) for _ in range(6)], axis=0)
        else:
            colour = np.interp(np.arange(BANDS), np.linspace(0, BANDS, 6), random.normal(0, 0.7, 6))
            tilt = band_centres() ** random.uniform(-2.2, 0.2) if kind == 0 else 1
            noise = some_of(self._music if kind else self._hiss) * np.exp(colour) * tilt
        return noise / (noise.sum(axis=1).mean() + 1e-20)


def _between(rows: Array, places: Array) -> Array:
    before, share = places.astype(int), (places % 1).astype(np.float32)[:, None]
    return rows[before] * (1 - share) + rows[before + 1] * share


def _music(random: np.random.Generator, seconds: int) -> Array:
    """Random notes and drum beats."""
    samples = random.normal(0, 1e-3, (seconds + 2) * RATE)
    for start in random.integers(seconds * RATE, size=6 * seconds):
        times = np.arange(int(random.uniform(0.1, 1.5) * RATE), dtype=np.float32) / RATE
        if random.random() < 0.2:
            note = random.normal(0, 0.5, len(times)) * np.exp(-times * random.uniform(15, 80))
        else:
            pitch, dullness = 55 * 2 ** (random.integers(55) / 12), random.uniform(0.7, 2.5)
            partials = [number for number in range(1, 11) if number * pitch < RATE / 2]
            note = sum(np.sin(2 * np.pi * pitch * number * times) / number**dullness for number in partials)
            note = note * np.exp(-times * random.uniform(0, 6))
        samples[start : start + len(times)] += note * random.uniform(0.2, 1)
    return samples[: seconds * RATE]
