"""Makes the checkout importable as `poise`, laid out as in the zip and the wheel."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"

_spec = importlib.util.spec_from_file_location(
    "poise", ROOT / "addon/package_init.py", submodule_search_locations=[str(ROOT)]
)
sys.modules["poise"] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["poise"])
_exit_status = 1


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs ../shared")
    return SHARED


def pytest_sessionfinish(exitstatus):
    global _exit_status
    _exit_status = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure():
    # bpy 4.5 hangs at exit while any class is registered.
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(_exit_status)
