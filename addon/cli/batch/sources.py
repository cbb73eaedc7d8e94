"""Finds a batch's files, and keeps what it writes away from them."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from ....model_server.errors import PoiseError
from .output_folder import is_output_folder

Identity = tuple[int, int]  # of a file or a folder, under whichever name or link


def identity(path: Path) -> Identity | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


@dataclass
class Sources:
    folder: Path
    output: Path
    names: list[Path] = field(default_factory=list)  # relative to the folder
    unreadable: dict[Path, str] = field(default_factory=dict)  # subfolder -> why
    _protected: set[Identity | None] = field(default_factory=set)  # every file and folder among the inputs

    @classmethod
    def find(
        cls, folder: Path, output: Path, suffixes: Sequence[str], patterns: Sequence[str], others: Iterable[Path]
    ) -> "Sources":
        """`others` are the chain's own files, such as the character: inputs too, but not worked on."""
        if not folder.is_dir():
            raise PoiseError(f'There is no folder "{folder}". Name the one that holds the files.')
        if identity(folder) == identity(output):
            raise PoiseError(f'"{output}" holds the inputs, and Poise never changes those. Choose another output.')
        found, own = cls(folder, output), set(map(identity, others))
        found._walk(Path(), suffixes, set(map(identity, folder.resolve().parents)))
        found._protected = (found._protected | own) - {None}
        found.names = [
            name for name in found.names if identity(folder / name) not in own - {None} and _matches(name, patterns)
        ]
        if not found.names:
            if Path() in found.unreadable:
                raise PoiseError(found.unreadable[Path()])
            wanted = f" and matches {' or '.join(patterns)}" if patterns else ""
            raise PoiseError(f'"{folder}" holds no file that ends in one of {", ".join(suffixes)}{wanted}.')
        return found

    def would_touch(self, path: Path) -> bool:
        """Whether writing `path` would replace an input, or put a file among them."""
        output = identity(self.output)
        for place in (path, *Path(os.path.realpath(path.parent), path.name).parents):
            if (found := identity(place)) in self._protected:
                return True
            if (found and found == output) or (not found and place == Path(os.path.realpath(self.output))):
                break
        return False

    def _walk(self, inside: Path, suffixes: Sequence[str], above: set[Identity | None]) -> None:
        here = self.folder / inside
        self._protected.add(identity(here))
        above = above | {identity(here)}
        try:
            paths = sorted(path for path in here.iterdir() if not path.name.startswith("."))
        except OSError as error:
            self.unreadable[inside] = f'Cannot look into "{here}": {error.strerror}. Check its permissions.'
            return
        for path in paths:
            if not os.path.isdir(path):
                if path.suffix.lower() in suffixes:
                    self.names.append(inside / path.name)
                    self._protected.add(identity(path))
            elif identity(path) in above or is_output_folder(path):
                continue  # a link that leads in a circle, or results
            elif identity(path) == identity(self.output):
                _require_no_inputs(path, suffixes)
            else:
                self._walk(inside / path.name, suffixes, above)


def _require_no_inputs(output: Path, suffixes: Sequence[str]) -> None:
    if any(path.suffix.lower() in suffixes for path in output.rglob("[!.]*")):
        raise PoiseError(f'"{output}" holds some of the inputs, and Poise never changes those. Choose another output.')


def _matches(name: Path, patterns: Sequence[str]) -> bool:
    spellings = (name.name.lower(), name.as_posix().lower())
    wanted = (pattern.lower().replace(os.sep, "/") for pattern in patterns)
    return not patterns or any(fnmatchcase(spelling, pattern) for pattern in wanted for spelling in spellings)
