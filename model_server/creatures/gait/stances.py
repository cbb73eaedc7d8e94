"""Each leg's stances: their footprints, within the leg's reach and as the animator has edited them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array
from ...motion import rotations as rot
from ...motion.direction import Contact
from .timeline import SAME_TIME, Timeline

SHORTEST_SWING = 0.2  # seconds that a step gets beside an edited contact


@dataclass(frozen=True)
class Stance:
    start: float
    end: float
    is_edited: bool = False

    def keys(self, line: Timeline) -> Array:
        return np.arange(*line.key_times.searchsorted((self.start - SAME_TIME, self.end + SAME_TIME)))

    def rows(self, line: Timeline) -> slice:
        return slice(*line.times.searchsorted((self.start - SAME_TIME, self.end + SAME_TIME)))


def footprint(stance: Stance, line: Timeline, key_paws: Array, homes: Array, times: Array) -> Array:
    """(times, 3) on its keys, if it has any; else where the body passes evenly over it."""
    keys = stance.keys(line)
    if not len(keys):
        return np.tile(line.at(homes, np.array([stance.start, stance.end])).mean(axis=0), (len(times), 1))
    return np.stack([np.interp(times, line.key_times[keys], axis) for axis in key_paws[keys].T], axis=1)


def within_reach(stance: Stance, line: Timeline, points: Array, limits: Sequence[tuple[Array, Array]]) -> Stance:
    """Landing later or lifting sooner, but never past a key, where its `points` are too far away.

    Each limit is a path (frames, axes) and a distance from it (frames,).
    """
    rows, keys = stance.rows(line), stance.keys(line)
    times = line.times[rows]
    if stance.is_edited or len(times) < 2:
        return stance
    strain = np.max(
        [rot.length(points[:, : path.shape[1]] - path[rows])[:, 0] / most[rows] for path, most in limits], 0
    )
    anchors = line.keys[keys] - rows.start if len(keys) else strain.argmin()[None]
    ends = []
    for anchor, way, usual in ((anchors[0], -1, stance.start), (anchors[-1], 1, stance.end)):
        worst = np.maximum.accumulate(strain[anchor::way])
        allowed = max(1.0, worst[0])
        ends.append(usual if worst[-1] <= allowed + 1e-6 else float(np.interp(allowed, worst, times[anchor::way])))
    return Stance(ends[0], ends[1])


def with_edit(stances: list[Stance], edit: Contact, line: Timeline) -> list[Stance]:
    """A planted interval takes over the stance that it overlaps most, and the others make way as far as keys allow."""
    start, end = max(edit.start, line.times[0]), min(edit.end, line.times[-1])
    if end <= start:
        return stances
    if not edit.planted:
        return [piece for stance in stances for piece in _outside(stance, start, end, line)]
    wanted = Stance(start, end, is_edited=True)
    overlaps = [min(stance.end, end) - max(stance.start, start) for stance in stances]
    taken = [
        stance
        for stance, overlap in zip(stances, overlaps, strict=True)
        if overlap >= 0 and len(np.intersect1d(stance.keys(line), wanted.keys(line)))
    ] or [stance for stance, overlap in zip(stances, overlaps, strict=True) if overlap == max(overlaps) >= 0][:1]
    wanted = Stance(min(one.start for one in (wanted, *taken)), max(one.end for one in (wanted, *taken)), True)
    others = [
        piece
        for stance in stances
        if stance not in taken
        for piece in _outside(stance, wanted.start - SHORTEST_SWING, wanted.end + SHORTEST_SWING, line)
    ]
    return sorted([*others, wanted], key=lambda stance: stance.start)


def _outside(stance: Stance, start: float, end: float, line: Timeline) -> list[Stance]:
    """What is left of it around an interval. On its keys the paw stays down."""
    if stance.end <= start or stance.start >= end:
        return [stance]
    pieces = [replace(stance, end=start)] * (stance.start < start) + [replace(stance, start=end)] * (stance.end > end)
    inside = [time for time in line.key_times[stance.keys(line)].tolist() if start < time < end]
    return sorted([*pieces, *(Stance(time, time) for time in inside)], key=lambda piece: piece.start)
