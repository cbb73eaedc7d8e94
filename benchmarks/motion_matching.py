"""Motion matching on long locomotion takes: a figure of eight, and the search in an hour of motion.

    python benchmarks/motion_matching.py CLIPS/o3de [--speeds 1.2 3] [--hour CLIPS] [--sheets FOLDER]

It needs bpy and scipy. The eight is measured on what Blender plays. A jolt is the change of a joint's acceleration from
one frame to the next. The hour is the takes, and then other clips of CLIPS at their frame rate, with mirror images.
The exit status is 1 if a target is missed.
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
from retarget_slide import load_poise
from scipy.spatial import cKDTree

FPS = 30
ASTRAY = 0.15  # metres
STILL_HEIGHT = 0.02  # metres above a toe's usual level


def eight(width: float = 12.0, points: int = 400) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, points)
    return width / 2 * np.c_[np.sin(angles), np.sin(2 * angles) / 2, 0 * angles]


def add_curve(points: np.ndarray) -> Any:
    data = bpy.data.curves.new("Path", "CURVE")
    spline = data.splines.new("POLY")
    spline.points.add(len(points) - 1)
    spline.points.foreach_set("co", np.c_[points, np.ones(len(points))].ravel())
    bpy.context.scene.collection.objects.link(curve := bpy.data.objects.new("Path", data))
    return curve


def import_takes(files: list[Path]) -> tuple[Any, list[Any]]:
    """One armature, and every take as an action for it."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps, armatures = FPS, []
    for file in files:
        bpy.ops.import_anim.bvh(filepath=str(file), global_scale=0.01)
        armatures.append(bpy.context.object)
    actions = [one.animation_data.action for one in armatures]
    for action in actions:
        action.use_fake_user = True
    bpy.data.batch_remove(armatures[1:])
    return armatures[0], actions


def jolts(positions: np.ndarray) -> np.ndarray:
    """(frames - 3,) the hardest of any joint, in metres a second cubed."""
    return np.linalg.norm(np.diff(positions, 3, axis=0), axis=-1).max(axis=1) * FPS**3


def slide(motion: Any) -> float:
    """The mean speed of the slower toe, while one is down, in metres a second."""
    toes = motion.positions[:, [motion.skeleton.index[f"toe.{side}"] for side in "LR"]]
    down = toes[..., 2] < np.quantile(toes[..., 2], 0.25, axis=0) + STILL_HEIGHT
    speeds = np.where(down[1:] & down[:-1], np.linalg.norm(np.diff(toes[..., :2], axis=0), axis=-1) * FPS, np.inf)
    return float(speeds.min(axis=1)[np.isfinite(speeds).any(axis=1)].mean())


def follow_eight(poise: Any, armature: Any, actions: list[Any], speeds: list[float], sheets: Path | None) -> bool:
    from poise.addon.scene.rig import Rig

    rig, data, own = Rig.of(armature), armature.animation_data, {}
    for action in actions:
        data.action, data.action_slot = action, action.slots[0]
        own[action.name] = rig.read(np.arange(*action.frame_range)).motion
    theirs = np.concatenate([jolts(motion.positions) for motion in own.values()])
    print(f"The library: {len(theirs) / FPS / 60:.0f} minutes; jolts {_spread(theirs)}")
    curve, line, passed = add_curve(eight()), eight(points=20_000)[:, :2], True
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 1, 30
    for speed in speeds:
        began = time.process_time()
        outcome = poise.match(armature, actions, curve, speed=speed)
        seconds, (first, last) = time.process_time() - began, data.action.frame_range
        motion = Rig.of(armature).read(np.arange(first, last + 1)).motion
        off, ours = cKDTree(line).query(motion.root[:, :2])[0], jolts(motion.positions)
        missed = cKDTree(motion.root[:, :2]).query(line)[0].max()
        like = [one for one in own.values() if len(_at_speed(one, speed)) > 2 * FPS]
        alike = np.concatenate([jolts(one.positions)[_at_speed(one, speed)] for one in like])
        print(
            f"At {speed:g} m/s, {len(motion)} frames in {seconds:.1f} s of CPU, {outcome.generated:,} keys\n"
            f"  hips off the path {100 * off.mean():.1f} cm on average, {100 * off.max():.1f} at most; "
            f"no part of it farther than {100 * missed:.1f} cm from them\n"
            f"  jolts {_spread(ours)}; the library's near this speed {_spread(alike)}\n"
            f"  standing toe {100 * slide(motion):.1f} cm/s; the library's "
            f"{100 * np.median([slide(one) for one in like]):.1f}"
        )
        passed &= off.mean() < ASTRAY and ours.max() <= theirs.max()
        if sheets:
            _draw(sheets / f"eight-{speed:g}", motion)
        poise.revert(armature)
    return passed


def _at_speed(motion: Any, speed: float) -> np.ndarray:
    speeds = np.linalg.norm(motion.root[FPS:, :2] - motion.root[:-FPS, :2], axis=1)
    return np.flatnonzero(np.abs(speeds / speed - 1) < 0.25) + FPS // 2


def _spread(values: np.ndarray) -> str:
    return f"median {np.median(values):.0f}, 99th percentile {np.quantile(values, 0.99):.0f}, most {values.max():.0f}"


def _draw(stem: Path, motion: Any) -> None:
    points = eight(points=120)
    above = Row.of("From above", motion, floor=None, traces=["hips"], segments=np.stack([points[:-1], points[1:]], 1))
    draw_sheet(f"{stem}-top.png", [above], view="top", columns=50, height=700, overlay=True)
    starts = np.linspace(0, len(motion) - 48, 6).astype(int)
    rows = [Row.of(f"From frame {start}", motion[start : start + 48]) for start in starts]
    draw_sheet(f"{stem}.png", rows, view="quarter", columns=16, height=170, follow=True)


def search_an_hour(folder: Path, first: Path) -> bool:
    from poise.model_server.matching.ground import flat
    from poise.model_server.matching.order import Order
    from poise.model_server.matching.perform import perform
    from poise.model_server.matching.tags import Choice
    from poise.model_server.steps import finish

    library, searches = _an_hour(folder, first), []
    for speed in (0.9, 1.4, 2.2, 3.2):  # the clips are in centimetres
        frames = round((37 / speed + 2) * FPS)
        searches += finish(perform(library, Order(frames, 100 * flat(eight()), speeds={0: 100 * speed}))).run.searches
    repertoire = library.repertoire(Choice())
    points = repertoire.points.astype(np.float32)
    norms = (points * points).sum(axis=1)

    def timed(search: Any) -> tuple[list[Any], float]:
        began = time.process_time()
        return [search(*one) for one in searches], 1000 * (time.process_time() - began) / len(searches)

    scanned, scan = timed(lambda query, _: int((norms - 2 * (points @ query.astype(np.float32))).argmin()))
    _, bounded = timed(lambda query, below: repertoire.index.nearest(query, 1, below))
    found, free = timed(lambda query, _: repertoire.index.nearest(query))
    least = [np.square(points[row] - query).sum() for row, (query, _) in zip(scanned, searches, strict=True)]
    is_exact = np.allclose([costs[0] for _, costs in found], least, rtol=1e-3, atol=1e-3)
    print(
        f"An hour, mirrored too: {len(points):,} frames of {points.shape[1]} features, {len(searches)} searches\n"
        f"  a scan {scan:.2f} ms; the index {bounded:.3f} ms ({bounded / scan:.3f} of it), or {free:.3f} ms with no "
        f"cost to beat; {'the same' if is_exact else 'OTHER'} frames"
    )
    return is_exact and (bounded < scan / 10 or bounded < 1)


def _an_hour(folder: Path, first: Path) -> Any:
    """Each clip's rotations on the first one's body, with its travel to scale."""
    from poise.model_server.matching.clips import Take
    from poise.model_server.matching.library import Collector
    from poise.model_server.matching.mover import Mover
    from poise.model_server.rigs.retarget import retarget_motion
    from poise.model_server.steps import finish
    from poise.model_server.training.clips import read_clip, read_listings

    listings = [one for one in read_listings(folder) if one.fps == FPS]
    listings.sort(key=lambda one: one.path.parent.resolve() != first.resolve())
    mover, seconds = Mover(read_clip(listings[0])[0]), 0.0
    collector = Collector(mover, FPS, mover.partners)
    for listing in listings:
        motion = retarget_motion(*read_clip(listing), mover.body, keep_feet=False)
        finish(collector.add(Take(listing.path.stem, motion)))
        if (seconds := seconds + len(motion) / FPS) >= 3600:
            return collector.library()
    sys.exit(f"The clips at {FPS} fps last only {seconds / 60:.0f} minutes.")


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("takes", type=Path, help="a folder of BVH files of one skeleton, in centimetres, at 30 fps")
    parser.add_argument("--speeds", type=float, nargs="*", default=[1.2, 3.0])
    parser.add_argument("--hour", type=Path, help="a folder of BVH files with a clips.csv")
    parser.add_argument("--sheets", type=Path)
    options, poise = parser.parse_args(), load_poise()
    takes, passed = sorted(options.takes.glob("*.bvh")), True
    if options.speeds:
        passed &= follow_eight(poise, *import_takes(takes), options.speeds, options.sheets)
    if options.hour:
        passed &= search_an_hour(options.hour, options.takes)
    return passed


if __name__ == "__main__":
    status = 0 if main() else 1
    sys.stdout.flush()
    os._exit(status)
