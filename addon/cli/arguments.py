"""The command line's grammar. It needs no bpy, so help and usage errors come at once."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from . import capture, landmarks, serve, train, values
from .batch import command as batch
from .tool_arguments import SUMMARIES, add_own_options, add_reading_options
from .values import SUFFIXES
from .version import version


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="poise", description=f"Poise's tools on {', '.join(SUFFIXES)} files.")
    parser.add_argument("--version", action="version", version=f"poise {version()}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands", metavar="COMMAND")
    sub = {name: commands.add_parser(name, help=text, description=text) for name, text in SUMMARIES.items()}
    for name, command in sub.items():
        _add_common(command, needs_output=name != "map")
        add_own_options(name, command)

    sub["retarget"].add_argument(
        "character", type=values.file, help="the character that gets the motion, and is written"
    )
    sub["capture"].add_argument("video", **capture.VIDEO)
    sub["lip-sync"].add_argument("audio", type=Path, help="a recording of speech, in any format that Blender reads")
    # These are no tools on one file. Each has its own options, and starts Blender only if it needs to.
    for name, module in {"batch": batch, "serve": serve, "train": train, "landmarks": landmarks}.items():
        command = commands.add_parser(name, help=module.SUMMARY, description=module.SUMMARY)
        command.set_defaults(run=module.run)
        module.add_options(command)
    return parser.parse_args(argv)


def _add_common(command: argparse.ArgumentParser, *, needs_output: bool) -> None:
    command.add_argument("input", type=values.file, help="the file to read; it is never changed")
    command.add_argument(
        "-o", "--output", type=values.file, required=needs_output, metavar="FILE", help="the file to write"
    )
    add_reading_options(command)
