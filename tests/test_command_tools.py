"""The commands for unbaking, ragdolls, secondary motion, ground and layers."""

import inspect

import bpy
import numpy as np
import poise
import pytest
from keyed_shots import generated_frames, own_keys
from poise.addon.cli import arguments, tool_options
from poise.addon.cli.shot import open_shot
from test_command import hop, play, poise_command, refusal  # noqa: F401

FUNCTIONS = {
    "secondary": "secondary_motion",
    "ground": "adapt_to_ground",
    "clear": "clear_generated",
    "merge": "merge_down",
}


@pytest.fixture
def files(hop):  # noqa: F811
    return hop


@pytest.mark.parametrize("command", tool_options.OPTIONS)
def test_every_option_is_a_keyword_of_its_function(command):
    function = getattr(poise, FUNCTIONS.get(command, command))
    keywords = arguments.parse([command, "a.blend", "-o", "b.blend"]).keywords
    assert set(keywords) - {"preset"} <= inspect.signature(function).parameters.keys()


def test_hits_and_muscles_are_read():
    line = "ragdoll a.bvh -o b.bvh --hit 12:head:1,0,0:2 --hit ::left --muscle 0.2,legs=1 --floor Deck"
    args = arguments.parse(line.split())
    assert args.hits == [{"frame": 12, "part": "head", "direction": (1, 0, 0), "strength": 2}, {"direction": "left"}]
    assert args.muscle == {"body": 0.2, "legs": 1} and args.floor == "Deck"
    for wrong in ("--hit 1:2:3:4:5", "--hit x", "--muscle legs", "--hit 1:head:1,2"):
        with pytest.raises(SystemExit, match="2"):
            arguments.parse(f"ragdoll a.bvh -o b.bvh {wrong}".split())


def test_unbake_then_clear_leave_key_poses(files, tmp_path):
    few, poses = tmp_path / "few.blend", tmp_path / "poses.blend"
    options = "--keys", "1,11,21", "--tolerance", 0.005, "--smoothing", 0, "--keep-slide"
    assert poise_command("unbake", files["bvh"], *options, "-o", few) == 0
    np.testing.assert_allclose(play(few), files["motion"], atol=0.005)
    assert poise_command("clear", few, "-o", poses) == 0
    rig = open_shot(poses)
    assert {frame for *_, frame in own_keys(rig)} == {1, 11, 21} and not generated_frames(rig)


def test_a_layer_is_written_and_merged(files, tmp_path, capsys):
    layered, merged = tmp_path / "a.blend", tmp_path / "b.blend"
    assert poise_command("physics", files["blend"], "--layer", "--influence", 0.5, "-o", layered) == 0
    assert open_shot(layered).animation_data.nla_tracks["Physics"].strips[0].influence == 0.5
    assert poise_command("merge", layered, "-o", merged) == 0
    assert not open_shot(merged).animation_data.nla_tracks
    np.testing.assert_allclose(play(merged), play(layered), atol=0.008)
    assert "can hold a layer" in refusal(capsys, "physics", files["blend"], "--layer", "-o", tmp_path / "c.glb")


def test_a_ragdoll_falls_on_past_the_keys(files, tmp_path):
    output = tmp_path / "fall.bvh"
    assert poise_command("ragdoll", files["bvh"], "--start", 15, "--end", 70, "--hit", 16, "-o", output) == 0
    motion = play(output)
    np.testing.assert_allclose(motion[:14], files["motion"][:14], atol=1e-3)
    assert len(motion) == 70 and motion[-1, 1, 2] < 0.6


def test_loose_arms_swing_and_the_feet_stay(files, tmp_path):
    output = tmp_path / "loose.blend"
    assert poise_command("secondary", files["blend"], "--chain", "arms", "-o", output) == 0
    change = np.abs(play(output) - files["motion"]).max(axis=(0, 2))
    assert change[2] > 0.01 and change[3:].max() < 1e-4


def test_ground_comes_from_another_file_and_stays_out_of_an_export(files, tmp_path, capsys):
    stage, output = tmp_path / "stage.glb", tmp_path / "raised.glb"
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_plane_add(size=6, location=(0, 0, 0.15))
    bpy.ops.export_scene.gltf(filepath=str(stage))
    assert poise_command("ground", files["glb"], "--set", stage, "-o", output) == 0
    assert (play(output) - files["motion"])[[0, -1], 3, 2] == pytest.approx(0.15, abs=0.02)
    assert not any(one.name.startswith("Plane") for one in bpy.data.objects)
    assert "needs the ground" in refusal(capsys, "ground", files["glb"], "-o", output)
    assert '"Stairs"' in refusal(capsys, "ground", files["glb"], "--on", "Stairs", "-o", output)
    assert "no visible mesh" in refusal(capsys, "ground", files["glb"], "--set", files["bvh"], "-o", output)
    assert "is an input" in refusal(capsys, "ground", files["glb"], "--set", stage, "-o", stage)
