"""Entry point: turns the outcome of a command into a message and an exit code."""

import importlib.util
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import nullcontext

from ...model_server.errors import PoiseError
from .arguments import parse
from .batch.command import SomeFailed
from .chatter import printable, without_chatter

DONE, REFUSED, SOME_FAILED, INTERRUPTED = 0, 1, 3, 130  # argparse exits with 2 for wrong usage


def main(argv: Sequence[str] | None = None) -> int:
    args = parse(argv)
    try:
        report = args.run(args) if "run" in args else _in_blender(args)
    except PoiseError as error:
        print(f"poise: {error}", file=sys.stderr)
        return SOME_FAILED if isinstance(error, SomeFailed) else REFUSED
    except KeyboardInterrupt as interrupt:
        print(f"poise: Interrupted; {str(interrupt) or 'nothing was written'}.", file=sys.stderr)
        return INTERRUPTED
    if report:
        print(printable(report))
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
