"""`poise train`: teach the motion generator a user's own styles. BVH files need no bpy."""

import importlib.util
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from ...model_server.errors import PoiseError
from .chatter import without_chatter
from .values import SUFFIXES

if TYPE_CHECKING:
    from ...model_server.training.generator.corpus import Take

SUMMARY = "teach the motion generator your own styles, from BVH files or a file's actions"
SAVE_EVERY = 50


def add_options(command: ArgumentParser) -> None:
    command.add_argument(
        "sources", type=_source, nargs="+", metavar="[STYLE=]PATH",
        help="a folder of .bvh files, or a file with actions; default style: each folder's or action's name",
    )  # fmt: skip
    command.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER", help="a run in it is resumed")
    command.add_argument("--action", action="append", metavar="NAME", help="take only this action; repeat for more")
    command.add_argument("--armature", metavar="NAME", help="a file's armature, if it has several")
    command.add_argument("--steps", type=_whole, metavar="N", help="default: 400")
    command.add_argument("--seed", type=_whole, default=0, metavar="N")
    command.add_argument("--start-from", type=Path, metavar="FILE", help="a model that you trained before, to add to")
    command.add_argument("-v", "--verbose", action="store_true", help="show Blender's own messages")


def run(args: Namespace) -> str:
    if importlib.util.find_spec("torch") is None:
        raise PoiseError('Training needs PyTorch. In the folder of Poise\'s source, run: pip install ".[training]"')
    from ...model_server.training.generator import corpus, tuning

    if args.output.exists() and not args.output.is_dir():
        raise PoiseError(f'"{args.output}" is a file. Name a folder for the model.')
    if args.start_from and args.start_from.resolve() == (args.output / f"{tuning.NAME}.npz").resolve():
        raise PoiseError(f'"{args.start_from}" is an input, and Poise never changes those. Choose another output.')
    takes = []
    for style, path in args.sources:
        if not (found := list(_takes(path, style, args))):
            raise PoiseError(f'"{path}" has no clip of {corpus.SHORTEST:g} s or more. Give longer ones.')
        takes += found
    training = tuning.tuning_run(
        takes, args.output, steps=args.steps or tuning.STEPS, seed=args.seed, start_from=args.start_from
    )
    training.train(SAVE_EVERY)
    if training.team.rank:
        return ""
    seconds: dict[str, float] = {}
    for take in takes:
        seconds[min(take.concepts)] = seconds.get(min(take.concepts), 0) + len(take.frames) / corpus.STORED_RATE
    taught = ", ".join(f'"{name}" ({length:.0f} s)' for name, length in seconds.items())
    path = args.output / f"{tuning.NAME}.npz"
    return f"Wrote {path}, which knows {taught}. Choose it as Motion Model in Poise's preferences."


def _takes(path: Path, style: str | None, args: Namespace) -> Iterator["Take"]:
    from ...model_server.training.generator import own_clips

    if not path.exists():
        raise PoiseError(f'There is no file or folder "{path}".')
    if path.is_dir() or path.suffix.lower() == ".bvh":
        for listing in own_clips.bvh_listings(path, style):
            yield from own_clips.takes_in(listing)
    elif path.suffix.lower() in SUFFIXES:
        yield from _actions(path, style, args)
    else:
        raise PoiseError(f'"{path}" must be a folder, or end in one of {", ".join(SUFFIXES)}.')


def _actions(path: Path, style: str | None, args: Namespace) -> list["Take"]:
    from ...model_server.training.generator.own_clips import take_of
    from .main import require_bpy

    require_bpy()
    with nullcontext() if args.verbose else without_chatter():
        from ..scene.source_actions import fitting_actions
        from ..scene.takes import action_motion
        from .shot import choose_action, open_shot

        armature, takes = open_shot(path, armature=args.armature), []
        for action in [choose_action(path, name) for name in args.action] if args.action else fitting_actions(armature):
            body, motion, _ = action_motion(armature, action)
            # Importers put the object's name in front, and copies have a number behind.
            name = re.sub(r"[\W_]*\d+$", "", action.name.split("|")[-2 if action.name.count("|") > 1 else -1])
            takes.append(take_of(body, motion, style or name or action.name))
    return list(filter(None, takes))


def _source(text: str) -> tuple[str | None, Path]:
    style, equals, path = text.partition("=")
    return (style, Path(path)) if equals and not Path(text).exists() else (None, Path(text))


def _whole(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} must be a whole number")
    return int(text)
