"""`poise landmarks`: one person's landmarks from a video. It needs the extra `video`, and no bpy."""

import argparse
import os
import sys
from contextlib import closing, nullcontext
from pathlib import Path
from typing import IO, Any

from ...model_server.errors import PoiseError
from . import values
from .chatter import without_chatter

SUMMARY = "follow one person through a video, and keep their landmarks for capture"
VIDEO_OPTIONS: dict[str, dict[str, Any]] = {
    "start": {"type": values.number, "metavar": "SECONDS", "help": "where to start in the video"},
    "end": {"type": values.positive, "metavar": "SECONDS", "help": "where to end in the video"},
    "person": {"type": int, "metavar": "N", "help": "counted from the left; default: the most prominent"},
}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", type=Path, help="the video to read; it is never changed")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.npz", help="the file to write")
    for name, details in VIDEO_OPTIONS.items():
        parser.add_argument(f"--{name}", **details)
    parser.add_argument("--progress", action="store_true", help="print the share that is done, for other programs")
    parser.add_argument("-v", "--verbose", action="store_true", help="show MediaPipe's own messages")


def run(args: argparse.Namespace) -> str:
    """Carry out the parsed command, and return what to tell the user."""
    from ...model_server.video.landmarks import SUFFIX, save_landmarks

    if args.output.suffix.lower() != SUFFIX or args.output.resolve() == args.video.resolve():
        raise PoiseError(f'The output "{args.output}" must be a new file that ends in {SUFFIX}.')
    if not args.output.parent.is_dir():
        raise PoiseError(f'There is no folder "{args.output.parent}". Make it, or choose another output.')
    if not 0 <= (args.start or 0) < (args.end or float("inf")) or (args.person is not None and args.person < 1):
        raise PoiseError("--start must be zero or more and before --end, and --person counts from 1.")
    with os.fdopen(os.dup(1), "w") as output, nullcontext() if args.verbose else without_chatter():
        found = _watched(args, output)
    save_landmarks(args.output, found)
    summary = f"Wrote {args.output}: the person is in {found.seen.sum():,} of {len(found.times):,} frames"
    return "\n".join([*found.notes, summary])


def _watched(args: argparse.Namespace, output: IO[str]) -> Any:
    from ...model_server.video.landmarks import PROGRESS

    try:
        from ...model_server.video.watching import watch
    except ImportError as error:
        raise _no_extra(error) from error
    with closing(watch(args.video, start=args.start or 0.0, end=args.end, person=args.person)) as steps:
        try:
            while True:
                share = next(steps)
                if args.progress:
                    print(f"{PROGRESS}{share:.3f}", file=output, flush=True)
                elif output.isatty():
                    print(f"{share:4.0%}", end="\r", file=output, flush=True)
        except StopIteration as done:
            return done.value


def _no_extra(error: ImportError) -> PoiseError:
    if not isinstance(error, ModuleNotFoundError):
        return PoiseError(f"MediaPipe does not start: {error}. Install that system library.")
    python = "" if sys.version_info < (3, 13) else ", with Python 3.11 or 3.12,"
    return PoiseError(f'Reading video needs MediaPipe. In a clone of Poise{python} run: pip install ".[video]"')
