"""Finds the `poise` command. MediaPipe runs there, since it cannot be installed into Blender."""

import os
import shutil
import sys
from pathlib import Path

import bpy

from ...model_server.errors import PoiseError
from .preferences import preference

VARIABLE = "POISE_COMMAND"
HOW_TO_GET = 'In a clone of Poise, with Python 3.11 or 3.12, run: pip install ".[video]"'


def find_command() -> Path:
    """The one in the preferences or in POISE_COMMAND; else one on the PATH, or where pip and pipx put it."""
    chosen = bpy.path.abspath(preference("command")) or os.environ.get(VARIABLE)
    if chosen:
        if found := shutil.which(os.path.expanduser(chosen)):
            return Path(found)
        raise PoiseError(f'There is no program "{chosen}". Choose the poise command in Poise\'s preferences.')
    # A Blender that was started from the desktop has a short PATH.
    folders = [str(Path(sys.executable).parent), *os.get_exec_path(), os.path.expanduser("~/.local/bin")]
    commands = [Path(found) for folder in folders if (found := shutil.which(os.path.join(folder or os.sep, "poise")))]
    if not commands:
        raise PoiseError(f"Capture needs the poise command. {HOW_TO_GET}")
    return min(commands, key=_lacks_extra)


def why_no_command() -> str | None:
    """For the panel, which cannot wait for the command to start."""
    try:
        return f"The poise command has no MediaPipe. {HOW_TO_GET}" if _lacks_extra(find_command()) else None
    except PoiseError as refusal:
        return str(refusal)


def _lacks_extra(command: Path) -> bool:
    """Only a virtual environment shows that from outside."""
    home = command.resolve().parent.parent
    places = ("lib/python*/site-packages/mediapipe", "Lib/site-packages/mediapipe")
    return (home / "pyvenv.cfg").is_file() and not any(next(home.glob(place), None) for place in places)
