"""Motion trails: a line through a joint's places, with a mark on every frame so that spacing shows timing."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ..scene.keys import is_among
from ..viewport.shapes import DIAMOND
from ..viewport.view import View
from .paint import WHITE, Label, Sheet
from .reel import Reel
from .span import Span
from .subject import Subject

GROUPS = {"HANDS": "hand", "FEET": "foot", "ELBOWS": "forearm", "KNEES": "shin", "HEAD": "head", "HIPS": "hips"}
PAW_GROUPS = {
    "HANDS": ("front_paw",),
    "FEET": ("mid_paw", "mid2_paw", "hind_paw"),
    "ELBOWS": ("front_leg.2.",),
    "KNEES": ("hind_leg.2.",),
}
MOST_TRAILS = 24
KEY_COLOUR, PLAIN_COLOUR = (1.0, 0.78, 0.2), (0.62, 0.62, 0.62)
LABEL_ROOM = 22.0  # pixels between two frame numbers


class Mark(IntEnum):
    INTERPOLATED = 0  # by Blender
    GENERATED = 1  # by a pass
    KEY_POSE = 2
    PARTIAL_KEY = 3


@dataclass(frozen=True, eq=False)
class Trails:
    bones: Sequence[str]
    frames: Array
    marks: Array  # (frames,) of `Mark`
    points: Array  # (frames, bones, 3); not a number where the frame is still to be read


def trail_bones(armature: Any, subject: Subject, chosen: Sequence[str], groups: set[str]) -> list[str]:
    """The bones whose heads leave trails: those `chosen` by name, and those of the sidebar's groups."""
    parts = {GROUPS[group] for group in groups & GROUPS.keys()}
    bones = [*chosen, *(bone for role, bone in subject.joints.items() if role.partition(".")[0] in parts)]
    stems = tuple(stem for group in groups & PAW_GROUPS.keys() for stem in PAW_GROUPS[group])
    bones += [bone for role, bone in subject.joints.items() if role.startswith(stems)]
    if "SELECTED" in groups and armature.mode == "POSE":
        bones += selected_bones(armature)
    return [name for name in dict.fromkeys(bones) if name in subject.bones][:MOST_TRAILS]


def trail_frames(subject: Subject, now: float, before: int, after: int, limits: Span) -> Array:
    """The whole frames and key poses around `now`, within `limits`."""
    first, last = max(np.ceil(now - before), limits[0]), min(now + after, limits[1])
    poses = subject.key_poses
    return np.union1d(np.arange(first, np.floor(last) + 1), poses[(poses >= first) & (poses <= last)])


def trails_of(subject: Subject, reel: Reel, bones: Sequence[str], frames: Array) -> Trails:
    marks = np.where(is_among(frames, subject.key_poses), Mark.KEY_POSE, subject.is_generated(frames))
    marks[is_among(frames, subject.partial)] = Mark.PARTIAL_KEY
    return Trails(bones, frames, marks, reel.heads(frames.tolist(), bones))


def paint_trails(sheet: Sheet, view: View, trails: Trails, now: float, options: Any) -> None:
    pixels, frames, marks = view.pixels(trails.points), trails.frames, trails.marks
    sides = (frames <= now, options.before_colour), (frames >= now, options.after_colour)
    for side, colour in sides:
        for path in pixels[side].swapaxes(0, 1):
            sheet.path(path, 1.6, (*colour, 0.85))
    sheet.marks(pixels[marks == Mark.INTERPOLATED].reshape(-1, 2), 1.6, (*PLAIN_COLOUR, 1.0))
    for side, colour in sides:
        lit = [(1 + 2 * value) / 3 for value in colour]
        sheet.marks(pixels[side & (marks == Mark.GENERATED)].reshape(-1, 2), 2.3, (*lit, 1.0))
    keyed = marks == Mark.KEY_POSE
    is_dense = keyed.sum() > max(len(frames) / 2, 4)  # in motion capture, every frame is a key
    sheet.marks(pixels[marks == Mark.PARTIAL_KEY].reshape(-1, 2), 3.5, (*KEY_COLOUR, 1.0), DIAMOND)
    sheet.marks(pixels[keyed].reshape(-1, 2), 3.0 if is_dense else 5.5, (*KEY_COLOUR, 1.0), DIAMOND)
    sheet.marks(pixels[frames == now].reshape(-1, 2), 3.2, (*WHITE, 1.0), 16)
    if options.trail_numbers and trails.bones and not is_dense:
        highest = np.nan_to_num(trails.points[..., 2]).sum(axis=0).argmax()
        _number(sheet, frames[keyed], pixels[keyed, highest])


def _number(sheet: Sheet, frames: Array, pixels: Array) -> None:
    taken: list[Array] = []
    for frame, pixel in zip(frames, pixels, strict=True):
        if np.isfinite(pixel).all() and all(np.linalg.norm(pixel - old) > LABEL_ROOM * sheet.scale for old in taken):
            taken.append(pixel)
            x, y = pixel + np.multiply((-6, 10), sheet.scale)
            sheet.labels.append(Label(f"{frame:g}", (x, y), (*KEY_COLOUR, 1.0)))


def selected_bones(armature: Any) -> list[str]:
    posed = armature.pose.bones
    bones = posed if hasattr(posed[0], "select") else armature.data.bones  # Blender 5 moved it
    flags = np.zeros(len(bones), dtype=bool)
    bones.foreach_get("select", flags)
    return [bones[int(place)].name for place in np.flatnonzero(flags)[:MOST_TRAILS]]
