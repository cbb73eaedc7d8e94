"""Where a new pass goes among those that a slot remembers, so that nothing is applied twice."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from .keys import SAME_FRAME
from .record import Pass


def with_pass(passes: Sequence[Pass], new: Pass, moves_keys: Callable[[Pass], bool]) -> tuple[list[Pass], Pass]:
    """The passes with `new` in the place of the same tool's earlier runs, and `new` as it stands there."""
    if moves_keys(new):
        alike = [old for old in passes if _overlap(old, new) and old.settings == new.settings]
        new = replace(new, start=min(item.start for item in (new, *alike)), end=max(item.end for item in (new, *alike)))
    rivals = [place for place, old in enumerate(passes) if _overlap(old, new)]
    if not rivals:
        return [*passes, new], new
    latest = passes[rivals[-1]]
    if latest.settings == new.settings and _within(new, latest):
        new = latest
    place = rivals[-1]
    if moves_keys(new):  # filling gaps afterwards would wipe out its work
        place = max([place, *(index for index, old in enumerate(passes) if not moves_keys(old))])
    earlier = [rest for old in passes[: place + 1] for rest in _remainder(old, new, moves_keys(new))]
    return [*earlier, new, *passes[place + 1 :]], new


def in_place_of_rivals(passes: Sequence[Pass], new: Pass) -> list[Pass]:
    """For a tool whose result cannot be cut in parts: the runs that `new` overlaps take its range and settings."""
    return [
        replace(old, start=new.start, end=new.end, settings=new.settings) if _overlap(old, new) else old
        for old in passes
    ]


def shares_frames(one: Pass, other: Pass) -> bool:
    return min(one.end, other.end) - max(one.start, other.start) > SAME_FRAME


def _overlap(old: Pass, new: Pass) -> bool:
    """A tool may have a pass for each subject, such as one hand on one prop."""
    is_rival = old.tool == new.tool and old.settings.get("subject") == new.settings.get("subject")
    return is_rival and shares_frames(old, new)


def _within(inner: Pass, outer: Pass) -> bool:
    return bool(outer.covers(inner.start) and outer.covers(inner.end))


def _has_parts_of(outer: Pass, inner: Pass) -> bool:
    """A pass that names no `parts` works on the whole body."""
    wider, narrower = outer.settings.get("parts"), inner.settings.get("parts")
    return not wider or bool(narrower and set(narrower) <= set(wider))


def _remainder(old: Pass, new: Pass, compounds: bool) -> list[Pass]:
    """What is still needed of `old`. A tool that ignores generated keys can simply run over its own work."""
    if not _overlap(old, new):
        return [old]
    if not compounds:
        return [] if _within(old, new) and _has_parts_of(new, old) else [old]
    parts = replace(old, end=new.start), replace(old, start=new.end)
    return [part for part in parts if part.end - part.start > SAME_FRAME]
