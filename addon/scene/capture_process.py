"""Runs `poise landmarks` beside Blender, a moment at a time."""

import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from ...model_server.errors import PoiseError
from ...model_server.steps import Steps
from ...model_server.video.landmarks import PROGRESS, SUFFIX, Landmarks, load_landmarks
from .caches import forget_with_file
from .capture_command import HOW_TO_GET, find_command

WAIT = 0.02  # seconds between looks at the command
REFUSED, WRONG_USAGE = 1, 2

# The last video's landmarks, so that other settings can be tried at once.
_remembered: dict[tuple[object, ...], Landmarks] = {}
forget_with_file(_remembered.clear)


def landmarks_of(video: Path, start: float, end: float | None, person: int | None) -> Steps[Landmarks]:
    """Closing the steps stops the command, and leaves no file."""
    facts = video.stat()
    key = (video, facts.st_mtime_ns, facts.st_size, start, end, person)
    if key not in _remembered:
        options = {"start": start, "end": end, "person": person}
        found = yield from _run(video, [f"--{name}={value}" for name, value in options.items() if value is not None])
        _remembered.clear()
        _remembered[key] = found
    return _remembered[key]


def _run(video: Path, options: list[str]) -> Steps[Landmarks]:
    command = find_command()
    with tempfile.TemporaryDirectory(prefix="poise-", ignore_cleanup_errors=True) as folder:
        # Files and not pipes, which cannot be read without waiting on every system.
        result, progress, errors = (Path(folder, name) for name in (f"landmarks{SUFFIX}", "progress", "errors"))
        words = [str(command), "landmarks", str(video), f"--output={result}", "--progress", *options]
        with progress.open("wb") as output, errors.open("wb") as complaints, progress.open("rb") as reader:
            process, share = _started(words, output, complaints), 0.0
            try:
                while process.poll() is None:
                    yield (share := max(share, _latest_share(reader)))
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(WAIT)
            finally:
                process.kill()
                process.wait()
        if process.returncode or not result.exists():
            raise _failure(command, process.returncode, errors.read_text("utf-8", "replace"))
        return load_landmarks(result)


def _started(words: list[str], output: IO[bytes], complaints: IO[bytes]) -> subprocess.Popen[bytes]:
    # The command has a Python of its own, which must not find Blender's modules.
    variables = {name: value for name, value in os.environ.items() if name not in ("PYTHONHOME", "PYTHONPATH")}
    try:
        return subprocess.Popen(
            words,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=complaints,
            env=variables | {"PYTHONIOENCODING": "utf-8"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise PoiseError(f'"{words[0]}" does not start ({error.strerror}). {HOW_TO_GET}') from error


def _latest_share(reader: IO[bytes]) -> float:
    for line in reversed(reader.read().decode("utf-8", "replace").splitlines()):
        if line.startswith(PROGRESS):
            with suppress(ValueError):
                return min(float(line.removeprefix(PROGRESS)), 1.0)
    return 0.0


def _failure(command: Path, status: int, complaints: str) -> PoiseError:
    _, said, reason = complaints.rpartition("poise: ")
    if status == REFUSED and said:
        return PoiseError(reason.strip())
    if status == WRONG_USAGE:
        return PoiseError(f'"{command}" is from an older Poise, and cannot read video. {HOW_TO_GET}')
    last = next(reversed(complaints.strip().splitlines()), "it gave no reason")
    return PoiseError(f'"{command}" ended with status {status} and no landmarks ({last[:200]}). {HOW_TO_GET}')
