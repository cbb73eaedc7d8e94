"""The `poise` command on each format, checked by reading its output back."""

import json
import shutil

import bpy
import numpy as np
import poise
import pytest
from poise.addon.cli import arguments, timing
from poise.addon.cli.main import main
from poise.addon.cli.shot import open_shot

FORMATS = ["blend", "fbx", "glb", "bvh"]
JOINTS = ("hips", "head", "hand.L", "foot.L", "foot.R")
KEYS, FPS = (1, 11, 21), 30


def poise_command(*words):
    return main([str(word) for word in words])


def play(path, **options):
    """(frames, JOINTS, 3) in the world, as the file plays."""
    armature, scene = open_shot(path, **options), bpy.context.scene
    bones, rows = poise.map_rig(armature), []
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        rows.append([armature.matrix_world @ armature.pose.bones[bones[joint]].head for joint in JOINTS])
    return np.array(rows)


def lighten(armature):
    """A mesh of one triangle and a hand without fingers keep the exporters quick."""
    skin = armature.children[0]
    skin.shape_key_clear()
    skin.data.clear_geometry()
    skin.data.from_pydata([(0, 0, 1), (0.1, 0, 1), (0, 0, 1.1)], [], [(0, 1, 2)])
    skin.vertex_groups.new(name="hips").add([0, 1, 2], 1, "REPLACE")
    bpy.ops.object.mode_set(mode="EDIT")
    for side in "LR":
        for bone in armature.data.edit_bones[f"hand.{side}"].children_recursive:
            armature.data.edit_bones.remove(bone)
    bpy.ops.object.mode_set(mode="OBJECT")


@pytest.fixture(scope="module")
def hop(tmp_path_factory):
    """Format -> a file of one hop from three key poses; and "still", the character without keys."""
    folder = tmp_path_factory.mktemp("hop")
    paths = {suffix: folder / f"hop.{suffix}" for suffix in FORMATS} | {"still": folder / "still.blend"}
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    lighten(armature := poise.add_character())
    bpy.ops.wm.save_as_mainfile(filepath=str(paths["still"]), copy=True)
    scene.render.fps, scene.frame_end = FPS, KEYS[-1]
    for frame, ahead, height in zip(KEYS, (0, 0.3, 0.6), (0, 0.35, 0), strict=True):
        scene.frame_set(frame)
        feet = {"foot.L": (0.1, -ahead, 0.085 + height), "foot.R": (-0.1, -ahead, 0.085 + height)}
        poise.auto_pose(armature, {"hips": (0, -ahead, 0.8 + height), **feet}, key=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(paths["blend"]), copy=True)
    for suffix in FORMATS[1:]:
        assert poise_command("map", paths["blend"], "-o", paths[suffix]) == 0
    return paths | {"motion": play(paths["blend"])}


@pytest.mark.parametrize("suffix", FORMATS[1:])
def test_each_format_keeps_the_motion_its_range_and_its_rate(hop, suffix):
    np.testing.assert_allclose(play(hop[suffix]), hop["motion"], atol=2e-4)
    assert (bpy.context.scene.frame_start, timing.fps()) == (1, pytest.approx(FPS))


@pytest.mark.parametrize("suffix", FORMATS)
def test_inbetween_holds_the_key_poses_and_fills_between(hop, suffix, tmp_path):
    before, output = hop[suffix].read_bytes(), tmp_path / f"out.{suffix}"
    keys = () if suffix == "blend" else ("--keys", "1,11,21")
    assert poise_command("inbetween", hop[suffix], *keys, "-o", output) == 0
    change = np.abs(play(output) - hop["motion"])
    assert change[np.subtract(KEYS, 1)].max() < 5e-4 and 0.01 < change.max() < 0.6
    assert hop[suffix].read_bytes() == before
    assert list(tmp_path.iterdir()) == [output]


@pytest.mark.parametrize("suffix", FORMATS)
def test_pose_keys_the_target(hop, suffix, tmp_path):
    output = tmp_path / f"out.{suffix}"
    assert poise_command("pose", hop[suffix], "--frame", 21, "-t", "wrist.L=0.3,-1,1.2", "-o", output) == 0
    np.testing.assert_allclose(play(output)[20, JOINTS.index("hand.L")], (0.3, -1, 1.2), atol=2e-3)


def test_physics_gives_the_same_motion_in_every_format(hop, tmp_path):
    motions = []
    for suffix in FORMATS:
        assert poise_command("physics", hop[suffix], "-o", tmp_path / f"out.{suffix}") == 0
        motions.append(play(tmp_path / f"out.{suffix}"))
    assert np.abs(motions[0] - hop["motion"]).max() > 0.02
    assert np.abs(np.array(motions) - motions[0]).max() < 0.015


@pytest.mark.parametrize(("source", "character"), [("bvh", "glb"), ("glb", "fbx"), ("fbx", "bvh"), ("blend", "blend")])
def test_retarget_writes_the_character_alone_with_the_motion(hop, source, character, tmp_path):
    output = tmp_path / f"out.{character}"
    assert poise_command("retarget", hop[source], hop[character], "-o", output) == 0
    np.testing.assert_allclose(play(output), hop["motion"], atol=0.02)
    assert len(bpy.data.armatures) == 1


def test_retarget_keeps_a_blend_at_its_own_rate(hop, tmp_path):
    assert poise_command("retarget", hop["bvh"], hop["still"], "-o", tmp_path / "out.blend") == 0
    action = open_shot(tmp_path / "out.blend").animation_data.action
    assert timing.fps() == 24
    assert np.ptp(action.frame_range) / 24 == pytest.approx(20 / FPS, abs=1e-3)


def test_update_and_revert_work_from_the_saved_record(hop, tmp_path):
    filled, updated, reverted = (tmp_path / f"{name}.blend" for name in "abc")
    assert poise_command("inbetween", hop["blend"], "-o", filled) == 0
    assert poise_command("update", filled, "-o", updated) == 0
    assert poise_command("revert", updated, "-o", reverted) == 0
    np.testing.assert_allclose(play(updated), play(filled), atol=1e-4)
    np.testing.assert_allclose(play(reverted), hop["motion"], atol=1e-6)


def test_every_nth_frame_is_the_same_as_naming_them(hop, tmp_path):
    assert poise_command("inbetween", hop["bvh"], "--every", 10, "-o", tmp_path / "a.bvh") == 0
    assert poise_command("inbetween", hop["bvh"], "--keys", "21, 1, 11", "-o", tmp_path / "b.bvh") == 0
    assert (tmp_path / "a.bvh").read_bytes() == (tmp_path / "b.bvh").read_bytes()


def test_map_prints_json(hop, capsys):
    assert poise_command("map", hop["fbx"], "--json") == 0
    assert json.loads(capsys.readouterr().out)["hand.L"] == "hand.L"


@pytest.mark.parametrize("unit", [1.0, 0.0254])
def test_a_bvh_keeps_its_unit(hop, unit, tmp_path):
    first, second = tmp_path / "a.bvh", tmp_path / "b.bvh"
    assert poise_command("map", hop["blend"], "--unit", unit, "-o", first) == 0
    assert poise_command("map", first, "-o", second) == 0
    np.testing.assert_allclose(play(second, unit=unit), hop["motion"], atol=2e-4)
    np.testing.assert_allclose(play(second), hop["motion"], atol=0.06)


def test_a_bvh_with_z_up_is_stood_upright(hop, tmp_path):
    open_shot(hop["blend"])
    bpy.ops.export_anim.bvh(filepath=str(tmp_path / "z.bvh"), frame_start=1, frame_end=21)
    np.testing.assert_allclose(play(tmp_path / "z.bvh"), hop["motion"], atol=2e-4)


@pytest.mark.parametrize("suffix", FORMATS)
def test_odd_paths(hop, suffix, tmp_path, monkeypatch):
    (folder := tmp_path / "歩く dir's #1").mkdir()
    monkeypatch.chdir(folder)
    name = f"-é {{a}} %s $HOME.v2.{suffix.upper()}"
    shutil.copy(hop[suffix], name)
    assert poise_command("map", f"./{name}", "-o", f"../{name}") == 0
    np.testing.assert_allclose(play(tmp_path / name), hop["motion"], atol=2e-4)


def refusal(capsys, *words):
    assert poise_command(*words) == 1
    return capsys.readouterr().err


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("share", [0, 0.3])
def test_a_damaged_file_is_named_and_the_old_output_stays(hop, suffix, share, tmp_path, capsys):
    content, damaged, output = hop[suffix].read_bytes(), tmp_path / f"cut.{suffix}", tmp_path / "out.glb"
    damaged.write_bytes(content[: int(share * len(content))])
    output.write_text("earlier")
    message = refusal(capsys, "physics", damaged, "-o", output)
    assert damaged.name in message and "Traceback" not in message
    assert output.read_text() == "earlier"


def test_refusals_name_the_cause_and_write_nothing(hop, tmp_path, capsys):
    out, link = ("-o", tmp_path / "out.blend"), tmp_path / "link.blend"
    link.symlink_to(hop["blend"])
    assert "--keys 1,11,21" in refusal(capsys, "inbetween", hop["glb"], *out)
    assert "only from 1 to 21" in refusal(capsys, "inbetween", hop["glb"], "--keys", "1,90", *out)
    assert "is empty" in refusal(capsys, "inbetween", hop["blend"], "--start", 9, "--end", 9, *out)
    assert "no keys" in refusal(capsys, "inbetween", hop["still"], "--every", 5, *out)
    assert "Only a .blend" in refusal(capsys, "revert", hop["fbx"], *out)
    assert "no joint 'tail'" in refusal(capsys, "pose", hop["blend"], "-t", "tail=0,0,0", *out)
    assert '"Poise Character"' in refusal(capsys, "physics", hop["blend"], "--armature", "Rig", *out)
    assert '"Walk"' in refusal(capsys, "physics", hop["blend"], "--action", "Walk", *out)
    assert "no file" in refusal(capsys, "physics", tmp_path / "absent.fbx", *out)
    assert "no folder" in refusal(capsys, "physics", hop["blend"], "-o", tmp_path / "absent/out.fbx")
    assert "is an input" in refusal(capsys, "physics", hop["blend"], "-o", link)
    assert "is an input" in refusal(capsys, "retarget", hop["bvh"], hop["blend"], "-o", hop["blend"])
    assert list(tmp_path.iterdir()) == [link]


def test_a_file_with_no_or_several_characters(tmp_path, capsys):
    path = tmp_path / "cast.blend"
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    assert "no armature" in refusal(capsys, "map", path)
    second = [poise.add_character().name for _ in range(2)][1]
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    assert "Choose one with --armature" in refusal(capsys, "map", path)
    assert poise_command("map", path, "--armature", second) == 0


@pytest.mark.parametrize(
    "line",
    [
        "",
        "physics a.fbx",
        "physics a.obj -o b.fbx",
        "physics a.glb -o b.glb --fps 0",
        "pose a.fbx -o b.fbx -t hand.L=1,2",
        "pose a.fbx -o b.fbx -t hand.L=1,2,nan",
        "inbetween a.fbx -o b.fbx --keys 3,3",
        "inbetween a.fbx -o b.fbx --every 1",
    ],
)
def test_wrong_usage_exits_with_2(line):
    with pytest.raises(SystemExit, match="2"):
        arguments.parse(line.split())


def test_a_frame_rate_is_found_from_key_times():
    generator = np.random.default_rng(0)
    for rate in timing.USUAL_RATES:
        frames = generator.integers(0, 500) + np.arange(generator.integers(20, 500))
        assert timing.rate_of((frames / rate).astype(np.float32).astype(float)) == rate
    assert timing.rate_of(generator.uniform(0, 5, 50)) is None
