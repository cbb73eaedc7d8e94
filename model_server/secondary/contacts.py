"""The contacts of rods with the body's capsules and the ground, at one instant."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from .chain import Chain, Surroundings, from_capsules
from .rods import ALONG_LINK, Rods

EACH_LINK = 2  # contacts, so that a link can lie between two legs, or on a leg and the floor
NEAREST, STEPS_A_LOOK = 10, 4  # the capsules that a rod minds, and how often it chooses them
CLIMB = 0.6  # how steeply a rod must leave a capsule that its root is in
THICKENING = 0.12  # how fast it gets its thickness against the body, where a tail's base is one flesh with the hips
NOT_MET = -1e9
FASTEST_RISE = 12.0  # rod lengths a second: a stair's edge lifts a rod, and does not fling it


class Instant(NamedTuple):
    """What the animation does at one step of the clock."""

    roots: Array  # (rods, 3)
    directions: Array  # (rods, links, 3), as are the next two
    forces: Array
    widths: Array
    capsules: Array  # (capsules, 2, 3)
    frame: int  # the next


class Touches(NamedTuple):
    """The deepest contacts of each link. Those with a negative depth are yet to come."""

    points: Array  # (rods, contacts) indices of the rods' colliding points
    normals: Array  # (rods, contacts, 3)
    depths: Array  # (rods, contacts) in rod lengths
    on_ground: Array  # (rods, contacts)


class Collider:
    def __init__(self, chains: Sequence[Chain], rods: Rods, around: Surroundings) -> None:
        self._rods, self._around = rods, around
        count, points = rods.levers.shape[:2]
        self._clearances = np.full((count, points, len(around.radii) + 1), NOT_MET)  # the ground comes last
        for clearances, chain in zip(self._clearances, chains, strict=True):
            at = (chain.rest[:-1, None] + np.diff(chain.rest, axis=0)[:, None] * ALONG_LINK[:, None]).reshape(-1, 3)
            radii = chain.radii.repeat(len(ALONG_LINK))
            apart = rot.length(_from_strips(at, chain.rest_widths, around.rest))[..., 0]
            along = np.cumsum(rot.length(np.diff(at, axis=0, prepend=chain.rest[:1])), axis=0)
            allowed = np.minimum(apart, np.minimum(radii[:, None], THICKENING * along) + around.radii)
            clearances[: len(at), :-1] = np.where(chain.meets & chain.spring.body, allowed, NOT_MET)
            clearances[: len(at), -1] = radii if chain.spring.floor else NOT_MET
        self._trusting = np.flatnonzero([chain.trusts_keys for chain in chains])
        self._rows, self._looks = np.arange(count)[:, None], 0
        self._climbs = CLIMB * rods.levers.sum(axis=2, keepdims=True) * rods.sizes[:, None, None]
        self._near, self._wanted = np.zeros((count, 0), dtype=int), self._clearances

    def _look_around(self, points: Array, now: Instant) -> None:
        """Choose the capsules that each rod is nearest to touching."""
        apart = rot.length(from_capsules(points, now.capsules))[..., 0] - rot.length(now.widths).max(axis=1)[:, None]
        self._near = np.argsort((apart - self._clearances[..., :-1]).min(axis=1), axis=1, kind="stable")[:, :NEAREST]
        self._wanted = np.take_along_axis(self._clearances, np.c_[self._near, np.full(len(points), -1)][:, None], 2)

    def touches(self, points: Array, keyed: Array, before: Array, now: Instant, step: float) -> Touches:
        """For colliding points (rods, points, 3): as predicted, as animated, and one step earlier."""
        if self._looks % STEPS_A_LOOK == 0:
            self._look_around(points, now)
        self._looks += 1
        sizes, ground, capsules = (
            self._rods.sizes,
            self._around.ground(points, now.frame),
            now.capsules[self._near[:, None]],
        )
        ground = np.minimum(ground, before[..., 2] + FASTEST_RISE * step * sizes[:, None])
        ways = _ways_out(points, now.widths, capsules, ground)
        # The root cannot give way. Asking more of the points next to it would crumple the rod.
        at_root = _distances(_ways_out(now.roots[:, None], 0 * now.widths, capsules, ground[:, :1]))
        apart, wanted = _distances(ways), np.minimum(self._wanted, at_root + self._climbs)
        if len(trusting := self._trusting):
            own = _distances(_ways_out(keyed[trusting], now.widths[trusting], capsules[trusting], ground[trusting]))
            wanted[trusting] = np.minimum(wanted[trusting], own)
        rods, links = self._rods.is_real.shape
        depths = (wanted - apart).reshape(rods, links, -1)
        deepest = np.argpartition(-depths, EACH_LINK - 1, axis=2)[..., :EACH_LINK]
        places = (deepest + np.arange(links)[:, None] * depths.shape[2]).reshape(rods, -1)
        point, other = np.divmod(places, apart.shape[2])
        on_ground = other == apart.shape[2] - 1
        normals = np.where(on_ground[..., None], rot.UP, rot.unit(ways[self._rows, point, other]))
        return Touches(point, normals, depths.reshape(rods, -1)[self._rows, places] / sizes[:, None], on_ground)


def _from_strips(points: Array, widths: Array, capsules: Array) -> Array:
    """Like `from_capsules`, but to the nearest place across the width (..., links, 3) of each point's link."""
    ways = from_capsules(points, capsules)
    if not widths.any():
        return ways
    across = widths.repeat(len(ALONG_LINK), axis=-2)[..., None, :]
    return ways - (rot.dot(ways, across) / (rot.dot(across, across) + rot.TINY**2)).clip(-1, 1) * across


def _ways_out(points: Array, widths: Array, capsules: Array, ground: Array) -> Array:
    above = (points[..., 2] - ground)[..., None, None] * rot.UP
    return np.concatenate([_from_strips(points, widths, capsules), above], axis=2)


def _distances(ways: Array) -> Array:
    distances = rot.length(ways)[..., 0]
    distances[..., -1] = ways[..., -1, 2]
    return distances
