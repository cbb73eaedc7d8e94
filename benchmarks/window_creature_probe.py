"""Runs inside Blender for window_creature.py."""

import bpy
from window_inside import clear_stage, editor, in_editor, look
from window_probe import handles

__all__ = ["handles"]


def set_stage() -> None:
    clear_stage()
    look((0, 0.45, 0.95), 4.6, 84, 72)
    with in_editor():
        bpy.ops.preferences.addon_enable(module="rigify")
        bpy.ops.object.armature_horse_metarig_add()
        metarig = bpy.context.object
        bpy.ops.pose.rigify_generate()
        bpy.data.objects.remove(metarig)
        rig = bpy.context.object
        for collection in rig.data.collections_all:
            collection.is_visible = collection.name == "DEF"
        for bone in rig.data.bones:
            bone.bbone_segments = 1
    editor()[1].spaces.active.overlay.show_bones = True
