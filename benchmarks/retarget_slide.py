"""How much planted feet slide after retargeting, against the source, in leg lengths a second.

    python benchmarks/retarget_slide.py WALK.bvh... --targets Knight.glb human-bunny.glb rigify

It needs bpy and scipy. Everything is measured on what Blender plays, at the ankle and at the ball of the foot,
over the frames in which that point of the source's foot is nearly still. The exit status is 1 if a target slides more.
"""

import argparse
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np

ROOT = Path(__file__).parents[1]
STILL = 0.25  # leg lengths a second


def load_poise() -> Any:
    spec: Any = importlib.util.spec_from_file_location(
        "poise", ROOT / "addon/package_init.py", submodule_search_locations=[str(ROOT)]
    )
    sys.modules["poise"] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def add_armature(name: str) -> Any:
    """Import a BVH, FBX or glTF file, or generate a Rigify rig."""
    before = set(bpy.data.objects)
    if name == "rigify":
        bpy.ops.preferences.addon_enable(module="rigify")
        bpy.ops.object.armature_basic_human_metarig_add()
        bpy.ops.pose.rigify_generate()
    elif name.lower().endswith(".bvh"):
        bpy.ops.import_anim.bvh(filepath=name, global_scale=0.01, update_scene_fps=True, update_scene_duration=True)
    else:
        (bpy.ops.import_scene.fbx if name.lower().endswith(".fbx") else bpy.ops.import_scene.gltf)(filepath=name)
    added = [item for item in set(bpy.data.objects) - before if item.type == "ARMATURE"]
    return max(added, key=lambda armature: len(armature.data.bones))


def foot_speeds(armature: Any, bones: dict[str, str], frames: range) -> np.ndarray:
    """(frames - 1, ankle or ball, foot) speeds over the floor."""
    scene, posed = bpy.context.scene, armature.pose.bones
    points = []
    for frame in frames:
        scene.frame_set(frame)
        ankles = [posed[bones[f"foot.{side}"]].head for side in "LR"]
        balls = [posed[bones[f"toe.{s}"]].head if f"toe.{s}" in bones else posed[bones[f"foot.{s}"]].tail for s in "LR"]
        points.append([[armature.matrix_world @ point for point in pair] for pair in (ankles, balls)])
    leg = np.array(
        [armature.matrix_world @ posed[bones[f"{part}.L"]].bone.head_local for part in ("thigh", "shin", "foot")]
    )
    leg_length = np.linalg.norm(np.diff(leg, axis=0), axis=1).sum()
    return np.linalg.norm(np.diff(np.array(points)[..., :2], axis=0), axis=-1) * scene.render.fps / leg_length


def slides(poise: Any, walk: str, name: str) -> np.ndarray:
    """(source or target, ankle or ball)."""
    bpy.ops.wm.read_homefile(use_empty=True)
    target, source = add_armature(name), add_armature(walk)
    first, last = poise.retarget(source, target)[0].frame_range
    speeds = [foot_speeds(rig, poise.map_rig(rig), range(int(first), int(last) + 1)) for rig in (source, target)]
    return np.array([[speed[:, point][speeds[0][:, point] < STILL].mean() for point in (0, 1)] for speed in speeds])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("walks", nargs="+", help="BVH files in centimetres")
    parser.add_argument("--targets", nargs="+", default=["rigify"], help='glTF or FBX files, or "rigify"')
    arguments, poise = parser.parse_args(), load_poise()
    results = {
        name: np.mean([slides(poise, walk, name) for walk in arguments.walks], axis=0) for name in arguments.targets
    }
    print(f"{'target':24} {'ankle':>7} {'source':>7} {'ball':>7} {'source':>7}")
    for name, (source, target) in results.items():
        print(f"{Path(name).stem:24} {target[0]:7.3f} {source[0]:7.3f} {target[1]:7.3f} {source[1]:7.3f}")
    return int(any((target > source).any() for source, target in results.values()))


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # bpy 4.5 hangs at exit once Rigify has registered its classes
