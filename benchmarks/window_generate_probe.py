"""Runs inside Blender for window_generate.py."""

import bpy
from window_previews_probe import go_to, keys, rig, set_stage
from window_sidebar_probe import progress

__all__ = ["go_to", "keys", "set_stage"]


def ask_for(prompt: str) -> None:
    """Fill the panel in, for a character without keys."""
    armature, scene = rig(), bpy.context.scene
    armature.animation_data.action = None
    for bone in armature.pose.bones:
        bone.matrix_basis.identity()
    curve = bpy.data.curves.new("Path", "CURVE")
    points = curve.splines.new("NURBS").points
    points.add(3)
    for point, place in zip(points, ((0, 1.5), (0, 0.5), (0, -0.5), (1, -1.2)), strict=True):
        point.co = (*place, 0, 1)
    curve.splines[0].use_endpoint_u = True
    scene.collection.objects.link(path := bpy.data.objects.new("Path", curve))
    scene.frame_end, scene.poise_generate.prompt, scene.poise_generate.path = 120, prompt, path


def is_idle() -> bool:
    return progress() is None
