"""`poise lip-sync`, checked by playing its output."""

import bpy
import numpy as np
import pytest
from faces import FPS, LENGTH, OCULUS, VOWELS, add_face_bones, add_mesh, closures, empty_scene, mama, shapes, write_wave
from poise.addon.cli.shot import open_shot
from test_command import poise_command


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("speech")
    write_wave(folder / "line.wav", mama())
    for name, has_bones in (("mask", False), ("bust", True)):
        empty_scene()
        bpy.context.scene.frame_end = 10
        mesh = add_mesh((), add_face_bones() if has_bones else None)
        mesh.data.clear_geometry()
        mesh.data.from_pydata([(0, 0, 1.6), (0.1, 0, 1.6), (0, 0, 1.7)], [], [(0, 1, 2)])
        for name_of_shape in ("Basis", *OCULUS):
            (shape := mesh.shape_key_add(name=name_of_shape)).value = 0
            shape.data[0].co.y += 0.01 * (name_of_shape != "Basis")
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / f"{name}.blend"), copy=True)
    return folder


@pytest.mark.parametrize("suffix", ["blend", "glb", "fbx"])
@pytest.mark.parametrize("character", ["mask", "bust"])
def test_the_output_speaks_the_whole_line(folder, tmp_path, character, suffix):
    output = tmp_path / f"out.{suffix}"
    assert (
        poise_command("lip-sync", folder / f"{character}.blend", folder / "line.wav", "--start", 5, "-o", output) == 0
    )
    open_shot(output, or_face=True, fps=FPS)
    shut, wide = (np.rint(5 + times * FPS) for times in (closures(), VOWELS))
    assert shapes(bpy.data.objects["Face"], shut)["viseme_aa"].max() < 0.01
    assert shapes(bpy.data.objects["Face"], wide)["viseme_aa"].min() > 0.3
    assert bpy.context.scene.frame_end >= 5 + LENGTH * FPS


@pytest.mark.parametrize(
    ("audio", "options", "cause"),
    [("absent.wav", (), "absent.wav"), ("line.wav", ("--emotion", "smug"), "smug"), ("line.wav", ("--head", 9), "9")],
)
def test_a_refusal_names_the_cause_and_writes_nothing(folder, tmp_path, capsys, audio, options, cause):
    assert poise_command("lip-sync", folder / "bust.blend", folder / audio, *options, "-o", tmp_path / "out.glb") == 1
    assert cause in capsys.readouterr().err and not list(tmp_path.iterdir())
