"""A release: the plain zip and one for each system with scipy inside, all passed by Blender's own validator."""

from __future__ import annotations

from pathlib import Path

from . import environments
from .environments import SCIPY, Environment
from .project import CACHE
from .steps import BuildError, say, succeeds
from .zips import write_zip

BOTH = ("3.11", "3.13")
# System -> Blender's platform -> the wheels' platform tag, and the Pythons of Blender's builds for it.
SYSTEMS: dict[str, dict[str, tuple[str, tuple[str, ...]]]] = {
    "linux": {"linux-x64": ("manylinux_2_28_x86_64", BOTH)},
    "windows": {"windows-x64": ("win_amd64", BOTH)},
    "macos": {"macos-arm64": ("macosx_12_0_arm64", BOTH), "macos-x64": ("macosx_11_0_x86_64", ("3.11",))},
}


def build_all(folder: Path) -> None:
    plain = write_zip(folder)
    blender = environments.any_blender()
    blender.prepare()
    _validate(blender, plain)
    for system, platforms in SYSTEMS.items():
        wheels = [_scipy_wheel(blender, tag, python) for tag, pythons in platforms.values() for python in pythons]
        _validate(blender, write_zip(folder, system, list(platforms), wheels))


def _scipy_wheel(blender: Environment, tag: str, python: str) -> Path:
    folder = CACHE / "wheels" / f"{SCIPY.replace('==', '-')}-{python}-{tag}"
    if not any(folder.glob("*.whl")):
        say(f"Downloading {SCIPY} for Python {python} on {tag}")
        target = ("--only-binary=:all:", "--platform", tag, "--python-version", python)
        if not succeeds(blender.python, "-m", "pip", "download", "-q", "--no-deps", *target, "--dest", folder, SCIPY):
            raise BuildError("pip could not download scipy; its reason is above. Check the connection and try again.")
    return next(folder.glob("*.whl"))


def _validate(blender: Environment, archive: Path) -> None:
    validator = next(blender.folder.rglob("bl_pkg/cli/blender_ext.py"))
    if not succeeds(blender.python, validator, "validate", archive):
        archive.unlink()
        raise BuildError(f"Blender refuses {archive.name}; its reason is above. Correct blender_manifest.toml.")
    say(f"Wrote {archive} ({archive.stat().st_size / 1e6:.0f} MB)")
