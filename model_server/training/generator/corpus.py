"""Labelled takes as the generator's frames, end to end, and how often each stretch of them is drawn."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d

from ...arrays import Array
from ...generate import frames as layout
from ...generate.concepts import MANNERS, STYLES
from ..clips import Listing
from ..dataset import cached_takes
from . import labels

STORED_RATE = 30  # above the model's own, so that playing a take faster or slower blurs it little
SHORTEST = 1.0  # seconds
MANNER_SECONDS = 5.0
UNLABELLED_SHARE = 0.12
# Styles come first, and among them the fast ones, which are the hardest to learn.
FAVOUR = dict.fromkeys(STYLES, 3.5) | dict.fromkeys(("run", "jump", "acrobatic"), 9.0)


@dataclass(frozen=True, eq=False)
class Take:
    frames: Array  # (frames, CHANNELS) at STORED_RATE
    track: Array  # (frames, 3) the smoothed one
    concepts: frozenset[str]
    performer: str

    @classmethod
    def of(cls, poses: Array, planted: Array, fps: float, concepts: Iterable[str], performer: str) -> "Take":
        times = np.arange(len(poses)) / fps
        wanted = np.arange(int(times[-1] * STORED_RATE + 1e-6) + 1) / STORED_RATE
        nearest = np.rint(wanted * fps).astype(int)
        frames, track = layout.encode(layout.resampled(poses, times, wanted), planted[nearest], STORED_RATE)
        return cls(frames.astype(np.float16), track.astype(np.float32), frozenset(concepts), performer)

    def is_on_a_set(self) -> Array:
        return labels.near_a_set(self.frames.astype(np.float32), STORED_RATE) & ("swim" not in self.concepts)

    def own_track(self) -> Array:
        return layout.own_track_along(self.track, layout.poses_in(self.frames.astype(np.float32)))

    def at_model_rate(self) -> Array:
        times = np.arange(len(self.frames)) / STORED_RATE
        wanted = np.arange(int(times[-1] * layout.RATE) + 1) / layout.RATE
        return layout.resampled(self.frames.astype(np.float32), times, wanted)


def read_takes(listings: list[Listing], cache: Path) -> Iterator[Take]:
    arrays = cached_takes(listings, cache)
    if not arrays:
        return
    ends = np.cumsum(arrays["counts"])
    for end, count, fps, place in zip(ends, arrays["counts"], arrays["fps"], arrays["listings"], strict=True):
        listing, rows = listings[place], slice(end - count, end)
        if (count - 1) / fps >= SHORTEST and not labels.is_left_out(listing):
            concepts = labels.concepts_of(listing)
            yield Take.of(arrays["poses"][rows], arrays["planted"][rows], fps, concepts, listing.performer)


class Corpus:
    """`favour` multiplies the share of draws that a concept gets. `is_varied` adds noise against overfitting."""

    def __init__(
        self,
        takes: Sequence[Take],
        concepts: Sequence[str],
        favour: dict[str, float] | None = None,
        *,
        is_varied: bool = False,
    ) -> None:
        self.is_varied = is_varied
        self.concepts, self.favour = tuple(concepts), FAVOUR if favour is None else favour
        self.counts = np.array([len(take.frames) for take in takes])
        self.firsts = np.cumsum(self.counts) - self.counts
        self.take_of_frame = np.repeat(np.arange(len(takes)), self.counts)
        self.frames = np.concatenate([take.frames for take in takes])
        self.tags = np.array([[name in take.concepts for name in concepts] for take in takes])
        self.sign_of_tag = np.array([labels.SIGNS.index(labels.SIGN_OF.get(name, "anything")) for name in concepts])
        self.signs = np.concatenate([labels.signs_in(take.frames.astype(np.float32), STORED_RATE) for take in takes])
        self.own_tracks = np.concatenate([take.own_track() for take in takes])
        self._takes = takes

    def draw_frames(self, random: np.random.Generator, count: int) -> Array:
        return np.searchsorted(self._cumulative_weights, random.random(count) * self._cumulative_weights[-1])

    def draw_manners(self, random: np.random.Generator, takes: Array, is_mirrored: Array) -> Array:
        """For each take, the manner of some stretch of it, or of another take that its performer played alike."""
        manners, stretches, alike = self._manners
        others = [random.choice(alike[take]) if random.random() < 0.3 else take for take in takes]
        return manners[[random.choice(stretches[take]) for take in others], is_mirrored.astype(int)]

    @cached_property
    def _manners(self) -> tuple[Array, list[Array], list[list[int]]]:
        manners: list[list[Array]] = []
        groups: dict[object, list[int]] = {}
        stretches, alike = [], []
        for place, take in enumerate(self._takes):
            frames = take.at_model_rate()
            parts = np.array_split(frames, max(1, round(len(frames) / layout.RATE / MANNER_SECONDS)))
            stretches.append(len(manners) + np.arange(len(parts)))
            manners += [[layout.manner_of(part), layout.manner_of(layout.mirrored(part))] for part in parts]
            alike.append(groups.setdefault((take.performer or place, take.concepts & set(MANNERS)), []))
            alike[-1].append(place)
        return np.array(manners), stretches, alike

    @cached_property
    def _cumulative_weights(self) -> Array:
        """A concept's share grows only slowly with how much of it there is. Within it, lively stretches come first."""
        joints = self.frames[:, layout.POSE][:, ::4].astype(np.float32)
        change = np.append(np.abs(np.diff(joints, axis=0)).mean(axis=1), 0) * STORED_RATE
        lively = 0.15 + uniform_filter1d(np.minimum(change, 0.8), STORED_RATE)
        # A short take fills a short window, so it must be drawn more often to be seen as much.
        lively *= np.minimum(self.counts / STORED_RATE, 6)[self.take_of_frame] ** -0.5
        lively *= np.concatenate([1 - 0.999 * take.is_on_a_set() for take in self._takes])
        weights = np.zeros(len(lively))
        for tag, name in enumerate(self.concepts):
            shows = np.flatnonzero(self.tags[self.take_of_frame, tag] & self.signs[:, self.sign_of_tag[tag]])
            if len(shows):
                share = self.favour.get(name, 1.0) * (len(shows) / STORED_RATE) ** 0.4
                weights[shows] += share * lively[shows] / lively[shows].sum()
        return np.cumsum(weights + UNLABELLED_SHARE * max(weights.sum(), 1) * lively / lively.sum())
