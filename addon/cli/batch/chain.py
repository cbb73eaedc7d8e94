"""The steps of a batch: their grammar, the files that they need, and what makes two chains the same."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from .. import values
from ..tool_arguments import SUMMARIES, add_own_options
from ..values import SUFFIXES

NEXT = "--do"
STEPS = SUMMARIES | {
    "clean": "mend glitches, take out jitter and plant the feet; it is unbake, and takes the same options",
    "export": "choose the format of the results",
}
# These take the folder's files as recordings, and play them on the character that the step names.
RECORDINGS = {
    "capture": (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".ogv", ".npz"),
    "lip-sync": (".wav", ".flac", ".ogg", ".opus", ".mp3", ".m4a", ".aac", ".aif", ".aiff"),
}
FILE_OPTIONS = ("character", "set", "model")
Step = dict[str, Any]  # the tool's name under "command", and its parsed options


@dataclass(frozen=True)
class Chain:
    steps: tuple[Step, ...]
    export: str | None  # a suffix
    one_clip: bool = False

    @classmethod
    def of(cls, steps: list[Step]) -> "Chain":
        """Raises ValueError if the steps cannot follow each other."""
        names = [step["command"] for step in steps]
        if "export" in names[:-1]:
            raise ValueError("export must be the last step")
        if late := next((name for name in names[1:] if name in RECORDINGS), None):
            raise ValueError(f"{late} reads the folder's recordings, so it must be the first step")
        if names[-1] == "export":
            export = steps[-1]
            if export["one_clip"] and export["format"] == "blend":
                raise ValueError("--one-clip bakes a .glb or an .fbx; a .blend keeps its actions")
            return cls(tuple(steps[:-1]), f".{export['format']}", export["one_clip"])
        return cls(tuple(steps), None)

    @property
    def reads(self) -> tuple[str, ...]:
        """The suffixes of the files that it works on."""
        return RECORDINGS.get(self.steps[0]["command"], SUFFIXES) if self.steps else SUFFIXES

    @property
    def files(self) -> list[Path]:
        return [step[name] for step in self.steps for name in FILE_OPTIONS if step.get(name)]

    @property
    def leaves_layer(self) -> bool:
        is_left = False
        for step in self.steps:
            is_left = bool(step.get("layer")) or (is_left and step["command"] not in ("merge", "retarget"))
        return is_left and not any(step["command"] == "merge" and step["layer"] for step in self.steps)

    def suffix_for(self, source: Path) -> str:
        characters = [step["character"] for step in self.steps if "character" in step]
        return self.export or [source, *characters][-1].suffix.lower()

    def described(self, digests: dict[Path, str]) -> list[Step]:
        """The options that were given. A file stands as its content's digest, so that it may move."""
        return [
            {
                name: {"sha256": digests[value]} if name in FILE_OPTIONS else value
                for name, value in step.items()
                if value is not None and name != "keywords"
            }
            for step in self.steps
        ]


def split_steps(words: list[str]) -> list[list[str]]:
    return [list(group) for is_between, group in groupby(words, NEXT.__eq__) if not is_between]


def parse_step(name: str, words: list[str]) -> tuple[Step, list[str]]:
    """Also returns the words that are not the tool's own."""
    parser = ArgumentParser(prog=f"poise batch FOLDER -o FOLDER {NEXT} {name}", description=STEPS[name])
    if name == "export":
        formats = [suffix[1:] for suffix in SUFFIXES]
        parser.add_argument("format", type=lambda text: text.lower().removeprefix("."), choices=formats)
        parser.add_argument(
            "--one-clip", action="store_true", help="write only what plays, named after the file, and no other clips"
        )
    if name == "retarget" or name in RECORDINGS:
        parser.add_argument("character", type=values.file, help="the character that gets each file, and is written")
    add_own_options("unbake" if name == "clean" else name, parser)
    parsed, others = parser.parse_known_args(words, Namespace(command=name))
    step = vars(parsed)
    return step | {option: Path(step[option]).absolute() for option in FILE_OPTIONS if step.get(option)}, others
