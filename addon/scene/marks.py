"""What the animator has said about gaps, contacts and key poses, kept in a custom property of the action.

Marks are stored with the key poses among which they were set, so that they go along when those are slid in time.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import lru_cache
from operator import itemgetter
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.motion.direction import FEET, HANDS, Contact, Timing
from .channels import Channel
from .handles import is_paw
from .keys import SAME_FRAME, distinct, frames_of, nearest
from .requirements import intended_slot
from .slot import Slot
from .stored import reading_json

PROPERTY = "poise_marks"
VERSION = 1

Anchor = tuple[float, float]  # a keyed frame, and a digest of the values there


@dataclass(frozen=True)
class Marks:
    timings: Sequence[Timing] = ()
    contacts: Sequence[Contact] = ()  # those of one part do not overlap
    poses: Mapping[float, bool] = field(default_factory=dict)  # frame -> whether it is a whole pose
    anchors: Sequence[Anchor] = ()

    def __bool__(self) -> bool:
        return bool(self.timings or self.contacts or self.poses)

    def mapped(self, move: Callable[[float], float]) -> "Marks":
        """The same marks on another clock, which may run backward."""
        timings = [Timing(move(one.start), move(one.end), *one[2:]) for one in self.timings]
        timings = [one if one.start < one.end else _backward(one) for one in timings]
        contacts = [Contact(one.part, *_in_order(move(one.start), move(one.end)), one.planted) for one in self.contacts]
        return Marks(sorted(timings), sorted(contacts), {move(frame): whole for frame, whole in self.poses.items()})

    def with_timing(self, timing: Timing) -> "Marks":
        others = [one for one in self.timings if not _overlap(one, timing)]
        return replace(self, timings=sorted([*others, timing] if any(timing[2:]) else others))

    def with_contact(self, contact: Contact, *, keep: bool = True) -> "Marks":
        """`contact` cuts the same part's earlier ones short. Without `keep` it only does that."""
        contacts = [contact] if keep else []
        for old in self.contacts:
            if old.part == contact.part and _overlap(old, contact):
                pieces = old._replace(end=contact.start), old._replace(start=contact.end)
                contacts += [piece for piece in pieces if piece.end - piece.start > SAME_FRAME]
            else:
                contacts.append(old)
        return replace(self, contacts=sorted(contacts))

    def with_pose(self, frame: float, whole: bool | None) -> "Marks":
        others = {other: value for other, value in self.poses.items() if abs(other - frame) > SAME_FRAME}
        return replace(self, poses=others if whole is None else others | {frame: whole})

    def following(self, anchors: Sequence[Anchor]) -> "Marks":
        """The marks among the key poses as they are now. Those of a pose that has gone are dropped."""
        if not self or list(self.anchors) == list(anchors):
            return replace(self, anchors=anchors)
        moved = dict(_pairs(self.anchors, anchors, _LIKENESSES))
        old, new = np.array(sorted(moved.items()) or [(0, 0)]).T

        def move(frame: float) -> float:
            return moved.get(frame, frame + round(float(np.interp(frame, old, new - old))))

        timings = [one for one in self.timings if one.start in moved and one.end in moved]
        poses = {frame: whole for frame, whole in self.poses.items() if frame in moved}
        marks = Marks(timings, self.contacts, poses).mapped(move)
        return replace(marks, contacts=[one for one in marks.contacts if one.end > one.start], anchors=anchors)


def marks_of(armature: bpy.types.Object) -> Marks:
    """As they were stored, in the action's frames. It is quick enough for a panel to draw."""
    data = armature.animation_data
    slot = intended_slot(data) if data and data.action else None
    return load(data.action, slot.handle) if slot else Marks()


def in_scene(armature: bpy.types.Object) -> Marks:
    """The same in the scene's frames."""
    marks = marks_of(armature)
    return marks.mapped(armature.animation_data.nla_tweak_strip_time_to_scene) if marks else marks


def load(action: Any, handle: int) -> Marks:
    return _parsed(str(action[name]), action.name) if (name := _name(handle)) in action else Marks()


def exists(action: Any, handle: int) -> bool:
    return _name(handle) in action


def save(action: Any, handle: int, marks: Marks) -> None:
    if not marks:
        action.pop(_name(handle), None)
        return
    lists = {"timings": marks.timings, "contacts": marks.contacts, "poses": sorted(marks.poses.items())}
    action[_name(handle)] = json.dumps({"version": VERSION, **lists, "anchors": marks.anchors})


@contextmanager
def changed_to(action: Any, handle: int, marks: Marks) -> Iterator[None]:
    """Save the marks, and put back what was there if the block fails."""
    old = action.get(_name(handle))
    save(action, handle, marks)
    try:
        yield
    except BaseException:
        with suppress(ReferenceError):
            action.pop(_name(handle), None)
            if old is not None:
                action[_name(handle)] = old
        raise


def follow_keys(slot: Slot, sources: Mapping[Channel, Array]) -> None:
    """Bring the stored marks up to date with the animator's keys. Unreadable ones stay as they are."""
    if sources and exists(slot.action, slot.handle):
        with suppress(PoiseError):
            save(slot.action, slot.handle, load(slot.action, slot.handle).following(anchors_of(sources)))


def anchors_of(sources: Mapping[Channel, Array]) -> list[Anchor]:
    """Each keyed frame of the action, with a number that tells its pose from others."""
    frames = np.concatenate([np.zeros(0), *map(frames_of, sources.values())])
    if not len(poses := distinct(frames)):
        return []
    values = np.concatenate([keys["co"][:, 1].astype(float) * (1 + index) for (_, index), keys in sources.items()])
    digests = np.nan_to_num(np.bincount(nearest(poses, frames), values, len(poses)), posinf=0, neginf=0).round(4)
    return list(zip(poses.tolist(), digests.tolist(), strict=True))


def _name(handle: int) -> str:
    return f"{PROPERTY}_{handle}"


@lru_cache(maxsize=8)
def _parsed(text: str, name: str) -> Marks:
    with reading_json(text, VERSION, f'timing and contacts of "{name}"', "Press Clear Marks.") as stored:
        marks = Marks(
            [Timing(*map(_finite, item)) for item in stored["timings"]],
            [Contact(part, _finite(start), _finite(end), bool(down)) for part, start, end, down in stored["contacts"]],
            {_finite(frame): bool(whole) for frame, whole in stored["poses"]},
            [(_finite(frame), _finite(digest)) for frame, digest in stored["anchors"]],
        )
        if not all(one.part in FEET + HANDS or is_paw(one.part) for one in marks.contacts):
            raise ValueError("Unknown part")
        if any(abs(amount) > 1 for one in marks.timings for amount in one[2:]):
            raise ValueError("Timing out of range")
    return marks


def _finite(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError("Not finite")
    return float(value)


def _backward(timing: Timing) -> Timing:
    return Timing(timing.end, timing.start, timing.ease_in, timing.ease_out, -timing.favour)


def _in_order(first: float, second: float) -> tuple[float, float]:
    return min(first, second), max(first, second)


def _overlap(first: Timing | Contact, second: Timing | Contact) -> bool:
    return min(first.end, second.end) - max(first.start, second.start) > SAME_FRAME


# How a pose is known again: untouched, then slid in time, then given other values.
_LIKENESSES = (itemgetter(0, 1), itemgetter(1), itemgetter(0))


def _pairs(old: Sequence[Anchor], new: Sequence[Anchor], likenesses: Sequence[Any]) -> Iterator[tuple[float, float]]:
    """The old and the new frame of each pose that is still there."""
    same_poses = [digest for _, digest in old] == [digest for _, digest in new]
    if same_poses or not likenesses:
        if len(old) == len(new):
            yield from ((before[0], after[0]) for before, after in zip(old, new, strict=True))
        return
    was, now = (list(map(likenesses[0], side)) for side in (old, new))
    for kind, start, stop, first, last in SequenceMatcher(None, was, now).get_opcodes():
        yield from _pairs(old[start:stop], new[first:last], () if kind == "equal" else likenesses[1:])
