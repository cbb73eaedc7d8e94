"""An update that refreshes only the gaps next to the animator's edits, and leaves every other key as it is."""

from collections.abc import Mapping
from functools import partial

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.inbetween import cycles
from ...model_server.motion.contacts import runs
from ...model_server.steps import Steps, as_part
from .bodiless import Bodiless, rig_or_bodiless
from .channels import Channel, Channels
from .key_poses import gap_ends
from .keys import (
    ADDED,
    EASING,
    HANDLE_TYPES,
    HANDLES,
    SAME_FRAME,
    distinct,
    frames_of,
    in_order,
    is_among,
    is_automatic,
    is_same,
    nearest,
)
from .one_pass import moves_keys
from .record import Pass
from .replay import Outcome, replay, require_passes, take_edits
from .rig import Rig
from .slot import Slot
from .spans import span_of
from .splice import cut, freeze
from .stepwise import Reading
from .tools import TOOLS, NothingToDo
from .workspace import Workspace

SAME_VALUE = 1e-5  # as a share of the value, or of 1
Window = tuple[float, float]


def refresh_in_steps(armature: bpy.types.Object) -> Steps[Outcome]:
    rig = rig_or_bodiless(armature)
    with Slot.editing(armature) as slot, Workspace.open(slot, rig.channel_roles) as work:
        return (yield from refresh(work, rig))


def refresh(work: Workspace, rig: Rig) -> Steps[Outcome]:
    """Take in the edits, and replay the passes around them."""
    require_passes(work, "update")
    record, poses = work.record, work.key_poses()
    before = {channel: (track.source, track.written) for channel, track in record.tracks.items()}
    shown = {channel: work.slot.evaluate(channel, poses) for channel in record.tracks}
    yield 0.05
    take_edits(work)
    # These are worked out over the whole shot, or carry an edit around to its other end.
    if any(_is_indivisible(item) for item in record.passes) or (yield from as_part(_is_cycle(work, rig), 0.05, 0.1)):
        return (yield from as_part(replay(work, rig), 0.1, 1))
    yield 0.1
    windows, notes = _windows(work, _touched(work, before), _borders(work, rig, poses, shown)), list[str]()
    for done, (start, end) in enumerate(windows):
        work.window = start, end
        passes = [item for item in record.passes if _reaches(work, item)]
        shares = 0.15 + 0.8 * np.array([done, done + 1]) / len(windows)
        notes += (yield from as_part(replay(work, rig, passes=passes), *shares)).notes
    yield 0.95
    for channel, (source, written) in before.items():
        if len(work.found[channel]) and not is_same(source, written):
            work.show({channel: _grafted(work, channel, windows)})
    return Outcome(work.count_added(), tuple(dict.fromkeys(notes)))


def _is_indivisible(item: Pass) -> bool:
    return bool(item.layer) or TOOLS[item.tool].on_top or TOOLS[item.tool].is_whole


def _is_cycle(work: Workspace, rig: Rig) -> Steps[bool]:
    ends = {item.settings.get("ends") for item in work.record.passes}
    if len(work.repeated_poses()) or "cycle" in ends or ("auto" in ends and work.slot.action.use_cyclic):
        return True
    if "auto" not in ends or isinstance(rig, Bodiless):
        return False
    if rig.creature:  # its gait runs through the whole shot
        return True
    poses = np.sort(work.slot.to_scene(gap_ends(work, rig)))
    if len(poses) < 2 or not cycles.is_closed(rig.body, rig.read(poses[[0, -1]]).motion):
        return False
    return cycles.walks_in_place(rig.body, (yield from Reading.of(rig, poses)).motion)


def _reaches(work: Workspace, item: Pass) -> bool:
    try:
        start, end = np.clip(span_of(work, item), *work.window)
    except NothingToDo:
        return False
    return bool(end - start > SAME_FRAME)


def _touched(work: Workspace, before: Mapping[Channel, tuple[Array, Array]]) -> Array:
    """The frames on which the animator has added, removed or changed a key, theirs or generated."""
    frames = [np.zeros(0)]
    for channel, (source, written) in before.items():
        if not is_same(written, work.found[channel]):
            frames.append(_differing(written["co"], work.found[channel]["co"]))
            frames.append(_differing(_settings(source), _settings(work.record.tracks[channel].source)))
    return distinct(np.concatenate(frames))


def _settings(keys: Array) -> Array:
    """A row for each key, without the handles that Blender places by itself."""
    sides = zip(HANDLES, HANDLE_TYPES, strict=True)
    handles = [keys[handle] * ~is_automatic(keys[kind])[:, None] for handle, kind in sides]
    return np.column_stack([keys["co"], *handles, *(keys[name] for name in (*HANDLE_TYPES, *EASING))])


def _differing(first: Array, second: Array) -> Array:
    return np.array([row[0] for row in set(map(tuple, first.tolist())) ^ set(map(tuple, second.tolist()))])


def _borders(work: Workspace, rig: Rig, poses: Array, shown: Channels) -> Array:
    """The old poses at which a replay would give what is `shown` now, so that the two can be joined."""
    agrees = is_among(poses, gap_ends(work, rig))
    for channel, values in shown.items():
        own = work.slot.evaluate(channel, poses)
        if held := work.record.tracks[channel].held:
            at, kept = np.array(sorted(held.items())).T
            own = np.where(is_among(poses, at), kept[nearest(at, poses)], own)
        agrees &= np.abs(own - values) <= SAME_VALUE * np.maximum(np.abs(values), 1)
    return poses[agrees]


def _windows(work: Workspace, touched: Array, borders: Array) -> list[Window]:
    """From the border before each touched frame to the one after. A pass that moves keys goes in whole, or not."""
    edges = np.r_[-np.inf, borders, np.inf]

    def gaps_around(start: float, end: float) -> slice:
        return slice(np.searchsorted(edges, start - SAME_FRAME) - 1, np.searchsorted(edges, end + SAME_FRAME))

    stale = np.zeros(len(edges) - 1, dtype=bool)
    for frame in touched.tolist():
        stale[gaps_around(frame, frame)] = True
    wholes = [gaps_around(item.start, item.end) for item in work.record.passes if moves_keys(item)]
    while partly := [gaps for gaps in wholes if stale[gaps].any() and not stale[gaps].all()]:
        stale[partly[0]] = True
    return [(edges[first], edges[stop]) for first, stop in runs(stale)]


def _grafted(work: Workspace, channel: Channel, windows: list[Window]) -> Array:
    """The curve as it was found, but as it is now within the windows."""
    seams = np.array([frame for window in windows for frame in window if np.isfinite(frame)])
    evaluate = partial(work.slot.evaluate, channel)
    new = cut(work.curves[channel], seams, evaluate)
    if not is_among(seams, frames_of(work.found[channel])).all():
        work.show({channel: work.found[channel]})
    old = cut(work.found[channel], seams, evaluate)

    def inside(keys: Array) -> Array:
        spans = (
            (frames_of(keys) > start - SAME_FRAME) & (frames_of(keys) < end + SAME_FRAME) for start, end in windows
        )
        return np.any([np.zeros(len(keys), dtype=bool), *spans], axis=0)

    keys = in_order(old[~inside(old)], new[inside(new)])
    times = frames_of(keys)
    for window in windows:
        for frame, names in zip(window, (["handle_left"], ["handle_right", *EASING]), strict=True):
            if np.isfinite(frame):
                seam, former = nearest(times, np.array([frame])), old[nearest(frames_of(old), np.array([frame]))]
                for name in names:
                    keys[name][seam] = former[name]
                freeze(keys, seam)
    own = frames_of(work.record.tracks[channel].source)
    keys["origin"] = np.where(is_among(times, own), nearest(own, times), ADDED)
    return keys
