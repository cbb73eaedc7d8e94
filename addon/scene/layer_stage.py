"""Passes whose result goes on a layer, or is weakened by the influence that its layer had when it was merged."""

from collections.abc import Mapping, Sequence

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.steps import Steps, as_part, in_parts
from .channels import Channel, Channels
from .curves import fitted_keys
from .fitting import Writing, channels_a_step
from .keys import SAME_FRAME, frames_of, is_among
from .layer_values import combined, difference, neutral, with_siblings
from .record import Pass
from .workspace import Workspace

NO_CHANGE = 0.05  # of a channel's tolerance


def take_change(work: Workspace, before: Mapping[Channel, Array], passes: Sequence[Pass]) -> Steps[None]:
    """Note what `passes` have done since the curves were as `before`, and leave the share of it that shows."""
    name, after = passes[0].layer, dict(work.curves)
    changed = [channel for channel, keys in after.items() if keys is not before.get(channel, work.found[channel])]
    if name:
        work.layers.curves[name] = {}
    if not changed:
        return
    channels = with_siblings(changed)
    work.track(channels)
    frames = work.frames_between(*_reach(work, changed, passes))
    new = yield from as_part(_evaluated(work, channels, frames), 0, 0.2)
    work.show({channel: before.get(channel, work.found[channel]) for channel in changed})
    old = yield from as_part(_evaluated(work, channels, frames), 0.2, 0.4)
    change = difference(old, new)
    if name:
        work.layers.curves[name] = yield from as_part(_layer_keys(work, frames, change), 0.4, 0.7)
    influence = influence_of(work, passes[0], frames)
    if influence.min() == 1:
        work.show({channel: after[channel] for channel in changed})
    elif influence.max() > 0:
        shown, poses = combined(old, change, influence), is_among(frames, work.key_poses())
        writing = Writing(work, frames, {one: shown[one] for one in changed}, dict.fromkeys(changed, poses), True)
        yield from as_part(writing.fitted(work.tolerances), 0.7, 1)


def influence_of(work: Workspace, item: Pass, frames: Array) -> Array:
    if item.merged:
        return np.interp(frames, *np.array(item.merged["influence"]).T)
    return work.layers.influence(item.layer, frames) if item.layer else np.ones(len(frames))


def _reach(work: Workspace, channels: list[Channel], passes: Sequence[Pass]) -> list[float]:
    """The frames between which the curves may differ: a pass that moves its last pose bends the next gap too."""
    start, end = min(item.start for item in passes), max(item.end for item in passes)
    ends = []
    for times in (frames_of(work.curves[channel]) for channel in channels):
        first, last = np.searchsorted(times, (start - SAME_FRAME, end + SAME_FRAME))
        ends += [times[max(first - 1, 0)], times[min(last, len(times) - 1)]]
    if any(map(work.slot.is_cyclic, channels)):  # a strip does not repeat with the curves
        ends += [bpy.context.scene.frame_start, bpy.context.scene.frame_end]
    return [min(ends), max(ends)]


def _evaluated(work: Workspace, channels: list[Channel], frames: Array) -> Steps[Channels]:
    parts = yield from in_parts(
        len(channels), channels_a_step(frames), lambda part: [work.slot.evaluate(one, frames) for one in channels[part]]
    )
    return dict(zip(channels, (row for part in parts for row in part), strict=True))


def _layer_keys(work: Workspace, frames: Array, change: Mapping[Channel, Array]) -> Steps[dict[Channel, Array]]:
    """Fitted over the frames that change. Key poses get keys, so that one that has not moved shows exactly."""
    limits: dict[str, float] = {}
    for (path, _), tolerance in work.tolerances.items():
        limits[path] = min(tolerance, limits.get(path, np.inf))
    moves = {one: np.abs(row - neutral(one)) > NO_CHANGE * limits[one[0]] for one, row in change.items()}
    channels = with_siblings(channel for channel, flags in moves.items() if flags.any())
    if not channels:
        return {}
    moving = frames[np.any(list(moves.values()), axis=0)]
    ends = [end for item in work.record.passes for end in (item.start, item.end)]
    anchors = np.sort(np.r_[work.key_poses(), ends])
    start = anchors[anchors < moving[0]].max(initial=frames[0])
    end = anchors[anchors > moving[-1]].min(initial=frames[-1])
    rows = (frames > start - SAME_FRAME) & (frames < end + SAME_FRAME)

    def fit(part: slice) -> dict[Channel, Array]:
        values = {channel: change[channel][rows] for channel in channels[part]}
        tolerances = {channel: limits[channel[0]] for channel in values}
        return fitted_keys(frames[rows], values, tolerances, is_among(frames[rows], anchors))

    parts = yield from in_parts(len(channels), channels_a_step(frames), fit)
    return {channel: keys for part in parts for channel, keys in part.items()}
