"""A release: the plain zip and one for each system with its wheels, all passed by Blender's own validator."""

from __future__ import annotations

from pathlib import Path

from . import environments
from .environments import MUJOCO, SCIPY, Environment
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
WITHOUT_MUJOCO = ("macos-x64",)  # it has no wheel there, and the ragdoll says so


def build_all(folder: Path) -> None:
    plain = write_zip(folder)
    blender = environments.any_blender()
    blender.prepare()
    _validate(blender, plain)
    for system, platforms in SYSTEMS.items():
        wheels = [_wheel(blender, *wanted) for wanted in wheels_for(system)]
        _validate(blender, write_zip(folder, system, list(platforms), wheels))


def wheels_for(system: str) -> list[tuple[str, str, str]]:
    """The requirement, platform tag and Python of each wheel in a system's zip."""
    return [
        (requirement, tag, python)
        for platform, (tag, pythons) in SYSTEMS[system].items()
        for requirement in ((SCIPY,) if platform in WITHOUT_MUJOCO else (SCIPY, MUJOCO))
        for python in pythons
    ]


def _wheel(blender: Environment, requirement: str, tag: str, python: str) -> Path:
    folder = CACHE / "wheels" / f"{requirement.replace('==', '-')}-{python}-{tag}"
    if not any(folder.glob("*.whl")):
        say(f"Downloading {requirement} for Python {python} on {tag}")
        target = ("--only-binary=:all:", "--platform", tag, "--python-version", python, "--dest", folder)
        if not succeeds(blender.python, "-m", "pip", "download", "-q", "--no-deps", *target, requirement):
            raise BuildError(f"pip could not download {requirement}; its reason is above. Check the connection.")
    return next(folder.glob("*.whl"))


def _validate(blender: Environment, archive: Path) -> None:
    validator = next(blender.folder.rglob("bl_pkg/cli/blender_ext.py"))
    if not succeeds(blender.python, validator, "validate", archive):
        archive.unlink()
        raise BuildError(f"Blender refuses {archive.name}; its reason is above. Correct blender_manifest.toml.")
    say(f"Wrote {archive} ({archive.stat().st_size / 1e6:.0f} MB)")
