"""A looping, styled walk with root motion on an imported game character, exported to glTF and imported again.

    python examples/game_walk.py FOLDER [CHARACTER.glb or .fbx]

Without a character, it first writes the Poise mannequin to a .glb with an idle clip, as a game's characters come.
"""

import argparse
import os
from pathlib import Path

import bpy
import numpy as np

try:
    import poise
except ImportError:  # installed from the zip
    from bl_ext.user_default import poise  # type: ignore[no-redef]

FPS, LENGTH = 30, 40  # one stride: frame 40 is frame 0 again, a stride further on
STYLE, SEED = "sneaky", 2


def write_mannequin(path: Path) -> Path:
    _empty_scene()
    character = poise.add_character()
    poise.new_action(character, "Idle")
    poise.generate(character, 0, 2 * FPS, style="idle", loop=True)
    bpy.ops.export_scene.gltf(filepath=str(path))
    return path


def open_character(path: Path) -> bpy.types.Object:
    """In a scene of its own."""
    _empty_scene()
    if path.suffix.lower() == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path))
        bpy.context.scene.render.fps = FPS  # the importer takes the file's
    else:
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    return next(one for one in bpy.context.scene.objects if one.type == "ARMATURE")


def animate(character: bpy.types.Object) -> None:
    poise.new_action(character, "Sneak")  # the clips that it came with stay as they are
    poise.generate(character, style=STYLE, seed=SEED, loop=True, root_motion=True, tolerance=0.001)
    if "index.1.L" in poise.map_rig(character):
        for side in "LR":
            poise.shape_hand(character, side, curl=0.35, key=True)


def export(path: Path) -> None:
    """Only the clip that plays."""
    bpy.ops.export_scene.gltf(
        filepath=str(path), export_animation_mode="ACTIVE_ACTIONS", export_nla_strips_merged_animation_name="Sneak"
    )


def joints(character: bpy.types.Object, bones: list[str]) -> np.ndarray:
    """(frames, bones, 3) in the world."""
    places = []
    for frame in range(LENGTH + 1):
        bpy.context.scene.frame_set(frame)
        places.append([character.matrix_world @ character.pose.bones[name].head for name in bones])
    return np.array(places)


def make(folder: Path, source: Path | None = None) -> dict[str, float]:
    """Write sneak.blend and sneak.glb, and leave the .glb open. Returns what was measured on it, in metres."""
    character = open_character(source or write_mannequin(folder / "mannequin.glb"))
    animate(character)
    bones = [bone for role, bone in poise.map_rig(character).items() if role != "root"]
    made = joints(character, bones)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "sneak.blend"))
    export(folder / "sneak.glb")

    again = joints(open_character(folder / "sneak.glb"), bones)
    stride = (again[-1] - again[0]).mean(axis=0)
    return {
        "stride": float(np.linalg.norm(stride)),
        "drift to the side": float(abs(stride[0])),
        "gap at the seam": float(np.linalg.norm(again[-1] - again[0] - stride, axis=-1).max()),
        "change in the round trip": float(np.linalg.norm(again - made, axis=-1).max()),
    }


def _empty_scene() -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end, scene.frame_current = FPS, 0, LENGTH, 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("character", type=Path, nargs="?")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for name, metres in make(args.folder.resolve(), args.character).items():
        print(f"{name}: {1000 * metres:.2f} mm", flush=True)
    os._exit(0)  # bpy 4.5 hangs at exit once the glTF add-on has run
