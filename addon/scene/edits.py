"""What the animator has done since Poise wrote a curve. Blender does not track it, so it is found by comparison."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...model_server.arrays import Array
from .channels import Channel
from .keys import (
    ADDED,
    AUTO_CLAMPED,
    EASING,
    GENERATED,
    HANDLE_TYPES,
    HANDLES,
    KEYFRAME,
    SAME_FRAME,
    SELECTION,
    frames_of,
    is_among,
    is_automatic,
    is_same,
    nearest,
    shift,
)
from .record import Track
from .slot import owner_of

# Blender realigns handles in single precision, so smaller changes than this share of a handle are not edits.
HANDLE_NOISE = 0.02
# Scaling time in the Graph Editor rounds the values, by up to this share of the largest.
VALUE_NOISE = 5e-7
MOST_MERGED = 5
SNAP = 0.51  # how far snapping to whole frames can move a key


@dataclass
class Edits:
    sources: dict[Channel, Array] = field(default_factory=dict)  # the new source of each curve that was touched
    posed: dict[Channel, Array] = field(default_factory=dict)  # frames at which the animator set a value
    slid: dict[Channel, Array] = field(default_factory=dict)  # (keys, 2) own keys' old and new frames, if they differ


def find_edits(tracks: Mapping[Channel, Track], present: Mapping[Channel, Array]) -> Edits:
    """Take the differences between the written and the present keys into the sources."""
    touched = [channel for channel, track in tracks.items() if not is_same(track.written, present[channel])]
    noise = VALUE_NOISE * max((np.abs(present[channel]["co"][:, 1]).max(initial=1) for channel in touched), default=1)
    present = {channel: _unmerged(tracks[channel].written, present[channel], noise) for channel in touched}
    matches = {channel: _match(tracks[channel].written, present[channel], noise) for channel in touched}
    present = {
        channel: _unrounded(tracks[channel].written, present[channel], match, noise)
        for channel, match in matches.items()
    }
    edits = Edits()
    for channel, match in matches.items():
        old, new = tracks[channel].written[match[match >= 0]], present[channel][match >= 0]
        pairs = np.stack([frames_of(old), frames_of(new)], axis=1)
        edits.slid[channel] = pairs[(old["origin"] != ADDED) & (np.abs(pairs[:, 1] - pairs[:, 0]) > SAME_FRAME)]
    retiming = _retiming(tracks.values(), edits.slid.values())
    for channel, match in matches.items():
        edits.sources[channel], edits.posed[channel] = _merge(tracks[channel], present[channel], match, retiming)
    return edits


def find_renames(tracks: Mapping[Channel, Track], present: Mapping[Channel, Array]) -> dict[str, str]:
    """Old to new `owner_of` for bones that were renamed or swapped names, told by their keys' values."""
    before, now = (
        _values_by_owner({channel: track.written for channel, track in tracks.items()}),
        _values_by_owner(present),
    )
    suspects = [owner for owner in before if owner and before[owner] != now.get(owner)]
    candidates = [owner for owner in now if owner and before.get(owner) != now[owner]]
    likeness = [(len(before[old] & now[new]), old == new, old, new) for old in suspects for new in candidates]
    renames: dict[str, str] = {}
    for shared, _, old, new in sorted(likeness, reverse=True):
        if 2 * shared > len(before[old]) and old not in renames and new not in renames.values():
            renames[old] = new
    # A bone that was edited past recognition still has its own name, which no lookalike may take.
    stayed = {owner for owner in suspects if owner in now and owner not in renames}
    return {old: new for old, new in renames.items() if old != new and new not in stayed}


def _values_by_owner(curves: Mapping[Channel, Array]) -> dict[str, set[tuple[str, int, float]]]:
    values: dict[str, set[tuple[str, int, float]]] = defaultdict(set)
    for (path, index), keys in curves.items():
        if len(keys):
            owner = owner_of(path)
            name = path[len(owner) :]
            values[owner] |= {(name, index, value) for value in keys["co"][:, 1].tolist()}
    return dict(values)


def _unmerged(written: Array, present: Array, noise: float) -> Array:
    """Blender averages keys that land on one frame. Undo that for generated ones: they go, and an own key stays."""
    old, is_own = written["co"][:, 1].astype(float), written["origin"] != ADDED
    keys, gone = present.copy(), np.zeros(len(present), dtype=bool)
    unexplained = ~is_among(keys["co"][:, 1], np.sort(old), noise)
    for count in range(2, min(MOST_MERGED, len(written) - len(present) + 1, len(written)) + 1):
        means = sliding_window_view(old, count).mean(axis=1)
        order = np.argsort(means)
        for index in np.flatnonzero(unexplained & is_among(keys["co"][:, 1], means[order], noise)):
            start = order[nearest(means[order], keys["co"][index, 1])]
            own = start + np.flatnonzero(is_own[start : start + count])
            unexplained[index], gone[index] = False, not len(own) and keys["type"][index] == GENERATED
            if len(own) == 1:
                keys["co"][index, 1], keys["type"][index] = old[own[0]], written["type"][own[0]]
    return keys[~gone]


def _match(written: Array, present: Array, noise: float) -> Array:
    """For each present key, the index of the written key that it once was, or -1."""
    old, new = written["co"], present["co"].copy()
    if len(old) == len(new) and (np.abs(old - new) <= (0, noise)).all(axis=0).any():
        return np.arange(len(new))
    if len(old):
        values = np.unique(old[:, 1]).astype(float)
        new[:, 1] = np.where(is_among(new[:, 1], values, noise), values[nearest(values, new[:, 1])], new[:, 1])
    match, unclaimed = np.full(len(new), -1), np.ones(len(old), dtype=bool)
    for columns in ([0, 1], [1], [0]):  # untouched, then slid in time, then given another value
        waiting = defaultdict(list)
        for index in np.flatnonzero(unclaimed)[::-1].tolist():
            waiting[tuple(old[index, columns].tolist())].append(index)
        for index in np.flatnonzero(match < 0).tolist():
            if candidates := waiting.get(tuple(new[index, columns].tolist())):
                match[index] = candidates.pop()
                unclaimed[match[index]] = False
    return match


def _unrounded(written: Array, present: Array, match: Array, noise: float) -> Array:
    """The present keys, with the written value wherever only rounding has changed it."""
    keys, found = present.copy(), np.flatnonzero(match >= 0)
    old, new = written["co"][match[found], 1], present["co"][found, 1]
    keys["co"][found, 1] = np.where(np.abs(new - old) <= noise, old, new)
    return keys


def _retiming(tracks: Iterable[Track], slid: Iterable[Array]) -> Array:
    """(poses, 2): the frames that had own keys, and how far each has been slid."""
    pairs = np.concatenate([np.zeros((0, 2)), *slid])
    if not len(pairs):
        return np.zeros((1, 2))
    poses = np.unique(np.concatenate([frames_of(track.source) for track in tracks]))
    distances = np.zeros(len(poses))
    distances[np.searchsorted(poses, pairs[:, 0])] = pairs[:, 1] - pairs[:, 0]
    return np.stack([poses, distances], axis=1)


def _carried(frames: Array, distances: Array, retiming: Array) -> Array:
    """Whether keys merely went along when the poses around them were slid or scaled in time."""
    sides = np.searchsorted(retiming[:, 0], frames, "right") - 1, np.searchsorted(retiming[:, 0], frames)
    around = retiming[np.clip(sides, 0, len(retiming) - 1), 1]
    return around.any(axis=0) & (distances > around.min(axis=0) - SNAP) & (distances < around.max(axis=0) + SNAP)


def _reshaped(written: Array, present: Array, match: Array) -> Array:
    """For the matched keys: whether the animator changed a handle.

    Where the next key is no longer as far away as it was, Blender changes the handle too: inserting
    a key shortens it, and scaling time stretches it sideways. Neither counts.
    """
    found = np.flatnonzero(match >= 0)
    old, new = written[match[found]], present[found]
    old_gaps, new_gaps = (np.diff(frames_of(keys), prepend=np.nan, append=np.nan) for keys in (written, present))
    rounding = 8 * np.spacing(np.maximum(np.abs(new["co"]), np.abs(old["co"]))) + 2 * VALUE_NOISE
    changed = np.zeros(len(old), dtype=bool)
    for side, (handle, kind) in enumerate(zip(HANDLES, HANDLE_TYPES, strict=True)):
        was, now = old[handle] - old["co"], new[handle] - new["co"]
        noise = HANDLE_NOISE * np.abs(was) + rounding
        same_reach, same_rise = (np.abs(now - was) <= noise).T
        ratio = np.divide(now[:, 0], was[:, 0], out=np.ones(len(old)), where=was[:, 0] != 0)
        same_slope = np.abs(now[:, 1] - ratio * was[:, 1]) <= noise[:, 1]
        same_gap = np.abs(old_gaps[match[found] + side] - new_gaps[found + side]) <= SAME_FRAME
        explained = np.where(same_gap, same_rise & same_reach, same_rise | same_slope)
        changed |= (old[kind] != new[kind]) | ~(explained | is_automatic(new[kind]))
    return changed & (np.abs(frames_of(new) - frames_of(old)) <= SAME_FRAME)


def _merge(track: Track, present: Array, match: Array, retiming: Array) -> tuple[Array, Array]:
    """The source with the animator's changes, and the frames at which they set a value."""
    found = np.flatnonzero(match >= 0)
    old, new = track.written[match[found]], present[found]
    reshaped, is_own = _reshaped(track.written, present, match), old["origin"] != ADDED
    revalued = new["co"][:, 1] != old["co"][:, 1]
    distances = frames_of(new) - frames_of(old)
    slid = (np.abs(distances) > SAME_FRAME) & ~_carried(frames_of(old), distances, retiming)
    restyled = np.any([new[name] != old[name] for name in ("type", *EASING)], axis=0)
    adopted = ~is_own & (revalued | reshaped | slid | restyled)

    merged = present.copy()
    merged[found[is_own]] = _edited(track.source[old["origin"][is_own]], old[is_own], new[is_own], reshaped[is_own])
    is_new = match < 0
    is_new[found[adopted]] = True
    merged["type"][is_new & (merged["type"] == GENERATED)] = KEYFRAME
    for name in HANDLE_TYPES:  # fitted handles suit only the generated neighbours, which are about to go
        merged[name][found[adopted & ~reshaped]] = AUTO_CLAMPED
    posed, kept = is_new.copy(), is_new.copy()
    posed[found[is_own & revalued]] = kept[found[is_own]] = True
    source = merged[kept]
    source["origin"] = np.arange(len(source))
    return source, frames_of(merged[posed])


def _edited(source: Array, old: Array, new: Array, reshaped: Array) -> Array:
    """Own keys as they were before any pass, but for what the animator has changed from `old` to `new`."""
    keys = source.copy()
    untouched = np.all([(old[name] == keys[name]).all(axis=1) for name in ("co", *HANDLES)], axis=0)
    untouched &= np.all([old[name] == keys[name] for name in HANDLE_TYPES], axis=0)
    places = np.where(new["co"] != old["co"], new["co"], keys["co"])
    shift(keys, places - keys["co"])
    keys["co"] = places
    theirs = reshaped | untouched
    for handle, kind in zip(HANDLES, HANDLE_TYPES, strict=True):
        keys[handle][theirs] = (new[handle] + (places - new["co"]))[theirs]
        keys[kind][theirs] = new[kind][theirs]
    for name in ("type", *EASING):
        keys[name] = np.where(new[name] != old[name], new[name], keys[name])
    for name in SELECTION:
        keys[name] = new[name]
    return keys


def selected_like(track: Track, present: Array) -> Array:
    """The source of a curve that was not edited, with its keys selected as they are now."""
    source, origins = track.source.copy(), track.written["origin"]
    for name in SELECTION:
        source[name][origins[origins != ADDED]] = present[name][origins != ADDED]
    return source


def gained_keys(old_source: Array, posed: Array) -> bool:
    """Whether any of the posed frames had no own key before."""
    return not is_among(posed, frames_of(old_source)).all()
