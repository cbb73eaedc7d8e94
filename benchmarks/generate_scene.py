"""Generate as Blender plays it: keys, paths, feet and speed, on the Poise character. It needs bpy.

    python benchmarks/generate_scene.py [--sheets FOLDER]

Times are processor time. With --sheets it draws every style and ten prompts instead.
"""

import argparse
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from contact_sheet import Row, draw_sheet
from heavy_rig import seconds
from retarget_slide import load_poise

FRAMES, FPS, ON_FLOOR = 241, 24, 0.05
_TURN = np.linspace(0, 2 * np.pi, 200)
PATHS = {
    "line": np.array([(0, 0), (0, -1.0)]),
    "corner": np.array([(0, 0), (0, -0.5), (0.5, -0.5)]),
    "circle": np.c_[np.cos(_TURN), np.sin(_TURN)] / (2 * np.pi),
    "eight": np.c_[np.sin(_TURN), np.sin(2 * _TURN) / 2] / 6.1,
}
METRES = {"walk": 12, "run": 30, "old": 5, "drunk": 7, "sneaky": 6, "happy": 12, "zombie": 6, "crawl": 4}
PROMPTS = (
    "a tired old man shuffles along",
    "walk, then sit down",
    "sprint, then jump, then stand still",
    "throw punches like a boxer",
    "wave hello",
    "do a cartwheel",
    "sneak backwards",
    "march like a soldier",
    "pick something up, then carry it",
    "dance salsa",
)


def character(poise: Any, frames: int = FRAMES) -> Any:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end = FPS, 1, frames
    armature = poise.add_character()
    bpy.data.batch_remove(armature.children)
    return armature


def played(armature: Any, frames: Any) -> tuple[Any, Any]:
    from poise.addon.scene.rig import Rig

    rig = Rig.of(armature)
    return rig.body, rig.read(np.array(frames, dtype=float)).motion


def foot_speed(body: Any, motion: Any) -> float:
    from poise.model_server.motion.contacts import sole_points

    soles = sole_points(body, motion).reshape(len(motion), 4, 3)
    down = np.maximum(soles[1:, :, 2], soles[:-1, :, 2]) < ON_FLOOR * body.leg_length
    speeds = np.where(down, np.linalg.norm(np.diff(soles[..., :2], axis=0), axis=-1) * FPS, np.inf).min(axis=1)
    return float(speeds[down.any(axis=1)].mean())


def measure_paths(poise: Any) -> None:
    strays, slides = [], []
    for seed, (style, metres) in enumerate(METRES.items()):
        for shape in list(PATHS.values())[seed % 2 :: 2]:
            armature, points = character(poise), shape * metres
            poise.generate(armature, style=style, path=points, seed=seed)
            body, motion = played(armature, range(1, FRAMES + 1))
            fine = np.stack(
                [np.interp(np.linspace(0, 1, 4000), np.linspace(0, 1, len(points)), one) for one in points.T], axis=1
            )
            strays.append(np.linalg.norm(motion.root[:, None, :2] - fine, axis=-1).min(axis=1).mean())
            slides.append(foot_speed(body, motion))
    print(f"hips from the path: {100 * np.mean(strays):.1f} cm, worst shot {100 * max(strays):.1f} (limit 10)")
    print(
        f"planted-foot speed on the fitted curves: {100 * np.mean(slides):.1f} cm/s, worst shot {100 * max(slides):.1f}"
    )


def measure_keys(poise: Any) -> None:
    """A few poses of one generated shot become the keys of another."""
    misses, slides, frames = [], [], [1, 50, 130, 150, FRAMES]
    for seed, style in enumerate(("walk", "run", "dance", "combat", "drunk", "jump")):
        armature = character(poise)
        poise.generate(armature, style=style, seed=seed, every_frame=True)
        action, data = armature.animation_data.action, armature.animation_data
        del action["poise"]
        for curve in action.layers[0].strips[0].channelbag(data.action_slot).fcurves:
            for key in reversed(curve.keyframe_points):
                key.type = "KEYFRAME"
                if key.co.x not in frames:
                    curve.keyframe_points.remove(key, fast=True)
            curve.update()
        keys = played(armature, frames)[1].positions
        poise.generate(armature, style=style, seed=seed + 100)
        misses.append(np.linalg.norm(played(armature, frames)[1].positions - keys, axis=-1).max())
        slides.append(foot_speed(*played(armature, range(1, FRAMES + 1))))
    print(f"keys moved {1000 * max(misses):.4f} mm at most (limit 0.1); planted foot {100 * np.mean(slides):.1f} cm/s")


def measure_speed(poise: Any) -> None:
    options, rows = {"only_selected": False, "visual_keying": True, "bake_types": {"POSE"}}, []
    for seed in range(5):
        armature = character(poise)
        made = seconds(
            lambda armature=armature, seed=seed: poise.generate(
                armature, prompt="walk, then run", style="happy", seed=seed
            )
        )
        armature.select_set(True)
        bpy.context.view_layer.objects.active = armature
        bpy.ops.object.mode_set(mode="POSE")
        rows.append((made, seconds(lambda: bpy.ops.nla.bake(frame_start=1, frame_end=250, **options))))
    made, bake = np.median(rows, axis=0)
    print(f"10 s take {made:.2f} s, and Bake Action on 250 frames {bake:.2f} s: ratio {made / bake:.1f} (limit 10)")


def draw_sheets(poise: Any, folder: Path) -> None:
    styles = [{"style": name} for name in poise.styles()]
    for name, requests, frames in (
        ("styles-1", styles[:9], 73),
        ("styles-2", styles[9:], 73),
        ("prompts", [{"prompt": one} for one in PROMPTS], 145),
    ):
        rows = []
        for request in requests:
            armature = character(poise, frames)
            poise.generate(armature, **request)
            rows.append(Row.of(*request.values(), played(armature, range(1, frames + 1))[1]))
        print(draw_sheet(folder / f"{name}.png", rows, view=(-70, 5), columns=20, height=130, follow=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sheets", type=Path)
    if folder := parser.parse_args().sheets:
        draw_sheets(load_poise(), folder)
    else:
        poise = load_poise()
        for measure in (measure_keys, measure_paths, measure_speed):
            measure(poise)
