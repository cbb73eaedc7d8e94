"""What Poise remembers about an action slot, kept in a custom property of the action.

Slots cannot hold properties, so the action has one entry for each, under the slot's handle, which
survives renaming and copying. An entry holds JSON, and the keys as raw `KEY` records.
"""

import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from . import unbaked as unbaked_motion
from .channels import Channel
from .keys import KEY, SAME_FRAME
from .stored import SlotEntries
from .unbaked import Unbaked

PROPERTY = "poise"
_ENTRIES = SlotEntries(PROPERTY)
VERSION = 2  # 1 had no layers and no unbaked motion

NOTHING_ADDED = np.zeros((0, 2), dtype=np.float32)


@dataclass(frozen=True)
class Pass:
    """One run of a tool, over frames of the action."""

    tool: str
    start: float
    end: float
    settings: dict[str, Any]
    layer: str = ""  # the additive layer that holds its result, if the action does not
    merged: dict[str, Any] | None = (
        None  # name and [frame, influence] keys of a layer that was merged at partial influence
    )

    def covers(self, frames: Any) -> Any:
        return (frames >= self.start - SAME_FRAME) & (frames <= self.end + SAME_FRAME)


@dataclass
class Track:
    """One channel."""

    source: Array  # the animator's keys
    written: Array  # the keys as Poise left them; the very same array if it changed nothing
    rest: float  # the property's value, if the source has no keys
    # frame -> the value that the animator saw there when they edited the pose; replays pass through it
    held: dict[float, float] = field(default_factory=dict)
    # Under passes that lie on top: `held` is less what they added, (samples, frame and value), and this is with it.
    added: Array = field(default_factory=lambda: NOTHING_ADDED)
    shown: dict[float, float] = field(default_factory=dict)
    fallen: dict[float, float] = field(default_factory=dict)  # as `held`, in a pass that replaces the motion


@dataclass
class Record:
    passes: list[Pass] = field(default_factory=list)
    tracks: dict[Channel, Track] = field(default_factory=dict)
    pinned: list[float] = field(default_factory=list)  # frames edited since a pass moved them
    layers: dict[str, str] = field(default_factory=dict)  # name -> the id that the layer's action carries
    blending: dict[str, Any] = field(default_factory=dict)  # how the action blended before it had layers
    unbaked: list[Unbaked] = field(default_factory=list)  # oldest first

    def retime(self, warp: Callable[[Array], Array]) -> None:
        """Take unbaked motion and edited falls along when the key poses move in time."""
        for item in self.unbaked:
            item.places = warp(item.places)
        for track in (track for track in self.tracks.values() if track.fallen):
            track.fallen = dict(zip(warp(np.array([*track.fallen])).tolist(), track.fallen.values(), strict=True))


def exists(action: Any, handle: int) -> bool:
    return _ENTRIES.get(action, handle) is not None


def load_outline(action: Any, handle: int) -> Record:
    """The record without its tracks, which is quick enough for a panel to draw."""
    entry = _ENTRIES.get(action, handle)
    if entry is None:
        return Record()
    with _refusing_damage(action):
        if entry["version"] > VERSION:
            raise PoiseError(f'"{action.name}" was worked on by a newer Poise. Update the add-on to go on with it.')
        outline = json.loads(entry["outline"])
        passes, pinned = [_read_pass(item) for item in outline["passes"]], [float(frame) for frame in outline["pinned"]]
        return Record(passes, {}, pinned, dict(outline.get("layers", {})), dict(outline.get("blending", {})))


def load(action: Any, handle: int) -> Record:
    record, entry = load_outline(action, handle), _ENTRIES.get(action, handle)
    if entry is None:
        return record
    with _refusing_damage(action):
        data, dense, samples = entry["keys"], entry.get("unbaked", b""), entry.get("added", b"")
        if entry["checksum"] != _checksum(entry["outline"], entry["tracks"], data, dense + samples):
            raise ValueError("wrong checksum")
        keys, used = np.frombuffer(data, KEY), 0
        added = np.frombuffer(samples, np.float32).reshape(-1, 2)
        for path, index, sources, writtens, rest, held, *on_top in json.loads(entry["tracks"]):
            source = keys[used : used + sources]
            written = source if writtens is None else keys[used + sources : used + sources + writtens]
            used += sources + (writtens or 0)
            count, shown, *fallen = on_top or (0, ())
            record.tracks[path, index] = Track(
                source, written, rest, dict(held), added[:count], dict(shown), dict(*fallen)
            )
            added = added[count:]
        record.unbaked = unbaked_motion.from_bytes(dense, list(record.tracks))
    return record


def save(action: Any, handle: int, record: Record) -> None:
    rows, parts = [], []
    for (path, index), track in record.tracks.items():
        changed = track.written is not track.source
        count = len(track.written) if changed else None
        rows.append([path, index, len(track.source), count, track.rest, list(track.held.items())])
        if len(track.added) or track.shown or track.fallen:
            rows[-1] += [len(track.added), list(track.shown.items()), list(track.fallen.items())]
        parts += [track.source, track.written] if changed else [track.source]
    passes = [asdict(item) for item in record.passes]
    outline = json.dumps(
        {"passes": passes, "pinned": record.pinned, "layers": record.layers, "blending": record.blending}
    )
    tracks, data = json.dumps(rows), b"".join(part.tobytes() for part in parts)
    entry = {"version": VERSION, "outline": outline, "tracks": tracks, "keys": data}
    if samples := b"".join(track.added.tobytes() for track in record.tracks.values()):
        entry["added"] = samples
    if dense := unbaked_motion.to_bytes(record.unbaked, list(record.tracks)):
        entry["unbaked"] = dense
    _ENTRIES.put(action, handle, entry | {"checksum": _checksum(outline, tracks, data, dense + samples)})
    for gone in set(action[PROPERTY].keys()) - {str(slot.handle) for slot in action.slots}:
        del action[PROPERTY][gone]


def erase(action: Any, handle: int) -> None:
    _ENTRIES.erase(action, handle)


def stamp(action: Any, handle: int) -> object:
    """Changes whenever the record does."""
    entry = _ENTRIES.get(action, handle)
    return entry.get("checksum") if hasattr(entry, "keys") else None


def _read_pass(item: Any) -> Pass:
    start, end, layer = float(item["start"]), float(item["end"]), str(item.get("layer", ""))
    return Pass(str(item["tool"]), start, end, dict(item["settings"]), layer, item.get("merged"))


def _checksum(outline: str, tracks: str, data: bytes, dense: bytes = b"") -> str:
    return f"{zlib.crc32(dense, zlib.crc32(data, zlib.crc32((outline + tracks).encode()))):08x}"


@contextmanager
def _refusing_damage(action: Any) -> Iterator[None]:
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise PoiseError(
            f'The record of passes in "{action.name}" is damaged. '
            "Press Keep Result in the Passes panel to go on from the curves as they are."
        ) from error
