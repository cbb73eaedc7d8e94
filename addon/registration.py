"""The one place where Poise registers with Blender. These modules load no scipy and no model."""

import bpy

from .ui import (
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
    preferences,
    settings,
    character,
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
)


def register() -> None:
    for module in MODULES:
        for cls in module.CLASSES:
            bpy.utils.register_class(cls)
        if hasattr(module, "register"):
            module.register()


def unregister() -> None:
    for module in reversed(MODULES):
        if hasattr(module, "unregister"):
            module.unregister()
        for cls in reversed(module.CLASSES):
            bpy.utils.unregister_class(cls)
