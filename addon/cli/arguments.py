"""The command line's grammar. It needs no bpy, so help and usage errors come at once."""

import argparse
from collections.abc import Sequence
from importlib import metadata

from . import capture, landmarks, train, values
from .tool_options import OPTIONS
from .values import SUFFIXES

SUMMARIES = {
    "pose": "move joints to targets, let the body follow, and key the pose",
    "inbetween": "fill the gaps between key poses",
    "generate": "make motion from a prompt, a style, a reference or a path",
    "restyle": "give the motion another manner, and keep its path and timing",
    "physics": "make flight ballistic and keep feet planted",
    "unbake": "turn dense motion into key poses and fitted curves",
    "ragdoll": "hand the body over to a simulation",
    "secondary": "let tails, hair, ears and cloth swing",
    "ground": "fit feet, hands and hips to stairs, slopes or any meshes",
    "update": "replay a .blend's passes, taking in the edits made since",
    "revert": "restore a .blend's curves to what they were before Poise",
    "clear": "remove a .blend's generated keys in a range",
    "merge": "merge a .blend's additive layers into its action",
    "retarget": "put the input's motion on another character",
    "capture": capture.SUMMARY,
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
        "-t", "--target", type=values.target, action="append", required=True, metavar="JOINT=X,Y,Z",
        help="a role or bone, and its place in the world (Z is up); repeat for more joints",
    )  # fmt: skip
    sub["pose"].add_argument(
        "--frame", type=values.number, help="default: the current frame of a .blend, else the first"
    )
    for name, options in OPTIONS.items():
        added = [sub[name].add_argument(flag, **details) for flag, details in options.items()]
        sub[name].set_defaults(keywords=[option.dest for option in added])
    for name in ("ragdoll", "ground"):
        sub[name].add_argument("--set", type=values.file, metavar="FILE", help="take the meshes of this file too")
    baked = sub["inbetween"].add_argument_group("for files with a key on every frame").add_mutually_exclusive_group()
    baked.add_argument(
        "--keys", type=values.frames, metavar="F,F,...", help="the key poses; keys between them are dropped"
    )
    baked.add_argument(
        "--every", type=values.count, metavar="N", help="take every Nth frame, and the last, as a key pose"
    )
    sub["retarget"].add_argument(
        "character", type=values.file, help="the character that gets the motion, and is written"
    )
    sub["retarget"].add_argument("--onto", metavar="NAME", help="that file's armature, if it has several")
    sub["map"].add_argument("--json", action="store_true", help="print JSON instead of a table")
    capture.add_arguments(sub["capture"])
    # These are no tools on one file. Each has its own options, and starts Blender only if it needs to.
    for name, module in {"train": train, "landmarks": landmarks}.items():
        command = commands.add_parser(name, help=module.SUMMARY, description=module.SUMMARY)
        command.set_defaults(run=module.run)
        module.add_options(command)
    return parser.parse_args(argv)


def _add_common(command: argparse.ArgumentParser, *, needs_output: bool) -> None:
    command.add_argument("input", type=values.file, help="the file to read; it is never changed")
    command.add_argument(
        "-o", "--output", type=values.file, required=needs_output, metavar="FILE", help="the file to write"
    )
    command.add_argument("--armature", metavar="NAME", help="the input's armature, if it has several")
    command.add_argument("--action", metavar="NAME", help="the input's animation; default: the one that plays")
    command.add_argument("--fps", type=values.positive, help="a .glb's frame rate; default: found from its key times")
    command.add_argument(
        "--unit", type=values.positive, metavar="METRES", help="a .bvh's unit; default: found from its size"
    )
    command.add_argument("-v", "--verbose", action="store_true", help="show Blender's own messages")


def _version() -> str:
    try:
        return metadata.version("poise")
    except metadata.PackageNotFoundError:
        return "(not installed)"
