"""Adds a clip to a binary glTF file that holds a character at rest."""

import json
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Array
from .clip import Tracks, thinned
from .files import MARK

FLOAT = 5126
KINDS = {"translation": "VEC3", "rotation": "VEC4", "scale": "VEC3", "weights": "SCALAR"}
Shapes = Mapping[str, Mapping[str, Array]]  # mesh -> shape key -> its value on each frame


def read(data: bytes) -> tuple[dict[str, Any], bytes]:
    """The JSON document and the binary buffer."""
    (length,) = struct.unpack_from("<I", data, 12)
    return json.loads(data[20 : 20 + length]), data[28 + length :]


def animated(model: bytes, title: str, tracks: Tracks, shapes: Shapes, renamed: Mapping[str, str]) -> bytes:
    """`shapes` has the model's names for meshes, and `renamed` gives those that the result should have."""
    document, start = read(model)
    buffer, nodes = bytearray(start), {node["name"]: index for index, node in enumerate(document["nodes"])}
    animation: dict[str, Any] = {"name": title, "channels": [], "samplers": []}
    clocks: dict[int, int] = {}

    def store(values: Array, kind: str, **more: Any) -> int:
        data, views = values.astype("<f4").tobytes(), document.setdefault("bufferViews", [])
        views.append({"buffer": 0, "byteOffset": len(buffer), "byteLength": len(data)})
        buffer.extend(data)
        count = values.size if kind == "SCALAR" else len(values)
        accessor = {"bufferView": len(views) - 1, "componentType": FLOAT, "count": count, "type": kind, **more}
        document.setdefault("accessors", []).append(accessor)
        return len(document["accessors"]) - 1

    def add(node: int, path: str, values: Array) -> None:
        times, values = thinned(tracks.times, values)
        if len(times) not in clocks:
            clocks[len(times)] = store(times, "SCALAR", min=[0.0], max=[float(np.float32(times[-1]))])
        animation["channels"].append({"sampler": len(animation["samplers"]), "target": {"node": node, "path": path}})
        animation["samplers"].append({"input": clocks[len(times)], "output": store(values, KINDS[path])})

    for bone, name in enumerate(tracks.names):
        add(nodes[name], "translation", tracks.translations[:, bone])
        add(nodes[name], "rotation", _quaternions(tracks.rotations[:, bone]))
        add(nodes[name], "scale", tracks.scales[:, bone])
    for name, values in shapes.items():
        mesh = document["meshes"][document["nodes"][nodes[name]]["mesh"]]
        if targets := mesh.get("extras", {}).get("targetNames"):
            add(nodes[name], "weights", np.stack([values[target] for target in targets], axis=1))
    for item in (item for kind in ("nodes", "meshes", "skins") for item in document.get(kind, ())):
        item["name"] = renamed.get(item["name"], item["name"])
    # Blender wraps a collection in one more node, which comes last.
    document["scenes"] = [{"name": title, "nodes": document["nodes"].pop()["children"]}]
    document |= {"animations": [animation], "buffers": [{"byteLength": len(buffer)}]}
    asset = document.pop("asset")
    return _packed({"asset": asset | {"generator": f"{asset['generator']}, {MARK}"}, **document}, bytes(buffer))


def _quaternions(rotations: Array) -> Array:
    """(frames, 4) as x, y, z, w, each on the side of the one before."""
    found = Rotation.from_matrix(rotations).as_quat()
    flips = np.where((found[1:] * found[:-1]).sum(axis=1) < 0, -1, 1)
    return found * np.r_[1, np.cumprod(flips)][:, None]


def _packed(document: dict[str, Any], buffer: bytes) -> bytes:
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(buffer), b"BIN") + buffer
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
