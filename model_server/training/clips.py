"""Reads a folder of BVH files with a clips.csv as humanoid motion."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import PoiseError
from ..motion.bvh import read_bvh
from ..motion.motion import Motion
from ..rigs import roles
from ..rigs.humanoid import Humanoid, straighten
from ..text_files import read_text

SPLITS = ("train", "val", "test")
_PARTS = dict(
    zip(("Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase"), roles.ARM + roles.LEG, strict=True)
)
_ROLES = {"Hips": "hips", "Neck": "neck", "Head": "head"} | {
    word + name: f"{part}.{word[0]}" for word in ("Left", "Right") for name, part in _PARTS.items()
}
_FINGER_ROLES = {
    f"{word}Hand{name}{segment}": role
    for word in ("Left", "Right")
    for name, finger in zip(("Thumb", "Index", "Middle", "Ring", "Pinky"), roles.FINGERS, strict=True)
    for segment, role in enumerate(roles.finger(finger, word[0]), 1)
}


@dataclass(frozen=True)
class Listing:
    """One line of clips.csv."""

    path: Path
    split: str
    source: str
    fps: float | None  # overrides the file's frame time
    glitches: tuple[int, ...]  # frames at which the clip is cut
    description: str = ""
    context: str = ""  # what the clips recorded with it have in common
    performer: str = ""
    style: str = ""  # a user's own name for it


def read_listings(folder: Path) -> list[Listing]:
    index = folder / "clips.csv"
    lines = read_text(index).splitlines(keepends=True)
    for skipped, line in enumerate(lines):
        for delimiter in ",;\t|":
            header = [name.strip().lower() for name in next(csv.reader([line], delimiter=delimiter), [])]
            if {"file", "split"} <= set(header):
                rows = csv.reader(lines[skipped + 1 :], delimiter=delimiter, skipinitialspace=True)
                return [
                    _listing(index, skipped + 1 + rows.line_num, dict(zip(header, map(str.strip, row), strict=False)))
                    for row in rows
                    if "".join(row).strip()
                ]
    raise PoiseError(f"{index} needs a header line with the columns 'file' and 'split'.")


def _listing(index: Path, line: int, row: dict[str, str]) -> Listing:
    try:
        split = row.get("split", "").lower()
        if split not in SPLITS:
            raise ValueError(f"the split is {split!r}, not train, val or test")
        if not row.get("file"):
            raise ValueError("it names no file")
        fps = float(row["fps"].replace(",", ".")) if row.get("fps") else None
        if fps is not None and not 0 < fps < np.inf:
            raise ValueError(f"fps is {fps}, not a positive number")
        glitches = tuple(sorted(int(float(word)) for word in row.get("glitches", "").split()))
    except (ValueError, OverflowError) as error:
        raise PoiseError(f"{index}, line {line}: {error}.") from error
    words = (row.get(column, "") for column in ("description", "context", "performer", "style"))
    return Listing(index.parent / row["file"].replace("\\", "/"), split, row.get("source", ""), fps, glitches, *words)


def has_fingers(listing: Listing) -> bool:
    joints = read_text(listing.path).partition("MOTION")[0]
    return not _FINGER_ROLES.keys().isdisjoint(joints.split())


def read_clip(listing: Listing, *, fingers: bool = False) -> tuple[Humanoid, Motion]:
    """The clip on its own proportions, with the floor at z = 0."""
    motion = read_bvh(listing.path)
    names = motion.skeleton.names
    known = _ROLES | _FINGER_ROLES if fingers else _ROLES
    joints = {known[name]: joint for joint, name in enumerate(names) if name in known}
    spine = [joint for joint, name in enumerate(names) if re.fullmatch(r"Spine\d*", name)]
    joints |= {f"spine.{i}" if i else "spine": joint for i, joint in enumerate(spine[:-1])}
    joints |= {"chest": spine[-1]} if spine else {}
    if missing := [name for name, role in _ROLES.items() if role in roles.REQUIRED and role not in joints]:
        raise PoiseError(f"{listing.path} has no joint named {', '.join(missing)}. Rename its joints to match.")
    rest = straighten({role: motion.skeleton.rest[joint] for role, joint in joints.items()})
    skeleton = rest.body.skeleton
    order = [joints[role] for role in skeleton.names]
    times = motion.times if listing.fps is None else np.arange(len(motion)) / listing.fps
    turns = motion.rotations[:, order] @ rest.rotations
    return rest.body, Motion.from_world(skeleton, times, motion.positions[:, order], turns)
