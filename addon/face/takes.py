"""What Poise remembers of a face in an action slot: each take, and the animator's keys beneath.

It is a custom property of the action, with an entry for each slot: a version, and a compressed .npz.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.motion.easing import ease
from ..scene.channels import Channel, Channels
from ..scene.keys import KEY, SAME_FRAME
from ..scene.record import Track
from ..scene.stored import SlotEntries

PROPERTY = "poise_face"
_ENTRIES = SlotEntries(PROPERTY)
VERSION = 1
_DAMAGE = (KeyError, IndexError, TypeError, ValueError, OSError, EOFError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Line:
    """What was performed, over frames of the scene. A line without a name has no speech."""

    name: str
    start: float
    end: float
    strip: str = ""

    def replaces(self, other: "Line") -> bool:
        """The same strip's, one of its kind that it mostly covers, and speech that starts on its frame."""
        shared = min(self.end, other.end) - max(self.start, other.start)
        is_retake = 2 * shared > other.end - other.start or (bool(self.name) and abs(self.start - other.start) < 1)
        return bool(self.strip and self.strip == other.strip) or (bool(self.name) == bool(other.name) and is_retake)


@dataclass(frozen=True, eq=False)
class Take:
    line: Line
    frames: Array  # of the action, increasing
    presence: Array  # how far it hides takes that have no speech
    under: Channels  # the channels as they were without any take
    added: Channels

    def covers(self, frames: Array) -> Array:
        return (frames >= self.frames[0] - SAME_FRAME) & (frames <= self.frames[-1] + SAME_FRAME)

    def at(self, frames: Array, values: Array | None) -> Array:
        return np.zeros(len(frames)) if values is None else np.interp(frames, self.frames, values, 0, 0)


@dataclass
class Memory:
    takes: list[Take] = field(default_factory=list)
    tracks: dict[Channel, Track] = field(default_factory=dict)  # `held` has the keys that correct a take


def total(takes: Iterable[Take], channel: Channel, frames: Array) -> Array:
    """What all takes add. Speech, and then the later take, hides one without speech.

    Where two spoken lines overlap the greater counts, so that a smile is not doubled.
    """
    least, most, silent, hidden = np.zeros((4, len(frames)))
    for take in (take for take in takes if take.covers(frames).any()):
        values, present = take.at(frames, take.added.get(channel)), take.at(frames, take.presence)
        if take.line.name:
            least, most, hidden = np.minimum(least, values), np.maximum(most, values), np.maximum(hidden, present)
        else:
            silent = (1 - present) * silent + values
    return least + most + (1 - hidden) * silent


def bent(frames: Array, values: Array, pins: Array, goals: Array, reach: float) -> Array:
    """`values`, eased through `goals` at the indices `pins`, and as they were from `reach` frames away."""
    if not len(pins):
        return values
    times, misses = frames[pins], goals - values[pins]
    place = times.searchsorted(frames, side="right")
    gaps = np.minimum(np.diff(times, prepend=-np.inf, append=np.inf), reach)[place]
    times, misses = np.r_[-np.inf, times, np.inf], np.r_[0, misses, 0]
    return values + sum(misses[at] * ease(1 - np.abs(frames - times[at]) / gaps) for at in (place, place + 1))


def exists(action: Any, handle: int) -> bool:
    return _ENTRIES.get(action, handle) is not None


def load(action: Any, handle: int) -> Memory:
    memory = Memory()
    if (entry := _ENTRIES.get(action, handle)) is None:
        return memory
    try:
        if entry["version"] > VERSION:
            raise PoiseError(f'The face in "{action.name}" was animated by a newer Poise. Update the add-on.')
        with np.load(io.BytesIO(entry["data"]), allow_pickle=False) as file:
            outline = json.loads(file["outline"].tobytes())
            for number, (path, index, rest, held) in enumerate(outline["tracks"]):
                source, written = (file[f"{name}{number}"].astype(KEY) for name in ("source", "written"))
                memory.tracks[path, index] = Track(source, written, rest, dict(held))
            for number, (line, named) in enumerate(outline["takes"]):
                frames, presence, *rows = file[f"take{number}"].astype(float)
                channels = [(path, index) for path, index in named]
                under, added = (dict(zip(channels, rows[side::2], strict=True)) for side in (0, 1))
                memory.takes.append(Take(Line(**line), frames, presence, under, added))
    except _DAMAGE as error:
        raise PoiseError(
            f'The record of the face in "{action.name}" is damaged. '
            "Press Keep Keys in the Face panel to go on from the curves as they are."
        ) from error
    return memory


def spoken_channels(action: Any, handle: int) -> set[Channel]:
    """Those that follow a recording, which the body's tools must leave alone."""
    return {channel for take in load(action, handle).takes for channel in take.added}


def save(action: Any, handle: int, memory: Memory) -> None:
    if not (memory.takes or memory.tracks):
        erase(action, handle)
        return
    outline = {
        "tracks": [[*channel, track.rest, list(track.held.items())] for channel, track in memory.tracks.items()],
        "takes": [[asdict(take.line), list(take.added)] for take in memory.takes],
    }
    arrays: dict[str, Any] = {"outline": np.frombuffer(json.dumps(outline).encode(), np.uint8)}
    for number, track in enumerate(memory.tracks.values()):
        arrays |= {f"source{number}": track.source, f"written{number}": track.written}
    for number, take in enumerate(memory.takes):
        rows = (table[channel] for channel in take.added for table in (take.under, take.added))
        arrays[f"take{number}"] = np.array([take.frames, take.presence, *rows], np.float32)
    np.savez_compressed(data := io.BytesIO(), **arrays)
    _ENTRIES.put(action, handle, {"version": VERSION, "data": data.getvalue()})


def erase(action: Any, handle: int) -> None:
    _ENTRIES.erase(action, handle)
