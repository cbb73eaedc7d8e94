"""One look at one person in one picture."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import Array
from . import landmarks as marks

SHADES = 4  # of each colour channel
_PATCHES = (
    (marks.SHOULDERS, marks.HIPS),
    *(([upper[side]] * 2, [lower[side]] * 2) for side in (0, 1) for upper, lower in
      ((marks.HIPS, marks.KNEES), (marks.KNEES, marks.ANKLES))),
)  # fmt: skip
_PART_OF_PATCH = (0, 1, 2, 1, 2)
_PART_WEIGHTS = np.array([0.55, 0.3, 0.15])  # trunk, thighs, shins


@dataclass(frozen=True, eq=False)
class Sighting:
    pixels: Array  # (COUNT, 2)
    points: Array  # (COUNT, 3)
    visibility: Array  # (COUNT,)
    # (2, 2) the middle of the hips, and a point above the head on the circle that holds the body. Such a pair says
    # where to look.
    region: Array

    @property
    def radius(self) -> float:
        return radius_of(self.region)


class Finder(Protocol):
    def regions(self, picture: Array) -> list[Array]:
        """Where there may be people."""

    def look(self, picture: Array, region: Array) -> Sighting | None:
        """The person in a region, if there is one."""


def radius_of(region: Array) -> float:
    return max(float(np.linalg.norm(region[1] - region[0])), 1.0)


def colours(picture: Array, sighting: Sighting) -> Array:
    """(part, SHADES ** 3) histograms of the clothes. A part that is out of the picture has an empty one."""
    along, across = (grid.reshape(-1, 1) for grid in np.meshgrid(np.linspace(0.15, 0.85, 12), np.linspace(0.2, 0.8, 8)))
    histograms, (height, width) = np.zeros((len(_PART_WEIGHTS), SHADES**3)), picture.shape[:2]
    for part, (upper, lower) in zip(_PART_OF_PATCH, _PATCHES, strict=True):
        top, bottom = sighting.pixels[upper], sighting.pixels[lower]
        left, right = top[0] + along * (bottom[0] - top[0]), top[1] + along * (bottom[1] - top[1])
        x, y = np.round(left + across * (right - left)).astype(int).T
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        # Each colour is shared between the nearest shades, so that a small change of light is a small change here.
        shades = np.sqrt(picture[y[inside], x[inside]] / 255) * (SHADES - 1)
        red, green, blue = np.maximum(1 - abs(shades.T[..., None] - np.arange(SHADES)), 0) ** 2
        histograms[part] += np.einsum("ni,nj,nk->ijk", red, green, blue).ravel()
    return histograms / np.maximum(histograms.sum(axis=1, keepdims=True), 1e-9)


def likeness(some: Array, other: Array) -> float:
    """From 0 to 1: how much two sets of `colours` overlap, in the parts that both have."""
    weights = _PART_WEIGHTS * (some.any(axis=1) & other.any(axis=1))
    return float(weights @ np.sqrt(some * other).sum(axis=1) / max(weights.sum(), 1e-9))
