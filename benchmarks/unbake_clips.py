"""How many keys Unbake keeps of motion capture, and how far the joints then are from where they were.

    python benchmarks/unbake_clips.py CLIPS_FOLDER --split test [--every 10] [--sheets FOLDER]

It needs bpy and scipy. CLIPS_FOLDER holds BVH files in centimetres and their `clips.csv`. All is measured on what
Blender plays, for every bone, against the untouched import. Curves that never change do not count toward the keys,
before or after. The exit status is 1 if over 25% of the keys stay or the mean error is over 1 cm.
"""

import argparse
import csv
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from retarget_slide import add_armature, load_poise

MOST_KEYS, MOST_ERROR = 0.25, 0.01
STANDING = 0.15  # metres a second, for an ankle


def curves_of(armature: Any) -> list[Any]:
    return list(armature.animation_data.action.layers[0].strips[0].channelbags[0].fcurves)


def played(armature: Any, frames: range) -> np.ndarray:
    """(frames, bones, 3) in the world."""
    heads = np.empty((len(frames), len(armature.pose.bones), 3), np.float32)
    for row, frame in zip(heads, frames, strict=True):
        bpy.context.scene.frame_set(frame)
        armature.pose.bones.foreach_get("head", row.ravel())
    return heads @ np.array(armature.matrix_world)[:3, :3].T


def measure(poise: Any, path: Path, options: dict[str, Any], sheets: Path | None) -> dict[str, float]:
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = add_armature(str(path))
    first, last = map(int, armature.animation_data.action.frame_range)
    frames, fps = range(first, last + 1), bpy.context.scene.render.fps / bpy.context.scene.render.fps_base
    moving = [curve for curve in curves_of(armature) if np.ptp([key.co.y for key in curve.keyframe_points]) > 1e-5]
    keys_before, before = sum(len(curve.keyframe_points) for curve in moving), played(armature, frames)
    started = time.process_time()
    poise.unbake(armature, first, last, **options)
    seconds, after = time.process_time() - started, played(armature, frames)
    poses = sorted(
        {int(key.co.x) - first for curve in moving for key in curve.keyframe_points if key.type != "GENERATED"}
    )
    names = armature.pose.bones.keys()
    ankles = [names.index(poise.map_rig(armature)[f"foot.{side}"]) for side in "LR"]
    speeds = [fps * np.linalg.norm(np.diff(one[:, ankles, :2], axis=0), axis=-1) for one in (before, after)]
    standing, errors = speeds[0] < STANDING, np.linalg.norm(after - before, axis=-1)
    if sheets:
        draw(sheets / f"{path.stem}.png", armature, before, after, poses)
    return {
        "frames": len(frames),
        "seconds": len(frames) / fps,
        "cpu": seconds,
        "poses": len(poses),
        "keys before": keys_before,
        "keys": sum(len(curve.keyframe_points) for curve in moving),
        "error": errors.mean(axis=1).sum(),
        "worst": errors.max(),
        "standing": standing.sum(),
        "slide before": speeds[0][standing].sum(),
        "slide": speeds[1][standing].sum(),
        "jerk before": np.linalg.norm(np.diff(before, 3, axis=0), axis=-1).mean(axis=1).sum(),
        "jerk": np.linalg.norm(np.diff(after, 3, axis=0), axis=-1).mean(axis=1).sum(),
    }


def draw(path: Path, armature: Any, before: np.ndarray, after: np.ndarray, poses: list[int]) -> None:
    from contact_sheet import Row, draw_sheet

    names = armature.pose.bones.keys()
    parents = [names.index(bone.parent.name) if bone.parent else -1 for bone in armature.pose.bones]
    shown = poses[:14]
    rows = [
        Row(label, one[: shown[-1] + 1], parents, names, keys=shown, traces=["LeftFoot", "RightHand"])
        for label, one in (("Capture", before), ("Unbaked, with its key poses", after))
    ]
    draw_sheet(path, rows, view="quarter", columns=len(shown), height=190, follow=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--split", default="val")
    parser.add_argument("--every", type=int, default=1, help="take every Nth clip")
    parser.add_argument("--options", type=json.loads, default={}, help="arguments for unbake, as JSON")
    parser.add_argument("--sheets", type=Path, help="a folder for a contact sheet of each clip")
    arguments, poise = parser.parse_args(), load_poise()
    with (arguments.clips / "clips.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == arguments.split][:: arguments.every]
    results = [measure(poise, arguments.clips / row["file"], arguments.options, arguments.sheets) for row in rows]
    print(
        f"{'':10} clips  frames  keys kept  mean error  worst  poses/s  standing ankle, cm/s  jerk kept  CPU ms/frame"
    )
    for source in (*dict.fromkeys(row["source"] for row in rows), "all"):
        chosen = [result for row, result in zip(rows, results, strict=True) if source in (row["source"], "all")]
        total = {name: sum(result[name] for result in chosen) for name in chosen[0]}
        kept, error = total["keys"] / total["keys before"], total["error"] / total["frames"]
        slides = [100 * total[name] / max(total["standing"], 1) for name in ("slide before", "slide")]
        print(
            f"{source:10} {len(chosen):5} {total['frames']:7} {kept:10.1%} {100 * error:8.2f} cm "
            f"{100 * max(result['worst'] for result in chosen):6.1f} {total['poses'] / total['seconds']:8.1f} "
            f"{slides[0]:13.1f} -> {slides[1]:4.1f} {total['jerk'] / total['jerk before']:10.0%} "
            f"{1000 * total['cpu'] / total['frames']:13.1f}"
        )
    return int(kept > MOST_KEYS or error > MOST_ERROR)


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # bpy 4.5 hangs at exit
