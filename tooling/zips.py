"""The extension zips."""

from __future__ import annotations

import json
import zipfile
from collections.abc import Sequence
from pathlib import Path

from . import project

NOT_FOR_BLENDER = ("addon/cli/", "model_server/training/", "model_server/serve/")


def write_zip(folder: Path, system: str = "", platforms: Sequence[str] = (), wheels: Sequence[Path] = ()) -> Path:
    """Write `poise-<version>[-<system>].zip`. The same files always give the same bytes."""
    files = {name: path for name, path in project.package_files().items() if not name.startswith(NOT_FOR_BLENDER)}
    files["LICENSE"] = project.ROOT / "LICENSE"
    files.update({f"wheels/{wheel.name}": wheel for wheel in wheels})
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / ("-".join(filter(None, ("poise", project.version(), system))) + ".zip")
    unfinished = target.with_suffix(".part")
    with zipfile.ZipFile(unfinished, "w") as archive:
        _add(archive, project.MANIFEST.name, _manifest(platforms, wheels).encode())
        for name, path in files.items():
            _add(archive, name, path.read_bytes())
    return unfinished.replace(target)


def _manifest(platforms: Sequence[str], wheels: Sequence[Path]) -> str:
    text = project.MANIFEST.read_text(encoding="utf-8")
    if not wheels:
        return text
    paths = [f"./wheels/{wheel.name}" for wheel in wheels]
    # These go first, since TOML would take them as part of the last table.
    return f"platforms = {json.dumps(list(platforms))}\nwheels = {json.dumps(paths, indent=2)}\n\n{text}"


def _add(archive: zipfile.ZipFile, name: str, content: bytes) -> None:
    entry = zipfile.ZipInfo(name)
    entry.external_attr = 0o100644 << 16
    archive.writestr(entry, content, zipfile.ZIP_STORED if name.endswith(".whl") else zipfile.ZIP_DEFLATED)
