"""A slot while passes are replayed on it: all of the work is kept, or none."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from . import record as records
from .channels import Channel
from .curves import Limits, Values, write_range
from .edits import find_renames
from .keys import ADDED, NO_KEYS, distinct, frames_of, is_same
from .reader import column
from .record import Track
from .requirements import why_not_posable
from .slot import Slot, describe, owner_of

_POSE_SIZES = {"location": 3, "rotation_quaternion": 4, "rotation_euler": 3, "rotation_axis_angle": 4, "scale": 3}


class Workspace:
    """A slot, its record, and the keys that each tracked channel has at this stage of the replay."""

    def __init__(self, slot: Slot, body_channels: Iterable[Channel]) -> None:
        self.slot, self.record = slot, records.load(slot.action, slot.handle)
        body = list(body_channels)
        self.found = {channel: slot.read(channel) for channel in (*self.record.tracks, *body)}
        self._follow_renames()
        for channel in body:
            self._track(channel)
        self.body = [channel for channel in body if not slot.is_muted(channel)]
        self.curves = {channel: self.found[channel] for channel in self.record.tracks}
        self._had_curve, self._dirty, self._looped = set(slot.curves), set[Channel](), set[Channel]()

    @classmethod
    @contextmanager
    def open(cls, slot: Slot, body_channels: Iterable[Channel] = ()) -> Iterator["Workspace"]:
        """Saves the record if the block succeeds, and puts every curve back if it does not."""
        work, pose = cls(slot, body_channels), _pose_of(slot.armature)
        try:
            with slot.without_layered_modifiers():
                yield work
            work._commit()
        except BaseException:
            work._roll_back(pose)
            raise

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Show the work so far within the block only. It can be entered again, if the curves are still as found."""
        slot = self.slot
        if why_not_posable(slot.armature) or not slot.reopen() or not self._is_as_found():
            raise PoiseError("The animation has changed since this preview began. Start it again.")
        pose = _pose_of(slot.armature)
        try:
            with slot.without_layered_modifiers():
                for channel in self._dirty:
                    slot.write(channel, self.curves[channel])
                    if not len(self.curves[channel]):
                        slot.set_value(channel, self.record.tracks[channel].rest)
                self.loop(self._looped)
                if self._dirty:
                    slot.tag()
                yield
        finally:
            self._roll_back(pose)

    def track(self, channels: Iterable[Channel]) -> None:
        """Keep the source of channels outside the body too, before a pass writes them."""
        for channel in channels:
            if channel not in self.curves:
                self.found[channel] = self.curves[channel] = self.slot.read(channel)
                self._track(channel)

    def key_poses(self) -> Array:
        """The frames at which the animator has keyed any part of the body."""
        sources = (self.record.tracks[channel].source for channel in self.body)
        return distinct(np.concatenate([np.zeros(0), *map(frames_of, sources)]))

    def repeated_poses(self) -> Array:
        """Where the key poses come again, one turn earlier and later, if all curves that change loop."""
        sources = ((channel, self.record.tracks[channel].source) for channel in self.body)
        changing = [channel for channel, keys in sources if len(np.unique(keys["co"][:, 1])) > 1]
        if not (changing and all(map(self.slot.loops, changing))):
            return np.zeros(0)
        poses = self.key_poses()
        return np.r_[poses[:-1] - np.ptp(poses), poses[1:] + np.ptp(poses)]

    def key_frames(self) -> Array:
        """The frames at which the body has any key now."""
        return distinct(np.concatenate([np.zeros(0), *(frames_of(self.curves[channel]) for channel in self.body)]))

    def count_added(self) -> int:
        return sum(int((keys["origin"] == ADDED).sum()) for keys in self.curves.values())

    def show_source(self, channel: Channel, *, settle: bool = False) -> None:
        """Put the animator's keys on a curve in place of whatever it has."""
        track, shown = self.record.tracks[channel], self.curves[channel]
        if is_same(shown, track.source):
            track.source = self.curves[channel] = _numbered(shown)
            return
        if self.slot.is_locked(channel):
            raise PoiseError(f"The curve {describe(channel)} holds keys from Poise but is locked. Unlock it first.")
        self._dirty.add(channel)
        track.source = self.curves[channel] = track.source.copy()
        # A curve that Poise made is only emptied for now, so that a failure need not rebuild it.
        self.slot.write(channel, track.source, settle=settle)
        if not len(track.source):
            self.slot.set_value(channel, track.rest)

    def write(
        self, frames: Array, channels: Values, tolerances: Limits, forced: Array | Values, keep_added: bool
    ) -> None:
        self._dirty.update(channels)
        self.curves |= write_range(self.slot, self.curves, frames, channels, tolerances, forced, keep_added=keep_added)

    def loop(self, channels: Iterable[Channel]) -> None:
        """Make curves that a pass has just added repeat."""
        for channel in list(channels):
            self.slot.curve(channel).modifiers.new("CYCLES")
            self._looped.add(channel)

    def _is_as_found(self) -> bool:
        same_curves = self._had_curve == self.slot.curves.keys()
        return same_curves and all(is_same(self.found[channel], self.slot.read(channel)) for channel in self._dirty)

    def _track(self, channel: Channel) -> None:
        keys = self.found[channel]
        track = self.record.tracks.setdefault(channel, Track(keys, keys, 0.0))
        if not len(keys) and not len(track.written):
            track.rest = self.slot.value(channel)

    def _follow_renames(self) -> None:
        tracks = self.record.tracks
        changed = {
            owner_of(path)
            for (path, index), track in tracks.items()
            if not is_same(track.written, self.found[path, index])
        }
        if not changed:
            return
        if changed - {owner_of(path) for path, _ in self.slot.curves}:
            self.found = {channel: self.slot.read(channel) for channel in self.slot.curves} | self.found
        renames = find_renames(tracks, self.found)
        staying = {channel: track for channel, track in tracks.items() if owner_of(channel[0]) not in renames}
        self.record.tracks = staying | {
            (renames[owner] + path[len(owner) :], index): track
            for (path, index), track in tracks.items()
            if (owner := owner_of(path)) in renames
        }
        self.found |= {channel: NO_KEYS for channel in self.record.tracks if channel not in self.found}

    def _commit(self) -> None:
        for channel, track in self.record.tracks.items():
            track.written = self.curves[channel]
            if channel in self._dirty and not len(track.written):
                self.slot.remove(channel)
        if self.record.passes:
            records.save(self.slot.action, self.slot.handle, self.record)
        else:
            records.erase(self.slot.action, self.slot.handle)
        self.slot.tag()

    def _roll_back(self, pose: dict[str, Array]) -> None:
        if not (self._dirty and self.slot.reopen()):
            return
        for channel in self._dirty:
            if channel in self._had_curve:
                self.slot.write(channel, self.found[channel])
            else:
                self.slot.remove(channel)
                self.slot.set_value(channel, self.record.tracks[channel].rest)
        # Evaluating the curves wipes edits that were not keyed yet, so do that now and then put them back.
        self.slot.tag()
        armature = self.slot.armature
        if why_not_posable(armature) or len(pose["scale"]) != 3 * len(armature.pose.bones):
            return
        bpy.context.view_layer.update()
        for name, values in pose.items():
            armature.pose.bones.foreach_set(name, values)
        armature.update_tag()


def _pose_of(armature: Any) -> dict[str, Array]:
    return {name: column(armature.pose.bones, name, size).ravel() for name, size in _POSE_SIZES.items()}


def _numbered(keys: Array) -> Array:
    keys = keys.copy()
    keys["origin"] = np.arange(len(keys))
    return keys
