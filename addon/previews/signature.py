"""A digest of all that decides how an armature moves. Selecting things and changing the frame leave it alone."""

import hashlib
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import Any

import bpy
import numpy as np

from ...model_server.steps import Steps
from ..scene.channels import TRANSFORMS, bone_path
from ..scene.reader import column, curves_of

KEY_POINTS, KEY_ENUMS = ("co", "handle_left", "handle_right"), ("interpolation", "easing", "type")
SIZES = dict(zip(TRANSFORMS, (3, 4, 3, 4, 3), strict=True))
PLAIN_TYPES = ("BOOLEAN", "INT", "FLOAT", "ENUM")
ONLY_INTERFACE = ("select", "active", "show_expanded", "error_location", "error_rotation", "is_valid", "lock")
KEYS_A_STEP = 20_000
Animated = dict[str, set[int]]  # data path -> the indices that curves or drivers set

_names: dict[str, list[str]] = {}  # of the plain properties of each of Blender's types


def signature_in_steps(*things: bpy.types.Object) -> Steps[bytes]:
    """Of these objects and of those that they follow. Edits that are not keyed count only on channels with no curve."""
    digest, done = hashlib.blake2b(digest_size=16), 0
    for thing in _with_followed(things):
        digest.update(b"".join(part if isinstance(part, bytes) else repr(part).encode() for part in _parts(thing)))
    while True:
        # A curve may be freed between steps, so each step looks them up again.
        curves = [curve for thing in _with_followed(things) for curve in _curves(thing)]
        room = KEYS_A_STEP
        while done < len(curves) and room > 0:
            digest.update(_curve(curves[done]))
            room, done = room - len(curves[done].keyframe_points), done + 1
        if done >= len(curves):
            return digest.digest()
        yield done / len(curves)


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
            yield _custom(holder.action, "", {}) if holder.action else None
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
        found += [getattr(constraint, name) for name in _plain_names(constraint) if not animated.get(f"{prefix}.{name}")]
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


def _curve(curve: Any) -> bytes:
    points = curve.keyframe_points
    enums = np.empty((len(KEY_ENUMS), len(points)), np.int32)
    for name, row in zip(KEY_ENUMS, enums, strict=True):
        points.foreach_get(name, row)
    group = curve.group
    flags = curve.mute, curve.lock, group and (group.mute, group.lock), curve.extrapolation
    about = curve.data_path, curve.array_index, flags, [_settings(modifier) for modifier in curve.modifiers]
    return b"".join([repr(about).encode(), enums.tobytes(), *(column(points, n, 2).tobytes() for n in KEY_POINTS)])


def _settings(struct: Any, skipped: Container[str] = ()) -> list[object]:
    return [getattr(struct, name) for name in _plain_names(struct) if name not in skipped]


def _plain_names(struct: Any) -> list[str]:
    kind = struct.bl_rna
    if kind.identifier not in _names:
        plain = (item for item in kind.properties if item.type in PLAIN_TYPES and not getattr(item, "is_array", False))
        _names[kind.identifier] = [item.identifier for item in plain if item.identifier not in ONLY_INTERFACE]
    return _names[kind.identifier]
