"""A line on the floor, by distance along it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array

SPACING = 0.05  # body sizes between points
MOST_POINTS = 200_000


@dataclass(frozen=True, eq=False)
class Route:
    """Evenly spaced places. Past its ends it goes straight on."""

    places: Array
    spacing: float
    length: float

    @classmethod
    def through(cls, places: Array, size: float, facing: complex = -1j) -> "Route":
        """A route of no length points the way that is given by `facing`."""
        along = np.r_[0, np.cumsum(np.abs(np.diff(places)))]
        if (length := float(along[-1])) < 1e-6 * size:
            return cls(places[0] + np.array([0, facing * size]), size, 0.0)
        count = int(min(length / (SPACING * size), MOST_POINTS)) + 2
        return cls(np.interp(np.linspace(0, length, count), along, places), length / (count - 1), length)

    def at(self, distances: Any) -> Any:
        position = np.asarray(distances) / self.spacing
        before = np.clip(position, 0, len(self.places) - 2).astype(int)
        return self.places[before] + (position - before) * (self.places[before + 1] - self.places[before])

    def curvature(self, distances: Array, size: float) -> Array:
        """Over about a body's length on both sides."""
        before, here, after = (self.at(distances + offset) for offset in (-size, 0, size))
        return np.abs(np.angle((after - here) * (here - before).conj())) / size

    def nearest(self, place: complex, start: float, reach: float) -> float:
        """How far along `place` is, if it has come as far as `start` and no more than `reach` beyond.

        Looking no farther keeps a character on its own branch where the route crosses itself.
        """
        distances = start + reach * _SHARES
        places = self.at(distances)
        chords = places[1:] - places[:-1]
        shares = np.clip(((place - places[:-1]) * chords.conj()).real / np.maximum(np.abs(chords) ** 2, 1e-30), 0, 1)
        best = np.abs(places[:-1] + shares * chords - place).argmin()
        return float(distances[best] + shares[best] * (distances[1] - distances[0]))


_SHARES = np.linspace(0, 1, 13)
