"""All clips as one table of frames."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..steps import Steps
from .clips import STANDING, Clip, Take
from .features import Frames
from .index import principal_axes
from .mover import Mover
from .poses import Poses
from .repertoire import Repertoire
from .sifting import usable
from .tags import FEATS, Choice

POSE_AXES = 16
FEWEST_FRAMES = 6  # of a clip that does not loop
LEAST_LEFT = 0.4  # seconds that a clip must go on for after a cut into it
LISTED = 12


@dataclass(frozen=True, eq=False)
class Library:
    """A cursor is a row of the table, with a fraction for a time between two frames."""

    mover: Mover
    fps: float
    clips: list[Clip]  # the last stands in for an idle
    frames: Frames  # its `pose` is along `pose_axes`
    pose_axes: Array
    notes: tuple[str, ...] = ()
    _repertoires: dict[Choice, Repertoire] = field(default_factory=dict)

    @cached_property
    def starts(self) -> Array:
        """Each clip's first row, and then the number of rows."""
        return np.cumsum([0, *map(len, self.clips)])

    @cached_property
    def clip_of(self) -> Array:
        return self._for_rows(range(len(self.clips)))

    @cached_property
    def tags(self) -> frozenset[str]:
        return frozenset().union(*(clip.tags for clip in self.clips))

    def advanced(self, cursor: float, frames: float) -> float:
        """A loop wraps, and any other clip stops at its end."""
        clip = self.clip_of[int(cursor)]
        first, length = int(self.starts[clip]), len(self.clips[clip]) - 1
        place = cursor - first + frames
        return first + (place % length if self.clips[clip].is_loop else min(place, length))

    def frames_left(self, cursor: float) -> float:
        clip = self.clip_of[int(cursor)]
        return np.inf if self.clips[clip].is_loop else float(self.starts[clip + 1] - 1 - cursor)

    def sampled(self, table: Array, cursors: Array) -> Array:
        """From (rows, columns)."""
        rows, following, shares = self._around(cursors)
        return table[rows] + shares[:, None] * (table[following] - table[rows])

    def poses(self, cursors: Array) -> Poses:
        rows, following, shares = self._around(cursors)
        return self._poses_on(rows).toward(self._poses_on(following), shares)

    def repertoire(self, choice: Choice) -> Repertoire:
        """The frames that the tags allow. Where none of those stands still, any that do may serve."""
        if choice not in self._repertoires:
            if unknown := choice.unknown_to(self.tags):
                raise PoiseError(
                    f'No action of the library has the tag "{unknown[0]}". '
                    f"Its tags are: {_listed(sorted(self.tags), 3 * LISTED) or 'none'}."
                )
            self._repertoires[choice] = self._choose(choice)
        return self._repertoires[choice]

    def _choose(self, choice: Choice) -> Repertoire:
        own, size = self.clips[:-1], self.mover.size
        taken = np.array([choice.takes(clip.tags) for clip in own])
        if not taken.any():
            raise PoiseError(f'No action of the library fits the tags "{choice}". Give fewer, or add such an action.')
        kinds = np.array(
            [(clip.is_mirrored, clip.is_cycle(self.fps), clip.travels(size, self.fps)) for clip in self.clips]
        )
        real = self._entries & self._for_rows([*usable(own, choice, size, self.fps), False])
        chosen = real & self._for_rows([*taken, False])
        still = np.hypot(*self.frames.future[:, :2].swapaxes(0, 1)).max(axis=1) < STANDING
        idles = chosen & still
        if not idles.any():
            idles = real & still & ~self._for_rows([choice.forbids(clip.tags) for clip in self.clips])
        has_idle = bool(idles.any())
        chosen |= idles if has_idle else self._entries & (self.clip_of == len(own))
        return Repertoire.of(self.frames, np.flatnonzero(chosen), self._for_rows(kinds), has_idle, self.fps)

    @cached_property
    def _entries(self) -> Array:
        """Whether a cut may land on each row."""
        margins = [1 if one.is_loop else min(max(LEAST_LEFT * self.fps, 5), len(one) - 1) for one in self.clips]
        return np.arange(self.starts[-1]) < self._for_rows(self.starts[1:] - margins)

    def _for_rows(self, by_clip: Sequence[object] | Array) -> Array:
        return np.repeat(np.array(by_clip), np.diff(self.starts), axis=0)

    def _around(self, cursors: Array) -> tuple[Array, Array, Array]:
        rows = cursors.astype(int)
        return rows, np.minimum(rows + 1, self.starts[self.clip_of[rows] + 1] - 1), cursors - rows

    def _poses_on(self, rows: Array) -> Poses:
        order = rows.argsort(kind="stable")
        clips, firsts = np.unique(self.clip_of[rows[order]], return_index=True)
        groups = zip(clips, np.split(rows[order], firsts[1:]), strict=True)
        return Poses.joined([self.clips[clip].poses[own - self.starts[clip]] for clip, own in groups])[order.argsort()]


class Collector:
    """Takes are added one at a time, since all of them at once might not fit in memory."""

    def __init__(self, mover: Mover, fps: float, partners: Array | None) -> None:
        """`partners` are the columns of `Poses` that trade places in a mirror image; None makes no mirror images."""
        self._mover, self._fps, self._partners = mover, fps, partners
        self._clips, self._frames, self._short = list[Clip](), list[Frames](), list[str]()

    def add(self, take: Take) -> Steps[None]:
        clip = Clip.of(take, self._mover, self._fps)
        if not clip.is_loop and len(clip) < FEWEST_FRAMES:
            self._short.append(f'"{take.name}"')
            return
        yield 0.3
        self._append(clip)
        if take.mirror and self._partners is not None:
            yield 0.6
            self._append(clip.mirrored(self._partners))

    def library(self) -> Library:
        clips, parts = self._clips, self._frames
        too_short = f"too short to match, with under {FEWEST_FRAMES} frames and no loop: {_listed(self._short)}."
        if not clips:
            raise PoiseError(f"The library's actions are {too_short} Add a walk." if self._short else EMPTY)
        if not (travelling := [clip for clip in clips if clip.travels(self._mover.size, self._fps)]):
            names = _listed(list(dict.fromkeys(f'"{clip.name}"' for clip in clips)))
            raise PoiseError(
                f"Nothing in the library travels forward: {names}. Add a walk or a run, or give a cycle in place its "
                "speed if it has no feet on the floor to tell that by."
            )
        slowest = min(travelling, key=lambda clip: (bool(clip.tags & FEATS), np.abs(clip.steps).mean()))
        self._append(slowest.standing(self._mover, self._fps))
        frames = Frames.joined(parts)
        axes = principal_axes(frames.pose)[:, :POSE_AXES].astype(np.float32)
        notes = (f"Left out as {too_short}",) if self._short else ()
        return Library(self._mover, self._fps, clips, replace(frames, pose=frames.pose @ axes), axes, notes)

    def _append(self, clip: Clip) -> None:
        self._clips.append(clip)
        self._frames.append(Frames.of(clip, self._mover, self._fps))


EMPTY = "The library is empty. Give at least one action in which the character walks, runs or otherwise travels."


def _listed(names: list[str], most: int = LISTED) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
