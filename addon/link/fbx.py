"""Puts a clip on the curves of an FBX file that holds a character at rest, with Blender's parser and encoder."""

import tempfile
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.link.clip import Tracks, thinned
from ...model_server.link.files import MARK
from ...model_server.link.glb import Shapes
from ...model_server.motion import rotation_modes

TICKS = 46_186_158_000  # in a second
AXES = {b"d|X": 0, b"d|Y": 1, b"d|Z": 2}
SEPARATOR = b"\x00\x01"  # between an object's name and its class
ADDERS = dict(
    zip(
        b"BCZYILFDRSilfdbc",
        (
            *("bool", "char", "int8", "int16", "int32", "int64", "float32", "float64", "bytes", "string"),
            *("int32_array", "int64_array", "float32_array", "float64_array", "bool_array", "byte_array"),
        ),
        strict=True,
    )
)


def animated(model: bytes, title: str, tracks: Tracks, shapes: Shapes, renamed: Mapping[str, str]) -> bytes:
    """As `glb.animated`."""
    parser, encoder = (import_module(f"io_scene_fbx.{name}") for name in ("parse_fbx", "encode_bin"))
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "clip.fbx")).write_bytes(model)
        root, version = parser.parse(str(path))
        for curve, values in _curves(root, tracks, shapes):
            times, values = thinned(tracks.times, values)
            _child(curve, b"KeyTime").props[0] = np.rint(times * TICKS).astype(np.int64)
            _child(curve, b"KeyValueFloat").props[0] = values.astype(np.float32)
            _child(curve, b"KeyAttrRefCount").props[0] = np.array([len(times)], np.int32)
        _set_take(root, title, round(tracks.times[-1] * TICKS))
        for item in _child(root, b"Objects").elems:
            _rename(item, renamed.get(_name(item), _name(item)))
        _child(_child(root, b"FBXHeaderExtension"), b"Creator").props[0] += f", {MARK}".encode()
        encoder.write(str(path), _encoded(root, encoder.FBXElem), version)
        return path.read_bytes()


def _curves(root: Any, tracks: Tracks, shapes: Shapes) -> Iterator[tuple[Any, Array]]:
    """Each curve and its values. A curve drives an axis of a curve node, which drives a property of an object."""
    objects = {item.props[0]: item for item in _child(root, b"Objects").elems}
    links = [link.props for link in _child(root, b"Connections").elems]
    drives = {link[1]: (link[2], link[3]) for link in links if link[0] == b"OP"}
    owners = {link[1]: link[2] for link in links if link[0] == b"OO"}
    bones = {name: bone for bone, name in enumerate(tracks.names)}
    unknown = np.full((*tracks.rotations.shape[:2], 4), np.nan)
    angles = rotation_modes.turned(np.zeros_like(unknown), tracks.rotations, "XYZ")
    tables = {
        b"Lcl Translation": tracks.translations,
        b"Lcl Rotation": np.degrees(rotation_modes.without_flips(angles, unknown, "XYZ")),
        b"Lcl Scaling": tracks.scales,
    }
    for key, curve in objects.items():
        if curve.id != b"AnimationCurve":
            continue
        node, axis = drives[key]
        target, field = drives[node]
        item = objects[target]
        if item.props[2] == b"LimbNode":
            yield curve, tables[field][:, bones[_name(item)], AXES[axis]]
        elif item.id == b"Model":
            yield curve, np.full(len(tracks.times), _child(curve, b"KeyValueFloat").props[0][0])
        else:  # a shape key, as a channel or as a property of its mesh
            shape = field.decode() if item.id == b"Geometry" else _name(item)
            while objects[target].id != b"Model":
                target = owners[target]
            yield curve, 100 * shapes[_name(objects[target])][shape]


def _set_take(root: Any, title: str, end: int) -> None:
    objects, take = _child(root, b"Objects"), _child(_child(root, b"Takes"), b"Take")
    stack = _child(objects, b"AnimationStack")
    for holder in (stack, _child(root, b"GlobalSettings")):
        for setting in _child(holder, b"Properties70").elems:
            if setting.props[0] in (b"LocalStop", b"ReferenceStop", b"TimeSpanStop"):
                setting.props[-1] = end
    _rename(stack, title)
    _rename(_child(objects, b"AnimationLayer"), title)
    take.props[0], _child(take, b"FileName").props[0] = title.encode(), b"take.tak"
    for span in (b"LocalTime", b"ReferenceTime"):
        _child(take, span).props[1] = end


def _child(element: Any, kind: bytes) -> Any:
    return next(one for one in element.elems if one.id == kind)


def _name(item: Any) -> str:
    return str(item.props[1].partition(SEPARATOR)[0].decode())


def _rename(item: Any, name: str) -> None:
    item.props[1] = name.encode() + SEPARATOR + item.props[1].partition(SEPARATOR)[2]


def _encoded(element: Any, kind: Any) -> Any:
    result = kind(element.id)
    for code, value in zip(element.props_type, element.props, strict=True):
        getattr(result, f"add_{ADDERS[code]}")(value)
    result.elems.extend(_encoded(one, kind) for one in element.elems)
    return result
