"""The contacts of rods with the body's capsules and the ground, at one instant."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from .chain import Chain, Surroundings, from_capsules
from .rods import ALONG_LINK, Rods

EACH_LINK = 2  # contacts, so that a link can lie between two legs, or on a leg and the floor
NOT_MET = -1e9
FASTEST_RISE = 12.0  # rod lengths a second: a stair's edge lifts a rod, and does not fling it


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
            allowed = np.minimum(rot.length(from_capsules(at, around.rest))[..., 0], radii[:, None] + around.radii)
            clearances[: len(at), :-1] = np.where(chain.meets & chain.spring.body, allowed, NOT_MET)
            clearances[: len(at), -1] = radii if chain.spring.floor else NOT_MET
        self._trusting = np.flatnonzero([chain.trusts_keys for chain in chains])
        self._near = np.arange(len(around.radii))
        self._rows = np.arange(count)[:, None]

    def look_at(self, roots: Array, capsules: Array) -> Array:
        """Mind only the capsules (steps, capsules, 2, 3) within reach of roots (steps, rods, 3), and return those."""
        halves = rot.length(capsules[:, :, 1] - capsules[:, :, 0])[..., 0].max(axis=0) / 2
        apart = rot.length(roots[::4, :, None] - capsules[::4].mean(axis=2)[:, None])[..., 0].min(axis=0)
        reach = 1.2 * self._rods.sizes[:, None] + halves + self._clearances[..., :-1].max(axis=1)
        self._near = np.flatnonzero((apart < reach).any(axis=0))
        self._wanted = self._clearances[..., [*self._near, -1]]
        return capsules[:, self._near]

    def touches(self, points: Array, keyed: Array, before: Array, capsules: Array, frame: int, step: float) -> Touches:
        """For colliding points (rods, points, 3): as predicted, as animated, and one step earlier."""
        sizes, ground = self._rods.sizes, self._around.ground(points, frame)
        ground = np.minimum(ground, before[..., 2] + FASTEST_RISE * step * sizes[:, None])
        ways, wanted = _ways_out(points, capsules, ground), self._wanted
        apart = _distances(ways)
        if len(trusting := self._trusting):
            wanted = wanted.copy()
            own = _distances(_ways_out(keyed[trusting], capsules, ground[trusting]))
            wanted[trusting] = np.minimum(wanted[trusting], own)
        rods, links = self._rods.is_real.shape
        depths = (wanted - apart).reshape(rods, links, -1)
        deepest = np.argpartition(-depths, EACH_LINK - 1, axis=2)[..., :EACH_LINK]
        places = (deepest + np.arange(links)[:, None] * depths.shape[2]).reshape(rods, -1)
        point, other = np.divmod(places, apart.shape[2])
        on_ground = other == apart.shape[2] - 1
        normals = np.where(on_ground[..., None], rot.UP, rot.unit(ways[self._rows, point, other]))
        return Touches(point, normals, depths.reshape(rods, -1)[self._rows, places] / sizes[:, None], on_ground)


def _ways_out(points: Array, capsules: Array, ground: Array) -> Array:
    above = (points[..., 2] - ground)[..., None, None] * rot.UP
    return np.concatenate([from_capsules(points, capsules), above], axis=2)


def _distances(ways: Array) -> Array:
    distances = rot.length(ways)[..., 0]
    distances[..., -1] = ways[..., -1, 2]
    return distances
