"""Poise's page in Blender's preferences."""

from typing import Any

import bpy
from bpy.props import StringProperty

from ..scene.preferences import PACKAGE


class PoisePreferences(bpy.types.AddonPreferences):
    bl_idname = PACKAGE

    motion_model: StringProperty(
        name="Motion Model",
        description="A generator.npz that poise train has taught your own styles. Leave it empty for Poise's own",
        subtype="FILE_PATH",
    )
    command: StringProperty(
        name="Poise Command",
        description="The poise program that has the video extra. Leave it empty to look on the PATH",
        subtype="FILE_PATH",
    )

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        layout.prop(self, "motion_model")
        layout.prop(self, "command")


CLASSES = (PoisePreferences,)
