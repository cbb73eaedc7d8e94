"""The tests and the linters."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import IO

from . import project
from .environments import BLENDERS, VIDEO, Environment, prepare_blender
from .steps import BuildError, say, succeeds

TEST_TOOLS = ("pytest>=8", "pillow>=10.1", "hatchling>=1.27")
# The extras `serve` and `cluster`, and the peers that the pipeline is tested against.
PIPELINE = (
    "motionmcp-sdk[server]==0.13.0",
    "dask[distributed]==2026.11.0",
    "motionmcp-client-sdk==0.1.0",
    "python-osc==1.10.2",
)
# On Linux, plain `torch` brings gigabytes of CUDA that the tests never use.
TORCH = "torch==2.13.0+cpu" if sys.platform == "linux" else "torch==2.13.0"
LINTERS = Environment("lint", "3.11", ("ruff==0.17.8", "mypy==2.5.0", "numpy==1.26.4", "pillow>=10.1"))


def test(pytest_arguments: list[str]) -> None:
    """Run pytest on each Blender, side by side."""
    for blender in BLENDERS:
        prepare_blender(blender, *TEST_TOOLS, *PIPELINE)
    has_torch = BLENDERS[0].install(TORCH, quiet=True)
    VIDEO.prepare()
    older, newer = BLENDERS
    with tempfile.TemporaryFile("w+", errors="replace") as held_back:
        say(f"Testing on {older.name}")
        runs = {older: _start_pytest(older, pytest_arguments), newer: _start_pytest(newer, pytest_arguments, held_back)}
        failed = [blender.name for blender, run in runs.items() if run.wait()]
        say(f"Testing on {newer.name}")
        held_back.seek(0)
        print(held_back.read(), flush=True)
    if not has_torch:
        say(f"The training tests were skipped: pip finds no {TORCH}. Point PIP_EXTRA_INDEX_URL at PyTorch's CPU index.")
    if failed:
        raise BuildError(f"Tests failed on {' and '.join(failed)}.")


def _start_pytest(blender: Environment, arguments: list[str], output: IO[str] | None = None) -> subprocess.Popen[bytes]:
    command = [str(blender.python), "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    one_core = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ}
    return subprocess.Popen(command, cwd=project.ROOT, env=one_core, stdout=output, stderr=subprocess.STDOUT)


def lint() -> None:
    """ruff on everything; mypy on the source, laid out as the package that its relative imports expect."""
    LINTERS.prepare()
    say("ruff")
    tidy = succeeds(LINTERS.python, "-m", "ruff", "check", ".", cwd=project.ROOT)
    say("mypy")
    settings = ("--config-file", project.ROOT / "pyproject.toml", "--cache-dir", project.ROOT / ".mypy_cache/staged")
    with tempfile.TemporaryDirectory() as stage:
        project.stage_package(Path(stage))
        scripts = [project.ROOT / name for name in ("build.py", "tooling", "examples")]
        typed = succeeds(LINTERS.python, "-m", "mypy", *settings, "poise", *scripts, cwd=stage)
    if not (tidy and typed):
        raise BuildError("Lint failed.")
