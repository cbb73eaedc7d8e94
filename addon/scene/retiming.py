"""Sliding the animator's keys in time, and raising them, so that moves last as long as physics needs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, TypeVar

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.motion import rotations as rot
from ...model_server.physics.analysis import Analysis
from ...model_server.physics.timing import Warp
from ...model_server.steps import Steps, as_part
from ..face.takes import spoken_channels
from . import replay, world
from .keys import (
    AUTO_CLAMPED,
    HANDLE_TYPES,
    HANDLES,
    KEYFRAME,
    LAST_FRAME,
    frames_of,
    generated_keys,
    in_order,
    is_among,
    nearest,
    shift,
)
from .one_pass import moves_keys
from .replay import Outcome
from .requirements import why_not_posable
from .rig import Rig
from .slot import describe
from .weighing import Settings, analysis_in_steps
from .weight_records import intervals_of, store_intervals
from .workspace import Workspace

T = TypeVar("T")
MOVED = 1e-4  # leg lengths


@dataclass(eq=False)
class Keys:
    """The animator's own curves, open for change. Frames are the scene's."""

    work: Workspace
    rig: Rig
    floor: world.Floor
    warp: Warp  # all that has been done to time so far

    @property
    def poses(self) -> Array:
        return np.sort(self.work.slot.to_scene(self.work.key_poses()))

    def analysed(self, span: tuple[float, float], settings: Settings) -> Steps[Analysis]:
        """Of the motion that physics would be given: the keys, and the passes that only fill between them.

        `span` is in the frames from before any retiming.
        """
        work, (start, end) = self.work, map(self.warp, span)
        first, last = max(start, self.poses[0]), min(end, self.poses[-1])
        if np.floor(last) - np.ceil(first) < 2:
            raise PoiseError(f"The range {start:g} to {end:g} holds under three frames of motion. Widen it.")
        filling = list(takewhile(lambda item: not (moves_keys(item) or item.layer), work.record.passes))
        yield from as_part(replay.replay(work, self.rig, passes=filling), 0, 0.6)
        found = yield from as_part(analysis_in_steps(self.rig, first, last, self.floor, settings), 0.6, 1)
        for channel in work.record.tracks:
            work.show_source(channel)
        work.slot.tag()
        return found

    def retime(self, warp: Warp) -> None:
        """Move every key of the slot but those of speech, with its passes, pins and supports."""
        work, slot, record = self.work, self.work.slot, self.work.record
        if slot.playable[1] < np.inf:
            raise PoiseError("Retiming would change the length of the strip in tweak mode. Edit its action alone.")
        if max(warp.new[-1], warp.new[-1] - warp.new[0]) > LAST_FRAME:
            raise PoiseError("The keys would land beyond Blender's last frame. Check the scene's gravity and units.")
        spoken = spoken_channels(slot.action, slot.handle)
        work.track([channel for channel in slot.curves if channel not in spoken])
        for channel, track in record.tracks.items():
            keys = track.source.copy()
            for name in ("co", *HANDLES):
                keys[name][:, 0] = warp(keys[name][:, 0].astype(float))
            track.held = {float(warp(frame)): value for frame, value in track.held.items()}
            track.shown = {float(warp(frame)): value for frame, value in track.shown.items()}
            self._show(channel, keys)
        record.retime(warp)
        record.pinned = [float(warp(frame)) for frame in record.pinned]
        record.passes = [
            replace(item, start=float(warp(item.start)), end=float(warp(item.end))) for item in record.passes
        ]
        store_intervals(slot.armature, intervals_of(slot.armature).retimed(warp))
        slot.tag()
        self.warp = self.warp.then(warp)

    def lift(self, poses: Array, heights: Array) -> None:
        """Raise the whole body in these key poses. Each channel that this moves gets a key on all of them."""
        sample, tracks = self.rig.read(poses), self.work.record.tracks
        wanted = self.rig.solve(sample, replace(sample.motion, root=sample.motion.root + np.outer(heights, rot.UP)))
        frames, least = self.work.slot.from_scene(poses), self.rig.tolerances(MOVED * self.rig.anatomy.leg_length)
        for channel, values in wanted.items():
            changes = values - sample.channels[channel]
            if not channel[0].endswith("location") or np.abs(changes).max() < least[channel]:
                continue
            track, lacking = tracks[channel], ~is_among(frames, frames_of(tracks[channel].source))
            added = generated_keys(frames[lacking], sample.channels[channel][lacking])
            added[["type", *HANDLE_TYPES]] = KEYFRAME, AUTO_CLAMPED, AUTO_CLAMPED
            keys = in_order(track.source, added)
            offsets = np.zeros((len(keys), 2))
            offsets[nearest(frames_of(keys), frames), 1] = changes
            shift(keys, offsets)
            track.held = {at: value + float(np.interp(at, frames, changes, 0, 0)) for at, value in track.held.items()}
            self._show(channel, keys)
        self.work.slot.tag()

    def _show(self, channel: Any, keys: Array) -> None:
        track = self.work.record.tracks[channel]
        if np.array_equal(keys["co"], track.source["co"]):
            return
        if self.work.slot.is_locked(channel):
            raise PoiseError(f"The curve {describe(channel)} is locked, so its keys cannot move. Unlock it first.")
        keys["origin"] = np.arange(len(keys))
        track.source = keys
        self.work.show_source(channel, settle=True)


def revise_keys(
    armature: bpy.types.Object, floor: world.Floor, change: Callable[[Keys], Steps[T]]
) -> Steps[tuple[T, Warp, Outcome]]:
    """Let `change` work on the animator's keys, and replay the passes on them. A failure changes nothing."""
    done: list[tuple[T, Warp]] = []

    def revision(work: Workspace, rig: Rig) -> Steps[None]:
        poses = np.sort(work.slot.to_scene(work.key_poses()))
        if len(poses) < 2:
            raise PoiseError(f'"{armature.name}" has under two key poses. Key at least two on different frames.')
        keys = Keys(work, rig, floor, Warp(poses, poses))
        result = yield from change(keys)
        done.append((result, keys.warp))

    intervals, scene = intervals_of(armature), bpy.context.scene
    try:
        outcome = yield from replay.revise(armature, revision)
    except BaseException:
        if not why_not_posable(armature) and intervals_of(armature) != intervals:
            store_intervals(armature, intervals)
        raise
    result, warp = done[0]
    if warp.old[-1] <= scene.frame_end < warp.new[-1]:
        scene.frame_end = int(np.ceil(warp.new[-1]))
    return result, warp, outcome
