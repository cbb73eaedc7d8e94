"""Entry point: turns the outcome of a command into a message and an exit code."""

import ctypes
import importlib.util
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout
from io import StringIO

from ...model_server.errors import PoiseError
from .arguments import parse

DONE, REFUSED, INTERRUPTED = 0, 1, 130  # argparse exits with 2 for wrong usage


def main(argv: Sequence[str] | None = None) -> int:
    args = parse(argv)
    try:
        _require_bpy()
        with nullcontext() if args.verbose else _without_chatter():
            from . import commands

            report = commands.run(args)
    except PoiseError as error:
        print(f"poise: {error}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        print("poise: Interrupted; nothing was written.", file=sys.stderr)
        return INTERRUPTED
    # Names come from files, and the terminal's encoding may lack their letters.
    encoding = sys.stdout.encoding or "utf-8"
    print(report.encode(encoding, "backslashreplace").decode(encoding))
    return DONE


def _require_bpy() -> None:
    if "bpy" not in sys.modules and importlib.util.find_spec("bpy") is None:
        raise PoiseError(
            f"Blender's bpy module is not installed for Python {sys.version_info.major}.{sys.version_info.minor}. "
            "It exists for Python 3.11 and 3.13: install Poise with one of those."
        )
    try:
        importlib.import_module("bpy")
    except ImportError as error:
        raise PoiseError(f"Blender's bpy module does not start: {error}. Install that system library.") from error


@contextmanager
def _without_chatter() -> Iterator[None]:
    """Blender and its importers log from C and from Python, so silence the file descriptors too."""
    _flush()
    kept = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    with open(os.devnull, "wb") as nowhere:
        for descriptor in kept:
            os.dup2(nowhere.fileno(), descriptor)
    try:
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
            yield
    finally:
        _flush()
        for descriptor, original in kept.items():
            os.dup2(original, descriptor)
            os.close(original)


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
