"""Virtual environments in the cache folder, made on first use and then reused."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from pathlib import Path

from . import pythons, system_libraries
from .project import CACHE
from .steps import BuildError, say, succeeds

SCIPY = "scipy==1.17.1"  # the last release for Python 3.11 and numpy 1.26; also the one in the zips
MUJOCO = "mujoco-core==4.2.0"
# It has no wheels for Intel Macs or Windows on Arm.
MUJOCO_WHERE_BUILT = f"{MUJOCO}; sys_platform == 'linux' or platform_machine == 'AMD64' or platform_machine == 'arm64'"


@dataclass(frozen=True)
class Environment:
    name: str
    python_version: str
    requirements: tuple[str, ...]

    @property
    def folder(self) -> Path:
        return CACHE / self.name

    @property
    def python(self) -> Path:
        return pythons.in_environment(self.folder)

    def prepare(self, *extras: str) -> None:
        if not succeeds(self.python, "-m", "pip", "--version", quiet=True):
            base = pythons.require(self.python_version)
            say(f"Making the {self.name} environment in {self.folder}")
            if not succeeds(base, "-m", "venv", "--clear", self.folder):
                raise BuildError(f"Could not make {self.folder}. Set POISE_CACHE to a folder that you can write to.")
        if not self.install(*extras):
            raise BuildError(
                f"pip could not install into {self.folder}; its reason is above. Check the connection and free disk "
                "space, and run this command again. bpy is built for x86-64 Linux, Windows and macOS only."
            )

    def install(self, *extras: str, quiet: bool = False) -> bool:
        """Whether the requirements and `extras` are now there. pip runs only if one is new."""
        receipt = self.folder / "installed.txt"
        installed = set(receipt.read_text().splitlines()) if receipt.exists() else set()
        wanted = (*self.requirements, *extras)
        if missing := [requirement for requirement in wanted if requirement not in installed]:
            say(f"Installing {', '.join(missing)}")
            if not succeeds(self.python, "-m", "pip", "install", "--quiet", *wanted, quiet=quiet):
                return False
            receipt.write_text("\n".join(sorted(installed.union(wanted))))
        return True


BLENDERS = (
    Environment("blender-4.5", "3.11", ("bpy==4.5.*", SCIPY, MUJOCO_WHERE_BUILT)),
    Environment("blender-5.2", "3.13", ("bpy==5.2.*", SCIPY, MUJOCO_WHERE_BUILT)),
)
# For `poise landmarks`: the extra `video`, and no bpy.
VIDEO = Environment("video", "3.11", ("mediapipe==0.10.21", "av>=14.1", SCIPY))


def any_blender() -> Environment:
    """The one that takes least setting up: already made, else on this Python, else on an installed one."""
    running = f"{sys.version_info.major}.{sys.version_info.minor}"

    def readiness(blender: Environment) -> tuple[bool, ...]:
        return blender.python.exists(), blender.python_version == running, bool(pythons.find(blender.python_version))

    return max(BLENDERS, key=readiness)


def prepare_blender(environment: Environment, *extras: str) -> None:
    """Prepare it, and make sure that bpy can start and draw there."""
    system_libraries.require()
    environment.prepare(*extras)
    if not succeeds(environment.python, "-c", "import bpy"):
        raise BuildError(f"bpy does not start; its reason is above. To install it afresh, delete {environment.folder}.")
