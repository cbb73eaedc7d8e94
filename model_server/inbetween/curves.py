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

    keys: Array  # (gaps + 1, vectors, 3)
    durations: Array  # (gaps,) seconds
    terms: Array  # (gaps, TERMS, vectors, 3)
    bends: Array | None = None  # (gaps, 2, vectors, 3) slope added at the start and at the end, per second
    reaches: Array | None = None  # (gaps, 2) seconds over which each bend fades

    def at(self, key_times: Array, times: Array) -> Array:
        """(frames, vectors, 3) at sorted `times`."""
        gaps = np.clip(key_times.searchsorted(times, side="right") - 1, 0, len(self.durations) - 1)
        durations = self.durations[gaps, None]
        shares = np.clip((times - key_times[gaps]) / durations[:, 0], 0, 1)
        poses = self.keys[gaps] + shares[:, None, None] * (self.keys[gaps + 1] - self.keys[gaps])
        poses += _weighted(features.sine_basis(shares), self.terms[gaps])
        if self.bends is not None and self.reaches is not None:
            elapsed = np.stack([shares, 1 - shares], axis=-1) * durations
            poses += _weighted(
                elapsed * np.maximum(1 - elapsed / self.reaches[gaps], 0) ** 3 * (1, -1), self.bends[gaps]
            )
        return poses

    def smoothed(self, firm: Array, rates: Array, rests: tuple[bool, bool]) -> "GapCurves":
        """Consecutive gaps, made to agree on the velocity at each key that they share, and to rest where asked.

        The shorter gap knows it better. A `firm` gap, dense motion or a hold, has the only say. Next comes an end
        that the animator has eased: `rates` (gaps, 2) is how fast each end will be played.
        """
        slopes = _END_SLOPES @ self.terms.reshape(*self.terms.shape[:2], -1)
        slopes += np.diff(self.keys, axis=0).reshape(len(slopes), 1, -1)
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
        return replace(
            self, bends=bends.reshape(len(bends), 2, -1, 3), reaches=np.minimum(reaches, self.durations[:, None])
        )


def _weighted(weights: Array, parts: Array) -> Array:
    flat = parts.reshape(*parts.shape[:2], -1)
    return (weights.astype(flat.dtype)[:, None] @ flat).reshape(len(parts), -1, 3)
