"""Pose curves between keys, in the network's linear pose space."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from . import features

SMOOTHING_REACH, STOPPING_REACH = 0.25, 0.7  # seconds from a key over which a kink is smoothed out, or the body stops
AT_REST = 0.01  # leg lengths, or radians, a second
SLOWEST_RATE = 0.2  # an end that plays more slowly than this is not bent to keep up with its neighbour
_WAVES = np.arange(1, features.TERMS + 1)
_END_SLOPES = (np.pi * _WAVES * np.array([[1], [-1]]) ** _WAVES).astype(np.float32)


@dataclass(frozen=True, eq=False)
class GapCurves:
    """Straight interpolation plus sine terms, plus a short bend at each end that sets the slope there."""

    starts: Array  # (gaps, vectors, 3)
    ends: Array
    durations: Array  # (gaps,) seconds
    terms: Array  # (gaps, TERMS, vectors, 3)
    bends: Array  # (gaps, 2, vectors, 3) slope added at the start and at the end, per second
    reaches: Array | None = None  # (gaps, 2) seconds over which each bend fades, if not SMOOTHING_REACH

    def weights(self, shares: Array) -> Array:
        """(gaps, samples, 2 + TERMS + 2) weight of the ends, terms and bends at `shares` (gaps, samples)."""
        durations = self.durations[:, None, None]
        reaches = np.minimum(durations, SMOOTHING_REACH if self.reaches is None else self.reaches[:, None])
        elapsed = np.stack([shares, 1 - shares], axis=-1) * durations
        bumps = elapsed * np.maximum(1 - elapsed / reaches, 0) ** 3 * (1, -1)
        return np.concatenate([np.stack([1 - shares, shares], axis=-1), features.sine_basis(shares), bumps], axis=-1)

    def at(self, shares: Array, vectors: slice = slice(None)) -> Array:
        """(gaps, samples, vectors, 3)."""
        pieces = (self.starts[:, None], self.ends[:, None], self.terms, self.bends)
        weights = np.split(self.weights(shares), [1, 2, 2 + features.TERMS], axis=-1)
        flat = (piece[:, :, vectors].reshape(*piece.shape[:2], -1) for piece in pieces)
        products = [weight.astype(part.dtype) @ part for weight, part in zip(weights, flat, strict=True)]
        return sum(products[1:], products[0]).reshape(*shares.shape, -1, 3)

    def played(self, key_times: Array, times: Array) -> Array:
        """(frames, vectors, 3) of consecutive gaps."""
        gaps = np.clip(key_times.searchsorted(times, side="right") - 1, 0, len(self.durations) - 1)
        return self[gaps].at(np.clip((times - key_times[gaps]) / self.durations[gaps], 0, 1)[:, None])[:, 0]

    def __getitem__(self, gaps: slice | Array) -> "GapCurves":
        pieces = (self.starts, self.ends, self.durations, self.terms, self.bends)
        starts, ends, durations, terms, bends = (piece[gaps] for piece in pieces)
        return GapCurves(starts, ends, durations, terms, bends, None if self.reaches is None else self.reaches[gaps])

    def smoothed(
        self, firm: Array, rates: Array | None = None, rests: tuple[bool, bool] = (False, False)
    ) -> "GapCurves":
        """Consecutive gaps, made to agree on the velocity at each key that they share, and to rest where asked.

        The shorter gap knows it better. A `firm` gap, dense motion or a hold, has the only say. Next comes an end
        that the animator has eased: `rates` (gaps, 2) is how fast each end will be played.
        """
        rates = np.ones((len(firm), 2)) if rates is None else rates
        slopes = _END_SLOPES @ self.terms.reshape(*self.terms.shape[:2], -1)
        slopes += (self.ends - self.starts).reshape(len(slopes), 1, -1)
        slopes /= self.durations[:, None, None]
        say = np.where(firm[:, None], 1e9, np.where(np.abs(rates - 1) > 1e-6, 1e4, 1) / self.durations[:, None])
        votes = slopes * (rates * say)[..., None]
        agreed = (votes[:-1, 1] + votes[1:, 0]) / (say[:-1, 1] + say[1:, 0])[:, None]
        wanted = slopes.copy()
        wanted[:-1, 1], wanted[1:, 0] = agreed, agreed
        wanted[[0, -1], [0, 1]] *= rates[[0, -1], [0, 1], None] * np.logical_not(rests)[:, None]
        bends = (wanted / np.maximum(rates, SLOWEST_RATE)[..., None] - slopes).astype(np.float32)
        bends[firm[:, None] | (rates < SLOWEST_RATE)] = 0
        reaches = np.where(np.abs(wanted).max(axis=2) < AT_REST, STOPPING_REACH, SMOOTHING_REACH)
        return replace(self, bends=bends.reshape(len(bends), 2, -1, 3), reaches=reaches)
