"""Render a character speaking, as a sheet of frames labelled with what is heard, or as a row of emotions.

    python benchmarks/face_sheet.py CHARACTER.fbx SPEECH.opus OUT.jpg [--mouth arkit] [--emotions "happy 0.5"]
    python benchmarks/face_sheet.py CHARACTER.fbx SPEECH.opus OUT.jpg --each-emotion 30

It needs bpy, scipy and pillow. Labels come from a .lab file beside the sound. The character must face -Y.
"""

import argparse
import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector
from PIL import Image, ImageDraw
from retarget_slide import load_poise

poise = load_poise()
WIDTH, HEIGHT = 150, 180


def set_stage(path: Path, zoom: float) -> Any:
    bpy.ops.wm.read_homefile(use_empty=True)
    (bpy.ops.import_scene.fbx if path.suffix == ".fbx" else bpy.ops.import_scene.gltf)(filepath=str(path))
    scene = bpy.context.scene
    armature = next(one for one in scene.objects if one.type == "ARMATURE")
    head = armature.matrix_world @ armature.pose.bones[poise.map_rig(armature)["head"]].head
    bpy.ops.object.camera_add(location=head + Vector((0.3, -1.5, 0.065)), rotation=(np.pi / 2, 0, 0.205))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", zoom
    render, shading = scene.render, scene.display.shading
    render.engine, render.resolution_x, render.resolution_y, render.fps = "BLENDER_WORKBENCH", WIDTH, HEIGHT, 24
    scene.display.render_aa, scene.view_settings.view_transform = "FXAA", "Standard"
    shading.color_type, shading.show_cavity, shading.show_specular_highlight = "MATERIAL", True, False
    scene.view_settings.exposure = 0.6
    for material in bpy.data.materials:  # without their textures, lashes and hair are opaque cards
        material.diffuse_color = (0.2, 0.12, 0.08, 0) if "opacity" in material.name else (0.85, 0.62, 0.52, 1)
    return armature


def picture(frame: int, label: str) -> Image.Image:
    scene = bpy.context.scene
    scene.frame_set(frame)
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder, "frame.png"))
        bpy.ops.render.render(write_still=True)
        image = Image.open(scene.render.filepath).convert("RGB")
    ImageDraw.Draw(image).text((4, HEIGHT - 18), label, "white", font_size=14, stroke_width=2, stroke_fill="black")
    return image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("character", "speech", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--mouth", default="auto")
    parser.add_argument("--emotions")
    parser.add_argument("--each-emotion", type=int, nargs="+", metavar="FRAME")
    parser.add_argument("--frames", type=int, nargs=3, default=(0, 40, 1), metavar=("FIRST", "STOP", "STEP"))
    parser.add_argument("--columns", type=int, default=10)
    parser.add_argument("--zoom", type=float, default=0.21, help="the height of the view")
    options = parser.parse_args()
    armature, labels = set_stage(options.character, options.zoom), options.speech.with_suffix(".lab")
    phones = import_module("poise.model_server.face.visemes").read_labels(labels.read_text()) if labels.exists() else []
    images, columns = [], options.columns
    if options.each_emotion:
        for emotion in ("neutral", *import_module("poise.model_server.face.emotions").EMOTIONS):
            poise.lip_sync(armature, options.speech, start=0, mouth=options.mouth, emotions=emotion)
            images += [picture(frame, emotion) for frame in options.each_emotion]
        columns = 7
        images = [image for row in range(len(options.each_emotion)) for image in images[row :: len(images) // 7]]
    else:
        print(poise.lip_sync(armature, options.speech, start=0, mouth=options.mouth, emotions=options.emotions))
        for frame in range(*options.frames):
            phone = next((one.name for one in phones if one.start <= frame / 24 < one.end), "")
            images.append(picture(frame, f"{frame} {phone}"))
    sheet = Image.new("RGB", (WIDTH * columns, HEIGHT * -(-len(images) // columns)))
    for place, image in enumerate(images):
        sheet.paste(image, (place % columns * WIDTH, place // columns * HEIGHT))
    sheet.save(options.out, quality=85)


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)
