"""Edits to the result of a pass that replaces the motion, as a ragdoll does.

A fallen pose is no part of the animation. In the source it would bend the way into the hand-over, and a fall is so
chaotic that all of it would change. So such poses are kept beside the source, for that pass and later ones.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from ...model_server.arrays import Array
from .channels import Channel, Channels
from .edits import SNAP, Edits
from .keys import GENERATED, KEYFRAME, SAME_FRAME, distinct, frames_of, is_among, nearest, shift
from .layer_stage import influence_of
from .layer_values import combined, difference, with_siblings
from .record import Pass
from .tools import TOOLS
from .workspace import Workspace

FAINTEST = 0.1  # influence that an edited pose still makes up for
Spans: TypeAlias = Sequence[tuple[float, float]]  # frames of the action, without their ends


def is_fall(item: Pass) -> bool:
    return item.tool in TOOLS and TOOLS[item.tool].returns is not None


def take_aside(work: Workspace, edits: Edits) -> None:
    """Keep the poses that were edited in a fall as they were seen, and take those edits out of `edits`."""
    tracks, spans = work.record.tracks, _spans(work)
    edited = {one: edits.posed[one][_within(edits.posed[one], spans)] for one in work.body if one in edits.posed}
    frames = distinct(np.concatenate([[], *edited.values()]))
    _forget(work, np.r_[frames, _deleted(work, edits)])
    if not len(frames):
        return
    for channel, values in work.seen(list(filter(work.slot.is_live, work.body)), frames).items():
        tracks[channel].fallen |= zip(frames.tolist(), values.tolist(), strict=True)
    for channel, posed in edited.items():
        track, keys = tracks[channel], edits.sources[channel]
        times = frames_of(keys)
        is_edited, is_own = is_among(times, posed), is_among(times, frames_of(track.source))
        # The animator's own key changes by as much as they moved it.
        moves, own = np.zeros(keys["co"].shape, dtype=np.float32), is_edited & is_own
        if own.any():
            before, written = (
                one["co"][nearest(frames_of(one), times[own]), 1] for one in (track.source, track.written)
            )
            moves[own, 1] = before - written
            shift(keys, moves)
        edits.sources[channel] = keys = keys[is_own | ~is_edited]
        keys["origin"] = np.arange(len(keys))
        edits.posed[channel] = edits.posed[channel][~is_among(edits.posed[channel], posed)]


def forget_outside(work: Workspace) -> None:
    frames = fallen_frames(work)
    _forget(work, frames[~_within(frames, _spans(work))])


def fallen_frames(work: Workspace) -> Array:
    return np.array(sorted({frame for track in work.record.tracks.values() for frame in track.fallen}))


def poses_to_meet(work: Workspace, item: Pass, frames: Array) -> tuple[Array, Channels]:
    """The rows of `frames` that were edited, and the values that show as they were seen at the pass's influence."""
    tracks, times = work.record.tracks, fallen_frames(work)
    count, times = len(times), times[is_among(times, frames, SNAP)]  # retiming leaves them between frames
    rows = nearest(frames, times)
    seen = {
        channel: np.array([track.fallen[at] for at in times.tolist()])
        for channel, track in tracks.items()
        if len(times) and len(track.fallen) == count
    }
    if not seen or (influence := influence_of(work, item, frames[rows])).min() == 1:
        return rows, seen
    under = {channel: work.slot.evaluate(channel, frames[rows]) for channel in with_siblings(seen)}
    full = combined(under, difference(under, under | seen), 1 / np.maximum(influence, FAINTEST))
    return rows, {channel: full[channel] for channel in seen}


def mark(work: Workspace, channels: Iterable[Channel], frames: Array) -> None:
    """Show the keys on these frames as the animator's."""
    for channel in channels if len(frames) else ():
        keys = work.curves[channel].copy()
        keys["type"][is_among(frames_of(keys), frames) & (keys["type"] == GENERATED)] = KEYFRAME
        work.show({channel: keys})


def _spans(work: Workspace) -> Spans:
    """The last frame is part of a fall, unless that is back on the keys by then."""
    spans = []
    for item in work.record.passes:
        if item.tool in TOOLS and (returns := TOOLS[item.tool].returns):
            goes_on = np.r_[work.key_poses(), work.repeated_poses()].max(initial=item.end) > item.end + SAME_FRAME
            spans.append((item.start, item.end if returns(item.settings, goes_on) else item.end + 2 * SAME_FRAME))
    return spans


def _within(frames: Array, spans: Spans) -> Array:
    inside = ((frames > start + SAME_FRAME) & (frames < end - SAME_FRAME) for start, end in spans)
    return np.any([np.zeros(len(frames), dtype=bool), *inside], axis=0)


def _deleted(work: Workspace, edits: Edits) -> Array:
    """The edited poses that have lost a key. Those that went along with slid key poses have not."""
    frames = fallen_frames(work)
    if not len(frames) or any(map(len, edits.slid.values())):
        return frames[:0]
    gone = np.zeros(len(frames), dtype=bool)
    for channel in (one for one in work.body if one in edits.sources):
        was, now = (frames_of(keys) for keys in (work.record.tracks[channel].written, work.found[channel]))
        gone |= is_among(frames, was, SNAP) & ~is_among(frames, now, SNAP)
    return frames[gone]


def _forget(work: Workspace, frames: Array) -> None:
    for track in work.record.tracks.values() if len(frames) else ():
        track.fallen = {at: value for at, value in track.fallen.items() if np.abs(frames - at).min() > SNAP}
