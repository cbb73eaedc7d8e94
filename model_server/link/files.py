"""Files in a folder that another program watches."""

import hashlib
import os
import re
import unicodedata
import uuid
from collections.abc import Iterable
from pathlib import Path

from ..errors import PoiseError

MARK = "written by Poise"  # in the header of every file, so that the link replaces only its own
HEADER_BYTES = 4096
LONGEST_STEM = 120  # bytes
_UNSAFE = re.compile(r'[<>:"/\\|?*%\x00-\x1f\x7f]|^[.\s]|[.\s~]\Z')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|\Z)", re.IGNORECASE)


def file_stems(names: Iterable[str]) -> list[str]:
    """A plain, visible file name for each, different even where case does not count.

    A name that has to change gets a digest of itself, so that it does not depend on the others.
    """
    stems, taken = [], set()
    for name in names:
        stem = _UNSAFE.sub("_", name.encode(errors="replace")[:LONGEST_STEM].decode(errors="ignore"))
        stem = f"_{stem}" if not stem or _DEVICE.match(stem) else stem
        digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:6]
        stem = stem if stem == name else f"{stem}-{digest}"
        while (folded := unicodedata.normalize("NFC", stem).casefold()) in taken:
            stem = f"{stem}-{digest}"
        taken.add(folded)
        stems.append(stem)
    return stems


def require_ours(path: Path) -> None:
    try:
        with path.open("rb") as file:
            header = file.read(HEADER_BYTES)
    except FileNotFoundError:
        return
    except OSError as error:
        raise PoiseError(f'Cannot replace "{path}": {error.strerror}. Move it, or choose another folder.') from error
    if MARK.encode() not in header:
        raise PoiseError(
            f'"{path}" was not written by Poise, so the link leaves it alone. '
            "Move it, rename the armature, or choose another folder."
        )


def publish(path: Path, data: bytes) -> bool:
    """Replace the file in one move, unless it holds this already. Tells whether it changed."""
    # Engines pass over hidden files and this ending.
    unfinished = path.with_name(f".poise-{uuid.uuid4().hex}.tmp")
    try:
        if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
            return False
        file = unfinished.open("xb")
        try:
            with file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
    except OSError as error:
        raise Unwritable(
            f'Cannot write "{path}": {error.strerror}. Check the folder, its permissions and its free space.'
        ) from error
    return True


class Unwritable(PoiseError):
    """It may pass: on Windows, an engine locks a file while it imports it."""
