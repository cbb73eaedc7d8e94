"""The tools, and the options that are each one's own. A command and a step of a batch take the same."""

from argparse import ArgumentParser

from . import capture, lip_sync, values
from .tool_options import OPTIONS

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
    "lip-sync": lip_sync.SUMMARY,
    "map": "show which bone has which role",
}


def add_own_options(tool: str, command: ArgumentParser) -> None:
    add = command.add_argument
    if tool in OPTIONS:
        command.set_defaults(keywords=[add(flag, **details).dest for flag, details in OPTIONS[tool].items()])
    match tool:
        case "pose":
            add(
                "-t", "--target", type=values.target, action="append", required=True, metavar="JOINT=X,Y,Z",
                help="a role or bone, and its place in the world (Z is up); repeat for more joints",
            )  # fmt: skip
            add("--frame", type=values.number, help="default: the current frame of a .blend, else the first")
        case "ragdoll" | "ground":
            add("--set", type=values.file, metavar="FILE", help="take the meshes of this file too")
        case "inbetween":
            baked = command.add_argument_group("for files with a key on every frame").add_mutually_exclusive_group()
            baked.add_argument(
                "--keys", type=values.frames, metavar="F,F,...", help="the key poses; keys between them are dropped"
            )
            baked.add_argument(
                "--every", type=values.count, metavar="N", help="take every Nth frame, and the last, as a key pose"
            )
        case "retarget":
            add("--onto", metavar="NAME", help="the armature in the character's file, if it has several")
        case "map":
            add("--json", action="store_true", help="print JSON instead of a table")
        case "capture":
            capture.add_options(command)
        case "lip-sync":
            lip_sync.add_options(command)


def add_reading_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--armature", metavar="NAME", help="the input's armature, if it has several")
    add("--action", metavar="NAME", help="the input's animation; default: the one that plays")
    add("--fps", type=values.positive, help="a .glb's frame rate; default: found from its key times")
    add("--unit", type=values.positive, metavar="METRES", help="a .bvh's unit; default: found from its size")
    add("-v", "--verbose", action="store_true", help="show Blender's own messages")
