"""The ragdoll's figures, measured on the mannequin as Blender plays it, and pictures of its shots.

    python benchmarks/ragdoll.py [SHOT ...] [--pictures FOLDER] [--run CLIP.bvh] [--rigs FILE ...]

It needs bpy, scipy, mujoco and pytest, and Pillow for the pictures. Times are the processor's, for the whole call:
reading, simulating 5 s, and fitting and writing the keys. The exit status is 1 if a limp fall misses a target.
"""

import argparse
import os
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path[:0] = [str(ROOT / "tests"), str(ROOT)]

import bpy  # noqa: E402
import conftest  # noqa: E402, F401  (makes the checkout importable)
import numpy as np  # noqa: E402
import poise  # noqa: E402
import ragdoll_shots as shots  # noqa: E402
from poise.addon.scene.rig import Rig  # noqa: E402

AT_REST, MOST_DEPTH, MOST_EXCESS = 0.02, 0.02, 2.0  # m/s, m, degrees
# Each shot's first and last frame to draw.
SHOWN = {"limp": (0, 44), "run": (10, 54), "hit": (4, 26), "knockdown": (4, 48), "stairs": (0, 55), "blend": (84, 120)}


def stage(name: str, clip: str | None) -> tuple[bpy.types.Object, dict]:
    """The character with its keys, and the ragdoll's arguments."""
    armature = shots.mannequin()
    if name == "run" and clip:
        bpy.ops.import_anim.bvh(filepath=clip, global_scale=0.01, frame_start=0, use_fps_scale=True)
        poise.retarget(bpy.context.object, armature)
    elif name == "run":
        shots.key_run(armature)
    else:
        shots.key(armature, 0)
    if name == "stairs":
        return armature, {"colliders": shots.add_stairs(), "hits": {"direction": "forward"}}
    return armature, {
        "limp": {},
        "run": {"start": 14},
        "hit": {"muscle": 0.5, "hits": {"frame": 6, "direction": (0.4, 1, 0), "strength": 3}},
        "knockdown": {"muscle": 0.3, "hits": {"frame": 6, "direction": (0.2, 1, 0), "strength": 6}},
        "blend": {"blend_out": 36},
    }[name]


def measure(name: str, armature: bpy.types.Object, options: dict) -> bool:
    began = time.process_time()
    outcome = poise.ragdoll(armature, **options)
    seconds = time.process_time() - began
    frames = range(options.get("start", 0), bpy.context.scene.frame_end + 1)
    motion, points = shots.played(armature, frames), shots.skin(armature, frames[6:])
    moving = np.flatnonzero(shots.speeds(motion) > AT_REST)
    rest = (moving.max(initial=-1) + 1) / motion.fps
    level = -shots.RISE * shots.STEPS if name == "stairs" else 0.0
    depth = max(level - points[..., 2].min(), shots.depth_in_stairs(points) if name == "stairs" else -np.inf)
    excess = shots.past_limits(Rig.of(armature).body, motion[12:]).max()
    print(
        f"{name:10} {seconds:6.2f} {rest:9.2f} {100 * depth:10.2f} {excess:12.2f} {outcome.generated:6}", *outcome.notes
    )
    is_limp = name in ("limp", "run", "stairs")
    return not is_limp or (
        seconds < 5 and moving.max() < len(motion) - 2 and depth < MOST_DEPTH and excess < MOST_EXCESS
    )


def compare_rates() -> None:
    falls = []
    for fps in (24, 30, 60, 120):
        shots.key_run(armature := shots.mannequin(fps))
        poise.ragdoll(armature, fps / 2)
        falls.append(shots.played(armature, np.arange(31) * fps / 6).positions)
    apart = 1000 * np.linalg.norm(np.subtract(falls, falls[0]), axis=-1).max()
    print(f"A fall from a run at 24, 30, 60 and 120 fps: joints at most {apart:.1f} mm apart")


def draw(name: str, armature: bpy.types.Object, options: dict, folder: Path) -> None:
    from contact_sheet import Row, draw_sheet

    from tooling.demo.pictures import sheet_of
    from tooling.demo.studio import Studio

    frames = np.linspace(*SHOWN[name], 12).round().astype(int).tolist()
    draw_sheet(folder / f"{name}-sticks.png", [Row.of(name, shots.played(armature, frames))], follow=True)
    studio = Studio(armature, frames, turn=-62, size=(300, 260))
    studio.floor = 0.0
    if stairs := options.get("colliders"):
        studio.members.append(stairs)
        studio.floor = -shots.RISE * shots.STEPS
        studio.low[2], studio.high[2] = 0, studio.height
        studio.path[:, 2] = shots.played(armature, frames).root[:, 2]
    sheet_of(studio, columns=6).save(folder / f"{name}.png")


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shots", nargs="*", metavar="SHOT", help=f"any of {', '.join(SHOWN)}; all by default")
    parser.add_argument("--pictures", type=Path, metavar="FOLDER", help="write contact sheets there")
    parser.add_argument("--run", metavar="CLIP.bvh", help="a run in centimetres, in place of the keyed one")
    parser.add_argument("--rigs", nargs="+", default=[], metavar="FILE", help="drop these skinned characters instead")
    arguments = parser.parse_args()
    if unknown := set(arguments.shots) - set(SHOWN):
        parser.error(f"there is no shot {unknown.pop()!r}")
    print("shot      time, s  rest at, s  depth, cm  past limits  keys")
    passed = True
    for file in map(Path, arguments.rigs):
        shots.key(armature := shots.open_rig(file), 0)
        measure(file.stem[:10], armature, {})
    for name in arguments.shots or (() if arguments.rigs else SHOWN):
        armature, options = stage(name, arguments.run)
        passed &= bool(measure(name, armature, options))
        if arguments.pictures:
            draw(name, armature, options, arguments.pictures)
    if not (arguments.shots or arguments.rigs):
        compare_rates()
    return passed


if __name__ == "__main__":
    status = int(not main())
    sys.stdout.flush()
    os._exit(status)  # bpy 4.5 may hang at exit
