"""Contact sheets of a walk, a turn, a jump, a kick and a sit, each under Blender's Bezier curves on the same keys.

    python benchmarks/inbetween_sheets.py OUT_FOLDER [--only walk ...]

It needs bpy, scipy and Pillow. The keys are posed on the Poise character, and the sheets show what Blender plays.
"""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from contact_sheet import Row, draw_sheet
from retarget_slide import load_poise

Pose = dict[str, tuple[float, float, float]]


def stand(ahead: float = 0, hips: float = 0.95, feet: float = 0.085, back: float = 0) -> Pose:
    """Metres. The character faces -Y, and its hips may be `back` from its feet."""
    return {"hips": (0, back - ahead, hips), "foot.L": (0.1, -ahead, feet), "foot.R": (-0.1, -ahead, feet)}


def hands(ahead: float, height: float) -> Pose:
    return {"hand.L": (0.25, -ahead, height), "hand.R": (-0.25, -ahead, height)}


TURNED: Pose = {"hips": (0.3, -0.3, 0.95), "foot.L": (0.22, -0.23, 0.085), "foot.R": (0.38, -0.37, 0.085)}
TURNED |= {"hand.L": (0.14, -0.1, 0.88), "hand.R": (0.5, -0.46, 0.88)}
SHOTS: dict[str, tuple[str, dict[int, Pose]]] = {
    "walk": ("side", {1: stand(), 73: stand(3)}),
    "turn": ("quarter", {1: stand(), 37: TURNED}),
    "jump": (
        "side",
        {
            1: stand(),
            11: stand(0, 0.68, back=0.1) | hands(-0.3, 0.75),
            21: stand(0.55, 1.3, 0.55) | hands(0.9, 1.8),
            31: stand(1.1, 0.66, back=0.12) | hands(1.4, 0.8),
            45: stand(1.1),
        },
    ),
    "kick": ("side", {1: stand(), 15: stand(back=0.02) | {"foot.R": (-0.1, -0.78, 1.0)}, 31: stand()}),
    "sit": ("side", {1: stand(), 37: stand(0, 0.56, back=0.42) | hands(-0.12, 0.62) | {"head": (0, 0.4, 1.19)}}),
}


def rows_of(poise: Any, poses: dict[int, Pose]) -> list[Row]:
    from poise.addon.scene.rig import Rig

    bpy.ops.wm.read_homefile(use_empty=True)
    scene, armature = bpy.context.scene, poise.add_character()
    bpy.data.batch_remove(armature.children)
    scene.frame_end = max(poses)
    for frame, targets in poses.items():
        scene.frame_set(frame)
        poise.auto_pose(armature, targets, key=True, keep_pose=False)

    def row(label: str) -> Row:
        motion = Rig.of(armature).read(np.arange(1, scene.frame_end + 1)).motion
        return Row.of(label, motion, keys=[frame - 1 for frame in poses], traces=["hips", "foot.L", "foot.R"])

    plain = row("Bezier")
    poise.inbetween(armature)
    return [plain, row("Poise")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=SHOTS, default=list(SHOTS))
    parser.add_argument("--columns", type=int, default=13)
    args, poise = parser.parse_args(), load_poise()
    for name in args.only:
        view, poses = SHOTS[name]
        rows = rows_of(poise, poses)
        print(draw_sheet(args.folder / f"{name}.png", rows, view=view, columns=args.columns, follow=name == "walk"))


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # bpy 4.5 hangs at exit
