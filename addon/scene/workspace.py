"""A slot while passes are replayed on it: all of the work is kept, or none."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from . import marks
from . import record as records
from .channels import Channel, Channels
from .curves import Limits, Values, write_range
from .edits import find_renames
from .keys import ADDED, NO_KEYS, SAME_FRAME, distinct, frames_of, generated_keys, is_among, is_same
from .layer_strips import Layers
from .record import Track
from .requirements import why_not_posable
from .slot import Slot, describe, owner_of
from .unkeyed import Pose

T = TypeVar("T")
KEY_CLEARANCE = 0.05  # a whole frame that is closer than this to a key gets no key of its own


class Outdated(PoiseError):
    """The animator has changed what some unfinished work began from."""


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
        self._stamp = records.stamp(slot.action, slot.handle)
        self.layers = Layers(slot, self.record)
        # The curves before the first layer. Later passes work on the action too, until the commit takes that back.
        self.base: dict[Channel, Array] | None = None
        self.tolerances: dict[Channel, float] = {}  # with which each channel was last written
        self.window = -np.inf, np.inf  # passes work only between these frames

    @classmethod
    @contextmanager
    def open(cls, slot: Slot, body_channels: Iterable[Channel] = ()) -> Iterator["Workspace"]:
        """Saves the record if the block succeeds, and puts every curve back if it does not."""
        work, pose = cls(slot, body_channels), Pose(slot.armature)
        try:
            with slot.without_layered_modifiers(), work.layers.hushed():
                yield work
            work._commit()
        except BaseException:
            work._roll_back(pose)
            raise

    @contextmanager
    def trial(self, *, commit: bool = False) -> Iterator[None]:
        """Show the work so far within the block only, or for good with `commit`.

        It can be entered again, if the curves are still as found. Edits to the pose that are not keyed stay.
        """
        slot = self.slot
        if not self._is_as_found():
            raise Outdated("The animation has changed since this work began. Start it again.")
        pose = Pose(slot.armature, only_unkeyed=commit)
        try:
            with slot.without_layered_modifiers(), self.layers.hushed():
                self.show({channel: self.curves[channel] for channel in self._dirty})
                self.loop(self._looped)
                yield
            if commit:
                self._commit()
                pose.restore()
                return
        except BaseException:
            self._roll_back(pose)
            raise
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
        if not any(len(curve.modifiers) for curve in self.slot.curves.values()):
            return np.zeros(0)
        sources = ((channel, self.record.tracks[channel].source) for channel in self.body)
        changing = [channel for channel, keys in sources if len(np.unique(keys["co"][:, 1])) > 1]
        if not (changing and all(map(self.slot.loops, changing))):
            return np.zeros(0)
        poses = self.key_poses()
        return np.r_[poses[:-1] - np.ptp(poses), poses[1:] + np.ptp(poses)]

    def key_frames(self) -> Array:
        """The frames at which any tracked curve has a key now."""
        return distinct(np.concatenate([np.zeros(0), *map(frames_of, self.curves.values())]))

    def frames_between(self, start: float, end: float) -> Array:
        """The frames of the action to sample: the scene's whole frames, and those of the keys that there are now."""
        keys = self.key_frames()
        keys = keys[(keys >= start - SAME_FRAME) & (keys <= end + SAME_FRAME)]
        ends = np.array([start, end])
        keys = distinct(np.r_[keys, ends[~is_among(ends, keys)]])
        first, last = np.sort(self.slot.to_scene(ends))
        whole = self.slot.from_scene(np.arange(np.ceil(first), last))
        return np.sort(np.r_[keys, whole[~is_among(whole, keys, KEY_CLEARANCE)]])

    def seen(self, channels: list[Channel], frames: Array) -> Channels:
        """The values that the animator sees, layers included."""
        shown = self.layers.shown(channels, frames)
        return {channel: shown[channel] for channel in channels}

    def count_added(self) -> int:
        actions = [self.curves if self.base is None else self.base, *self.layers.curves.values()]
        return sum(int((keys["origin"] == ADDED).sum()) for curves in actions for keys in curves.values())

    def show(self, curves: Mapping[Channel, Array]) -> None:
        """Put these very keys on tracked curves."""
        self._dirty.update(curves)
        self.curves |= curves
        for channel, keys in curves.items():
            self.slot.write(channel, keys)
            if not len(keys):
                self.slot.set_value(channel, self.record.tracks[channel].rest)
        if curves:
            self.slot.tag()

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
        self,
        frames: Array,
        channels: Values,
        tolerances: Limits,
        forced: Array | Values,
        keep_added: bool,
        is_loop: bool = False,
    ) -> None:
        self._dirty.update(channels)
        self.tolerances |= {channel: float(np.max(tolerances[channel])) for channel in channels}
        self.curves |= write_range(
            self.slot, self.curves, frames, channels, tolerances, forced, keep_added=keep_added, is_loop=is_loop
        )

    def loop(self, channels: Iterable[Channel]) -> None:
        """Make curves that a pass has just added repeat."""
        for channel in list(channels):
            self.slot.curve(channel).modifiers.new("CYCLES")
            self._looped.add(channel)

    def _is_as_found(self) -> bool:
        slot = self.slot
        if why_not_posable(slot.armature) or not slot.reopen() or self._had_curve != slot.curves.keys():
            return False
        data = slot.armature.animation_data
        if not data or (data.action, data.action_slot_handle) != (slot.action, slot.handle):
            return False
        now = {channel: slot.read(channel) for channel in self.found}
        if not all(is_same(self.found[channel], keys) for channel, keys in now.items()):
            return False
        self.found |= {channel: now[channel] for channel in self._dirty}  # other keys may be selected by now
        return self._stamp == records.stamp(slot.action, slot.handle)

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
        self.record.tracks = _renamed(tracks, renames)
        for item in self.record.unbaked:
            item.curves = _renamed(item.curves, renames)
        self.found |= {channel: NO_KEYS for channel in self.record.tracks if channel not in self.found}

    def _return_to_base(self, base: Mapping[Channel, Array]) -> None:
        earlier = {channel: base.get(channel, self.found[channel]) for channel in self.curves}
        self.show({channel: keys for channel, keys in earlier.items() if keys is not self.curves[channel]})
        # The NLA would start a channel without keys from its default, and a muted layer would leave its last value.
        frames = np.r_[self.key_poses(), [item.start for item in self.record.passes]][:1]
        bare = {channel for curves in self.layers.curves.values() for channel in curves if not len(earlier[channel])}
        self.show({one: generated_keys(frames, np.array([self.record.tracks[one].rest])) for one in sorted(bare)})

    def _commit(self) -> None:
        if self.base is not None:
            self._return_to_base(self.base)
        self.layers.write()
        for channel, track in self.record.tracks.items():
            track.written = self.curves[channel]
            if channel in self._dirty and not len(track.written):
                self.slot.remove(channel)
        marks.follow_keys(self.slot, {channel: self.record.tracks[channel].source for channel in self.body})
        if self.record.passes or self.record.unbaked:
            records.save(self.slot.action, self.slot.handle, self.record)
        else:
            records.erase(self.slot.action, self.slot.handle)
        self.slot.tag()

    def _roll_back(self, pose: Pose) -> None:
        if not ((self._dirty or self.record.layers) and self.slot.reopen()):
            return
        for channel in self._dirty:
            if channel in self._had_curve:
                self.slot.write(channel, self.found[channel])
            else:
                self.slot.remove(channel)
                self.slot.set_value(channel, self.record.tracks[channel].rest)
        self.slot.tag()
        pose.restore()


def _renamed(table: Mapping[Channel, T], renames: Mapping[str, str]) -> dict[Channel, T]:
    staying = {channel: entry for channel, entry in table.items() if owner_of(channel[0]) not in renames}
    return staying | {
        (renames[owner] + path[len(owner) :], index): entry
        for (path, index), entry in table.items()
        if (owner := owner_of(path)) in renames
    }


def _numbered(keys: Array) -> Array:
    keys = keys.copy()
    keys["origin"] = np.arange(len(keys))
    return keys
