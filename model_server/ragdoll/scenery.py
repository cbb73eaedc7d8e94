"""Contacts between capsules and triangles. MuJoCo would see only a mesh's convex hull, which fills a staircase."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from .nearest import along_segments, crosses, nearest_to_edges, on_triangles
from .units import Units

# In the simulation's metres and seconds.
NEIGHBOURHOOD = 0.3  # triangles are gathered this far around the body
STALE = 0.012  # contacts are sought again after this much travel
FACES_A_PROBE = 3  # a ball in a corner touches three
SAME_FACE = 0.002
CUT_SPEED = 60.0  # a surface that is faster has been put somewhere else, and throws nothing
MOST_SINK, SINK_STEP, RISING_SPEED = 0.2, 0.02, 0.2


@dataclass(frozen=True, eq=False)
class Obstacle:
    """A mesh over time. Both sides of its triangles are solid."""

    triangles: Array  # (triangles, 3)
    vertices: Array  # (1 or times, vertices, 3)
    matrices: Array  # (1 or times, 4, 4) from the vertices to the world
    times: Array  # the scene's seconds

    @classmethod
    def still(cls, vertices: Array, triangles: Array) -> "Obstacle":
        return cls(triangles, vertices[None], np.eye(4)[None], np.zeros(1))

    @property
    def moves(self) -> bool:
        return len(self.vertices) > 1 or len(self.matrices) > 1

    @property
    def last_move(self) -> Array:
        """The time from which it stands still."""
        changes = [np.diff(table, axis=0).any(axis=(1, 2)) for table in (self.vertices, self.matrices)]
        return self.times[max(np.flatnonzero(changed).max(initial=-1) for changed in changes) + 1]

    def placed(self, sample: int) -> Array:
        """(vertices, 3) in the world."""
        vertices, matrix = (table[min(sample, len(table) - 1)] for table in (self.vertices, self.matrices))
        return vertices @ matrix[:3, :3].T + matrix[:3, 3]

    def corners(self, sample: int) -> Array:
        return self.placed(sample)[self.triangles]


class Touches(NamedTuple):
    capsules: Array  # (n,)
    gaps: Array  # (n,) negative inside
    points: Array  # (n, 3)
    frames: Array  # (n, 3, 3) rows: the normal toward the body, and two tangents
    velocities: Array  # (n, 3) of the surface, in that frame


class _Piece:
    """An obstacle's triangles during the interval between two of its samples."""

    def __init__(self, obstacle: Obstacle, units: Units) -> None:
        self.obstacle, self.units, self.times = obstacle, units, units.times(obstacle.times)
        self._load(0)

    def advance(self, time: float) -> bool:
        """Whether a new interval began."""
        if not self.obstacle.moves or time < self.times[self.sample + 1] or self.sample + 2 >= len(self.times):
            return False
        self._load(min(int(np.searchsorted(self.times, time, "right")) - 1, len(self.times) - 2))
        return True

    def within(self, low: Array, high: Array, time: float) -> tuple[Array, Array]:
        """The corners now, and their velocities, of the triangles that come into a box."""
        near = ((self.low <= high) & (self.high >= low)).all(axis=1)
        velocities = self.velocities[near]
        return self.corners[near] + velocities * (time - self.times[self.sample]), velocities

    def _load(self, sample: int) -> None:
        self.sample, self.corners = sample, self.units.points(self.obstacle.corners(sample))
        later, self.velocities = self.corners, np.broadcast_to(0.0, self.corners.shape)
        if self.obstacle.moves:
            later = self.units.points(self.obstacle.corners(sample + 1))
            self.velocities = (later - self.corners) / (self.times[sample + 1] - self.times[sample])
            self.velocities *= rot.length(self.velocities).max(axis=1, keepdims=True) < CUT_SPEED * self.units.haste
        self.low, self.high = np.minimum(self.corners, later).min(axis=1), np.maximum(self.corners, later).max(axis=1)


class Scenery:
    """The obstacles as one body meets them. `links` (capsules,) is the capsule that each hangs from.

    A body that starts partly through a surface would be caught on both sides of it. So the scenery starts lower and
    rises; where that does not free the body, the limb is a ghost until it is clear.
    """

    def __init__(self, obstacles: Sequence[Obstacle], units: Units, radii: Array, links: Array, ends: Array) -> None:
        self._pieces = [_Piece(obstacle, units) for obstacle in obstacles]
        self._radii, self._links = radii, links
        self.fastest = 0.0  # of any surface that has come near
        self._gather(ends, 0.0)
        lifts = np.arange(0, MOST_SINK, SINK_STEP)
        free = next((lift for lift in lifts if not self._crossing(ends + lift * rot.UP, self._corners).any()), 0.0)
        self._sink = free + SINK_STEP / 2 if free else 0.0
        self.ghosts = self._crossing(ends + self._sink * rot.UP, self._corners)
        self._sought: tuple[Array, float, float] | None = None

    def touches(self, ends: Array, time: float, margin: float) -> Touches:
        """What the capsules with these `ends` (capsules, 2, 3) touch, or might within a step."""
        lift = max(self._sink - RISING_SPEED * time, 0.0) * rot.UP
        ends = ends + lift
        advanced = [piece.advance(time) for piece in self._pieces]
        if any(advanced) or np.abs(ends - self._gathered_at).max() + margin > NEIGHBOURHOOD - 2 * STALE:
            self._gather(ends, time, margin)
        if self._sought is None or self._travel(ends, time) + margin > self._sought[2]:
            self._seek(ends, time, margin + STALE)
        capsules, shares, points, frames, velocities = self._found
        centres = ends[capsules, 0] + shares * (ends[capsules, 1] - ends[capsules, 0])
        normals = frames[:, 0]
        heights = rot.dot(centres - points - velocities * (time - self._time), normals)
        gaps = heights[:, 0] - self._radii[capsules]
        near = gaps < margin
        points = centres - heights * normals - lift
        return Touches(capsules[near], gaps[near], points[near], frames[near], rot.apply(frames, velocities)[near])

    def _travel(self, ends: Array, time: float) -> float:
        assert self._sought
        return float(rot.length(ends - self._sought[0]).max() + self.speed * (time - self._sought[1]))

    def _gather(self, ends: Array, time: float, margin: float = 0.0) -> None:
        reach = self._radii.max() + NEIGHBOURHOOD + margin
        low, high = ends.min(axis=(0, 1)) - reach, ends.max(axis=(0, 1)) + reach
        parts = zip(*(piece.within(low, high, time) for piece in self._pieces), strict=True)
        self._corners, self._velocities = map(np.concatenate, parts)
        self._gathered_at, self._time, self._sought = ends, time, None
        self._boxes = self._corners.min(axis=1), self._corners.max(axis=1)
        self.speed = float(rot.length(self._velocities).max(initial=0))
        self.fastest = max(self.fastest, self.speed)

    def _seek(self, ends: Array, time: float, reach: float) -> None:
        self._sought = ends, time, reach
        corners, (low, high) = self._corners, self._boxes
        if self.speed:
            corners = corners + self._velocities * (time - self._time)
            low, high = corners.min(axis=1), corners.max(axis=1)
        if self.ghosts.any():
            self.ghosts &= self._crossing(ends, corners)
        padding = (self._radii + reach)[:, None]
        least, most = ends.min(axis=1) - padding, ends.max(axis=1) + padding
        near = np.flatnonzero(((low <= most.max(axis=0)) & (high >= least.min(axis=0))).all(axis=1))
        meets = ~self.ghosts[:, None]
        for axis in range(3):
            meets = meets & (low[near, axis] <= most[:, axis, None]) & (high[near, axis] >= least[:, axis, None])
        capsules, triangles = np.nonzero(meets)
        triangles = near[triangles]
        starts, spans = ends[capsules, 0], ends[capsules, 1] - ends[capsules, 0]
        middles = (low[triangles] + high[triangles]) / 2
        aside = rot.length(middles - starts - along_segments(middles, starts, spans) * spans)
        close = (aside < rot.length(high[triangles] - middles) + padding[capsules])[:, 0]
        capsules, triangles, starts, spans = capsules[close], triangles[close], starts[close], spans[close]

        # A capsule touches with a ball at either end, or with one where an edge passes it.
        between = nearest_to_edges(starts, spans, corners[triangles])
        shares = np.stack([np.zeros_like(between), np.ones_like(between), between], axis=1)
        centres = starts[:, None] + shares * spans[:, None]
        points = on_triangles(centres, corners[triangles, None])
        distances = rot.length(centres - points)[..., 0]
        counts = (distances < padding[capsules]) & (distances > 1e-9)
        counts[:, 1:] &= rot.length(spans) > 1e-4
        counts[:, 2:] &= np.abs(between - 0.5) < 0.48
        pairs, probes = np.nonzero(counts)
        normals = (centres - points)[counts] / distances[counts][:, None]
        kept = _distinct(3 * capsules[pairs] + probes, distances[counts], points[counts], normals)
        pairs, points, normals = pairs[kept], points[counts][kept], normals[kept]
        velocities = self._velocity_at(points, corners[triangles[pairs]], triangles[pairs])
        tangents = rot.perpendicular(normals)
        frames = np.stack([normals, tangents, rot.cross(normals, tangents)], axis=1)
        self._found = (
            capsules[pairs],
            shares[counts][kept],
            points - velocities * (time - self._time),
            frames,
            velocities,
        )

    def _velocity_at(self, points: Array, corners: Array, triangles: Array) -> Array:
        if not self.speed:
            return np.zeros_like(points)
        arms = corners - points[:, None]
        areas = rot.length(rot.cross(arms[:, [1, 2, 0]], arms[:, [2, 0, 1]])) + rot.TINY
        return (areas * self._velocities[triangles]).sum(axis=1) / areas.sum(axis=1)

    def _crossing(self, ends: Array, corners: Array) -> Array:
        """(capsules,) which pass through a surface, or hang from one that does."""
        centres = ends.mean(axis=1)
        lines = np.concatenate([ends, np.stack([centres, centres[self._links]], axis=1)])
        meets = (corners.min(axis=1) <= lines.max(axis=1)[:, None]) & (
            corners.max(axis=1) >= lines.min(axis=1)[:, None]
        )
        line, triangle = np.nonzero(meets.all(axis=2))
        through = np.zeros(len(ends), dtype=bool)
        through[line[crosses(lines[line, 0], lines[line, 1], corners[triangle])] % len(ends)] = True
        for capsule, link in enumerate(self._links):
            through[capsule] |= through[link]
        return through


def _distinct(probes: Array, distances: Array, points: Array, normals: Array) -> Array:
    """For each probe its nearest contact, and further ones only on other faces, so that seams make no bumps."""
    left, kept = np.lexsort((distances, probes)), [np.zeros(0, dtype=int)]
    for _ in range(FACES_A_PROBE):
        if not len(left):
            break
        is_first = np.diff(probes[left], prepend=-1) != 0
        kept.append(left[is_first])
        first = kept[-1][np.cumsum(is_first) - 1]
        left = left[rot.dot(points[left] - points[first], normals[first])[:, 0] > SAME_FACE]
    return np.concatenate(kept)
