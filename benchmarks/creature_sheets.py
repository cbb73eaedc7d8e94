"""Renders of a creature that Inbetween walks, trots, gallops, turns and jumps from two or three standing poses.

    python benchmarks/creature_sheets.py FILE FOLDER [--shots walk trot gallop start stop turn spin jump ledge]

It needs bpy, scipy and Pillow. The keys only move and turn the object, so every step in the pictures is Poise's.
"""

import argparse
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from creature_inbetween import creature_rigs, keyed
from mathutils import Vector
from PIL import Image, ImageDraw
from retarget_slide import load_poise

CELL, COLUMNS, ROWS = (300, 190), 6, 2


class Shot(NamedTuple):
    keys: list[tuple[int, float, float, float, float]]  # frame; ahead, left and up in leg lengths; degrees to the left
    shown: tuple[int, int]  # the first frame, and the step between pictures
    view: tuple[float, float] = (90, 4)  # degrees round from the front, and up


STAND = (1, 0, 0, 0, 0)
SHOTS = {
    "walk": Shot([STAND, (121, 4.2, 0, 0, 0)], (48, 2)),
    "trot": Shot([STAND, (97, 7.5, 0, 0, 0)], (42, 1)),
    "gallop": Shot([STAND, (97, 16, 0, 0, 0)], (42, 1)),
    "start": Shot([STAND, (121, 4.2, 0, 0, 0)], (1, 3)),
    "stop": Shot([STAND, (97, 7.5, 0, 0, 0)], (64, 3)),
    "turn": Shot([STAND, (109, 2.5, 2.5, 0, 110)], (10, 8), (0, 70)),
    "spin": Shot([STAND, (61, 0, 0, 0, 150)], (3, 5), (0, 70)),
    "jump": Shot([STAND, (61, 8, 0, 0.9, 0), (109, 14, 0, 0, 0)], (47, 2)),
    "ledge": Shot([STAND, (41, 2.6, 0, 0.7, 0)], (5, 3)),
}


def blocked(armature: Any, shot: Shot) -> None:
    from poise.addon.scene.rig import Rig
    from poise.model_server.creatures.gait.footing import Footing
    from poise.model_server.motion import rotations as rot

    creature_rigs.play(armature, None)
    rig = Rig.of(armature)
    footing, rest = Footing(rig.creature), rig.read(None).motion
    frames, ahead, left, up, degrees = np.array(shot.keys, dtype=float).T
    shifts = np.c_[left, -ahead, up] * footing.unit @ rot.about_z(footing.headings(rest)[0]).T
    armature.parent, armature.matrix_world = None, armature.matrix_world.copy()
    armature.rotation_mode, centre = "XYZ", footing.centres(rest)[0]
    places = centre + rot.about_z(np.radians(degrees)) @ (np.array(armature.location) - centre) + shifts
    channels = {("location", axis): places[:, axis] for axis in range(3)}
    keyed(armature, frames, channels | {("rotation_euler", 2): armature.rotation_euler.z + np.radians(degrees)})


def add_set(unit: float, floor: float) -> Any:
    """A camera, and tiles on which sliding shows."""
    scene = bpy.context.scene
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    tiles = [corners + np.array((x, y)) for x in range(-8, 12) for y in range(-40, 8) if (x + y) % 2]
    points = np.c_[np.concatenate(tiles) * unit / 2, np.full(4 * len(tiles), floor)]
    mesh = bpy.data.meshes.new("Tiles")
    mesh.from_pydata(points.tolist(), [], np.arange(len(points)).reshape(-1, 4).tolist())
    scene.collection.objects.link(bpy.data.objects.new("Tiles", mesh))
    scene.camera = camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    camera.data.type, camera.data.clip_end = "ORTHO", 100 * unit
    scene.world = scene.world or bpy.data.worlds.new("World")
    scene.world.color = (0.9, 0.9, 0.9)
    scene.render.engine, scene.display.render_aa = "BLENDER_WORKBENCH", "FXAA"
    scene.render.resolution_x, scene.render.resolution_y, scene.render.resolution_percentage = *CELL, 100
    return camera


def draw(poise: Any, path: Path, name: str, folder: Path) -> None:
    armature, shot = creature_rigs.load(path), SHOTS[name]
    bpy.context.scene.render.fps = 24
    blocked(armature, shot)
    poise.inbetween(armature, shot.keys[0][0], shot.keys[-1][0])
    render_sheet(armature, shot, name, folder / f"{path.stem}-{name}.png")


def render_sheet(armature: Any, shot: Shot, name: str, picture: Path) -> None:
    from poise.addon.scene.rig import Rig
    from poise.model_server.creatures.gait.footing import Footing

    scene = bpy.context.scene
    rig, frames = Rig.of(armature), shot.shown[0] + shot.shown[1] * np.arange(COLUMNS * ROWS)
    footing, sample = Footing(rig.creature), rig.read(np.r_[1.0, frames])
    floor, size = rig.read(np.ones(1)).floor, rig.creature.size
    camera = add_set(footing.unit, floor)
    around, up = np.radians(shot.view if footing.sprawl < 0.5 and rig.creature.legs else (60, 35))
    toward = Vector((np.sin(around) * np.cos(up), -np.cos(around) * np.cos(up), np.sin(up)))
    camera.rotation_euler = toward.to_track_quat("Z", "Y").to_euler()
    lift = max(key[3] for key in shot.keys) * footing.unit
    camera.data.ortho_scale = max((1.25 if up < 1 else 2) * size, 3.6 * footing.height) + 1.3 * lift
    sheet = Image.new("RGB", (CELL[0] * COLUMNS, CELL[1] * ROWS))
    for place, (frame, centre) in enumerate(zip(frames.tolist(), footing.centres(sample.motion)[1:], strict=True)):
        scene.frame_set(frame)
        camera.location = Vector((*centre[:2], floor + 0.85 * footing.height + lift / 2)) + 20 * footing.unit * toward
        scene.render.filepath = str(picture)
        bpy.ops.render.render(write_still=True)
        corner = CELL[0] * (place % COLUMNS), CELL[1] * (place // COLUMNS)
        sheet.paste(Image.open(picture), corner)
        ImageDraw.Draw(sheet).text((corner[0] + 4, corner[1] + 2), f"{name} {frame}", fill="black")
    sheet.save(picture)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, help="a glTF, FBX or .blend file with a skinned creature")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shots", nargs="+", choices=SHOTS, default=list(SHOTS))
    arguments, poise = parser.parse_args(), load_poise()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.shots:
        draw(poise, arguments.file, name, arguments.folder.resolve())


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # bpy 4.5 hangs at exit while any class is registered
