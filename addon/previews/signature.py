"""A digest of all that decides how an armature moves. Selecting things and changing the frame leave it alone."""

import hashlib
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.steps import Steps
from ..scene.caches import forget_with_file
from ..scene.channels import TRANSFORMS, bone_path
from ..scene.keys import HANDLES
from ..scene.reader import column, curves_of
from .span import Span

ALWAYS = (-np.inf, np.inf)
KEY_NUMBERS = {"co": 2, "back": 1, "amplitude": 1, "period": 1}
ROUNDING = 2e-6
KEY_ENUMS = ("interpolation", "easing", "type")
MIXERS = np.random.default_rng(0).integers(2**64, size=sum(KEY_NUMBERS.values()) + len(KEY_ENUMS), dtype=np.uint64) | 1
SIZES = dict(zip(TRANSFORMS, (3, 4, 3, 4, 3), strict=True))
PLAIN_TYPES = ("BOOLEAN", "INT", "FLOAT", "ENUM")
ONLY_INTERFACE = ("select", "active", "show_expanded", "error_location", "error_rotation", "is_valid", "lock")
KEYS_A_STEP = 20_000
Animated = dict[str, set[int]]  # data path -> the indices that curves or drivers set

_names: dict[str, list[str]] = {}  # of the plain properties of each of Blender's types
forget_with_file(_names.clear)


class Trace(NamedTuple):
    """One F-curve."""

    about: str  # all but its keys
    is_local: bool  # whether a key changes it only as far as the next keys
    frames: Array
    keys: Array  # a digest of each, but for its handles
    handles: Array  # (keys, 4)

    def differs(self, other: "Trace", way: int) -> Array:
        """Key by key from the start, or with -1 from the end. Blender rounds aligned handles anew after any edit."""
        count = min(len(self.keys), len(other.keys))
        mine, theirs = (np.arange(len(one.keys))[::way][:count] for one in (self, other))
        is_close = np.isclose(self.handles[mine], other.handles[theirs], rtol=ROUNDING, atol=ROUNDING)
        return (self.keys[mine] != other.keys[theirs]) | ~is_close.all(axis=1)


@dataclass(frozen=True, eq=False)
class Signature:
    digest: bytes  # of everything
    setting: bytes  # of all that moves the armature but its curves
    traces: list[Trace]

    def changed_since(self, old: "Signature") -> Span | None:
        """The frames on which the armature may play otherwise than it did. None if there are none."""
        if self.setting != old.setting or [one.about for one in self.traces] != [one.about for one in old.traces]:
            return ALWAYS
        pairs = zip(self.traces, old.traces, strict=True)
        spans = [
            _changed(now, then) for now, then in pairs if len(now.keys) != len(then.keys) or now.differs(then, 1).any()
        ]
        return (min(first for first, _ in spans), max(last for _, last in spans)) if spans else None


def signature_in_steps(*things: bpy.types.Object) -> Steps[Signature]:
    """Of these objects and of those that they follow. Edits that are not keyed count only on channels with no curve."""
    setting, traces = hashlib.blake2b(digest_size=16), list[Trace]()
    for thing in _with_followed(things):
        setting.update(b"".join(part if isinstance(part, bytes) else repr(part).encode() for part in _parts(thing)))
    while True:
        # A curve may be freed between steps, so each step looks them up again.
        curves = [(curve, len(_holders(thing)) == 1) for thing in _with_followed(things) for curve in _curves(thing)]
        room = KEYS_A_STEP
        while len(traces) < len(curves) and room > 0:
            traces.append(_trace(*curves[len(traces)]))
            room -= len(traces[-1].keys)
        if len(traces) >= len(curves):
            break
        yield len(traces) / len(curves)
    whole = setting.copy()
    actions = [holder.action for thing in things for holder in _holders(thing) if holder.action]
    whole.update(repr([_custom(action, "", {}) for action in actions]).encode())
    whole.update(b"".join(trace.about.encode() + trace.keys.tobytes() + trace.handles.tobytes() for trace in traces))
    return Signature(whole.digest(), setting.digest(), traces)


def _changed(now: Trace, then: Trace) -> Span:
    """From the last key before those that differ to the first key after them."""
    if not (now.is_local and then.is_local):
        return ALWAYS
    count = min(len(now.keys), len(then.keys))
    head, tail = (int(np.r_[now.differs(then, way), True].argmax()) for way in (1, -1))
    tail = min(tail, count - head)
    # Linear extrapolation takes its slope from the two outermost keys.
    return float(now.frames[head - 1]) if head > 1 else -np.inf, float(now.frames[-tail]) if tail > 1 else np.inf


def _with_followed(things: Iterable[bpy.types.Object]) -> list[bpy.types.Object]:
    found = list(things)
    for thing in found:
        found += [other for other in _followed(thing) if other not in found]
    return found


def _holders(thing: Any) -> list[Any]:
    """Its animation data and all of its NLA strips."""
    data = thing.animation_data
    found = [data, *(strip for track in data.nla_tracks for strip in track.strips)] if data else []
    for holder in found:
        found += getattr(holder, "strips", ())
    return found


def _curves(thing: Any) -> list[bpy.types.FCurve]:
    """With those of a strip's influence and time."""
    return [curve for holder in _holders(thing) for curve in (*curves_of(holder), *getattr(holder, "fcurves", ()))]


def _followed(thing: Any) -> list[bpy.types.Object]:
    found = [thing.parent]
    for owner in (thing, *(thing.pose.bones if thing.pose else ())):
        for constraint in owner.constraints:
            found += [getattr(holder, "target", None) for holder in getattr(constraint, "targets", [constraint])]
            found.append(getattr(constraint, "pole_target", None))
    for curve in thing.animation_data.drivers if thing.animation_data else ():
        found += [target.id for variable in curve.driver.variables for target in variable.targets]
    return [other for other in dict.fromkeys(found) if isinstance(other, bpy.types.Object)]


def _parts(thing: Any) -> Iterator[object]:
    animated: Animated = defaultdict(set)
    if data := thing.animation_data:
        yield [(track.mute, track.is_solo) for track in data.nla_tracks]
        for holder in _holders(thing):
            yield _settings(holder, {"influence", "strip_time"} if getattr(holder, "fcurves", ()) else {"strip_time"})
        for curve in (*_curves(thing), *data.drivers):
            animated[curve.data_path].add(curve.array_index)
        yield [(curve.data_path, curve.mute, curve.driver.expression) for curve in data.drivers]
    yield [value for name in TRANSFORMS for i, value in enumerate(getattr(thing, name)) if i not in animated[name]]
    yield thing.parent_bone, np.array(thing.matrix_parent_inverse).tobytes(), _owner(thing, "", animated)
    if thing.pose:
        yield from _pose(thing, animated)


def _pose(armature: Any, animated: Animated) -> Iterator[object]:
    posed = armature.pose.bones
    paths = [bone_path(name) for name in posed.keys()]  # noqa: SIM118
    yield paths, armature.data.pose_position, _custom(armature.data, "", {})
    yield column(armature.data.bones, "matrix_local", 16).tobytes()
    for name, size in SIZES.items():
        values = column(posed, name, size)
        for row, path in zip(values, paths, strict=True):
            if indices := animated.get(f"{path}.{name}"):
                row[[index for index in indices if index < size]] = 0
        yield values.tobytes()
    yield [_owner(bone, path, animated) for bone, path in zip(posed, paths, strict=True)]


def _owner(owner: Any, path: str, animated: Animated) -> list[object]:
    """An object or a pose bone, without its transforms."""
    found: list[object] = [owner.rotation_mode, _custom(owner, path, animated)]
    for constraint in owner.constraints:
        prefix = constraint.path_from_id()
        found += [
            getattr(constraint, name) for name in _plain_names(constraint) if not animated.get(f"{prefix}.{name}")
        ]
        found += [getattr(constraint, name, "") for name in ("subtarget", "pole_subtarget")]
    return found


def _custom(owner: Any, path: str, animated: Animated) -> list[object]:
    """Custom properties: a rig's switches, and what Poise has stored."""
    return [
        (name, _plain(value))
        for name, value in owner.items()
        if not animated.get(f'{path}["{bpy.utils.escape_identifier(name)}"]')
    ]


def _plain(value: Any) -> object:
    if hasattr(value, "items"):  # bytes are a record's keys, for which its checksum stands
        return [(name, _plain(item)) for name, item in value.items() if not isinstance(item, bytes)]
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.to_list() if hasattr(value, "to_list") else getattr(value, "session_uid", value)


def _trace(curve: Any, is_in_scene_time: bool) -> Trace:
    points = curve.keyframe_points
    enums = np.empty((len(KEY_ENUMS), len(points)), np.int32)
    for name, row in zip(KEY_ENUMS, enums, strict=True):
        points.foreach_get(name, row)
    numbers = np.concatenate([column(points, name, width) for name, width in KEY_NUMBERS.items()], axis=1)
    digests = np.c_[numbers.view(np.uint32), enums.T].astype(np.uint64) @ MIXERS
    group, modifiers = curve.group, [_settings(modifier) for modifier in curve.modifiers]
    flags = curve.mute, curve.lock, group and (group.mute, group.lock), curve.extrapolation
    about = repr((curve.data_path, curve.array_index, flags, modifiers))
    handles = np.concatenate([column(points, name, 2) for name in HANDLES], axis=1)
    return Trace(about, is_in_scene_time and not modifiers, numbers[:, 0].copy(), digests, handles)


def _settings(struct: Any, skipped: Container[str] = ()) -> list[object]:
    return [getattr(struct, name) for name in _plain_names(struct) if name not in skipped]


def _plain_names(struct: Any) -> list[str]:
    kind = struct.bl_rna
    if kind.identifier not in _names:
        plain = (item for item in kind.properties if item.type in PLAIN_TYPES and not getattr(item, "is_array", False))
        _names[kind.identifier] = [item.identifier for item in plain if item.identifier not in ONLY_INTERFACE]
    return _names[kind.identifier]
