"""Physics, secondary motion and the ragdoll on other people's creatures, with no set-up, as Blender plays them.

    python benchmarks/creature_dynamics.py [jump] [flying] [all] [--only WORD ...] [--pictures FOLDER]

`jump` spoils a horse's jump, and also judges the result by the volume of its deformed skin, which the solver never
sees. It runs with the masses from the skeleton, the default, and then with those from the mesh.
`flying` runs physics on every clip of flying or swimming. `all` runs the three tools on every creature in ../shared.
It needs bpy, scipy, mujoco and pytest, and Pillow for the pictures. The exit status is 1 if a figure is over its limit.
"""

import argparse
import os
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
sys.path[:0] = [str(ROOT / "tests"), str(ROOT)]

import bpy  # noqa: E402
import conftest  # noqa: E402  (makes the checkout importable)
import creature_rigs as rigs  # noqa: E402
import creature_shots as shots  # noqa: E402
import numpy as np  # noqa: E402
import poise  # noqa: E402
from physics_shots import pitch  # noqa: E402
from poise.addon.scene.mass import mass_of  # noqa: E402
from poise.addon.scene.rig import Rig  # noqa: E402
from poise.addon.scene.weighing import analyse_frames  # noqa: E402
from poise.model_server.motion.contacts import sole_points  # noqa: E402
from ragdoll_shots import skin  # noqa: E402

PARTS = ("jump", "flying", "all")
PREFERRED, AFLOAT = ("jump", "gallop|run", "walk", "fl[ay]|swim|winding", "."), "fly|flap|glide|swim"
# In leg lengths and seconds.
MOST_STRAY, MOST_SLIP, MOST_DROP, AT_REST, FALL = 0.02, 0.02, 0.02, 0.05, 3.5


def skin_centres(armature: Any, frames: range) -> np.ndarray:
    """(frames, 3) the middle of the volume that the skin encloses."""
    meshes = [item for item in bpy.context.scene.objects if item.type == "MESH" and item.find_armature() == armature]
    starts = np.cumsum([0, *(len(mesh.data.vertices) for mesh in meshes)])
    faces = [[face.vertices[:] for face in mesh.data.loop_triangles] for mesh in meshes]
    points = skin(armature, frames)
    middles = points.mean(axis=1)
    corners = (points - middles[:, None])[:, np.concatenate([one + at for one, at in zip(faces, starts, strict=False)])]
    volumes = np.linalg.det(corners)
    return middles + np.einsum("ft,ftcx->fx", volumes, corners) / volumes.sum(axis=1, keepdims=True) / 4


def longest_flight(armature: Any) -> Any:
    scene = bpy.context.scene
    flights = analyse_frames(Rig.of(armature), scene.frame_start, scene.frame_end).flights
    return max(flights, key=lambda flight: flight.steps, default=None)


def slip(body: Any, before: Any, after: Any) -> float:
    """How far a paw that stood on the lowest level has moved, in leg lengths."""
    if not body.legs:
        return 0.0
    heights = sole_points(body, before)[..., 2].min(axis=2) / body.leg_length
    stands = heights < np.percentile(heights.min(axis=1), 30) + 0.005
    moves = np.linalg.norm(after.positions - before.positions, axis=2)[:, body.feet]
    return float(moves[stands].max() / body.leg_length)


def spoiled_horse(paths: dict[str, Path]) -> Any:
    """Its jump takes half as long again, hangs at the top, swerves and wobbles."""
    armature = rigs.load(paths["quaternius/Horse"])
    rigs.play(armature, rigs.clips(armature)["Jump_toIdle"])
    motion, flight, leg = shots.played(armature), longest_flight(armature), Rig.of(armature).anatomy.leg_length
    more, ends = flight.steps // 2, np.array([0, flight.first, flight.last, len(motion) - 1])
    frames, later = np.arange(len(motion) + more), ends + np.array([0, 0, more, more])
    motion = replace(motion.resampled(np.interp(frames, later, motion.times[ends])), times=frames / shots.FPS)
    turn = 2 * np.pi * np.interp(frames, later[1:3], (0, 1))
    arch, local = (1 - np.cos(turn)) / 2, motion.local.copy()
    local[:, 0] = pitch(15 * arch * np.sin(turn)) @ local[:, 0]
    root = motion.root + leg * np.c_[0.2 * arch, 0.15 * arch * np.sin(turn), -0.2 * arch**3]
    return shots.key_motion(armature, replace(motion, root=root, local=local), {*frames[::2].tolist(), *later.tolist()})


def crude_horse(paths: dict[str, Path]) -> Any:
    """Nine poses, with Blender's Bezier curves between them."""
    armature = rigs.load(paths["mesh2motion/horse-animations"])
    rigs.play(armature, None)
    return shots.keyed_leap(armature)


def jump(paths: dict[str, Path], folder: Path | None) -> bool:
    passed = True
    for make in (spoiled_horse, crude_horse):
        armature = make(paths)
        rig, flight, rows = Rig.of(armature), longest_flight(armature), []
        frames, leg = range(flight.start, flight.stop), rig.anatomy.leg_length
        poise.weigh(armature, "MESH")
        by_skin, before = mass_of(rig), shots.played(armature)
        poise.weigh(armature, "SKELETON")
        studio = studio_for(armature, flight.first - 6, flight.last + 8, -90) if folder else None
        for stage in ("keyed", "skeleton", "mesh"):
            if stage != "keyed":
                poise.weigh(armature, stage.upper())
                poise.physics(armature)
            motion, stray = shots.played(armature), shots.off_free_fall(skin_centres(armature, frames))
            own, other = (100 * shots.momentum_spread(mass, motion[list(frames)]) for mass in (mass_of(rig), by_skin))
            by_mass = shots.off_free_fall(mass_of(rig).centre(motion[list(frames)]))
            moved = slip(rig.anatomy, before, motion)
            print(
                f"{make.__name__} {stage}: off free fall {100 * by_mass:.2f} cm, by the skin {100 * stray:.1f}; "
                f"spread of momentum {own:.0f}%, by the skin {other:.0f}%; paws moved {moved:.3f} legs"
            )
            rows += studio.render() if studio else []
            passed &= stage == "keyed" or (by_mass < MOST_STRAY * leg and moved < MOST_SLIP)
        if folder:
            save(rows, folder / f"{make.__name__}.png")
    return passed


def flying(paths: dict[str, Path]) -> bool:
    moves = []
    for name, path in paths.items():
        if not re.search("bird|dragon|kaiju|shark|Eagle|Wasp", name):
            continue
        armature = rigs.load(path)
        for clip, action in rigs.clips(armature).items():
            if re.search(AFLOAT, clip, re.IGNORECASE):
                rigs.play(armature, action)
                before = shots.played(armature)
                poise.physics(armature)
                move = np.linalg.norm(shots.played(armature).positions - before.positions, axis=2).max()
                moves.append(move / Rig.of(armature).anatomy.leg_length)
                print(f"{name:32} {clip:16} moved by {moves[-1]:.3f} legs")
    return max(moves, default=0) < MOST_DROP


def with_a_clip(armature: Any) -> str:
    found = {name: action for name, action in rigs.clips(armature).items() if np.ptp(action.frame_range) > 8}
    for name in (name for words in PREFERRED for name in found if re.search(words, name, re.IGNORECASE)):
        rigs.play(armature, found[name])
        return name
    rigs.play(armature, None)
    shots.keyed_leap(armature)
    return "(keyed leap)"


def three_tools(name: str, armature: Any, folder: Path | None) -> bool:
    clip, scene, body = with_a_clip(armature), bpy.context.scene, Rig.of(armature).anatomy
    before, leg, fps = shots.played(armature), body.leg_length, scene.render.fps
    poise.physics(armature)
    after, flight, stray = shots.played(armature), longest_flight(armature), 0.0
    if flight and flight.is_whole and flight.steps > 4:
        centres = mass_of(Rig.of(armature)).centre(after)[flight.start : flight.stop]
        stray = shots.off_free_fall(centres, fps) / leg
    if chains := poise.find_chains(armature):
        poise.secondary_motion(armature)
    poise.revert(armature)

    # Many are modelled several times their real size, and would fall slowly.
    poise.weigh(armature, life_size=True)
    start = scene.frame_start + 2
    scene.frame_end = start + round(FALL * fps)
    poise.ragdoll(armature, start, floor=(floor := float(_lowest_skin(armature, [start], before))))
    speeds = np.linalg.norm(np.diff(shots.played(armature).positions, axis=0), axis=2).max(axis=1) * fps / leg
    rest = np.flatnonzero(speeds > AT_REST).max(initial=0) / fps
    depth = (floor - _lowest_skin(armature, range(start + fps // 2, scene.frame_end, fps // 4), before)) / leg
    moved = slip(body, before, after)
    print(f"{name:32} {clip[-16:]:16} {stray:6.3f} {moved:6.3f} {len(chains):6} {rest:7.1f} {depth:6.3f}", flush=True)
    if folder:
        studio = studio_for(armature, start, start + 1.5 * fps, -50)
        studio.floor = floor
        save(studio.render(), folder / f"ragdoll-{name.replace('/', '-')}.png")
    return stray < MOST_STRAY


def _lowest_skin(armature: Any, frames: Any, keyed: Any) -> float:
    has_skin = any(item.type == "MESH" and item.find_armature() == armature for item in bpy.context.scene.objects)
    return (
        skin(armature, frames)[..., 2].min() if has_skin else sole_points(Rig.of(armature).anatomy, keyed)[..., 2].min()
    )


def studio_for(armature: Any, first: float, last: float, turn: float) -> Any:
    from tooling.demo.studio import Studio

    studio = Studio(armature, np.linspace(first, last, 8).round().astype(int).tolist(), turn=turn, size=(200, 200))
    studio.floor = float(studio.low[2])
    return studio


def save(pictures: list[Any], path: Path) -> None:
    from PIL import Image

    cells = np.array(pictures).reshape(-1, 8, 200, 200, 3)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(cells.swapaxes(1, 2).reshape(-1, 8 * 200, 3)).save(path)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; each by default")
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD", help="creatures whose name has one")
    parser.add_argument("--pictures", type=Path, metavar="FOLDER", help="write contact sheets there")
    arguments, paths, passed = parser.parse_args(), rigs.shared_creatures(conftest.SHARED), True
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")
    if not paths:
        parser.error("there are no creatures in ../shared")
    parts = arguments.parts or PARTS
    chosen = {name: path for name, path in paths.items() if any(word in name for word in arguments.only)}
    passed &= "jump" not in parts or jump(paths, arguments.pictures)
    passed &= "flying" not in parts or flying(chosen)
    if "all" in parts:
        print("In leg lengths: off free fall and paws moved, after physics; the skin's depth in the floor, in a fall")
        print(f"{'creature':32} {'clip':16}  stray   paws chains rest, s  depth")
        failed = 0
        for name, path in chosen.items():
            try:
                failed += not three_tools(name, rigs.load(path), arguments.pictures)
            except poise.PoiseError as refusal:
                print(f"{name:32} refused: {refusal}")
                failed += 1
        print(f"{failed} of {len(chosen)} creatures fail")
        passed &= not failed
    return passed


if __name__ == "__main__":
    status = int(not main())
    sys.stdout.flush()
    os._exit(status)  # bpy 4.5 may hang at exit
