"""The one place where Poise registers with Blender. These modules load no scipy and no model."""

from contextlib import ExitStack

import bpy

from .scene import caches, jobs
from .ui import (
    actions,
    character,
    drag_operator,
    hold_operators,
    menu,
    panels,
    pass_operators,
    pose_operator,
    pose_tool,
    preferences,
    rig_panel,
    settings,
    shape_operators,
)

MODULES = (
    caches,
    preferences,
    settings,
    character,
    actions,
    pose_operator,
    drag_operator,
    hold_operators,
    shape_operators,
    pose_tool,
    pass_operators,
    panels,
    rig_panel,
    *(module for topic in menu.TOPICS for module in topic.MODULES),
    menu,
    jobs,  # last, so that a running job is taken back while all that it uses is still there
)

_registered = ExitStack()


def register() -> None:
    """All of it or, if a part fails, nothing."""
    with ExitStack() as done:
        for module in MODULES:
            for cls in module.CLASSES:
                bpy.utils.register_class(cls)
                done.callback(bpy.utils.unregister_class, cls)
            if hasattr(module, "register"):
                module.register()
            if hasattr(module, "unregister"):
                done.callback(module.unregister)
        _registered.push(done.pop_all())


def unregister() -> None:
    """A part that fails does not keep the others registered."""
    _registered.close()
