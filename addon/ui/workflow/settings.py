"""The sidebar's settings for layers, live update and unbaking, which the .blend keeps for each scene."""

import bpy
from bpy.props import BoolProperty, IntProperty, PointerProperty

from ...scene import jobs

VERSION = 1


class PoiseWorkflowSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="Format of these settings", default=VERSION, options={"HIDDEN"})
    use_layer: BoolProperty(
        name="Results on Layers",
        description="Tools leave your curves alone, and put their change on an additive NLA layer with an influence",
        options=set(),
    )


CLASSES = (PoiseWorkflowSettings,)


def register() -> None:
    bpy.types.Scene.poise_workflow = PointerProperty(type=PoiseWorkflowSettings)
    jobs.register()


def unregister() -> None:
    jobs.unregister()
    del bpy.types.Scene.poise_workflow
