"""What the animator holds at each key pose, kept in a custom property.

The action has it, under the slot's handle; until there is an action that can be edited, the armature does.
An entry knows its pose by a digest as well as by its frame, so it goes along when keys are moved or copied.
"""

import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

import bpy
import numpy as np

from .channels import Channels
from .handles import KINDS, Handle
from .keys import SAME_FRAME
from .requirements import why_read_only
from .stored import reading_json

PROPERTY = "poise_held"
VERSION = 1


class Pin(NamedTuple):
    """A place and a rotation that are fixed to an object, or to one of its bones."""

    target: str
    bone: str
    point: tuple[float, ...]  # in that object's or bone's space
    turn: tuple[float, ...]  # the joint's rotation there, as nine numbers

    @property
    def label(self) -> str:
        return f"{self.target}: {self.bone}" if self.bone else self.target


@dataclass(frozen=True)
class Held:
    handles: frozenset[Handle] = frozenset()
    pins: Mapping[Handle, Pin] = field(default_factory=dict)  # of some of those handles
    balance: bool = False

    def holding(self, handles: Iterable[Handle]) -> "Held":
        return replace(self, handles=self.handles.union(handles))

    def releasing(self, handles: Iterable[Handle]) -> "Held":
        kept = self.handles.difference(handles)
        return replace(self, handles=kept, pins={handle: pin for handle, pin in self.pins.items() if handle in kept})

    def toggling(self, handle: Handle) -> "Held":
        return self.releasing([handle]) if handle in self.handles else self.holding([handle])

    def pinning(self, handle: Handle, pin: Pin | None) -> "Held":
        """The handle is held either way."""
        others = {other: old for other, old in self.pins.items() if other != handle}
        return replace(self, handles=self.handles | {handle}, pins=others | ({handle: pin} if pin else {}))

    def roles(self, kind: str) -> list[str]:
        return sorted(handle.role for handle in self.handles if handle.kind == kind)


class _Entry(NamedTuple):
    frame: float  # of the action
    digest: int
    held: Held


def held_at(armature: bpy.types.Object, frame: float, channels: Channels, row: int = 0) -> Held:
    """What is held at a frame of the scene, where the body's channels have the values in `row`.

    A frame that has no entry takes the one before it.
    """
    entries = _entries(armature)
    if not entries:
        return Held()
    digest, frame = _digest(channels, row), _in_action(armature, frame)
    alike = [entry for entry in entries if entry.digest == digest] or entries
    return next((entry for entry in reversed(alike) if entry.frame < frame + SAME_FRAME), alike[0]).held


def store(armature: bpy.types.Object, frame: float, channels: Channels, held: Held) -> None:
    """Make `held` that of the pose with these channels, at a frame of the scene."""
    frame = _in_action(armature, frame)
    others = [entry for entry in _entries(armature) if abs(entry.frame - frame) >= SAME_FRAME]
    entries = sorted([*others, _Entry(frame, _digest(channels, 0), held)], key=lambda entry: entry.frame)
    owner, name = (armature, PROPERTY) if why_read_only(armature) else _place(armature)
    owner[name] = json.dumps({"version": VERSION, "poses": [_written(entry) for entry in entries]})
    if owner != armature:
        armature.pop(PROPERTY, None)


def erase(armature: bpy.types.Object) -> None:
    for owner, name in (_place(armature), (armature, PROPERTY)):
        owner.pop(name, None)


def roles_ever_held(armature: bpy.types.Object) -> set[str]:
    return {handle.role for entry in _entries(armature) for handle in entry.held.handles}


def stored_text(armature: bpy.types.Object) -> str:
    """Empty if nothing was ever held."""
    owner, name = _place(armature)
    return str(armature.get(PROPERTY) or owner.get(name, ""))


def _place(armature: bpy.types.Object) -> tuple[Any, str]:
    data = armature.animation_data
    if data and data.action and data.action_slot:
        return data.action, f"{PROPERTY}_{data.action_slot_handle}"
    return armature, PROPERTY


def _in_action(armature: bpy.types.Object, frame: float) -> float:
    data = armature.animation_data
    return float(data.nla_tweak_strip_time_to_scene(frame, invert=True) if data else frame)


def _digest(channels: Channels, row: int) -> int:
    values = np.array([values[row] for values in channels.values()], dtype=np.float32)
    return zlib.crc32(np.rint(np.sort(values) * 1e3).astype(np.int64).tobytes())


def _entries(armature: bpy.types.Object) -> tuple[_Entry, ...]:
    text = stored_text(armature)
    return _parsed(text, armature.name) if text else ()


@lru_cache(maxsize=8)
def _parsed(text: str, name: str) -> tuple[_Entry, ...]:
    with reading_json(text, VERSION, f'held points of "{name}"', "Press Forget Held Points.") as stored:
        return tuple(_read(item) for item in stored["poses"])


def _written(entry: _Entry) -> dict[str, Any]:
    held = entry.held
    return {
        "frame": entry.frame,
        "digest": entry.digest,
        "held": sorted(handle.name for handle in held.handles),
        "pins": {handle.name: pin._asdict() for handle, pin in held.pins.items()},
        "balance": held.balance,
    }


def _read(item: Any) -> _Entry:
    pins = {
        Handle.named(name): Pin(
            str(pin["target"]), str(pin["bone"]), _numbers(pin["point"], 3), _numbers(pin["turn"], 9)
        )
        for name, pin in item["pins"].items()
    }
    handles = frozenset(map(Handle.named, item["held"])).union(pins)
    if any(handle.kind not in KINDS for handle in handles):
        raise ValueError("Unknown kind of handle")
    return _Entry(float(item["frame"]), int(item["digest"]), Held(handles, pins, bool(item["balance"])))


def _numbers(values: Any, count: int) -> tuple[float, ...]:
    return tuple(np.asarray_chkfinite(values, dtype=float).reshape(count).tolist())
