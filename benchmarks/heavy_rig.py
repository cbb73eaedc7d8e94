"""Inbetweening beside Blender's Bake Action, on Rigify's full human with a 50,000-vertex skin and 250 frames.

    python benchmarks/heavy_rig.py

It needs bpy and scipy. Times are processor time. The exit status is 1 if inbetweening takes over twice the bake.
"""

import os
import sys
import time
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from retarget_slide import load_poise

FRAMES, KEY_SPACING, VERTICES = 250, 12, 50_000
STEP = 0.35  # metres
LIMIT = 2.0


def skinned_rigify() -> Any:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    rig = bpy.context.object
    bpy.ops.object.mode_set(mode="OBJECT")
    side = round(VERTICES**0.5)
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=side - 1, y_subdivisions=side - 1)
    skin = bpy.context.object
    skin.modifiers.new("Armature", "ARMATURE").object = rig
    bones = [bone.name for bone in rig.data.bones if bone.use_deform]
    for name, vertices in zip(bones, np.array_split(np.arange(side * side), len(bones)), strict=True):
        skin.vertex_groups.new(name=name).add(vertices.tolist(), 1, "REPLACE")
    skin.select_set(False)
    rig.select_set(True)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="POSE")
    return rig


def key_a_walk(poise: Any, rig: Any) -> None:
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end = 24, 1, FRAMES
    for count, frame in enumerate([*range(1, FRAMES - KEY_SPACING // 2, KEY_SPACING), FRAMES]):
        scene.frame_set(frame)
        left, right = count + count % 2, count + 1 - count % 2
        feet = {"foot.L": (0.1, -STEP * left, 0.085), "foot.R": (-0.1, -STEP * right, 0.085)}
        poise.auto_pose(rig, feet, key=True, keep_pose=False)


def seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    bpy.context.view_layer.update()
    return time.process_time() - start


def main() -> int:
    poise, rig = load_poise(), skinned_rigify()
    key_a_walk(poise, rig)
    inbetween = seconds(lambda: poise.inbetween(rig))
    poise.revert(rig)
    options = {"only_selected": False, "visual_keying": True, "bake_types": {"POSE"}}
    bake = seconds(lambda: bpy.ops.nla.bake(frame_start=1, frame_end=FRAMES, **options))
    print(f"inbetween {inbetween:.2f} s, Bake Action {bake:.2f} s, ratio {inbetween / bake:.2f} (limit {LIMIT})")
    return int(inbetween > LIMIT * bake)


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # bpy 4.5 hangs at exit while Rigify is registered
