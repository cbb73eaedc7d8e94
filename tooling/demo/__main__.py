"""Runs the demo, and writes its files to the folder that is given as the argument."""

import os
import sys
import traceback
from pathlib import Path

import bpy
import poise
from poise.addon.cli.chatter import without_chatter

from examples import vault as shot

from ..steps import say
from .pictures import write_gif
from .studio import Studio


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    say("Generating a Rigify rig")
    with without_chatter():
        character, box = shot.add_rigify_mannequin(), shot.add_box(*shot.BOX)
    say(f"AutoPosing {len(shot.KEY_POSES)} key poses")
    shot.block(character)
    say("Inbetweening")
    poise.inbetween(character)
    say("Running physics")
    poise.physics(character)

    studio = Studio(character, range(scene.frame_start, scene.frame_end + 1), size=(380, 290), props=[box])
    say("Rendering the result")
    with without_chatter():
        after = studio.render()
        _save_blend(studio, folder / "demo.blend")
    say("Rendering the key poses alone")
    poise.revert(character)
    with without_chatter():
        before = studio.render()
    takes = {f"{len(shot.KEY_POSES)} key poses, interpolated": before, "With Poise": after}
    write_gif(takes, folder / "demo.gif", shot.FPS)
    say(f"Wrote {folder / 'demo.blend'} and {folder / 'demo.gif'}")


def _save_blend(studio: Studio, path: Path) -> None:
    scene = bpy.context.scene
    studio.dress(scene)
    for frame, centre in zip(studio.frames, studio.path, strict=True):
        studio.aim(scene.camera, centre)
        scene.camera.keyframe_insert("location", frame=frame)
    scene.frame_set(scene.frame_start)
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True)


if __name__ == "__main__":
    status = 0
    try:
        main(Path(sys.argv[1]))
    except BaseException:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    os._exit(status)  # bpy 4.5 hangs at an ordinary exit while Rigify is registered
