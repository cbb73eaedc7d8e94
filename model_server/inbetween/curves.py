"""Pose curves between keys, in the network's linear pose space."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from . import features

SMOOTHING_REACH = 0.25  # seconds from a key over which a kink is smoothed out
_WAVES = np.arange(1, features.TERMS + 1)


@dataclass(frozen=True)
class GapCurves:
    """Straight interpolation plus sine terms, plus a short bend at each end that sets the slope there."""

    starts: Array  # (gaps, vectors, 3)
    ends: Array
    durations: Array  # (gaps,) seconds
    terms: Array  # (gaps, TERMS, vectors, 3)
    bends: Array  # (gaps, 2, vectors, 3) slope added at the start and at the end, per second

    def weights(self, shares: Array) -> Array:
        """(gaps, samples, 2 + TERMS + 2) weight of each of `parts` at `shares` (gaps, samples)."""
        durations = self.durations[:, None, None]
        elapsed = np.stack([shares, 1 - shares], axis=-1) * durations
        bumps = elapsed * np.maximum(1 - elapsed / np.minimum(durations, SMOOTHING_REACH), 0) ** 3 * (1, -1)
        return np.concatenate([np.stack([1 - shares, shares], axis=-1), features.sine_basis(shares), bumps], axis=-1)

    def at(self, shares: Array, vectors: slice = slice(None)) -> Array:
        """(gaps, samples, vectors, 3)."""
        pieces = (self.starts[:, None], self.ends[:, None], self.terms, self.bends)
        parts = np.concatenate([piece[:, :, vectors] for piece in pieces], axis=1)
        return (self.weights(shares) @ parts.reshape(*parts.shape[:2], -1)).reshape(*shares.shape, -1, 3)

    def __getitem__(self, gaps: slice | Array) -> "GapCurves":
        return GapCurves(self.starts[gaps], self.ends[gaps], self.durations[gaps], self.terms[gaps], self.bends[gaps])

    def smoothed(self, firm: Array) -> "GapCurves":
        """Consecutive gaps, made to agree on the velocity at each key that they share.

        The shorter gap knows it better. A `firm` gap, dense motion or a hold, has the only say.
        """
        slopes = np.einsum("ek,gkvc->gevc", np.pi * _WAVES * np.array([[1], [-1]]) ** _WAVES, self.terms)
        slopes = (slopes + (self.ends - self.starts)[:, None]) / self.durations[:, None, None, None]
        say = np.where(firm, 1e9, 1 / self.durations)[:, None, None]
        agreed = (slopes[:-1, 1] * say[:-1] + slopes[1:, 0] * say[1:]) / (say[:-1] + say[1:])
        bends = np.zeros_like(slopes)
        bends[:-1, 1], bends[1:, 0] = agreed - slopes[:-1, 1], agreed - slopes[1:, 0]
        bends[firm] = 0
        return replace(self, bends=bends)
