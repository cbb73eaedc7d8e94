"""The operators that add the mannequin and the wolf, and their entries in the Add menu."""

from typing import ClassVar

import bpy


class POISE_OT_add_character(bpy.types.Operator):
    """Add a rigged mannequin at the 3D cursor, ready for every Poise tool"""

    bl_idname = "poise.add_character"
    bl_label = "Add Poise Character"
    bl_options: ClassVar = {"REGISTER", "UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..character import add_character

        add_character(location=context.scene.cursor.location[:])
        return {"FINISHED"}


class POISE_OT_add_wolf(bpy.types.Operator):
    """Add a rigged wolf at the 3D cursor, ready for Poise's tools for creatures"""

    bl_idname = "poise.add_wolf"
    bl_label = "Add Poise Wolf"
    bl_options: ClassVar = {"REGISTER", "UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..character import add_wolf

        add_wolf(location=context.scene.cursor.location[:])
        return {"FINISHED"}


def _draw_menu_entry(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
    menu.layout.operator(POISE_OT_add_character.bl_idname, text="Poise Character", icon="OUTLINER_OB_ARMATURE")
    menu.layout.operator(POISE_OT_add_wolf.bl_idname, text="Poise Wolf", icon="OUTLINER_OB_ARMATURE")


CLASSES = (POISE_OT_add_character, POISE_OT_add_wolf)


def register() -> None:
    bpy.types.VIEW3D_MT_add.append(_draw_menu_entry)


def unregister() -> None:
    bpy.types.VIEW3D_MT_add.remove(_draw_menu_entry)
