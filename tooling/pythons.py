"""Finds a given Python version, or fetches it: each bpy release runs on exactly one."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from .project import CACHE
from .steps import BuildError, say, succeeds

FETCHED = CACHE / "pythons"


def find(version: str) -> Path | None:
    """An installed Python of that version, such as "3.11", that can make environments."""
    check = f"import ensurepip, sys, venv; sys.exit('%d.%d' % sys.version_info[:2] != '{version}')"
    return next((python for python in _candidates(version) if succeeds(python, "-c", check, quiet=True)), None)


def require(version: str) -> Path:
    if python := find(version):
        return python
    say(f"Python {version} is not installed; fetching it into {FETCHED}")
    for fetch in (_fetch_with_conda, _fetch_with_uv):
        if fetch(version) and (python := find(version)):
            return python
    raise BuildError(
        f"Blender's bpy module needs Python {version}, which could not be found or fetched. Install it with its "
        f"venv module, so that `python{version}` runs, and run this command again."
    )


def in_environment(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def _candidates(version: str) -> Iterator[Path]:
    yield Path(sys.executable)
    yield Path(f"python{version}")
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    yield from sorted(pyenv.glob(f"versions/{version}.*/bin/python"))
    for pattern in (f"*{version}*/bin/python{version}", f"*{version}*/python.exe"):
        yield from sorted(FETCHED.glob(pattern))
    for asker in (["py", f"-{version}", "-c", "import sys; print(sys.executable)"], ["uv", "python", "find", version]):
        if shutil.which(asker[0]) and (answer := subprocess.run(asker, capture_output=True, text=True).stdout.strip()):
            yield Path(answer)


def _fetch_with_conda(version: str) -> bool:
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    options = ("--yes", "--quiet", "--override-channels", "--channel", "conda-forge")
    return conda is not None and succeeds(conda, "create", *options, "--prefix", FETCHED / version, f"python={version}")


def _fetch_with_uv(version: str) -> bool:
    python = in_environment(CACHE / "uv")
    return (
        succeeds(sys.executable, "-m", "venv", CACHE / "uv")
        and succeeds(python, "-m", "pip", "install", "--quiet", "uv")
        and succeeds(python, "-m", "uv", "python", "install", "--no-bin", "--install-dir", FETCHED, version)
    )
