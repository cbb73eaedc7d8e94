"""Starts the demo in an environment that has bpy."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from . import environments, project
from .steps import BuildError, succeeds


def run_demo(folder: Path) -> None:
    blender = environments.any_blender()
    environments.prepare_blender(blender, "pillow>=10.1")
    with tempfile.TemporaryDirectory() as stage:
        project.stage_package(Path(stage))
        search_path = {**os.environ, "PYTHONPATH": stage}
        if not succeeds(blender.python, "-m", "tooling.demo", folder.resolve(), cwd=project.ROOT, env=search_path):
            raise BuildError(
                "The demo failed. If no reason is above, Blender could not draw: install an OpenGL driver, "
                "such as Mesa's (libegl-mesa0 and libgl1-mesa-dri on Debian)."
            )
