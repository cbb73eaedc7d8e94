"""Where the project's files are, and how they are laid out when shipped."""

from __future__ import annotations

import os
import re
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MANIFEST = ROOT / "blender_manifest.toml"
DIST = ROOT / "dist"
_USER_CACHE = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME") or Path.home() / ".cache"
CACHE = Path(os.environ.get("POISE_CACHE") or Path(_USER_CACHE, "poise")).resolve()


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
    """Copy the package to `folder/poise`, as the wheel would install it."""
    for name, source in package_files().items():
        target = folder / "poise" / name
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, target)
