"""Reads a folder of BVH files with a clips.csv as humanoid motion."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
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
_WORDS = ("source", "description", "context", "performer", "style")
_COLUMNS = ("file", "split", "fps", "glitches", *_WORDS)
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
    lines = io.StringIO(read_text(index), newline="").readlines()
    try:
        for skipped, line in enumerate(lines):
            for delimiter in ",;\t|":
                names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                if {"file", "split"} <= set(header := [name.strip().lower() for name in names]):
                    if twice := next((name for name in _COLUMNS if header.count(name) > 1), None):
                        raise PoiseError(f"{index} has the column {twice!r} twice. Remove one.")
                    return [_listing(index, at, header, row) for at, row in _rows(index, lines, skipped + 1, delimiter)]
    except csv.Error as error:
        raise PoiseError(f"{index} is not a readable table: {error}. Save it again as CSV.") from error
    raise PoiseError(f"{index} needs a header line with the columns 'file' and 'split'.")


def _rows(index: Path, lines: list[str], first: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Those that are not empty, each with the number of its line."""
    rows, start = csv.reader(lines[first:], delimiter=delimiter, skipinitialspace=True), first
    for row in rows:
        stop = first + rows.line_num
        if stop - start > 1:  # either a cell with a line break, or a stray quote that has swallowed other rows
            try:
                next(csv.reader(lines[start:stop], delimiter=delimiter, skipinitialspace=True, strict=True))
            except csv.Error:
                raise PoiseError(f"{index}, line {start + 1}: a quotation mark is not closed.") from None
        if "".join(row).strip():
            yield start + 1, [cell.strip() for cell in row]
        start = stop


def _listing(index: Path, line: int, header: list[str], cells: list[str]) -> Listing:
    row = dict(zip(header, cells, strict=False))
    try:
        if any(cells[len(header) :]):
            raise ValueError("it has more cells than the header. Put a cell that holds the separator in quotes")
        split = row.get("split", "").lower()
        if split not in SPLITS:
            raise ValueError(f"the split is {split!r}, not train, val or test")
        if not row.get("file"):
            raise ValueError("it names no file")
        fps, glitches = _fps(row.get("fps", "")), _glitches(row.get("glitches", ""))
    except ValueError as error:
        raise PoiseError(f"{index}, line {line}: {error}.") from error
    source, *words = (" ".join(unicodedata.normalize("NFC", row.get(name, "")).split()) for name in _WORDS)
    return Listing(_file(index.parent, row["file"]), split, source, fps, glitches, *words)


def _file(folder: Path, name: str) -> Path:
    """macOS may store an accent apart from its letter, in the list or on the disk."""
    name = name.replace("\\", "/")
    spellings = () if name.isascii() else (name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD")))
    return folder / next((spelling for spelling in spellings if os.path.isfile(folder / spelling)), name)


def _fps(text: str) -> float | None:
    if not text:
        return None
    with suppress(ValueError):
        if 0 < (fps := float(unicodedata.normalize("NFKC", text).replace(",", "."))) < np.inf:
            return fps
    raise ValueError(f"fps is {text!r}, not a positive number")


def _glitches(text: str) -> tuple[int, ...]:
    if grouped := re.search(r"\b\d{1,3}[.,]\d{3}\b", text):
        raise ValueError(f"the glitch {grouped[0]!r} is ambiguous. Write whole frames, as in '40 1250'")
    with suppress(ValueError, OverflowError):
        frames = sorted(int(float(word)) for word in text.replace(", ", " ").replace(";", " ").split())
        if min(frames, default=0) >= 0:
            return tuple(frames)
    raise ValueError(f"the glitches are {text!r}, not frames with spaces between, as in '40 125'")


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
    return as_humanoid(motion, joints, listing.fps)


def as_humanoid(motion: Motion, joints: Mapping[str, int], fps: float | None = None) -> tuple[Humanoid, Motion]:
    """`joints` tells which of the motion's plays each role. `fps` overrides its times."""
    rest = straighten({role: motion.skeleton.rest[joint] for role, joint in joints.items()})
    skeleton = rest.body.skeleton
    order = [joints[role] for role in skeleton.names]
    times = motion.times if fps is None else np.arange(len(motion)) / fps
    turns = motion.rotations[:, order] @ rest.rotations
    return rest.body, Motion.from_world(skeleton, times, motion.positions[:, order], turns)
