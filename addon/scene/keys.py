"""The keys of one F-curve as a numpy record array, read and written in bulk."""

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion.easing import ease

# Blender's enum values.
KEYFRAME, GENERATED = 0, 5
CONSTANT, LINEAR, BEZIER = 0, 1, 2
FREE, AUTO, VECTOR, ALIGNED, AUTO_CLAMPED = range(5)
# Blender takes keys that are closer than this to be on one frame.
SAME_FRAME = 0.01
LAST_FRAME = 1_048_574  # Blender's limit

HANDLES = ("handle_left", "handle_right")
HANDLE_TYPES = ("handle_left_type", "handle_right_type")
EASING = ("interpolation", "easing", "back", "amplitude", "period")
SELECTION = ("select_control_point", "select_left_handle", "select_right_handle")
_PROPERTIES = np.dtype(
    [(name, "<f4", 2) for name in ("co", *HANDLES)]
    + [(name, "<f4") for name in ("back", "amplitude", "period")]
    + [(name, "u1") for name in ("type", "interpolation", "easing", *HANDLE_TYPES)]
    + [(name, "?") for name in SELECTION]
)
# `origin` is Poise's own: the key's index in the animator's curve, or ADDED. Records store this layout.
KEY = np.dtype([*_PROPERTIES.descr, ("origin", "<i4")])
# The bytes of a key that come before its selection and origin.
_CONTENT = np.dtype(
    {"names": ["content"], "formats": [f"V{_PROPERTIES.itemsize - len(SELECTION)}"], "itemsize": KEY.itemsize}
)
ADDED = -1
NO_KEYS = np.zeros(0, KEY)
_STEP = np.array([1, 0], np.float32)
_NEW_KEY = np.zeros(1, KEY)
_NEW_KEY[["type", "interpolation", "origin"]] = GENERATED, BEZIER, ADDED
_NEW_KEY[["back", "amplitude", "period"]] = 1.70158, 0.8, 4.1  # Blender's defaults
_BUFFERS = {name: (np.int32 if KEY[name] == np.uint8 else KEY[name].base) for name in _PROPERTIES.names or ()}


def frames_of(keys: Array) -> Array:
    return keys["co"][:, 0].astype(float)


def generated_keys(frames: Array, values: Array) -> Array:
    """New Bezier keys with level handles."""
    keys = _NEW_KEY.repeat(len(frames))
    points = keys["co"]
    points[:, 0], points[:, 1] = frames, values
    keys["handle_left"], keys["handle_right"] = points - _STEP, points + _STEP
    return keys


def in_order(*parts: Array) -> Array:
    keys = np.frombuffer(b"".join(part.tobytes() for part in parts), KEY)  # far quicker than concatenating records
    return keys.take(keys["co"][:, 0].argsort(kind="stable"))


def is_same(first: Array, second: Array) -> bool:
    """Whether two curves have the same keys, however those are selected."""
    if first is second or len(first) != len(second):
        return first is second
    return content_of(first) == content_of(second)


def content_of(keys: Array) -> bytes:
    return keys.view(_CONTENT)["content"].tobytes()


def shift(keys: Array, offsets: Array) -> None:
    """Move keys, and their handles with them, by (frames, value) offsets."""
    for name in ("co", *HANDLES):
        keys[name] += offsets


def is_automatic(handle_types: Array) -> Array:
    """Whether Blender places these handles itself, from the neighbouring keys."""
    return (handle_types != FREE) & (handle_types != ALIGNED)


def nearest(frames: Array, wanted: Array) -> Array:
    """The index among the sorted `frames` that is closest to each wanted frame."""
    return ((frames[1:] + frames[:-1]) / 2).searchsorted(wanted)


def is_among(wanted: Array, frames: Array, within: float = SAME_FRAME) -> Array:
    """Whether each wanted frame is one of the sorted `frames`."""
    if not len(frames):
        return np.zeros(np.shape(wanted), dtype=bool)
    return np.abs(frames[nearest(frames, wanted)] - wanted) <= within


def distinct(frames: Array) -> Array:
    """Sorted, with frames that Blender would not tell apart counted once."""
    frames = np.unique(frames)
    return frames[np.diff(frames, prepend=-np.inf) > SAME_FRAME]


def eased(frames: Array, steps: Array, values: Array) -> Array:
    """`values` at `steps`, with an ease in and out between them."""
    place = np.interp(frames, steps, np.arange(len(steps)))
    share = place % 1
    return np.interp(place - share + ease(share), np.arange(len(steps)), values)


def read_keys(curve: bpy.types.FCurve) -> Array:
    keys = np.zeros(len(curve.keyframe_points), KEY)
    refresh(keys, curve, tuple(_BUFFERS))
    keys["origin"] = np.arange(len(keys))
    return keys


def refresh(keys: Array, curve: bpy.types.FCurve, names: tuple[str, ...]) -> None:
    """Read the named properties of the curve's keys into `keys`."""
    points = curve.keyframe_points
    for name in names:
        buffer = np.empty(keys[name].shape, _BUFFERS[name])
        points.foreach_get(name, buffer.ravel())
        keys[name] = buffer


def write_keys(curve: bpy.types.FCurve, keys: Array) -> None:
    """Make the curve hold exactly `keys`. No handle is recalculated."""
    points = curve.keyframe_points
    if len(points) > len(keys):
        points.clear()
    points.add(len(keys) - len(points))
    for name, kind in _BUFFERS.items():
        points.foreach_set(name, np.ascontiguousarray(keys[name], kind).ravel())
