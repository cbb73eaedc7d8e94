"""MuJoCo, loaded on first use, since some platforms have no build of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module, util
from typing import Any

from ..errors import PoiseError

MISSING = (
    "The ragdoll needs MuJoCo, which this Blender lacks. Install Poise's zip for Linux, Windows or Apple silicon, "
    "or mujoco-core 4.2 into Blender's Python. There is none for Intel Macs or Windows on Arm."
)


def why_missing() -> str | None:
    """Loads nothing, so a button may ask."""
    return None if util.find_spec("mujoco") else MISSING


def load() -> Any:
    if reason := why_missing():
        raise PoiseError(reason)
    try:
        mujoco = import_module("mujoco")
    except (ImportError, OSError, RuntimeError) as error:
        raise PoiseError(f"MuJoCo does not load here: {error}. Install Poise's zip for this system again.") from error
    if not (4, 2) <= tuple(int(part) for part in mujoco.__version__.split(".")[:2]) < (5, 0):
        raise PoiseError(
            f"The ragdoll needs MuJoCo 4.2 or a later 4.x, and found {mujoco.__version__} in {mujoco.__path__[0]}. "
            "Remove that copy, or the add-on that brought it."
        )
    return mujoco


@contextmanager
def silenced() -> Iterator[None]:
    """By default MuJoCo writes MUJOCO_LOG.TXT into the working folder. Others may use it too, so this is undone."""
    mujoco = load()
    before, quiet = mujoco.MjLogConfig.get(), mujoco.MjLogConfig.get()
    quiet.logto_file = quiet.logto_console = False
    quiet.set()
    try:
        yield
    finally:
        before.set()
