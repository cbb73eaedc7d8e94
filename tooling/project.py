"""Where the project's files are, and how they are laid out when shipped."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MANIFEST = ROOT / "blender_manifest.toml"
DIST = ROOT / "dist"


class BuildError(Exception):
    """A step that cannot go on. The message names the way out."""


def version() -> str:
    return str(re.findall(r'^version = "(.+)"', MANIFEST.read_text(encoding="utf-8"), re.MULTILINE)[0])


def package_files() -> dict[str, Path]:
    """Each file of the `poise` package, by its path inside it."""
    files = {
        path.relative_to(ROOT).as_posix(): path
        for folder in ("addon", "model_server")
        for path in sorted((ROOT / folder).rglob("*"))
        if path.is_file() and path.parent.name != "__pycache__" and not path.name.startswith(".")
    }
    files["__init__.py"] = files.pop("addon/package_init.py")
    return files


def stage_package(folder: Path) -> None:
    """Make `folder/poise` a fresh copy of the package, as the wheel would install it."""
    shutil.rmtree(folder / "poise", ignore_errors=True)
    for name, source in package_files().items():
        target = folder / "poise" / name
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, target)
