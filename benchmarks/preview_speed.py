"""How long previews take to follow an edit, and how long each of their steps holds up the interface.

    python benchmarks/preview_speed.py [--heavy]

It needs bpy and scipy. Times are processor time. The shot is the demo's, inbetweened; with --heavy it is that of
heavy_rig.py: Rigify's full human with a 50,000-vertex skin and 250 frames.
"""

import argparse
import os
import sys
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from heavy_rig import key_a_walk, seconds, skinned_rigify
from retarget_slide import load_poise

SWITCHES = {"trails and onion skins": ("trails", "onion_skins"), "strip": ("balance", "strip"), "ghost": ("ghost",)}


def shot(poise: Any, *, heavy: bool) -> Any:
    if heavy:
        key_a_walk(poise, rig := skinned_rigify())
        return rig
    sys.path.append(str(Path(__file__).parents[1]))
    from tooling.demo.shot import block_key_poses

    bpy.ops.wm.read_homefile(use_empty=True)
    return block_key_poses()


def steps_until_settled() -> list[float]:
    from poise.addon.ui.previews import watcher

    steps, pause = [], 0.0
    while pause is not None:
        time.sleep(pause)
        start = time.process_time()
        pause = watcher.step(bpy.context)
        steps.append(time.process_time() - start)
    return steps


def edit_a_key(rig: Any) -> None:
    from poise.addon.scene.reader import curves_of

    curve = max(curves_of(rig.animation_data), key=lambda curve: len(curve.keyframe_points))
    curve.keyframe_points[0].co.y += 0.01
    curve.update()


def compose(rig: Any) -> None:
    """All of a redraw's work but the GPU's."""
    from poise.addon.previews import picture
    from poise.addon.previews.paint import Sheet
    from poise.addon.ui.previews.watcher import watch
    from poise.addon.viewport.view import View

    view, scene = View(np.diag([0.1, 0.1, 0.1, 1])[[1, 2, 0, 3]], np.array([1920, 1080])), bpy.context.scene
    picture.bodies(watch.studio, scene, view)
    picture.paint_view(sheet := Sheet(), watch.studio, rig, scene, view)
    sheet.triangles()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--heavy", action="store_true")
    poise = load_poise()
    poise.register()
    rig = shot(poise, heavy=parser.parse_args().heavy)
    poise.inbetween(rig)
    bpy.context.scene.frame_set(69)
    for title, names in SWITCHES.items():
        poise.hide_previews()
        poise.show_previews(**dict.fromkeys(names, True))
        steps_until_settled()
        edit_a_key(rig)
        steps = np.array(steps_until_settled())
        print(
            f"{title}: {steps.sum():.2f} s in {len(steps)} steps, median {1000 * np.median(steps):.0f} ms, "
            f"longest {1000 * steps.max():.0f} ms; a redraw {1000 * seconds(lambda: compose(rig)):.1f} ms"
        )
    rig.update_tag()
    print(f"a change that does not matter: {1000 * sum(steps_until_settled()):.0f} ms")
    print(f"Apply Physics itself: {seconds(lambda: poise.physics(rig)):.2f} s")


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # bpy 4.5 hangs at exit while an add-on is registered
