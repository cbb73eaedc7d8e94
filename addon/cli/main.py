"""Entry point: turns the outcome of a command into a message and an exit code."""

import importlib.util
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import nullcontext

from ...model_server.errors import PoiseError
from .arguments import parse
from .chatter import without_chatter

DONE, REFUSED, INTERRUPTED = 0, 1, 130  # argparse exits with 2 for wrong usage


def main(argv: Sequence[str] | None = None) -> int:
    args = parse(argv)
    try:
        report = args.run(args) if "run" in args else _in_blender(args)
    except PoiseError as error:
        print(f"poise: {error}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        print("poise: Interrupted; nothing was written.", file=sys.stderr)
        return INTERRUPTED
    # Names come from files, and the terminal's encoding may lack their letters.
    encoding = sys.stdout.encoding or "utf-8"
    if report:
        print(report.encode(encoding, "backslashreplace").decode(encoding))
    return DONE


def _in_blender(args: Namespace) -> str:
    require_bpy()
    with nullcontext() if args.verbose else without_chatter():
        from . import commands

        return commands.run(args)


def require_bpy() -> None:
    if "bpy" not in sys.modules and importlib.util.find_spec("bpy") is None:
        raise PoiseError(
            f"Blender's bpy module is not installed for Python {sys.version_info.major}.{sys.version_info.minor}. "
            "It exists for Python 3.11 and 3.13: install Poise with one of those."
        )
    try:
        importlib.import_module("bpy")
    except ImportError as error:
        raise PoiseError(f"Blender's bpy module does not start: {error}. Install that system library.") from error
