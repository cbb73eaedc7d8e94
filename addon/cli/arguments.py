"""The command line's grammar. It needs no bpy, so help and usage errors come at once."""

import argparse
import math
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

SUFFIXES = (".blend", ".fbx", ".glb", ".bvh")
SUMMARIES = {
    "pose": "move joints to targets, let the body follow, and key the pose",
    "inbetween": "fill the gaps between key poses",
    "physics": "make flight ballistic and keep feet planted",
    "update": "replay a .blend's passes, taking in the edits made since",
    "revert": "restore a .blend's curves to what they were before Poise",
    "retarget": "put the input's motion on another character",
    "map": "show which bone has which role",
}


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="poise", description=f"Poise's tools on {', '.join(SUFFIXES)} files.")
    parser.add_argument("--version", action="version", version=f"poise {_version()}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands", metavar="COMMAND")
    sub = {name: commands.add_parser(name, help=text, description=text) for name, text in SUMMARIES.items()}
    for name, command in sub.items():
        _add_common(command, needs_output=name != "map")

    sub["pose"].add_argument(
        "-t", "--target", type=_target, action="append", required=True, metavar="JOINT=X,Y,Z",
        help="a role or bone, and its place in the world (Z is up); repeat for more joints",
    )  # fmt: skip
    sub["pose"].add_argument("--frame", type=_number, help="default: the current frame of a .blend, else the first")
    for name in ("inbetween", "physics"):
        sub[name].add_argument("--start", type=_number, metavar="FRAME", help="default: the file's first frame")
        sub[name].add_argument("--end", type=_number, metavar="FRAME", help="default: the file's last frame")
    baked = sub["inbetween"].add_argument_group("for files with a key on every frame").add_mutually_exclusive_group()
    baked.add_argument("--keys", type=_frames, metavar="F,F,...", help="the key poses; keys between them are dropped")
    baked.add_argument("--every", type=_count, metavar="N", help="take every Nth frame, and the last, as a key pose")
    sub["retarget"].add_argument("character", type=_file, help="the character that gets the motion, and is written")
    sub["retarget"].add_argument("--onto", metavar="NAME", help="that file's armature, if it has several")
    sub["map"].add_argument("--json", action="store_true", help="print JSON instead of a table")
    return parser.parse_args(argv)


def _add_common(command: argparse.ArgumentParser, *, needs_output: bool) -> None:
    command.add_argument("input", type=_file, help="the file to read; it is never changed")
    command.add_argument("-o", "--output", type=_file, required=needs_output, metavar="FILE", help="the file to write")
    command.add_argument("--armature", metavar="NAME", help="the input's armature, if it has several")
    command.add_argument("--action", metavar="NAME", help="the input's animation; default: the one that plays")
    command.add_argument("--fps", type=_positive, help="a .glb's frame rate; default: found from its key times")
    command.add_argument("--unit", type=_positive, metavar="METRES", help="a .bvh's unit; default: found from its size")
    command.add_argument("-v", "--verbose", action="store_true", help="show Blender's own messages")


def _version() -> str:
    try:
        return metadata.version("poise")
    except metadata.PackageNotFoundError:
        return "(not installed)"


def _file(text: str) -> Path:
    if Path(text).suffix.lower() not in SUFFIXES:
        raise argparse.ArgumentTypeError(f"{text!r} must end in one of {', '.join(SUFFIXES)}")
    return Path(text)


def _number(text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a finite number")


def _positive(text: str) -> float:
    if (number := _number(text)) <= 0:
        raise argparse.ArgumentTypeError(f"{text!r} must be above zero")
    return number


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 2:
        raise argparse.ArgumentTypeError(f"{text!r} must be a whole number, 2 or more")
    return int(text)


def _frames(text: str) -> list[float]:
    frames = sorted({_number(word) for word in text.replace(",", " ").split()})
    if len(frames) < 2:
        raise argparse.ArgumentTypeError("give at least two frames, such as 1,13,25")
    return frames


def _target(text: str) -> tuple[str, tuple[float, ...]]:
    joint, _, point = text.rpartition("=")
    if not joint or point.count(",") != 2:
        raise argparse.ArgumentTypeError(f"{text!r} must look like hand.L=0.3,-0.4,1.2")
    return joint, tuple(map(_number, point.split(",")))
