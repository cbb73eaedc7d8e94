"""Running other programs, and telling the user."""

from __future__ import annotations

import subprocess
from pathlib import Path
from typing import Any


class BuildError(Exception):
    """A step that cannot go on. The message names the way out."""


def succeeds(*command: str | Path, quiet: bool = False, **options: Any) -> bool:
    """Run a command. A program that is not there counts as a failure."""
    try:
        return subprocess.run([str(word) for word in command], capture_output=quiet, **options).returncode == 0
    except OSError:
        return False


def say(message: str) -> None:
    print(f"== {message}", flush=True)
