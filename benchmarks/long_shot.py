"""The tools on a very long shot: time, the longest wait between two chances to press Esc, and memory.

    python benchmarks/long_shot.py [--frames 20000] [--only inbetween unbake ...]

It needs bpy and scipy, and Linux or macOS. The shot is the Poise character hopping ahead, with a key pose on every
tenth frame. Times are CPU seconds. The exit status is 1 if the process needs 2 GB, or if Esc leaves a trace.
"""

import argparse
import os
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from retarget_slide import load_poise

MOST_MEMORY = 2000  # megabytes
# How far ahead the character is, and how far its hips and feet are raised.
HOP = [(0, -0.03, 0), (0, -0.2, 0), (-0.25, 0.12, 0.3), (-0.5, -0.25, 0), (-0.5, -0.03, 0)]
GAP = 10


def curves_of(armature: Any) -> Any:
    return armature.animation_data.action.layers[0].strips[0].channelbags[0].fcurves


def points_of(curve: Any) -> np.ndarray:
    points = np.empty((len(curve.keyframe_points), 2), np.float32)
    curve.keyframe_points.foreach_get("co", points.ravel())
    return points


def digest(armature: Any) -> int:
    return hash(tuple(points_of(curve).tobytes() for curve in curves_of(armature)))


def hopping(poise: Any, count: int) -> Any:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, armature = bpy.context.scene, poise.add_character()
    bpy.data.batch_remove(armature.children)
    rest = {name: np.array(armature.pose.bones[name].head) for name in ("hips", "foot.L", "foot.R")}
    for place, (ahead, hips_up, feet_up) in enumerate(HOP):
        scene.frame_set(1 + GAP * place)
        targets = {name: np.add(at, (0, ahead, hips_up if name == "hips" else feet_up)) for name, at in rest.items()}
        poise.auto_pose(armature, targets, key=True, keep_pose=False)
    scene.frame_end = count + 1
    frames = np.arange(1, count + 2, GAP)
    for curve in curves_of(armature):
        values = np.array([curve.evaluate(1 + GAP * place) for place in range(len(HOP))])
        turns, places = np.divmod(np.arange(len(frames)), len(HOP) - 1)
        travel = (values[-1] - values[0]) * curve.data_path.endswith("location")
        curve.keyframe_points.clear()
        curve.keyframe_points.add(len(frames))
        curve.keyframe_points.foreach_set("co", np.c_[frames, values[places] + turns * travel].astype("f").ravel())
        curve.update()
    return armature


def megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def run(name: str, steps: Any, stop_at: float = 2) -> None:
    started = last = time.process_time()
    longest = (0.0, 0.0)
    for share in steps:
        longest, last = max(longest, (time.process_time() - last, share)), time.process_time()
        if share >= stop_at:
            steps.close()
    longest = max(longest, (time.process_time() - last, 1.0))
    took = time.process_time() - started
    print(f"{name:28} {took:8.1f} s {longest[0]:7.2f} s at {longest[1]:4.0%} {megabytes():8.0f} MB", flush=True)


def at_once(work: Callable[[], object]) -> Any:
    work()
    yield 1.0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=20_000)
    parser.add_argument("--only", nargs="+", default=["inbetween", "physics", "layer", "unbake", "limit"])
    arguments, poise = parser.parse_args(), load_poise()
    armature, traces = hopping(poise, arguments.frames), 0
    print(f"{arguments.frames:<6,} frames{'':15} {'in all':>10} {'longest step':>17} {'peak so far':>11}")
    own = digest(armature)
    if "inbetween" in arguments.only:
        run("Inbetween, Esc at 80%", poise.inbetween.in_steps(armature), stop_at=0.8)
        traces += digest(armature) != own
        run("Inbetween", poise.inbetween.in_steps(armature))
        keys = curves_of(armature).find('pose.bones["hips"].location', index=1).keyframe_points
        next(key for key in keys if key.co.x == 1 + GAP).co.y -= 0.05
        run("Update near one edit", poise.update.in_steps(armature, nearby=True))
        run("Revert", at_once(lambda: poise.revert(armature)))
    if "physics" in arguments.only:
        run("Physics", poise.physics.in_steps(armature))
        poise.revert(armature)
    if "layer" in arguments.only:
        run("Inbetween on a layer", poise.inbetween.in_steps(armature, layer=True))
        poise.revert(armature)
    if "unbake" in arguments.only:
        frames = np.arange(1, arguments.frames + 2)
        for curve in curves_of(armature):
            baked = np.c_[frames, [curve.evaluate(frame) for frame in frames.tolist()]]
            curve.keyframe_points.add(len(frames) - len(curve.keyframe_points))
            curve.keyframe_points.foreach_set("co", baked.astype("f").ravel())
            curve.update()
        dense = digest(armature)
        run("Unbake", poise.unbake.in_steps(armature))
        run("Revert", at_once(lambda: poise.revert(armature)))
        traces += digest(armature) != dense
    if "limit" in arguments.only:
        armature = hopping(poise, 100_000)
        started = time.process_time()
        try:
            poise.inbetween(armature)
        except poise.PoiseError as refusal:
            print(f"Refused in {time.process_time() - started:.2f} s: {refusal}")
    return int(traces > 0 or megabytes() > MOST_MEMORY)


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # bpy 4.5 hangs at exit
