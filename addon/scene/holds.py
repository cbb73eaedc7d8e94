"""Keeping the whole pose that the animator saw when they edited part of it.

An edit puts one key into the source. Around it, the other channels showed what passes had made, and
would fall back to plain interpolation in a replay. So their values are held, beside the source.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...model_server.arrays import Array
from .channels import Channel
from .curves import Tolerances
from .edits import Edits, find_edits, gained_keys, selected_like
from .falls import is_fall, take_aside
from .keys import SAME_FRAME, distinct, eased, frames_of, is_among, nearest
from .on_top import added_at, take_off
from .record import NOTHING_ADDED, Pass
from .spans import makes_motion
from .workspace import Workspace

NO_CHANGE = 2e-7


def return_to_source(work: Workspace, moving: Sequence[Pass]) -> None:
    """Take in the animator's edits, and show their curves alone. Edits under the `moving` passes are pinned."""
    record, tracks = work.record, work.record.tracks
    if not (record.passes or record.unbaked):
        return
    old_poses = work.key_poses()
    edits = find_edits(tracks, work.found)
    take_aside(work, edits)
    edited = {channel: _posed(work, channel, edits, old_poses) for channel in edits.posed}
    shown = take_off(work, edits, edited)
    posed = distinct(np.concatenate([[], *(edited[channel] for channel in work.body if channel in edited)]))
    if len(old_poses):  # a pose outside the old keys was not made from what Poise showed
        keyed = np.concatenate([old_poses, *(frames_of(tracks[channel].written) for channel in work.body)])
        posed = posed[_covered(posed, record.passes) & (posed >= keyed.min()) & (posed <= keyed.max())]
    seen = work.seen(work.body, posed) if len(posed) else {}

    for channel, track in tracks.items():
        if channel in edits.sources:
            _take_source(work, channel, edits, old_poses)
        else:
            track.source = selected_like(track, work.found[channel])
            work.show_source(channel)
    _follow_poses(work, edits, old_poses)
    for channel, poses in shown.items():
        tracks[channel].shown |= poses
    for channel, values in seen.items():
        held, values = tracks[channel].held, values - added_at(tracks[channel], posed)
        tracks[channel].held = {frame: held[frame] for frame in held if not is_among(np.array(frame), posed)}
        tracks[channel].held |= zip(posed.tolist(), values.tolist(), strict=True)
    record.pinned = distinct(np.r_[record.pinned, posed[_covered(posed, moving)]]).tolist()
    for track in tracks.values():
        track.added = NOTHING_ADDED
    work.slot.tag()


def apply_holds(
    work: Workspace,
    frames: Array,
    anchors: Array,
    done: Array | Mapping[Channel, Array],
    tolerances: Tolerances,
    spread: float,
) -> None:
    """Bend the curves over `frames` through their held values, but for those on the `done` frames, of all or of each.

    The held frames are among `anchors`, and the other anchors do not move unless they are within
    `spread` frames of a held one. That keeps one held pose from being a spike in dense keys.
    """
    bent = {}
    for channel, track in work.record.tracks.items():
        held = track.held
        if not held or not work.slot.is_writable(channel):
            continue
        at, values = np.array(sorted(held.items())).T
        due = is_among(at, anchors) & ~is_among(at, done[channel] if isinstance(done, Mapping) else done)
        at, values = at[due], values[due]
        change = values - work.slot.evaluate(channel, at)
        if (np.abs(change) > NO_CHANGE * np.maximum(np.abs(values), 1)).any():
            steps = np.union1d(anchors[~is_among(anchors, at, spread)], frames[[0, -1]])
            steps = np.union1d(steps[~is_among(steps, at)], at)
            changes = np.zeros(len(steps))
            changes[nearest(steps, at)] = change
            bent[channel] = work.slot.evaluate(channel, frames) + eased(frames, steps, changes)
    work.write(frames, bent, tolerances, is_among(frames, anchors), keep_added=True)


def _posed(work: Workspace, channel: Channel, edits: Edits, old_poses: Array) -> Array:
    """The frames at which a curve's edits make or change a pose. First keys that repeat a still value do neither."""
    track, source, frames = work.record.tracks[channel], edits.sources[channel], edits.posed[channel]
    if len(track.written):
        return frames
    return frames[~(is_among(frames, old_poses) & (source["co"][:, 1] == np.float32(track.rest)))]


def _take_source(work: Workspace, channel: Channel, edits: Edits, old_poses: Array) -> None:
    track, source = work.record.tracks[channel], edits.sources[channel]
    if not len(work.found[channel]):  # the animator deleted the curve
        track.held.clear()
        track.shown.clear()
        if len(track.source):
            track.rest = work.slot.value(channel) if work.slot.is_live(channel) else 0.0
        else:
            work.slot.set_value(channel, track.rest)
    elif not len(source) and len(track.source):
        track.rest = float(track.source["co"][0, 1])
    elif track.written is not track.source and gained_keys(track.source, edits.posed[channel]):
        # A new key would also change this channel in the poses where it has none.
        frames = distinct(np.r_[old_poses, _ends(work.record.passes)])
        frames = frames[~is_among(frames, frames_of(track.source)) & _covered(frames, work.record.passes)]
        if len(frames):
            work.show_source(channel)
            track.held = (
                dict(zip(frames.tolist(), work.slot.evaluate(channel, frames).tolist(), strict=True)) | track.held
            )
    track.source = source
    work.show_source(channel, settle=True)


def _follow_poses(work: Workspace, edits: Edits, old_poses: Array) -> None:
    """Move holds, pins and the passes' ends with poses that were slid in time. Drop holds whose pose has gone."""
    record = work.record
    if not work.body or not edits.sources:
        return
    slid = np.concatenate(list(edits.slid.values()))
    stayed = [
        frames_of(track.source)[~is_among(frames_of(track.source), np.sort(edits.slid.get(channel, slid[:0])[:, 1]))]
        for channel, track in record.tracks.items()
    ]
    slid = np.unique(slid[~is_among(slid[:, 0], distinct(np.concatenate(stayed)))], axis=0)
    if len(slid) and len(old_poses):
        record.retime(lambda frames: frames + np.interp(frames, old_poses, _places(old_poses, slid) - old_poses))
        ends = np.array(_ends(record.passes))
        tied = np.repeat([is_fall(item) for item in record.passes], 2).astype(bool)
        tied |= np.repeat([makes_motion(item.tool) for item in record.passes], 2).astype(bool) & is_among(
            ends, old_poses
        )
        new_ends = _retimed(ends, old_poses, slid, tied)
        record.passes = [
            replace(item, start=start, end=end)
            for item, (start, end) in zip(record.passes, new_ends.reshape(-1, 2).tolist(), strict=True)
        ]
        slid = np.unique(np.r_[slid, np.c_[ends, new_ends][(ends != new_ends) & ~is_among(ends, old_poses)]], axis=0)
    poses = work.key_poses()
    alive = distinct(np.r_[poses, _ends(record.passes)])

    keyed = distinct(np.concatenate([frames_of(track.source) for track in record.tracks.values()]))

    cycles = any(track.shown for track in record.tracks.values()) and len(work.repeated_poses())

    def follow(frames: list[float], overwritten: Array, alive: Array = alive) -> dict[float, float]:
        old = np.array(frames)
        moves = is_among(old, slid[:, 0])
        new = old.copy()
        new[moves] = slid[nearest(slid[:, 0], old[moves]), 1]
        kept = is_among(new, alive) & (moves | ~is_among(new, np.sort(overwritten)))
        return dict(zip(old[kept].tolist(), new[kept].tolist(), strict=True))

    for channel, track in record.tracks.items():
        if track.held:
            places = follow(list(track.held), edits.slid.get(channel, slid[:0])[:, 1])
            track.held = {new: track.held[old] for old, new in places.items()}
        if track.shown:
            kept = np.sort([*track.shown]) if cycles else keyed
            places = follow(list(track.shown), edits.slid.get(channel, slid[:0])[:, 1], kept)
            track.shown = {new: track.shown[old] for old, new in places.items()}
    record.pinned = [frame for frame in follow(record.pinned, slid[:, 1]).values() if is_among(np.array(frame), poses)]


def _places(poses: Array, slid: Array) -> Array:
    return np.sort(np.where(is_among(poses, slid[:, 0]), slid[nearest(slid[:, 0], poses), 1], poses))


def _retimed(frames: Array, poses: Array, slid: Array, tied: Array) -> Array:
    """Where frames belong once some of `poses` have `slid`.

    Those outside the poses only make way for them, unless they are `tied` to the nearest.
    """
    places = _places(poses, slid)
    distances = np.interp(frames, poses, places - poses)
    followed = frames + np.where(is_among(frames, poses), distances, distances.round())
    before, after = frames <= poses[0] + SAME_FRAME, frames >= poses[-1] - SAME_FRAME
    return np.select(
        [tied.astype(bool), before, after],
        [followed, np.minimum(frames, places[0]), np.maximum(frames, places[-1])],
        followed,
    )


def _covered(frames: Array, passes: Sequence[Pass]) -> Array:
    return np.any([np.zeros(len(frames), dtype=bool), *(item.covers(frames) for item in passes)], axis=0)


def _ends(passes: Sequence[Pass]) -> list[float]:
    return [frame for item in passes for frame in (item.start, item.end)]
