"""Reads the motion in a reply. Every size is checked before it is used, and nothing outside the reply is opened."""

import base64
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.motion import Motion
from .wire import WireSkeleton, numbers, read_points

FLOAT = 5126
WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}
MOST_NOTES, MOST_KEYS = 3, 4  # the latter for each frame


def most_bytes(frames: int, joints: int) -> int:
    """Twice what keys on every frame of every channel take, and room for the rest."""
    return 2 * frames * (joints * 4 * (4 + 3 + 2) * 4 // 3 + 400) + 4000 * joints + 2**20


def motion_in(document: Any, wire: WireSkeleton, times: Array) -> Motion:
    """The first sample, at these times from 0. Channels may be keyed on some frames only."""
    skeleton, animation = wire.skeleton, document["animations"][0]
    buffers, rest = [_buffer(one) for one in document["buffers"]], Motion.at_rest(skeleton, times)
    offsets, seen, end = np.tile(skeleton.offsets, (len(times), 1, 1)), set(), 0.0
    for channel in animation["channels"]:
        path, node = channel["target"]["path"], _item(document["nodes"], channel["target"]["node"])
        if path not in ("rotation", "translation") or (joint := skeleton.index.get(node.get("name"))) is None:
            continue
        if (joint, path) in seen:
            raise PoiseError("It animates a joint twice.")
        seen.add((joint, path))
        sampler, most = _item(animation["samplers"], channel["sampler"]), MOST_KEYS * len(times)
        keys = _accessor(document, buffers, sampler["input"], "SCALAR", most)[:, 0]
        values = _accessor(document, buffers, sampler["output"], "VEC4" if path == "rotation" else "VEC3", most)
        if sampler.get("interpolation", "LINEAR") != "LINEAR" or len(keys) != len(values) or (np.diff(keys) <= 0).any():
            raise PoiseError("A channel is not linear, or its times do not fit its values.")
        place, end = np.interp(times, keys, np.arange(len(keys))), max(end, keys[-1])
        before, after, share = np.floor(place).astype(int), np.ceil(place).astype(int), place % 1
        if path == "rotation":
            turns = wire.read_turns(values, [joint] * len(values))
            rest.local[:, joint] = rot.slerp(turns[before], turns[after], share)
        else:
            points = read_points(values) @ (wire.axes[skeleton.parents[joint]].T if joint else rot.IDENTITY)
            offsets[:, joint] = points[before] + share[:, None] * (points[after] - points[before])
    if not seen:
        raise PoiseError("It animates no joint of the skeleton that was sent.")
    frames = _sample(document).get("num_frames", round(end / times[1]) + 1)
    if abs(frames - len(times)) > 1 or end > times[-1] + 1.5 * times[1]:
        raise PoiseError(f"It does not last the {len(times)} frames that were asked for.")
    return replace(rest, root=offsets[:, 0], offsets=offsets)


def contacts_in(document: Any, frames: int) -> dict[str, Array]:
    """Flags by joint, for those that have them."""
    given = _sample(document).get("foot_contacts") or {}
    return {name: numbers(flags, (frames,), "contacts") > 0 for name, flags in given.items() if len(flags) == frames}


def notes_in(document: Any) -> list[str]:
    notes = [note for note in _extension(document).get("notes") or () if note.get("severity") != "info"]
    return [str(note["message"]) for note in notes if "message" in note][:MOST_NOTES]


def _extension(document: Any) -> Any:
    return document.get("extensions", {}).get("MMCP_motion", {})


def _sample(document: Any) -> Any:
    return (_extension(document).get("samples") or [{}])[0]


def _item(items: Any, index: Any) -> Any:
    if index < 0:
        raise IndexError(index)
    return items[index]


def _buffer(buffer: Any) -> bytes:
    kind, _, content = buffer.get("uri", "").partition(",")
    if not (kind.startswith("data:") and kind.endswith(";base64")):
        raise PoiseError("It refers to data outside itself, which Poise does not open.")
    return base64.b64decode(content, validate=True)


def _accessor(document: Any, buffers: list[bytes], index: Any, kind: str, most: int) -> Array:
    accessor, width = _item(document["accessors"], index), WIDTHS[kind]
    view, count = _item(document["bufferViews"], accessor["bufferView"]), accessor["count"]
    if (accessor["componentType"], accessor["type"]) != (FLOAT, kind) or "sparse" in accessor or not 0 < count <= most:
        raise PoiseError("A channel's values have the wrong type or number.")
    start, skip, stride = view.get("byteOffset", 0), accessor.get("byteOffset", 0), view.get("byteStride", 4 * width)
    data = _item(buffers, view["buffer"])[start : start + view["byteLength"]]
    if min(start, skip) < 0 or stride < 4 * width or skip + (count - 1) * stride + 4 * width > len(data):
        raise PoiseError("A channel's values lie outside their buffer.")
    with np.errstate(invalid="ignore"):
        return numbers(np.ndarray((count, width), "<f4", data, skip, (stride, 4)), (count, width), "animation's values")
