"""Reads BVH files without Blender."""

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


def read_bvh(path: Path) -> Motion:
    """The file's motion in its own unit, turned from Y up to Z up. Only the root may move."""
    words = (line.replace("{", " { ").replace("}", " } ").split() for line in read_text(path).splitlines())
    lines = ((number, line) for number, line in enumerate(words, 1) if line)
    try:
        joints = _hierarchy(lines)
        frame_time, table = _frames(lines, sum(len(joint.channels) for joint in joints))
        return _motion(joints, frame_time, table)
    except ValueError as error:
        raise PoiseError(f"{path} is not a readable BVH file: {error}. Export it again.") from error


def _hierarchy(lines: NumberedLines) -> list[_Joint]:
    joints: list[_Joint] = []
    open_joints: list[int | None] = []  # None stands for an End Site
    for number, words in lines:
        keyword, values = words[0].upper(), [word for word in words[1:] if word not in "{}"]
        inside = open_joints[-1] if open_joints else None
        if keyword == "MOTION" and joints and not open_joints:
            return joints
        if (keyword == "ROOT" and not joints) or (keyword == "JOINT" and inside is not None):
            open_joints.append(len(joints))
            joints.append(_Joint(" ".join(values), -1 if inside is None else inside))
        elif keyword == "END" and inside is not None:
            open_joints.append(None)
        elif keyword == "OFFSET" and open_joints:
            offset = _numbers(number, values, 3)
            if inside is not None:
                joints[inside].offset = offset
        elif keyword == "CHANNELS" and inside is not None:
            joints[inside].channels = [name.lower() for name in values[1:]]
            if not set(joints[inside].channels) <= set(CHANNELS) or values[:1] != [str(len(values) - 1)]:
                raise ValueError(f"line {number} does not list channels such as '3 Zrotation Xrotation Yrotation'")
        elif keyword not in ("HIERARCHY", "{", "}") or words.count("}") > len(open_joints):
            raise ValueError(f"line {number} has an unexpected {words[0][:40]!r}")
        del open_joints[max(len(open_joints) - words.count("}"), 0) :]
    raise ValueError("it has no MOTION section after a complete hierarchy")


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
    except ValueError as error:
        raise ValueError(f"line {line}: {error}") from error
    if not np.isfinite(sum(values)):
        raise ValueError(f"line {line} has a value that is not finite")
    return values


def _motion(joints: list[_Joint], frame_time: float, table: Array) -> Motion:
    offsets = np.array([joint.offset for joint in joints])
    root = np.tile(offsets[0], (len(table), 1))
    local = np.tile(np.eye(3), (len(table), len(joints), 1, 1))
    columns = iter(table.T)
    for place, joint in enumerate(joints):
        values = {name: next(columns) for name in joint.channels}
        if turns := [name for name in values if name.endswith("rotation")]:
            order = "".join(name[0] for name in turns).upper()
            angles = np.stack([values[name] for name in turns], axis=1)
            local[:, place] = Rotation.from_euler(order, angles, degrees=True).as_matrix()
        if place == 0:
            for axis, name in enumerate(CHANNELS[:3]):
                root[:, axis] = values.get(name, root[:, axis])
    names, parents = tuple(joint.name for joint in joints), tuple(joint.parent for joint in joints)
    skeleton = Skeleton(names, parents, offsets @ Y_UP_TO_Z_UP.T)
    times = np.arange(len(table)) * frame_time
    return Motion(skeleton, times, root @ Y_UP_TO_Z_UP.T, Y_UP_TO_Z_UP @ local @ Y_UP_TO_Z_UP.T)
