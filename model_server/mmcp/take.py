"""A server's motion as a pass keeps it, so that replays need no server."""

import base64
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..inbetween.features import VECTORS

VERSION = 1
STEPS = 4096  # to a leg length, or to the length of an axis
MOST_FRAMES = 10_000


@dataclass(frozen=True, eq=False)
class Take:
    poses: Array  # (frames, VECTORS, 3) evenly timed, seen from the errand's anchor
    planted: Array  # (frames, foot)
    leads: Array  # (2,) the seconds of it that lie before the range, and after
    digest: str  # of the errand that it answers
    notes: list[str]

    def packed(self) -> dict[str, Any]:
        """For JSON."""
        tables = {"poses": packed_poses(self.poses), "planted": _packed(self.planted)}
        return tables | {"version": VERSION, "leads": self.leads.tolist(), "digest": self.digest, "notes": self.notes}

    @classmethod
    def unpacked(cls, packed: Any) -> "Take":
        with _refusing_damage():
            if packed["version"] > VERSION:
                raise PoiseError("The server's motion was stored by a newer Poise. Update the add-on to go on with it.")
            poses, leads = unpacked_poses(packed["poses"]), np.array(packed["leads"], dtype=float).reshape(2)
            planted = _unpacked(packed["planted"], 2).reshape(len(poses), 2) > 0
            return cls(poses, planted, leads, packed["digest"], list(map(str, packed["notes"])))


def packed_poses(poses: Array) -> str:
    return _packed(np.rint(poses.reshape(len(poses), -1) * STEPS))


def unpacked_poses(text: str) -> Array:
    with _refusing_damage():
        return _unpacked(text, 3 * VECTORS).reshape(-1, VECTORS, 3) / STEPS


def _packed(table: Array) -> str:
    """Changes from frame to frame are small, and so compress well."""
    changes = np.diff(table.astype("<i4"), axis=0, prepend=0).T.astype("<i4")
    return base64.b64encode(zlib.compress(changes.tobytes())).decode()


def _unpacked(text: str, columns: int) -> Array:
    reader = zlib.decompressobj()
    data = reader.decompress(base64.b64decode(text), 4 * columns * (MOST_FRAMES + 1))
    table = np.frombuffer(data, "<i4").reshape(columns, -1).T.cumsum(axis=0)
    if len(table) < 2 or not reader.eof:
        raise ValueError("cut short")
    return table


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, zlib.error) as error:
        raise PoiseError(
            "The server's motion that this pass keeps is damaged. Press Keep Result or Revert in the Passes panel."
        ) from error
