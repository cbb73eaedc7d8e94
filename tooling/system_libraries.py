"""The libraries that bpy needs from a Linux system to start, and to draw without a screen."""

from __future__ import annotations

import ctypes
import os
import shutil
import sys

from .steps import BuildError, say, succeeds

DEBIAN_PACKAGES = {
    "libX11.so.6": "libx11-6",
    "libXrender.so.1": "libxrender1",
    "libXfixes.so.3": "libxfixes3",
    "libXi.so.6": "libxi6",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libSM.so.6": "libsm6",
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",  # brings Mesa's software renderer with it
}


def require() -> None:
    """Install what is missing if that needs no password, else name the command that does."""
    missing = _missing()
    if not missing:
        return
    if not shutil.which("apt-get"):
        raise BuildError(f"bpy needs {', '.join(missing)}. Install the system packages that provide them.")
    install = ["apt-get", "install", "-y", "--no-install-recommends", *(DEBIAN_PACKAGES[name] for name in missing)]
    if os.geteuid() == 0:
        say(f"Installing system libraries: {', '.join(missing)}")
        succeeds("apt-get", "update", "-qq")
        if succeeds(*install, env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"}):
            return
    raise BuildError(f"bpy needs system libraries that are missing. Run: sudo {' '.join(install)}")


def _missing() -> list[str]:
    return [name for name in DEBIAN_PACKAGES if not _loads(name)] if sys.platform == "linux" else []


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
