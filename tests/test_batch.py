"""`poise batch`: chains, reports, resuming and what it must never overwrite. The files are done in this process."""

import errno
import json
import os
import shutil
import uuid

import bpy
import numpy as np
import pytest
from clip_folders import bvh_text, swaying
from faces import OCULUS, add_mesh, mama, write_wave
from filmed_walks import filmed, true_walk
from keyed_shots import blocked
from poise import PoiseError
from poise.addon.cli.batch import command, output_folder
from poise.addon.cli.batch.job import Result
from poise.addon.cli.batch.running import run_chain
from poise.addon.cli.shot import open_shot
from poise.model_server.video.landmarks import save_landmarks
from test_command import hop, play, poise_command  # noqa: F401

TAKES = [bvh_text(swaying(seed, frames=4)) for seed in range(3)]
CONVERT = ("--do", "export", "blend")


@pytest.fixture(autouse=True)
def worked_on(monkeypatch):
    """The names of the files that were opened. Starting Blender for each batch is left to test_batch_processes.py."""
    names = []

    def in_this_process(jobs, _processes):
        for place, job in enumerate(jobs):
            names.append(job.source.name)
            result, partial = Result(), job.output.with_name(job.partial_prefix + uuid.uuid4().hex + job.output.suffix)
            try:
                run_chain(job, partial, result, lambda: None)
                result.partial = partial
            except PoiseError as error:
                result.error = str(error)
            yield place, result

    monkeypatch.setattr(command, "on_this_machine", in_this_process)
    return names


@pytest.fixture
def takes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "takes/day 2").mkdir(parents=True)
    for name, text in {"a.bvh": TAKES[0], "day 2/it's é.BVH": TAKES[1], "notes.txt": "", "._a.bvh": ""}.items():
        (tmp_path / "takes" / name).write_text(text)
    return tmp_path / "takes"


def batch(*words, output="done"):
    return poise_command("batch", "takes", "-o", output, *words)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def report(name):
    with open(f"done/poise-reports/{name}.json", encoding="utf-8") as file:
        return json.load(file)


def test_a_chain_gives_what_the_single_commands_give(hop, takes):  # noqa: F811
    for suffix in ("bvh", "glb"):
        shutil.copy(hop[suffix], takes / f"hop_{suffix}.{suffix}")
    steps = [("retarget", hop["still"]), ("clean",), ("inbetween",), ("physics", "--strength", 0.8), ("export", "fbx")]
    assert batch("--match", "hop*", *(word for step in steps for word in ("--do", *step))) == 0

    assert poise_command("retarget", hop["glb"], hop["still"], "-o", "0.blend") == 0
    for at, (tool, *options) in enumerate([("unbake",), *steps[2:4]]):
        assert poise_command(tool, f"{at}.blend", *options, "-o", f"{at + 1}.blend") == 0
    wanted = play(takes.with_name("3.blend"))
    assert np.abs(wanted - play(takes.with_name("0.blend"))).max() > 0.02
    np.testing.assert_allclose(play(takes.with_name("done") / "hop_glb.fbx"), wanted, atol=2e-3)
    told = report("hop_bvh.bvh")
    assert (told["version"], told["status"], told["output"]) == (1, "done", "hop_bvh.fbx")
    assert [step["tool"] for step in told["steps"]] == ["open", *(step[0] for step in steps)]


def test_clean_lets_motion_with_few_keys_pass(takes):
    blocked()
    bpy.ops.wm.save_as_mainfile(filepath=str(takes / "keyed.blend"), copy=True)
    assert batch("--match", "keyed*", "--do", "clean", *CONVERT) == 0
    assert "few keys already" in str(report("keyed.blend")["steps"])
    np.testing.assert_allclose(play(takes.with_name("done") / "keyed.blend"), play(takes / "keyed.blend"), atol=1e-6)


@pytest.mark.parametrize("suffix", ["glb", "fbx"])
def test_one_clip_leaves_out_the_characters_own(hop, takes, suffix):  # noqa: F811
    shutil.copy(hop["bvh"], takes / "leap.bvh")
    assert batch("--match", "leap.*", "--do", "retarget", hop["glb"], "--do", "export", suffix, "--one-clip") == 0
    np.testing.assert_allclose(play(takes.with_name("done") / f"leap.{suffix}"), hop["motion"], atol=0.02)
    assert [action.name.split("|")[-1] for action in bpy.data.actions] == ["leap"]


def test_recordings_are_spoken_by_the_character(takes):
    write_wave(takes / "line.wav", mama())
    (takes / "noise.wav").write_text("no sound")
    bpy.ops.wm.read_homefile(use_empty=True)
    add_mesh(OCULUS)
    bpy.ops.wm.save_as_mainfile(filepath=str(takes / "face.blend"), copy=True)
    assert batch("--do", "lip-sync", takes / "face.blend", "--blinks", 0) == 3
    assert (report("noise.wav")["failed_step"], report("line.wav")["status"]) == ("lip-sync", "done")
    assert open_shot(takes.with_name("done") / "line.blend", or_face=True).data.shape_keys.animation_data.action


def test_landmarks_are_captured_on_the_character(hop, takes):  # noqa: F811
    save_landmarks(takes / "walk.npz", filmed(true_walk(np.arange(31) / 30), place=(6, -1, 1.7)))
    assert batch("--do", "capture", hop["still"], "--no-physics") == 0
    hips = play(takes.with_name("done") / "walk.blend")[:, 0]
    assert np.linalg.norm(hips[-1] - hips[0]) > 0.5


def test_a_bad_file_is_reported_and_the_rest_are_done(takes, capsys):
    for name in ("bad.blend", "broken.fbx", "burnt.glb", "cut.bvh"):
        (takes / name).write_text(TAKES[0][:-50])
    (takes / "dangling.bvh").symlink_to("nowhere")
    before = contents(takes)
    assert batch(*CONVERT) == 3
    said = capsys.readouterr()
    assert "[7/7] " in said.out and "FAILED cut.bvh, in open: " in said.out and "2 done, 5 failed" in said.err
    written = contents(takes.with_name("done"))
    assert {name for name in written if "reports" not in name} == {"a.blend", "day 2/it's é.blend"}
    assert len(written) == 2 + 7 + 1 and contents(takes) == before
    assert report("cut.bvh")["status"] == "failed" and "values instead of" in report("cut.bvh")["error"]


def test_only_what_changed_is_done_again(takes, worked_on):
    def again(*words):
        worked_on.clear()
        assert batch(*words) == 0
        return len(worked_on)

    assert (again(*CONVERT), again(*CONVERT)) == (2, 0)
    os.utime(takes / "a.bvh", (0, 0))
    assert again(*CONVERT) == 0
    (takes / "a.bvh").write_text(TAKES[2])
    assert again(*CONVERT) == 1
    os.remove("done/a.blend")
    assert again(*CONVERT) == 1
    assert (again(*CONVERT, "--redo"), again(*CONVERT, "--unit", 1), again("--do", "map", *CONVERT)) == (2, 2, 2)


def test_another_character_is_noticed_and_a_moved_one_is_not(hop, takes, worked_on):  # noqa: F811
    for name, source, count in (("hero.blend", "still", 1), ("moved.blend", "still", 1), ("moved.blend", "blend", 2)):
        shutil.copy(hop[source], name)
        assert batch("--match", "a.bvh", "--do", "retarget", name) == 0
        assert len(worked_on) == count


@pytest.mark.parametrize("dies_at", ["a.bvh.json", "a.blend"])
def test_a_batch_that_dies_while_publishing_is_resumed(takes, monkeypatch, dies_at):
    assert batch(*CONVERT) == 0
    output, replace = takes.with_name("done") / "a.blend", os.replace
    before = output.read_bytes()
    (takes / "a.bvh").write_text(TAKES[2])

    def dying(source, target):
        if os.path.basename(target) == dies_at:
            raise KeyboardInterrupt
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.replace", dying)
        assert batch(*CONVERT) == 130
    assert output.read_bytes() == before and not list(output.parent.rglob(".poise-*"))
    assert batch(*CONVERT) == 0
    np.testing.assert_allclose(play(output), play(takes / "a.bvh"), atol=1e-5)


def test_an_edited_or_foreign_output_stays_until_overwrite(takes, worked_on):
    assert batch(*CONVERT) == 0
    (output := takes.with_name("done") / "a.blend").write_text("my edits")
    assert batch(*CONVERT) == 0
    for _ in range(2):
        assert batch(*CONVERT, "--redo") == 3
        assert "--overwrite" in report("a.bvh")["error"] and output.read_text() == "my edits"
    assert batch(*CONVERT, "--overwrite") == 0
    assert open_shot(output).name == "a"


def test_inputs_that_would_get_one_name_are_both_refused(takes):
    (takes / "A.fbx").touch()
    assert batch(*CONVERT) == 3
    assert '"A.fbx" would also become' in report("a.bvh")["error"] and report("A.fbx")["status"] == "failed"
    assert batch(*CONVERT, "--match", "*.bvh") == 0


@pytest.mark.parametrize("output", ["takes", "link", "takes/day 2", "linked"])
def test_no_output_reaches_the_inputs(takes, output):
    os.symlink("takes", "link")
    os.mkdir("linked")
    os.symlink("../takes/day 2", "linked/day 2")
    os.symlink("../takes/a.bvh", "linked/a.bvh")
    before = contents(takes)
    assert batch("--overwrite", "--do", "export", "bvh", output=output) in (1, 3)
    assert contents(takes) == before


def test_results_inside_the_input_folder_are_not_taken_for_inputs(takes, worked_on):
    for _ in range(2):
        assert batch(*CONVERT, output="takes/done") == 0
    assert len(worked_on) == 2


def test_a_dry_run_writes_nothing(takes, capsys):
    assert batch("--dry-run", *CONVERT) == 0
    assert "to do      a.bvh -> a.blend" in capsys.readouterr().out and not os.path.exists("done")


def test_two_batches_do_not_share_an_output(takes, capsys):
    with output_folder.OutputFolder(takes.with_name("done")).held():
        assert batch(*CONVERT) == 1
    assert "Another batch" in capsys.readouterr().err


def test_a_full_disk_stops_the_batch(takes, monkeypatch, capsys, worked_on):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    assert batch(*CONVERT) == 1
    assert "Make room" in capsys.readouterr().err and len(worked_on) == 1
    assert list(contents(takes.with_name("done"))) == ["poise-reports/.lock"]


def test_a_report_from_a_newer_poise_is_left_alone(takes, capsys):
    assert batch(*CONVERT) == 0
    (takes.with_name("done") / "poise-reports/a.bvh.json").write_text(json.dumps(report("a.bvh") | {"version": 2}))
    assert batch(*CONVERT, "--redo") == 3
    assert "Update Poise" in capsys.readouterr().out and report("a.bvh")["version"] == 2


def test_a_layer_needs_a_blend(takes, worked_on):
    assert batch("--do", "physics", "--layer") == 3
    assert "Only a .blend" in report("a.bvh")["error"] and not worked_on


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--do polish", "not 'polish'"),
        ("--do", "takes a tool"),
        ("--do export glb --do clean", "last step"),
        ("--do clean --do lip-sync a.blend", "first step"),
        ("--do physics --every 3", "unrecognized arguments: --every"),
        ("--do retarget", "character"),
        ("--do export blend --one-clip", "--one-clip"),
        ("--do clean -j 0", "1 or more"),
    ],
)
def test_wrong_usage_is_named_before_any_work(takes, capsys, words, cause):
    with pytest.raises(SystemExit, match="2"):
        batch(*words.split())
    assert cause in capsys.readouterr().err and not os.path.exists("done")


def test_a_set_is_no_input_and_no_part_of_the_result(hop, takes):  # noqa: F811
    shutil.copy(hop["blend"], takes)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_plane_add(size=9, location=(0, 0, 0.2))
    bpy.ops.wm.save_as_mainfile(filepath=str(takes / "set.blend"), copy=True)
    chain = "--do inbetween --do update --do ground --set takes/set.blend --do export glb"
    assert batch("--match", "*.blend", *chain.split()) == 0
    lift = play(takes.with_name("done") / "hop.glb")[0] - hop["motion"][0]
    np.testing.assert_allclose(lift[-2:, 2], 0.2, atol=0.03)
    assert "Plane" not in bpy.data.objects
