"""Text files as other programs save them."""

import codecs
from pathlib import Path

from .errors import PoiseError


def read_text(path: Path) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark; else Windows' Western encoding."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise PoiseError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")
