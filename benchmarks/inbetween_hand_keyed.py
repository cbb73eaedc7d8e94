"""Inbetweening on actions that animators made, beside Blender's Bezier curves on the same few keys.

    python benchmarks/inbetween_hand_keyed.py FILE... [--seconds 0.25 0.5] [--most 12] [--sheets FOLDER]

It needs bpy and scipy. Each action of a .blend, glTF or FBX character keeps a pose every so many seconds, and the
rest is filled in. The error is the mean distance of the joints from the animator's motion, in hundredths of a leg.
"""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from retarget_slide import add_armature, load_poise

LEAST_MOVEMENT = 0.15  # leg lengths a second, on average


def opened(path: Path) -> Any:
    if path.suffix == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(path))
        armature = max((one for one in bpy.data.objects if one.type == "ARMATURE"), key=lambda one: len(one.data.bones))
    else:
        bpy.ops.wm.read_homefile(use_empty=True)
        armature = add_armature(str(path))
    bpy.data.batch_remove([one for one in bpy.data.objects if one.type == "MESH" and not one.children])
    armature.animation_data_create().use_nla = False
    return armature


def compared(poise: Any, armature: Any, action: Any, seconds: float) -> tuple[dict[str, Any], np.ndarray] | None:
    """The animator's, Blender's and Poise's motion, and the rows of the keys. None if there is too little of it."""
    from poise.addon.cli.baked import keep_only
    from poise.addon.scene.rig import Rig
    from poise.addon.scene.world import frame_rate

    frames = np.arange(np.ceil(action.frame_range[0]), np.floor(action.frame_range[1]) + 1)
    gaps = round((len(frames) - 1) / frame_rate() / seconds)
    if gaps < 2:
        return None
    armature.animation_data.action = copy = action.copy()
    armature.animation_data.action_slot = copy.slots[0]
    rig, keys = Rig.of(armature), np.linspace(0, len(frames) - 1, gaps + 1).round().astype(int)
    motions = {"Animator": rig.read(frames).motion}
    movement = np.linalg.norm(np.diff(motions["Animator"].positions, axis=0), axis=2).mean() * frame_rate()
    if movement < LEAST_MOVEMENT * rig.body.leg_length:
        return None
    keep_only(armature, frames[keys])
    motions["Bezier"] = rig.read(frames).motion
    poise.inbetween(armature, frames[0], frames[-1])
    motions["Poise"] = rig.read(frames).motion
    return motions, keys


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--seconds", type=float, nargs="+", default=[0.25, 0.5])
    parser.add_argument("--most", type=int, default=12, help="actions of each file, spread over its list")
    parser.add_argument("--sheets", type=Path, help="a folder for contact sheets")
    args, poise = parser.parse_args(), load_poise()
    from poise.addon.scene.rig import Rig

    errors: dict[float, list[list[float]]] = {seconds: [] for seconds in args.seconds}
    for path in args.files:
        armature = opened(path)
        actions = [action for action in bpy.data.actions if action.slots]
        for action in actions[:: -(-len(actions) // args.most) or 1]:
            for seconds in args.seconds:
                if not (found := compared(poise, armature, action, seconds)):
                    continue
                (motions, keys), leg = found, Rig.of(armature).body.leg_length
                truth, *others = (np.delete(motion.positions, keys, axis=0) for motion in motions.values())
                plain, ours = (100 * np.linalg.norm(one - truth, axis=2).mean() / leg for one in others)
                errors[seconds].append([plain, ours])
                print(
                    f"{path.stem[:16]:<17}{action.name[:28]:<29}{seconds:5} s  Bezier {plain:5.2f}  Poise {ours:5.2f}"
                )
                if args.sheets:
                    from contact_sheet import Row, draw_sheet

                    rows = [Row.of(name, one, keys=keys, traces=["foot.L", "hand.R"]) for name, one in motions.items()]
                    draw_sheet(args.sheets / f"{bpy.path.clean_name(action.name)}-{seconds}.png", rows, columns=16)
    for seconds, table in ((seconds, np.array(rows)) for seconds, rows in errors.items() if rows):
        (plain, ours), wins = table.mean(axis=0), int((table[:, 1] < table[:, 0]).sum())
        print(f"{seconds} s: {ours:.2f} against {plain:.2f}, ratio {ours / plain:.2f}; nearer {wins} of {len(table)}")


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # bpy 4.5 hangs at exit
