"""What was seen of one person in a video, and the file that carries it from the `poise` command to Blender."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..whole_files import replacing

FORMAT, VERSION, SUFFIX = "poise landmarks", 1, ".npz"
PROGRESS = "progress "  # while the command makes one, its lines of output start so, and end in the share done
# MediaPipe's order. A pair is the person's left, then right.
COUNT, NOSE = 33, 0
EARS, SHOULDERS, ELBOWS, WRISTS, LITTLE_FINGERS, INDEX_FINGERS = (
    [7, 8],
    [11, 12],
    [13, 14],
    [15, 16],
    [17, 18],
    [19, 20],
)
HIPS, KNEES, ANKLES, HEELS, TOES = [23, 24], [25, 26], [27, 28], [29, 30], [31, 32]
MIRRORED = np.array([0, 4, 5, 6, 1, 2, 3, *(point + (1 if point % 2 else -1) for point in range(7, COUNT))])
LONGEST = 3600.0  # seconds
_SHAPES = {"times": (), "pixels": (COUNT, 2), "points": (COUNT, 3), "visibility": (COUNT,), "shifts": (2, 3)}
_UNREADABLE = (OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True, eq=False)
class Landmarks:
    """The picture is upright, with square pixels. X is to its right, Y is down and Z is away from the camera."""

    times: Array  # (frames,) seconds into the video, increasing; they need not be even
    pixels: Array  # (frames, COUNT, 2); NaN in frames without the person
    points: Array  # (frames, COUNT, 3) metres from the middle of the hips, as MediaPipe guesses them
    visibility: Array  # (frames, COUNT) from 0 to 1
    shifts: Array  # (frames, 2, 3) the affine map of the background's pixels from the frame before to this one
    size: tuple[int, int]  # width and height
    notes: tuple[str, ...] = ()

    @property
    def seen(self) -> Array:
        return np.isfinite(self.pixels).all(axis=(1, 2)) & np.isfinite(self.points).all(axis=(1, 2))

    def __getitem__(self, frames: slice | Array) -> "Landmarks":
        return Landmarks(**{name: getattr(self, name)[frames] for name in _SHAPES}, size=self.size, notes=self.notes)


def turned_round(pixels: Array, points: Array, visibility: Array) -> tuple[Array, Array, Array]:
    """The other reading of the same outline, with front for back. MediaPipe wavers between them if it sees no face."""
    return pixels[..., MIRRORED, :], points[..., MIRRORED, :] * (1, 1, -1), visibility[..., MIRRORED]


def save_landmarks(path: Path, landmarks: Landmarks) -> None:
    """Replaces the file in one step."""
    card = {"format": FORMAT, "version": VERSION, "size": landmarks.size, "notes": landmarks.notes}
    arrays: dict[str, Any] = {name: getattr(landmarks, name).astype(np.float32) for name in _SHAPES}
    try:
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez_compressed(file, **arrays | {"times": landmarks.times, "card": np.array(json.dumps(card))})
    except OSError as error:
        raise PoiseError(f"{path} cannot be written ({error.strerror}). Choose another place.") from error


def load_landmarks(path: Path) -> Landmarks:
    try:
        with zipfile.ZipFile(path), np.load(path, allow_pickle=False) as file:
            card = json.loads(str(file["card"]))
            if card["format"] != FORMAT:
                raise ValueError("it holds something else")
            if card["version"] > VERSION:
                raise PoiseError(f"{path} has landmarks format {card['version']}, from a newer Poise. Update Poise.")
            arrays = {name: file[name].astype(float) for name in _SHAPES}
        width, height = map(int, card["size"])
        return _checked(Landmarks(**arrays, size=(width, height), notes=tuple(map(str, card["notes"]))))
    except (*_UNREADABLE, OverflowError) as error:
        raise PoiseError(
            f"{path} is not a whole landmarks file ({error}). Make it again with 'poise landmarks'."
        ) from error


def _checked(found: Landmarks) -> Landmarks:
    for name, shape in _SHAPES.items():
        if getattr(found, name).shape != (len(found.times), *shape):
            raise ValueError(f"its {name} have the wrong shape")
    if not (len(found.times) and (np.diff(found.times) > 0).all() and np.ptp(found.times) <= LONGEST):
        raise ValueError("its times do not increase, or span over an hour")
    if min(found.size) < 1 or not (np.isfinite(found.shifts).all() and np.isfinite(found.visibility).all()):
        raise ValueError("a number is out of range")
    return found
