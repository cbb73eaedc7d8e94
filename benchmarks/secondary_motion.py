"""Secondary motion on the Poise character with a tail, a ponytail, ears and a skirt: frame rates, loops, collisions.

    python benchmarks/secondary_motion.py [--sheets FOLDER]

It needs bpy and scipy. Everything is measured on what Blender plays, and collisions on the skinned mesh itself.
"""

import argparse
import os
import sys
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from contact_sheet import Row, draw_sheet
from mathutils import Quaternion, Vector
from mathutils.bvhtree import BVHTree
from retarget_slide import load_poise

# Name -> the parent, the root from that bone's head, one link, and the number of links.
APPENDAGES = {
    "tail": ("hips", (0, 0.11, -0.03), (0, 0.085, -0.085), 7),
    "ponytail": ("head", (0, 0.13, 0.14), (0, 0.012, -0.09), 6),
    "ear.L": ("head", (0.06, 0, 0.18), (0.01, 0, 0.07), 3),
    "skirt.L": ("hips", (0.09, -0.14, 0.0), (0, -0.005, -0.12), 4),
    "skirt.R": ("hips", (-0.09, -0.14, 0.0), (0, -0.005, -0.12), 4),
}
KEYS_A_SECOND = 6  # so that keys are on whole frames at 24, 30 and 60 fps


def add_chain(armature: Any, name: str, parent: str | None, root: Any, link: Any, count: int) -> list[str]:
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    above = bones[parent] if parent else None
    start = Vector(root) + (above.head if above else Vector())
    for place in range(count):
        bone = bones.new(f"{name}.{place}")
        bone.head, bone.tail = start + place * Vector(link), start + (place + 1) * Vector(link)
        bone.parent, bone.roll, above = above, 0.7 * place, bone
    bpy.ops.object.mode_set(mode="OBJECT")
    return [f"{name}.{place}" for place in range(count)]


def dressed(poise: Any, fps: int, seconds: float, move: Any) -> tuple[Any, list[list[str]]]:
    """The character, keyed to `move(time)`: bone -> (rotation vector, travel), in the rest pose's axes."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, armature = bpy.context.scene, poise.add_character()
    scene.render.fps, scene.frame_start, scene.frame_end = fps, 0, round(seconds * fps)
    chains = [add_chain(armature, name, *details) for name, details in APPENDAGES.items()]
    for key in range(round(seconds * KEYS_A_SECOND) + 1):
        for name, (turn, travel) in move(key / KEYS_A_SECOND).items():
            bone = armature.pose.bones[name]
            to_own = bone.bone.matrix_local.to_3x3().inverted()
            bone.rotation_quaternion, bone.location = Quaternion(to_own @ Vector(turn)), to_own @ Vector(travel)
            for path in ("rotation_quaternion", "location"):
                bone.keyframe_insert(path, frame=key * fps // KEYS_A_SECOND)
    return armature, chains


def repeat(armature: Any) -> None:
    data = armature.animation_data
    for curve in data.action.layers[0].strips[0].channelbag(data.action_slot).fcurves:
        cycles = curve.modifiers.new("CYCLES")
        cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"
        curve.update()


def running(seconds: float) -> dict[str, Any]:
    """A cycle of one second, which travels."""
    swing, bob = np.sin(2 * np.pi * seconds), np.cos(4 * np.pi * seconds)
    turns = {"spine": (0.15, 0, -0.25 * swing), "head": (0.1 * bob, 0, 0)}
    for side, sign in (("L", 1), ("R", -1)):
        turns[f"thigh.{side}"], turns[f"shin.{side}"] = (-0.2 + 0.6 * sign * swing, 0, 0), (0.6, 0, 0)
        turns[f"upper_arm.{side}"] = (0, 0.5 * sign, 0)
    hips = (0, 0, 0.2 * swing), (0.03 * swing, -1.5 * seconds, 0.04 * bob - 0.03)
    return {"hips": hips} | {name: (turn, (0, 0, 0)) for name, turn in turns.items()}


def romping(seconds: float) -> dict[str, Any]:
    """A deep squat, a jump with a turn, a bow and a stop."""
    times = (0, 0.34, 0.83, 1.17, 1.5, 1.83, 2.17, 2.5, 9)
    low = np.interp(seconds, times, (0, 0, 1, 0, 0.9, 0.3, 0, 0, 0))
    up = np.interp(seconds, times, (0, 0, 0, 0.35, 0, 0, 0, 0, 0))
    bow = np.interp(seconds, times, (0, 0, 0.4, -0.2, 0.5, 0.7, -0.3, 0, 0))
    heading, ahead = (np.interp(seconds, (0.83, 1.5), (0, far)) for far in (1.6, 0.8))
    turns = {"spine": (bow, 0, 0), "head": (0.5 * bow, 0, 0)}
    for side, sign in (("L", 1), ("R", -1)):
        turns |= {f"thigh.{side}": (-1.2 * low, 0, 0), f"shin.{side}": (2.2 * low, 0, 0), f"foot.{side}": (-low, 0, 0)}
        turns[f"upper_arm.{side}"] = (0, 0.5 * sign, 0)
    hips = (0, 0, heading), (0, -ahead, up - 0.85 * (1 - np.cos(1.1 * low)))
    return {"hips": hips} | {name: (turn, (0, 0, 0)) for name, turn in turns.items()}


def played(armature: Any, names: list[str], frames: Any) -> np.ndarray:
    """(frames, bones, head or tail, 3) in the world."""
    seen = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame))
        bones = [armature.pose.bones[name] for name in names]
        seen.append([[armature.matrix_world @ end for end in (bone.head, bone.tail)] for bone in bones])
    return np.array(seen)


def depths(armature: Any, chains: list[list[str]], frames: Any) -> tuple[float, float]:
    """How deep the middles and tails of the bones, but for each chain's first, come into the skin and the floor."""
    body = floor = 0.0
    for frame in frames:
        ends = played(armature, [name for chain in chains for name in chain[1:]], [frame])[0]
        points = np.r_[ends[:, 1], ends.mean(axis=1)]
        tree = BVHTree.FromObject(armature.children[0], bpy.context.evaluated_depsgraph_get())
        for point in map(Vector, points):
            nearest, normal, _, distance = tree.find_nearest(point)
            body = max(body, distance if (point - nearest).dot(normal) < -0.7 * distance else 0)
        floor = max(floor, -points[:, 2].min())
    return body, floor


def seam(armature: Any, names: list[str], last: int) -> tuple[float, float, float]:
    """Seen from the hips: the jump at the seam, the acceleration there per frame squared, and the largest elsewhere."""
    ends = played(armature, [*names, "hips"], range(last + 1))
    tips = ends[:, :-1, 1] - ends[:, -1:, 0]
    bends = np.linalg.norm(np.diff(np.r_[tips[-2:-1], tips], 2, axis=0), axis=-1).max(axis=1)
    return np.linalg.norm(tips[-1] - tips[0], axis=-1).max(), bends[0], bends[1:].max()


def sheet_row(label: str, armature: Any, chains: list[list[str]], frames: Any) -> Row:
    body = [bone.name for bone in armature.data.bones if not bone.name.startswith((*APPENDAGES, "root"))]
    parents = [body.index(up.name) if (up := armature.data.bones[name].parent).name in body else -1 for name in body]
    swinging = played(armature, [name for chain in chains for name in chain], frames)
    return Row(label, played(armature, body, frames)[:, :, 0], parents, body, segments=swinging)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sheets", type=Path, help="a folder for contact sheets")
    arguments, poise, tips, rows = parser.parse_args(), load_poise(), {}, []
    for fps in (60, 30, 24):
        armature, chains = dressed(poise, fps, 3.5, romping)
        names, common = [chain[-1] for chain in chains], range(0, round(3.5 * fps) + 1, fps // KEYS_A_SECOND)
        stiff, began = played(armature, names, common)[:, :, 1], time.process_time()
        poise.secondary_motion(armature)
        seconds, tips[fps] = time.process_time() - began, played(armature, names, common)[:, :, 1]
        apart, swing = (100 * np.linalg.norm(tips[fps] - other, axis=-1) for other in (tips[60], stiff))
        print(
            f"{fps} fps: tips {apart.mean():.2f} cm from those at 60 fps (worst {apart.max():.2f}), in a swing of "
            f"{swing.mean():.1f} cm (widest {swing.max():.1f}); 3.5 s of {len(names)} chains took {seconds:.2f} s"
        )
    for label, collides in (("with collisions", True), ("without", False)):
        poise.secondary_motion(armature, chains=[{"bones": one, "body": collides, "floor": collides} for one in chains])
        body, floor = depths(armature, chains, range(85))
        print(f"{label}: {100 * body:.2f} cm into the skin, {100 * floor:.2f} cm into the floor")
        rows.append(sheet_row(label, armature, chains, range(8, 72)))
    armature, chains = dressed(poise, 24, 1, running)
    repeat(armature)
    for loop in (False, True):
        poise.secondary_motion(armature, loop=loop)
        jump, bend, usual = 100 * np.array(seam(armature, [chain[-1] for chain in chains], 24))
        print(f"loop={loop}: a jump of {jump:.3f} cm at the seam; {bend:.1f} cm a frame squared, elsewhere {usual:.1f}")
    rows.append(sheet_row("loop", armature, chains, range(25)))
    if arguments.sheets:
        draw_sheet(arguments.sheets / "secondary.png", rows, view=(-70, 5), columns=13, height=260, follow=True)
    return 0


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # bpy 4.5 hangs at exit once anything has registered classes
