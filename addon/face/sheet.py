"""One slot's takes. Changing them rewrites their frames alone, through every key that is the animator's."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_dilation

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.face.performance import MARGIN, presence
from ...model_server.steps import Steps
from ..scene.channels import Channel, Channels
from ..scene.curves import write_range
from ..scene.edits import find_edits
from ..scene.keys import ADDED, SAME_FRAME, distinct, frames_of, is_among, nearest
from ..scene.record import Track
from ..scene.slot import Slot, describe
from ..scene.world import frame_rate
from . import takes
from .poses import is_shape
from .takes import Line, Take

REACH = 0.15  # seconds on each side of one of the animator's keys, over which a take bends to meet it
CROWDED = 0.4  # the share of frames with the animator's keys, over which no take can be seen
TOLERANCE, LEAST_SHAPE_TOLERANCE = 0.04, 0.01  # the first is a share of how far the take moves a property
STRICT = 0.05  # of the tolerance, where a channel rests or is full: there lips and lids must shut


class Sheet:
    def __init__(self, slot: Slot, undo: ExitStack) -> None:
        self.slot, self.memory = slot, takes.load(slot.action, slot.handle)
        self.starts: dict[Channel, float] = {}  # what channels without keys start from, if not their present value
        self._undo, self._keys = undo, dict[Channel, Array]()
        self._follow_renames()
        self._take_in_edits()

    def is_writable(self, channel: Channel) -> bool:
        return self.slot.is_writable(channel) and not self.slot.is_cyclic(channel)

    def is_crowded(self, channel: Channel, scene_frames: Array) -> bool:
        first, last = np.sort(self.slot.from_scene(scene_frames[[0, -1]]))
        own = frames_of(self._track(channel).source)
        return np.count_nonzero((own >= first) & (own <= last)) > CROWDED * len(scene_frames)

    def rest(self, channel: Channel) -> float:
        return self._track(channel).rest

    def count_generated(self) -> int:
        return sum(int((track.written["origin"] == ADDED).sum()) for track in self.memory.tracks.values())

    def under(self, channel: Channel, scene_frames: Array) -> Array:
        """The channel without any take."""
        with self.slot.without_layered_modifiers():
            return self._under(channel, self.slot.from_scene(scene_frames))

    def take(self, line: Line, scene_frames: Array, added: Channels) -> Take:
        """Without the part of its margins in which nothing moves."""
        times = (scene_frames - line.start) / frame_rate()
        present = presence(times, (line.end - line.start) / frame_rate())
        used = np.flatnonzero(binary_dilation(np.any([*added.values()], axis=0)) | (present == present.max()))
        kept = np.arange(max(min(used[0], used[-1] - 1), 0), max(used[-1], 1) + 1)
        first, last = times[kept[[0, -1]]]
        present = np.minimum(present, presence(times - first - MARGIN, last - first - 2 * MARGIN))
        kept = kept[:: -1 if self.slot.is_reversed else 1]
        frames = self.slot.from_scene(scene_frames[kept])
        under = {channel: self.under(channel, scene_frames[kept]) for channel in added}
        return Take(line, frames, present[kept], under, {one: values[kept] for one, values in added.items()})

    def revise(self, goes: Callable[[Line], bool], new: Take | None) -> Steps[None]:
        """Remove some takes and add one. `save` makes it final."""
        changed = [take for take in self.memory.takes if goes(take.line)] + ([new] if new else [])
        staying = [take for take in self.memory.takes if take not in changed] + ([new] if new else [])
        spans = defaultdict(list)
        for take in changed:
            hidden = (one for one in staying if not one.line.name and one.covers(take.frames).any())
            for channel in dict.fromkeys(channel for one in (take, *hidden) for channel in one.added):
                spans[channel].append(take.frames[[0, -1]])
        for done, channel in enumerate(spans):
            if not self.is_writable(channel) and self.slot.has_keys(channel):
                raise PoiseError(f"The curve {describe(channel)} holds keys from Poise. Unlock and unmute it first.")
            yield done / len(spans)
            self._protect(channel)
            if self._track(channel).held or any(channel in take.added for take in staying):
                for first, last in _merged(spans[channel]):
                    self._rewrite(channel, first, last, staying, new)
            else:
                self._restore(channel)
        self.memory.takes = staying

    def save(self) -> None:
        for channel in [channel for channel, curve in self.slot.curves.items() if curve.is_empty]:
            if channel in self._keys and not self.slot.curves[channel].modifiers:
                self.slot.remove(channel)
        used = {channel for take in self.memory.takes for channel in take.added}
        self.memory.tracks = {
            channel: replace(track, written=self._keys[channel])
            for channel, track in self.memory.tracks.items()
            if channel in used or track.held
        }
        takes.save(self.slot.action, self.slot.handle, self.memory)
        self.slot.tag()

    def _track(self, channel: Channel) -> Track:
        if channel not in self.memory.tracks:
            keys = self._keys[channel] = self.slot.read(channel)
            self.memory.tracks[channel] = Track(keys, keys, self.slot.value(channel))
        return self.memory.tracks[channel]

    def _under(self, channel: Channel, frames: Array, more: Iterable[Take] = ()) -> Array:
        if self.slot.has_keys(channel):
            values = self.slot.evaluate(channel, frames)
        else:
            values = np.full(len(frames), self.starts.get(channel, self._track(channel).rest))
        for take in (take for take in (*self.memory.takes, *more) if channel in take.under):
            values = np.where(take.covers(frames), np.interp(frames, take.frames, take.under[channel]), values)
        return values

    def _rewrite(self, channel: Channel, first: float, last: float, staying: list[Take], new: Take | None) -> None:
        slot, keys = self.slot, self._keys[channel].copy()
        is_own = keys["origin"] != ADDED
        keys["type"][is_own] = self._track(channel).source["type"][keys["origin"][is_own]]  # edited keys change type
        ends = np.array([first, last])
        own = frames_of(keys[is_own])
        own = own[(own >= first - SAME_FRAME) & (own <= last + SAME_FRAME)]
        start, end = np.sort(slot.to_scene(ends))
        whole = slot.from_scene(np.arange(np.round(start), np.round(end) + 1))
        whole = distinct(np.r_[ends, whole[(whole > first) & (whole < last)]])
        frames = np.sort(np.r_[own, whole[~is_among(whole, own)]])
        added = takes.total(staying, channel, frames)
        with slot.without_layered_modifiers():
            pins = np.unique(nearest(frames, np.r_[own, ends])) if len(keys) else np.zeros(0, int)
            values = self._under(channel, frames, [new] if new else []) + added
            reach = REACH * frame_rate() * abs(slot.from_scene(1) - slot.from_scene(0))
            values = takes.bent(frames, values, pins, slot.evaluate(channel, frames[pins]), reach)
            limits = _tolerance(channel, staying) * np.where((added == 0) | (np.abs(added) > 0.999), STRICT, 1)
            forced = np.zeros(len(frames), dtype=bool)
            self._keys |= write_range(slot, {channel: keys}, frames, {channel: values}, {channel: limits}, forced)

    def _restore(self, channel: Channel) -> None:
        track = self._track(channel)
        self._keys[channel] = track.source.copy()
        if channel in self.slot.curves:
            self.slot.write(channel, self._keys[channel], settle=True)
        if not len(track.source):
            self.slot.set_value(channel, track.rest)

    def _protect(self, channel: Channel) -> None:
        slot, keys, had_curve = self.slot, self.slot.read(channel), channel in self.slot.curves
        value = slot.value(channel) if slot.is_live(channel) else 0.0

        def put_back() -> None:
            if slot.reopen():
                slot.write(channel, keys) if had_curve else slot.remove(channel)
                if not len(keys):
                    slot.set_value(channel, value)
                slot.tag()

        self._undo.callback(put_back)

    def _take_in_edits(self) -> None:
        """Tell the animator's keys from the generated ones. Those set or edited within a take correct it."""
        tracks = self.memory.tracks
        present = {channel: self.slot.read(channel) for channel in tracks}
        # Each curve is judged alone: keys that slide along with another curve's have still been moved by hand.
        for channel, track in tracks.items():
            edits, keys = find_edits({channel: track}, present), present[channel]
            if channel in edits.sources:
                posed, slid = edits.posed[channel], dict(edits.slid[channel].tolist())
                posed = posed[~is_among(posed, frames_of(track.source))]
                held = [slid.get(frame, frame) for frame in track.held]
                held += [at for take in self.memory.takes if channel in take.added for at in posed[take.covers(posed)]]
                track.source = edits.sources[channel]
                track.held = {float(frame): 0.0 for frame in held if is_among(frame, frames_of(track.source))}
            keys["origin"] = ADDED
            if len(track.source) and len(keys):
                places = nearest(frames_of(keys), frames_of(track.source))
                keys["origin"][places] = np.arange(len(track.source))
            self._keys[channel] = keys

    def _follow_renames(self) -> None:
        """Blender renames a curve with its shape key or bone, which leaves its keys as they were."""
        tracks, curves = self.memory.tracks, self.slot.curves
        for old in [channel for channel in tracks if channel not in curves and len(tracks[channel].written)]:
            others = (one for one in curves if one not in tracks and one[1] == old[1])
            new = next((one for one in others if _is_alike(self.slot.read(one), tracks[old].written)), None)
            tables: list[dict] = [tracks, *(one for take in self.memory.takes for one in (take.under, take.added))]
            for table in tables:
                if new and old in table:
                    table[new] = table.pop(old)


def _is_alike(present: Array, written: Array) -> bool:
    shared = {*map(tuple, present["co"].tolist())} & {*map(tuple, written["co"].tolist())}
    return len(shared) > 0.8 * len(written)


def _tolerance(channel: Channel, staying: list[Take]) -> float:
    """The parts of a location or rotation share one, but for an angle, which is not measured like its axis."""
    alike = [channel] if channel[0].endswith("axis_angle") else [(channel[0], index) for index in range(4)]
    moves = (np.abs(take.added[one]).max() for take in staying for one in alike if one in take.added)
    return max(TOLERANCE * max(moves, default=0), LEAST_SHAPE_TOLERANCE if is_shape(channel) else 1e-4)


def _merged(spans: Iterable[Array]) -> list[list[float]]:
    merged: list[list[float]] = []
    for first, last in sorted(span.tolist() for span in spans):
        if merged and first <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], last)
        else:
            merged.append([first, last])
    return merged
