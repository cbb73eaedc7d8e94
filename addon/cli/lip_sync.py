"""`poise lip-sync`: a character's file and a recording, to that character speaking."""

import argparse
import math
from pathlib import Path
from typing import Any

from . import values

SUMMARY = "make the character speak a recording"
AMOUNTS = {"blinks": "blinking", "eyes": "eye darts", "brows": "the brows' accents", "head": "the head's accents"}


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    added = [
        add("--start", type=values.number, metavar="FRAME", help="where the sound begins; default: the first frame"),
        add("--mouth", metavar="poses|visemes|arkit|vowels|jaw", help="default: the first that the face has"),
        add("--intensity", type=values.number, metavar="0.1..2", help="scales the mouth's movement"),
        add("--emotion", dest="emotions", metavar="TAG", help='as in "happy 0.5 + surprised"'),
        *(
            add(f"--{part}", type=values.number, metavar="0..3", help=f"scales {text}; 0 is none")
            for part, text in AMOUNTS.items()
        ),
        add("--gesture", action="append", dest="gestures", metavar="ACTION", help="one to play; repeat for more"),
        add("--gesture-rate", type=values.number, metavar="0..1", help="how often a gesture comes"),
        add("--seed", type=int, metavar="N", help="another number gives another performance"),
    ]
    parser.set_defaults(keywords=[option.dest for option in added])


def run(face: Any, audio: Path, output: Path, options: dict[str, Any]) -> list[str]:
    import bpy

    from .. import api
    from ..face.audio import read_audio
    from ..face.character import Character
    from . import files

    scene, audio = bpy.context.scene, audio.absolute()
    playing = {user.animation_data.action for user in (*scene.objects, *bpy.data.shape_keys) if user.animation_data}
    has_other_clips = bool(set(bpy.data.actions) - playing)
    notes = list(api.lip_sync(face, audio, **options).notes)
    line = read_audio(audio, options.get("start"))
    scene.frame_start = max(min(scene.frame_start, math.floor(line.start)), 0)
    scene.frame_end = max(scene.frame_end, math.ceil(line.start + line.frames))
    if output.suffix.lower() == ".bvh" and Character.of(face).shape_keys:
        notes.append("A .bvh holds no shape keys. Write another format to keep their animation.")
    if has_other_clips and not files.is_blend(output):
        notes.append("Face and body are baked into one clip. Write a .blend to keep the file's other clips too.")
    return notes
