"""What test_lifecycle.py runs in a Python that has imported nothing yet."""

import sys

import bpy
import poise
from registered import classes, traces
from sidebar_drawing import all_shown_panels, controls_of

HEAVY = ("scipy", "mujoco", "torch", "mediapipe", "dask", "fastapi", "poise.model_server.network")


def enable_and_draw():
    read = []
    sys.addaudithook(lambda event, arguments: read.append(str(arguments[0])) if event == "open" else None)
    poise.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    assert [control for panel in all_shown_panels() for control in controls_of(panel)]
    assert not [name for name in sys.modules if name.startswith(HEAVY)]
    assert read and not [path for path in read if path.endswith((".npz", ".onnx", ".pt"))]
    assert "timers" not in traces()


def reload():
    """Reload Scripts keeps the modules. Installing an update drops them first."""
    poise.register()
    first = traces()
    for drops_modules in (False, True):
        old = set(classes())
        poise.unregister()
        assert traces() == {}, traces()
        if drops_modules:
            for name in [name for name in sys.modules if name.startswith("poise.")]:
                del sys.modules[name]
            del poise.addon, poise.model_server
        poise.register()
        assert traces() == first and old.isdisjoint(classes()) == drops_modules
    assert bpy.ops.poise.add_character() == {"FINISHED"}
