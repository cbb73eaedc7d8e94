"""`poise capture`: a character's file and a video, to that character with the person's motion."""

import argparse
from pathlib import Path
from typing import Any

from . import values
from .landmarks import VIDEO_OPTIONS

SUMMARY = "give the character the motion of the person in a video"
VIDEO: dict[str, Any] = {"type": Path, "help": "a video, or a file from 'poise landmarks'"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", **VIDEO)
    add_options(parser)


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    added = [
        add("--video-start", **VIDEO_OPTIONS["start"]),
        add("--video-end", **VIDEO_OPTIONS["end"]),
        add("--person", **VIDEO_OPTIONS["person"]),
        add("--start", type=int, metavar="FRAME", help="where the motion starts; default: the file's first frame"),
        add("--lens", type=values.positive, metavar="MM", help="the focal length, for 35 mm film"),
        add("--smoothing", type=values.number, metavar="0..1", help="how much jitter to take out"),
        add("--no-physics", action="store_const", const=False, dest="physics", help="as for slow motion"),
        add("--flat-floor", action="store_const", const=True, help="keep the feet on one level"),
        add("--face-forward", action="store_const", const=True, help="start out facing the way the character does"),
        add("--root-motion", action="store_const", const=True, help="put the travel on the root bone"),
    ]
    parser.set_defaults(keywords=[option.dest for option in added])


def run(armature: Any, video: Path, options: dict[str, Any]) -> tuple[str, ...]:
    from .. import api
    from . import timing

    notes = api.capture(armature, video.absolute(), **options).notes
    timing.fit_range(armature)
    return notes
