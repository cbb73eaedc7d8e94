"""How real walks fit stairs, slopes and hills after `adapt_to_ground`.

    python benchmarks/ground_fit.py WALK.bvh... [--target rigify] [--highest-step 0.17] [--sheets FOLDER]

It needs bpy and scipy. Everything is measured on what Blender plays, with Blender's own ray casts. A foot counts as
planted where the source has it still and within 2 cm of its usual level. The exit status is 1 if one is 1 cm off.
"""

import argparse
import os
import sys
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np
import sets
from contact_sheet import Row, draw_sheet
from mathutils.bvhtree import BVHTree
from retarget_slide import add_armature, load_poise

GROUNDS = {
    "stairs up": sets.stairs(0.17),
    "stairs down": sets.stairs(-0.17),
    "slope up": sets.slope(20),
    "slope down": sets.slope(-20),
    "hills": None,
}
STILL, LEVEL = 0.15, 0.02  # metres a second; metres
BETWEEN = 3  # samples a frame


def add_mesh(triangles: np.ndarray, name: str = "Ground") -> Any:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(triangles.reshape(-1, 3).tolist(), [], np.arange(3 * len(triangles)).reshape(-1, 3).tolist())
    bpy.context.scene.collection.objects.link(item := bpy.data.objects.new(name, mesh))
    return item


def ground_heights(ground: Any, points: np.ndarray) -> np.ndarray:
    tree = BVHTree.FromObject(ground, bpy.context.evaluated_depsgraph_get())
    top = points[..., 2].max() + np.ptp(points) + 1
    hits = [tree.ray_cast((x, y, top), (0, 0, -1))[0] for x, y, _ in points.reshape(-1, 3).tolist()]
    return np.reshape([hit.z if hit else 0.0 for hit in hits], points.shape[:-1])


class Played:
    """The body as Blender evaluates it, between the frames too."""

    def __init__(self, armature: Any) -> None:
        from poise.addon.scene.rig import Rig
        from poise.model_server.motion.contacts import sole_points

        rig, scene = Rig.of(armature), bpy.context.scene
        self.fine = rig.read(np.arange(scene.frame_start * BETWEEN, scene.frame_end * BETWEEN + 1) / BETWEEN).motion
        self.motion, self.body = self.fine[::BETWEEN], rig.body
        self.fine_soles = sole_points(rig.body, self.fine)
        self.soles = self.fine_soles[::BETWEEN]

    def planted(self) -> np.ndarray:
        """(frames, foot) in a motion on level ground."""
        speeds = np.linalg.norm(np.gradient(self.soles, self.motion.times, axis=0), axis=-1)
        heights = self.soles[..., 2]
        still = (speeds < STILL) & (heights == heights.min(axis=2, keepdims=True))
        return (still & (np.abs(heights - np.median(heights[still])) < LEVEL)).any(axis=2)

    def slide(self, planted: np.ndarray) -> float:
        """The mean speed, over planted frames, of the heel or the ball: whichever the foot turns about."""
        moves = np.linalg.norm(np.diff(self.soles, axis=0), axis=-1).min(axis=2)
        return moves[planted[1:] & planted[:-1]].mean() * self.motion.fps

    def roughness(self) -> tuple[float, float]:
        """The largest change of a knee's bend in one frame, in degrees a second, and the hips' largest acceleration."""
        joints = self.motion.positions[:, [(leg.upper, leg.middle, leg.end) for leg in self.body.legs]]
        thigh, shin = np.moveaxis(np.diff(joints, axis=2), 2, 0)
        bends = np.degrees(np.arctan2(np.linalg.norm(np.cross(thigh, shin), axis=-1), (thigh * shin).sum(-1)))
        fps = self.motion.fps
        return np.abs(np.diff(bends, axis=0)).max() * fps, np.abs(np.diff(self.motion.root[:, 2], 2)).max() * fps**2


def measure(source: Played, result: Played, ground: Any) -> dict[str, float]:
    gaps = result.fine_soles[..., 2] - ground_heights(ground, result.fine_soles)
    planted = source.planted()
    return {
        "planted cm": 100 * np.abs(gaps[::BETWEEN].min(axis=2))[planted].max(),
        "inside cm": 100 * max(-gaps.min(), 0),
        "slide cm/s": 100 * result.slide(planted),
        "was": 100 * source.slide(planted),
        **dict(zip(("knee deg/s", "hips m/s2"), result.roughness(), strict=True)),
        **dict(zip(("knee was", "hips was"), source.roughness(), strict=True)),
    }


def run(poise: Any, walk: str, arguments: Any) -> dict[str, dict[str, float]]:
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = add_armature(walk)
    first, last = armature.animation_data.action.frame_range
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = int(first), int(last)
    if arguments.target:
        poise.retarget(armature, armature := add_armature(arguments.target))
    source, figures, rows = Played(armature), {}, []
    start, way = source.motion.root[0], source.motion.root - source.motion.root[0]
    toward = start + way[np.linalg.norm(way, axis=1).argmax()]
    for name, corners in GROUNDS.items():
        ground = add_mesh(sets.hills(start) if corners is None else sets.profile(corners, start, toward))
        began = time.process_time()
        notes = poise.adapt_to_ground(armature, ground, highest_step=arguments.highest_step).notes
        seconds, result = time.process_time() - began, Played(armature)
        figures[name] = measure(source, result, ground) | {"seconds": seconds}
        print(*(f"{Path(walk).stem}, {name}: {note}\n" for note in notes), end="")
        line = np.linspace(start, toward, 400)
        line[:, 2] = ground_heights(ground, line)
        rows.append(Row.of(name, result.motion, floor=None, segments=np.stack([line[:-1], line[1:]], axis=1)))
    if arguments.sheets:
        view = np.degrees(np.arctan2(*(toward - start)[1::-1])), 0
        draw_sheet(arguments.sheets / f"{Path(walk).stem}.png", rows, view=view, columns=14, height=420, overlay=True)
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("walks", nargs="+", help="BVH files in centimetres")
    parser.add_argument("--target", help='a glTF or FBX file, or "rigify", to retarget the walks to first')
    parser.add_argument("--highest-step", type=float)
    parser.add_argument("--sheets", type=Path, help="a folder for contact sheets")
    arguments, poise = parser.parse_args(), load_poise()
    results = [run(poise, walk, arguments) for walk in arguments.walks]
    columns = list(results[0]["hills"])
    print(f"{'worst of ' + str(len(results)):12}", *(f"{column:>11}" for column in columns))
    for name in GROUNDS:
        print(f"{name:12}", *(f"{max(one[name][column] for one in results):11.2f}" for column in columns))
    return int(any(row["planted cm"] > 1 for one in results for row in one.values()))


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # bpy 4.5 hangs at exit once Rigify has registered its classes
