"""New frames for the key poses, so that moves take as long as physics needs."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..motion.contacts import runs
from .problems import Problem

BRUSH = 1.5  # frames by which a flight may reach into a gap that is not its own
WHOLE = 0.01


@dataclass(frozen=True, eq=False)
class Warp:
    """A map of frames that is straight between the poses, and a plain shift before and after them."""

    old: Array
    new: Array

    def __call__(self, frames: Any) -> Any:
        return frames + np.interp(frames, self.old, self.new - self.old)

    @property
    def moves(self) -> bool:
        return bool(np.abs(self.new - self.old).max() > WHOLE)

    def then(self, later: "Warp") -> "Warp":
        """Of the same poses."""
        return Warp(self.old, later(self.new))


def retiming(poses: Array, problems: Iterable[Problem], flights: Iterable[tuple[float, float]] = ()) -> Warp:
    """Whole gaps between the sorted `poses` are stretched, so the motion in each keeps its shape.

    Gaps that hold one of `flights`, given by first and last frame, are stretched for that flight alone.
    """
    gaps = np.diff(poses)

    def holding(start: float, end: float, brush: float) -> Array:
        shared = np.minimum(poses[1:], end) - np.maximum(poses[:-1], start)
        return shared > np.minimum(min(brush, shared.max(initial=0) / 2), gaps / 2).clip(0)

    stretches, airborne = np.ones_like(gaps), np.zeros(len(gaps), dtype=bool)
    for start, end in flights:
        airborne |= holding(start, end, BRUSH)
    for problem in problems:
        if problem.kind == "timing":
            stretches[holding(problem.start, problem.end, BRUSH)] = problem.stretch
        elif problem.stretch:
            # Forces are blurred, so a problem spills a little into the gaps beside its move.
            spill = min(BRUSH, (problem.end - problem.start - 1) / 4)
            slowed = holding(problem.start + spill, problem.end - spill, np.inf) & ~airborne
            stretches[slowed] = np.maximum(stretches[slowed], problem.stretch)
    return Warp(poses, poses + _on_whole_frames(gaps, gaps * stretches))


def _on_whole_frames(old: Array, new: Array) -> Array:
    """How far each pose moves, given the gaps. It is by whole frames, but inside a run of poses that would meet."""
    changes = np.zeros_like(old)
    for start, stop in runs(np.abs(new - old) > WHOLE):
        before, after = old[start:stop], new[start:stop]
        change = np.diff(np.cumsum(after - before).round(), prepend=0)
        if (before + change < np.minimum(before, 1) - WHOLE).any():
            total = max(change.sum(), np.ceil(min(1, before.sum()) - before.sum()))
            change = after * (before.sum() + total) / after.sum() - before
        changes[start:stop] = change
    return np.r_[0, np.cumsum(changes)]
