"""Keeps Blender's log lines, and letters that it cannot show, off the terminal."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from io import StringIO


@contextmanager
def without_chatter() -> Iterator[None]:
    """Blender and its importers log from C and from Python, so silence the file descriptors too."""
    flush_all()
    kept = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    with open(os.devnull, "wb") as nowhere:
        for descriptor in kept:
            os.dup2(nowhere.fileno(), descriptor)
    try:
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
            yield
    finally:
        flush_all()
        for descriptor, original in kept.items():
            os.dup2(original, descriptor)
            os.close(original)


def printable(text: str) -> str:
    """Names come from files, and the terminal's encoding may lack their letters."""
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def flush_all() -> None:
    """What Python and C still hold of the output."""
    sys.stdout.flush()
    sys.stderr.flush()
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
