"""Inbetweening on every creature in ../shared, beside Blender's Bezier curves on the same few keys.

    python benchmarks/creature_inbetween.py [--split held-out | tuning | all] [--most 4] [--only NAME...]

It needs bpy and scipy. Each clip keeps a pose every 0.25, 0.5 and 1 s, and the rest is filled in. A cycle in place is
first repeated and carried forward at the speed of its paws. All is measured on what Blender plays, in leg lengths:

slide  the speed of each paw over the ground, on the frames where the animator's paw is planted
skate  the speed of each paw on the frames where it touches the floor in the result itself
error  the mean distance of the joints from the animator's

The exit status is 1 if a creature fails, a key moves, or the held-out slide is over a third of Bezier's.
"""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from retarget_slide import ROOT, load_poise

sys.path.append(str(ROOT / "tests"))
import creature_rigs

# The species whose clips the rules were tuned on, or looked at. A bull has the cow's.
TUNING = re.compile("wolf|fox|horse|cow|bull|spider|trex|snake|shark|bird|dragon|eagle|wasp", re.IGNORECASE)
TRAVELS = re.compile("walk|run|gallop|trot|sneak", re.IGNORECASE)
SPACINGS, SHORTEST_WALK, LONGEST_CLIP = (0.25, 0.5, 1.0), 3.0, 3.0  # seconds
TOUCHING, KEY_TOLERANCE = 0.02, 1e-3  # leg lengths
METHODS = ("Animator", "Bezier", "Poise")


def keyed(armature: Any, frames: np.ndarray, channels: dict[tuple[str, int], np.ndarray]) -> None:
    """Play a new action that has just these keys, with Blender's usual handles."""
    data = armature.animation_data_create()
    data.action = action = bpy.data.actions.new("Keys")
    data.action_slot = slot = action.slots.new("OBJECT", armature.name)
    curves = action.layers.new("Keys").strips.new(type="KEYFRAME").channelbag(slot, ensure=True).fcurves
    for (path, index), values in channels.items():
        curve = curves.new(path, index=index)
        curve.keyframe_points.add(len(frames))
        curve.keyframe_points.foreach_set("co", np.c_[frames, values].astype(np.float32).ravel())
        curve.update()


def shots(armature: Any, most: int) -> Iterator[tuple[str, np.ndarray, dict[tuple[str, int], np.ndarray]]]:
    """Name, frames and dense channels of the walks and runs, and then of other clips, up to `most` in all."""
    from poise.addon.scene.rig import Rig
    from poise.model_server.creatures.gait.paws import ground_velocity

    home, fps = armature.matrix_basis.copy(), bpy.context.scene.render.fps
    actions = sorted(creature_rigs.clips(armature).items(), key=lambda item: (not TRAVELS.search(item[0]), item[0]))
    for name, action in [item for item in actions if np.ptp(item[1].frame_range) > 8][:most]:
        armature.matrix_basis = home
        frames, rig = creature_rigs.play(armature, action), Rig.of(armature)
        sample, velocity = rig.read(frames), np.zeros(3)
        rows = np.arange(min(len(frames), round(LONGEST_CLIP * fps) + 1))
        if TRAVELS.search(name) and (velocity := ground_velocity(rig.creature, sample.motion)).any():
            rows = np.arange(round(SHORTEST_WALK * fps) + 1) % (len(frames) - 1)
        channels = {channel: values[rows] for channel, values in sample.channels.items()}
        if armature.parent:
            velocity = np.array(armature.parent.matrix_world.inverted().to_3x3()) @ velocity
        for axis, speed in enumerate(velocity):
            channels["location", axis] = armature.location[axis] + speed * np.arange(len(rows)) / fps
        yield name + " (travels)" * bool(velocity.any()), 1.0 + np.arange(len(rows)), channels


def cases(armature: Any, most: int) -> Iterator[tuple[str, float, np.ndarray, dict[str, Any], float]]:
    """Name, spacing, the rows of the keys, the motion by the animator and by Bezier, and the floor.

    The armature plays those keys meanwhile.
    """
    from poise.addon.scene.rig import Rig
    from poise.model_server.motion.contacts import find_floor

    for name, frames, channels in shots(armature, most):
        keyed(armature, frames, channels)
        rig = Rig.of(armature)
        truth = rig.read(frames)
        floor = find_floor(rig.anatomy, truth.motion, truth.floor)
        for seconds in SPACINGS:
            if gaps := round(np.ptp(truth.motion.times) / seconds):
                keys = np.linspace(0, len(frames) - 1, gaps + 1).round().astype(int)
                keyed(armature, frames[keys], {channel: values[keys] for channel, values in channels.items()})
                yield name, seconds, keys, {"Animator": truth.motion, "Bezier": rig.read(frames).motion}, floor


def totals(creature: Any, motions: dict[str, Any], keys: np.ndarray, floor: float) -> np.ndarray:
    """(method, slide | skate | error, sum | count)."""
    from poise.model_server.creatures.gait.paws import paw_points, planted_paws

    truth, unit = motions["Animator"], creature.leg_length
    planted, between = planted_paws(creature, truth, floor), np.setdiff1d(np.arange(len(truth)), keys)
    levels = np.clip(paw_points(creature, truth)[..., 2].min(axis=0), floor, floor + 0.05 * unit)
    found = []
    for motion in (motions[method] for method in METHODS):
        points = paw_points(creature, motion)
        speeds = np.linalg.norm(np.diff(points[..., :2], axis=0), axis=2) * motion.fps / unit
        touches = points[..., 2] < levels + TOUCHING * unit
        errors = np.linalg.norm(motion.positions - truth.positions, axis=2)[between] / unit
        measures = speeds[planted[1:] & planted[:-1]], speeds[touches[1:] & touches[:-1]], errors.mean(axis=1)
        found.append([(values.sum(), len(values)) for values in measures])
    return np.array(found)


def line(name: str, sums: np.ndarray) -> str:
    (slide, skate, error) = (sums[..., 0] / np.maximum(sums[..., 1], 1)).T
    cells = (f"{a:6.3f} {b:6.3f} {c:6.3f} {c / max(b, 1e-9):5.2f}" for a, b, c in (slide, skate, error))
    return f"{name:34} " + " | ".join(cells)


def measured(poise: Any, path: Path, most: int) -> Iterator[tuple[str, float, np.ndarray]]:
    from poise.addon.scene.rig import Rig

    armature = creature_rigs.load(path)
    bpy.data.batch_remove([one for one in bpy.data.objects if one.type == "MESH" and not one.children])
    is_empty = True
    for name, seconds, keys, motions, floor in cases(armature, most):
        is_empty, frames, rig = False, 1.0 + np.arange(len(motions["Bezier"])), Rig.of(armature)
        poise.inbetween(armature, frames[0], frames[-1], ends="moving" if "(travels)" in name else "auto")
        motions["Poise"] = rig.read(frames).motion
        moved = np.abs(motions["Poise"].positions - motions["Bezier"].positions)[keys].max() / rig.anatomy.leg_length
        if moved > KEY_TOLERANCE:
            raise ValueError(f"{name}: a key moved by {moved:.4f} legs")
        yield name, seconds, totals(rig.creature, motions, keys, floor)
    if is_empty:  # it comes with no clips, so it walks from its rest pose
        creature_rigs.play(armature, None)
        unit, start = Rig.of(armature).anatomy.leg_length, np.array(armature.location)
        keyed(armature, np.array([1.0, 60]), {("location", 1): start[1] - (0, 2 * unit)})
        poise.inbetween(armature, 1, 60)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared")
    parser.add_argument("--split", choices=("held-out", "tuning", "all"), default="all")
    parser.add_argument("--most", type=int, default=4, help="clips of each creature, walks and runs first")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the creatures' names")
    arguments, poise = parser.parse_args(), load_poise()
    groups: dict[str, Any] = {}
    report, failures = [], 0
    for name, path in creature_rigs.shared_creatures(arguments.shared).items():
        split = "tuning" if TUNING.search(name) else "held-out"
        if arguments.split not in (split, "all") or not any(part in name for part in arguments.only):
            continue
        own = np.zeros((len(METHODS), 3, 2))
        try:
            for clip, seconds, sums in measured(poise, path, arguments.most):
                own += sums
                for group in ("", f", keys {seconds:g} s apart", ", travelling" if "(travels)" in clip else ", others"):
                    groups[split + group] = groups.get(split + group, 0) + sums
            report.append(line(name, own))
        except (poise.PoiseError, ValueError) as error:
            failures += 1
            report.append(f"{name:34} FAILED: {error}")
    print(f"{'':34} " + " | ".join(f"{name:6} Bezier  Poise ratio" for name in ("slide", "skate", "error")))
    print(*report, *(line(name, sums) for name, sums in sorted(groups.items())), sep="\n")
    print(f"{failures} of {len(report)} creatures failed. The first figure of each three is the animator's.")
    _, bezier, filled = groups.get("held-out", np.zeros((3, 1, 1)))[:, 0, 0]
    return int(failures > 0 or filled > bezier / 3)


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # bpy 4.5 hangs at exit while any class is registered
