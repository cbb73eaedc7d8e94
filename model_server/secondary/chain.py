"""A chain as the animation moves it, and what it may run into."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from .spring import Spring


@dataclass(frozen=True, eq=False)
class Chain:
    points: Array  # (frames, links + 1, 3) from root to tip, in the world
    carrier: Array  # (frames, 3, 3) how what it hangs from has turned since the rest pose
    rest: Array  # (links + 1, 3) in the rest pose
    radii: Array  # (links,)
    widths: Array  # (frames, links, 3) from the middle of a flat strip to its edge; zero for a round chain
    rest_widths: Array  # (links, 3)
    meets: Array  # (capsules,) which of them it collides with
    spring: Spring
    trusts_keys: bool = False  # whether it may be as deep in anything as the animation has it, like a hand on a hip

    @cached_property
    def directions(self) -> Array:
        """(frames, links, 3)."""
        return rot.unit(np.diff(self.points, axis=1))

    @cached_property
    def lengths(self) -> Array:
        """(links,)."""
        return np.median(rot.length(np.diff(self.points, axis=1))[..., 0], axis=0)


@dataclass(frozen=True, eq=False)
class Surroundings:
    capsules: Array  # (frames, capsules, 2 ends, 3)
    rest: Array  # (capsules, 2, 3) in the rest pose. A chain may stay as deep in one as it is there
    radii: Array  # (capsules,)
    ground: Callable[[Array, int | slice], Array]  # the heights under points (..., 3), as in `Site.under`
    gravity: Array  # (3,)
    wind: Array  # (3,) the air's velocity


def turns_onto(animated: Array, swung: Array) -> Array:
    """(frames, links, 3, 3) world rotations that lay each link on its `swung` direction, with no added twist."""
    turns, above = np.empty((*swung.shape, 3)), rot.IDENTITY
    for link in range(swung.shape[1]):
        turns[:, link] = above = rot.between(rot.apply(above, animated[:, link]), swung[:, link]) @ above
    return turns


def from_capsules(points: Array, capsules: Array) -> Array:
    """(..., capsules, 3) to each of the points (..., 3) from the nearest one on each axis (..., capsules, 2, 3)."""
    spans, ways = capsules[..., 1, :] - capsules[..., 0, :], points[..., None, :] - capsules[..., 0, :]
    along = np.einsum("...x,...x", ways, spans / np.maximum(rot.dot(spans, spans), rot.TINY**2))
    return ways - along.clip(0, 1)[..., None] * spans
