"""How much planted paws slide after retargeting between quadrupeds, in leg lengths a second.

    python benchmarks/creature_retarget.py [--source quaternius/Wolf] [--targets NAME...] [--sheets FOLDER]

It needs bpy, scipy and ../shared. The source plays its own walk and gallop in place, and a turn that Inbetween makes.
Slide is measured on what Blender plays, against the moving ground, on the frames where the source's paw is planted.
Off is how far those paws are from the floor, in leg lengths.
"""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from creature_inbetween import TRAVELS, creature_rigs
from creature_sheets import SHOTS, STAND, Shot, blocked, render_sheet
from retarget_slide import ROOT, add_armature, load_poise

TARGETS = [
    "mesh2motion/horse-animations",
    "quaternius/Stag",
    "quaternius/Stegosaurus",
    "quaternius_farm/Pug",
    "khronos_fox/Fox",
]


def measured(armature: Any, frames: np.ndarray, floor: float, planted: np.ndarray, ground: np.ndarray) -> list[float]:
    from poise.addon.scene.rig import Rig
    from poise.model_server.creatures.gait.paws import paw_points

    rig = Rig.of(armature)
    motion = rig.read(frames).motion
    points = (paw_points(rig.creature, motion) - (0, 0, floor)) / rig.creature.leg_length
    speeds = np.linalg.norm((np.diff(points, axis=0) * motion.fps + ground)[..., :2], axis=2)
    return [speeds[planted[1:] & planted[:-1]].mean(), np.abs(points[planted, 2]).mean()]


def compared(poise: Any, source_path: Path, target_path: Path, sheets: Path | None) -> dict[str, list[float]]:
    from poise.addon.scene.rig import Rig
    from poise.model_server.creatures.gait.paws import ground_velocity, planted_paws
    from poise.model_server.motion.contacts import find_floor

    source = creature_rigs.load(source_path)
    actions = {name: action for name, action in creature_rigs.clips(source).items() if TRAVELS.fullmatch(name)}
    bpy.data.batch_remove([one for one in bpy.data.objects if one.type == "MESH"])
    target, rows = add_armature(str(target_path)), {}
    target.animation_data_clear()
    creature_rigs.play(target, None)
    rest = Rig.of(target).read(None)
    floor = find_floor(Rig.of(target).creature, rest.motion, rest.floor)
    for name, action in (*actions.items(), ("turn", None)):
        if action is None:
            blocked(source, SHOTS[name])
            poise.inbetween(source, *source.animation_data.action.frame_range)
        frames = creature_rigs.play(source, action or source.animation_data.action)
        creature, sample = Rig.of(source).creature, Rig.of(source).read(frames)
        ground = ground_velocity(creature, sample.motion)
        planted, ground = planted_paws(creature, sample.motion, sample.floor, ground), ground / creature.leg_length
        rows[name] = measured(source, frames, sample.floor, planted, ground)
        for plant_feet in (False, True):
            poise.retarget(source, target, plant_feet=plant_feet)
            rows[name] += measured(target, frames, floor, planted, ground)
        if sheets:
            shot = Shot([STAND], (int(frames[0]), max(len(frames) // 12, 1)))
            render_sheet(target, shot, name, sheets / f"{target_path.stem}-{name}.png")
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared")
    parser.add_argument("--source", default="quaternius/Wolf")
    parser.add_argument("--targets", nargs="+", default=TARGETS)
    parser.add_argument("--sheets", type=lambda name: Path(name).resolve(), help="an existing folder for renders")
    arguments, poise = parser.parse_args(), load_poise()
    paths = creature_rigs.shared_creatures(arguments.shared)
    results = {
        name: compared(poise, paths[arguments.source], paths[name], arguments.sheets) for name in arguments.targets
    }
    print(f"{'slide and off':40} {'source':>13} {'not planted':>13} {'planted':>13}")
    for name, rows in results.items():
        for clip, values in rows.items():
            print(f"{name:30} {clip:9}", *(f"{value:6.3f}" for value in values))


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # bpy 4.5 hangs at exit while any class is registered
