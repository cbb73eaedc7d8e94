"""Reads BVH files without Blender."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Array
from ..errors import PoiseError
from ..text_files import read_text
from .motion import Motion
from .skeleton import Skeleton

Y_UP_TO_Z_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
CHANNELS = [axis + kind for kind in ("position", "rotation") for axis in "xyz"]
NumberedLines = Iterator[tuple[int, list[str]]]


@dataclass
class _Joint:
    name: str
    parent: int
    offset: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    channels: list[str] = field(default_factory=list)
    tip: list[float] | None = None  # its End Site's offset


def read_bvh(path: Path) -> Motion:
    """The file's motion in its own unit, turned from Y up to Z up. The skeleton is rigid: see `_motion`."""
    return _motion(*_parse(path))


def plain_bvh(path: Path) -> str:
    """The same file in the strictest layout, with three rotations a joint, for readers that take no other."""
    joints, frame_time, table = _parse(path)
    lines, open_joints, given = ["HIERARCHY"], [-1], iter(table.T)
    columns: list[Array] = []
    for place, joint in enumerate(joints):
        while open_joints[-1] != joint.parent:
            lines += _closing(joints[open_joints.pop()])
        open_joints.append(place)
        values = {name: next(given) for name in joint.channels}
        if values.keys() & CHANNELS[:3]:
            values |= {name: np.full(len(table), joint.offset[axis]) for axis, name in _missing(values, CHANNELS[:3])}
        if values.keys() & CHANNELS[3:]:
            values |= {name: np.zeros(len(table)) for _, name in _missing(values, CHANNELS[3:])}
        columns += values.values()
        lines += [f"{'JOINT' if place else 'ROOT'} {joint.name}", "{", "OFFSET {} {} {}".format(*joint.offset)]
        lines.append(" ".join(["CHANNELS", str(len(values)), *map(str.capitalize, values)]))
    for place in open_joints[:0:-1]:
        lines += _closing(joints[place])
    rows = (" ".join(map(str, row)) for row in np.transpose(columns).tolist())
    return "\n".join([*lines, "MOTION", f"Frames: {len(table)}", f"Frame Time: {frame_time}", *rows, ""])


def _missing(values: dict[str, Array], names: list[str]) -> list[tuple[int, str]]:
    return [(axis, name) for axis, name in enumerate(names) if name not in values]


def _closing(joint: _Joint) -> list[str]:
    return ["End Site", "{", "OFFSET {} {} {}".format(*joint.tip), "}", "}"] if joint.tip else ["}"]


def _parse(path: Path) -> tuple[list[_Joint], float, Array]:
    text = read_text(path).rstrip("\0\x1a")  # old exporters end a file so
    # A brace ends a statement as a line's end does.
    lines = (
        (number, words)
        for number, line in enumerate(text.splitlines(), 1)
        for statement in (re.split("([{}])", line) if "{" in line or "}" in line else [line])
        if (words := statement.split())
    )
    try:
        joints = _hierarchy(lines)
        return joints, *_frames(lines, sum(len(joint.channels) for joint in joints))
    except ValueError as error:
        raise PoiseError(f"{path} is not a readable BVH file: {error}. Export it again.") from error


def _hierarchy(lines: NumberedLines) -> list[_Joint]:
    joints: list[_Joint] = []
    open_joints: list[int | None] = []  # None stands for an End Site
    for number, (first, *values) in lines:
        keyword, inside = first.upper(), open_joints[-1] if open_joints else None
        if keyword == "MOTION" and joints and not open_joints:
            return joints
        if (keyword == "ROOT" and not joints) or (keyword == "JOINT" and inside is not None):
            open_joints.append(len(joints))
            joints.append(_Joint(" ".join(values) or f"Joint{len(joints)}", -1 if inside is None else inside))
        elif keyword == "END" and inside is not None:
            open_joints.append(None)
        elif keyword == "OFFSET" and inside is not None:
            joints[inside].offset = _numbers(number, values, 3)
        elif keyword == "OFFSET" and open_joints:
            joints[open_joints[-2] or 0].tip = _numbers(number, values, 3)
        elif keyword == "CHANNELS" and inside is not None:
            joints[inside].channels = _channels(number, values)
        elif keyword == "}" and open_joints:
            open_joints.pop()
        elif keyword == "ROOT" and not open_joints:
            raise ValueError(f"line {number} starts a second skeleton, and a file may hold only one")
        elif keyword not in ("HIERARCHY", "{"):
            raise ValueError(f"line {number} has an unexpected {first[:40]!r}")
    raise ValueError("it has no MOTION section after a complete hierarchy")


def _channels(line: int, words: list[str]) -> list[str]:
    names = [name.lower() for name in words[1:]]
    if not set(names) <= set(CHANNELS) or words[:1] != [str(len(names))]:
        raise ValueError(f"line {line} does not list channels such as '3 Zrotation Xrotation Yrotation'")
    if len(set(names)) < len(names):
        raise ValueError(f"line {line} lists a channel twice")
    return names


def _frames(lines: NumberedLines, width: int) -> tuple[float, Array]:
    header = []
    for label in ("frames", "frame time"):
        number, words = next(lines, (0, []))
        name, _, value = " ".join(words).partition(":")
        if name.strip().lower() != label:
            raise ValueError(f"MOTION is not followed by '{label.title()}:'")
        header += _numbers(number, value.split(), 1)
    table = np.array([_numbers(number, words, width) for number, words in lines])
    if len(table) != header[0] or not len(table):
        raise ValueError(f"it announces {header[0]:g} frames and holds {len(table)}")
    if header[1] <= 0:
        raise ValueError("its frame time is not positive")
    return header[1], table


def _numbers(line: int, words: list[str], count: int) -> list[float]:
    if len(words) != count:
        raise ValueError(f"line {line} has {len(words)} values instead of {count}")
    try:
        values = list(map(float, words))
    except ValueError:
        values = [_with_decimal_comma(line, word) for word in words]
    if not np.isfinite(sum(values)):
        raise ValueError(f"line {line} has a value that is not finite")
    return values


def _with_decimal_comma(line: int, word: str) -> float:
    """Spaces part the values, and no exporter groups digits, so a comma can only be the decimal mark."""
    try:
        return float(word.replace(",", "."))
    except ValueError:
        raise ValueError(f"line {line} has {word[:40]!r} where a number belongs") from None


def _motion(joints: list[_Joint], frame_time: float, table: Array) -> Motion:
    """Position channels replace a joint's offset.

    Those of the trunk, such as hips under a reference joint, move the whole body. Any other joint keeps its median.
    """
    offsets = np.array([joint.offset for joint in joints])
    local = np.tile(np.eye(3), (len(table), len(joints), 1, 1))
    places: dict[int, Array] = {}
    columns = iter(table.T)
    for place, joint in enumerate(joints):
        values = {name: next(columns) for name in joint.channels}
        if turns := [name for name in values if name.endswith("rotation")]:
            order = "".join(name[0] for name in turns).upper()
            angles = np.stack([values[name] for name in turns], axis=1)
            local[:, place] = Rotation.from_euler(order, angles, degrees=True).as_matrix()
        if place == 0 or len(turns) < len(values):
            places[place] = np.tile(offsets[place], (len(table), 1))
            for axis, name in enumerate(CHANNELS[:3]):
                places[place][:, axis] = values.get(name, offsets[place, axis])
    root, turn, trunk = places.pop(0), local[:, 0], _trunk(joints)
    for place in trunk:
        if place in places:
            root += np.einsum("fij,fj->fi", turn, places.pop(place) - offsets[place])
        turn = turn @ local[:, place]
    for place, path in places.items():
        if path.any():  # some exporters leave unused channels at zero
            offsets[place] = np.median(path, axis=0)
    names, parents = tuple(joint.name for joint in joints), tuple(joint.parent for joint in joints)
    skeleton = Skeleton(names, parents, offsets @ Y_UP_TO_Z_UP.T)
    times = np.arange(len(table)) * frame_time
    return Motion(skeleton, times, root @ Y_UP_TO_Z_UP.T, Y_UP_TO_Z_UP @ local @ Y_UP_TO_Z_UP.T)


def _trunk(joints: list[_Joint]) -> list[int]:
    """The joints below the root, down to the one at which the limbs part."""
    parents, trunk = {joint.parent for joint in joints}, [0]
    while len(limbs := [at for at, joint in enumerate(joints) if joint.parent == trunk[-1] and at in parents]) == 1:
        trunk += limbs
    return trunk[1:]
