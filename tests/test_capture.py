"""`poise.capture`, its operator, panel and commands, from landmarks and with a stand-in for the command."""

import os
import sys
import tempfile
from unittest.mock import MagicMock, Mock

import bpy
import numpy as np
import poise
import pytest
from filmed_walks import filmed, hidden, true_walk
from keyed_shots import blocked, character, curves_of, millimetres, own_keys, play
from poise.addon.cli.main import main
from poise.addon.scene import capture_command, capture_process, jobs, stepwise
from poise.addon.ui.capturing import panel, settings
from poise.model_server.video.landmarks import save_landmarks

TIMES, FRAMES = np.arange(61) / 30, range(1, 50)
with_shell = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")


@pytest.fixture(scope="module", autouse=True)
def registered():
    poise.register()
    yield
    poise.unregister()


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    """A walk toward the camera's left."""
    save_landmarks(
        path := tmp_path_factory.mktemp("take") / "my walk.npz", filmed(true_walk(TIMES), place=(6, -1, 1.7))
    )
    return path


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Installs a shell script as the command, and gives a video for it."""

    def install(script):
        (path := tmp_path / "poise").write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setenv(capture_command.VARIABLE, str(path))
        (video := tmp_path / "-a 'clip' $HOME;.mp4").touch()
        return video

    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    capture_process._remembered.clear()
    return install


def test_capture_makes_a_new_action_that_unbake_makes_editable(take):
    rig = blocked()
    old, before = rig.animation_data.action, curves_of(rig)
    rig.location.y = 3
    done = poise.capture(rig, take)
    assert (done.start, done.end, done.notes) == (1, 49, ()) and rig.animation_data.action == done.action
    assert done.action.name.startswith("my walk") and old.use_fake_user and list(bpy.data.objects) == [rig]
    played = play(rig, FRAMES)
    hips, feet = played[:, 0], played[:, 4:]
    assert np.abs(hips[0, :2] - (0, 3)).max() < 0.1 and 1.5 < -hips[-1, 0] < 2.2 and abs(hips[-1, 1] - 3) < 0.3
    assert np.median(np.linalg.norm(np.diff(feet, axis=0), axis=2).min(axis=1)) < 0.003
    assert np.ptp(feet[..., 2].min(axis=1)) < 0.04
    poise.unbake(rig, done.start, done.end)
    assert 3 <= len({frame for *_, frame in own_keys(rig)}) <= 8 and millimetres(play(rig, FRAMES), played) < 50
    rig.animation_data.action = old
    assert curves_of(rig) == before


def test_options_place_and_turn_the_motion(take):
    rig = character()
    done = poise.capture(rig, str(take), start=101, video_start=0.5, video_end=1.5, face_forward=True, root_motion=True)
    assert (done.start, done.end) == (101, 125)
    first, last = play(rig, (101, 125), ["root"])[:, 0]
    assert 0.7 < first[1] - last[1] < 1.2 and abs(last[0] - first[0]) < 0.25


def test_solving_in_parts_leaves_no_seams(take, monkeypatch):
    rig = character()
    poise.capture(rig, take, root_motion=True)
    whole = play(rig, np.arange(1, 49, 0.5))
    monkeypatch.setattr(stepwise, "PLAIN_FRAMES", 8)
    poise.capture(rig, take, root_motion=True)
    assert millimetres(play(rig, np.arange(1, 49, 0.5)), whole) < 3


def test_frames_in_which_the_person_is_hidden_are_named(tmp_path):
    save_landmarks(path := tmp_path / "gap.npz", hidden(filmed(true_walk(TIMES)), 0.5, 1.5))
    assert "hidden in frames 22 to 28" in poise.capture(character(), path).notes[0]


def test_bad_arguments_are_named_and_change_nothing(take, tmp_path):
    rig = character()
    (damaged := tmp_path / "bad.npz").write_bytes(take.read_bytes()[:999])
    refusals = [
        ("no file", tmp_path / "absent.mp4", {}),
        ("no file", tmp_path, {}),
        ("path of a video", None, {}),
        ("not a whole landmarks", damaged, {}),
        ("is empty", take, {"video_start": 2, "video_end": 1}),
        ("seen for less", take, {"video_start": 9}),
        ("Count from 1", take, {"person": 0}),
        ("one person already", take, {"person": 2}),
        ("lens", take, {"lens": 1}),
        ("smoothing", take, {"smoothing": np.nan}),
        ("timeline", take, {"start": 1_048_570}),
    ]
    for cause, video, options in refusals:
        with pytest.raises(poise.PoiseError, match=cause):
            poise.capture(rig, video, **options)
    with pytest.raises(poise.PoiseError, match="armature"):
        poise.capture(None, take)
    assert rig.animation_data is None and not bpy.data.actions


def test_stopping_at_any_step_changes_nothing(take):
    rig = character()
    shares = list(poise.capture.in_steps(rig, take))
    assert shares == sorted(shares)
    rig = character()
    for count in (1, len(shares) - 1, len(shares)):
        steps = poise.capture.in_steps(rig, take)
        assert [next(steps) for _ in range(count)] == shares[:count]
        steps.close()
        assert rig.animation_data is None and not bpy.data.actions and list(bpy.data.objects) == [rig]


@with_shell
def test_the_command_gets_the_path_as_it_is_and_runs_once(take, stand_in, tmp_path):
    video = stand_in(f'printf "%s\\n" "$@" >> "{tmp_path}/words"; cp "{take}" "${{3#--output=}}"')
    rig = character()
    for smoothing in (0.2, 0.8):
        poise.capture(rig, video, person=2, smoothing=smoothing)
    words = (tmp_path / "words").read_text().splitlines()
    assert words[:2] == ["landmarks", str(video)] and words[3:] == ["--progress", "--start=0.0", "--person=2"]


@with_shell
def test_progress_shows_and_esc_ends_the_command(stand_in, tmp_path):
    video, rig = stand_in(f'echo $$ > "{tmp_path}/pid"; echo "progress 0.5"; exec sleep 600'), character()
    job = jobs.Job(rig, poise.capture.in_steps(rig, video))
    while job.share == 0:
        assert not job.advance(0.01)
    job.stop()
    assert job.share == pytest.approx(0.425) and not list((tmp_path / "temporary").iterdir())
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


@with_shell
@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo 'poise: No person.' >&2; exit 1", "^No person.$"),
        ("echo 'poise: error: invalid choice' >&2; exit 2", "older Poise"),
        ("echo MemoryError >&2; exit 9", r"status 9 .*\(MemoryError\)"),
        ("exit 0", "no landmarks"),
    ],
)
def test_a_failing_command_is_reported(stand_in, script, message):
    with pytest.raises(poise.PoiseError, match=message):
        poise.capture(character(), stand_in(script))


@with_shell
def test_the_panel_says_how_to_get_mediapipe(stand_in, tmp_path, monkeypatch):
    def shown():
        panel._why_no_command.cache_clear()
        layout, context = MagicMock(), Mock(scene=bpy.context.scene)
        context.region.width, context.preferences.system.ui_scale = 2000, 1
        layout.panel.return_value = layout, layout
        panel.POISE_PT_capture.fill(None, layout, context)
        return [call.kwargs["text"] for call in layout.box().column().label.call_args_list]

    stand_in("")
    monkeypatch.delenv(capture_command.VARIABLE)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "blender/python"))
    for name in ("PATH", "HOME"):
        monkeypatch.setenv(name, str(tmp_path / "bin"))
    assert shown() == [f"Capture needs the poise command. {capture_command.HOW_TO_GET}"]
    (tmp_path / "bin").mkdir()
    (tmp_path / "poise").rename(tmp_path / "bin/poise")
    (tmp_path / "pyvenv.cfg").touch()
    assert shown() == [f"The poise command has no MediaPipe. {capture_command.HOW_TO_GET}"]
    (tmp_path / "lib/python3.12/site-packages/mediapipe").mkdir(parents=True)
    assert shown() == []


def test_the_operator_takes_the_panels_settings(take):
    rig, operator = character(), bpy.ops.poise.capture
    assert operator.bl_options == {"REGISTER", "UNDO"} and all(
        one.description for one in operator.get_rna_type().properties
    )
    with pytest.raises(RuntimeError, match="There is no video"):
        operator()
    chosen = bpy.context.scene.poise_capture
    chosen.video, chosen.video_end = str(take), 1
    assert operator(start=11) == {"FINISHED"} and rig.animation_data.action.frame_range[:] == (11, 35)
    chosen.version = settings.VERSION + 1
    with pytest.raises(RuntimeError, match="newer Poise"):
        operator()


def test_the_capture_command_writes_the_character(take, tmp_path, capsys):
    character()
    bpy.ops.wm.save_as_mainfile(filepath=str(hero := tmp_path / "hero.blend"), copy=True)
    assert main(["capture", str(hero), str(take), "--video-end", "1", "-o", str(tmp_path / "walk.bvh")]) == 0
    assert "frames 1 to 25" in capsys.readouterr().out and "Frames: 25" in (tmp_path / "walk.bvh").read_text()


def test_the_landmarks_command_says_how_to_get_mediapipe(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert main(["landmarks", "clip.mp4", "-o", str(tmp_path / "clip.npz")]) == 1
    assert 'pip install ".[video]"' in capsys.readouterr().err
    assert main(["landmarks", "clip.mp4", "-o", "clip.mp4"]) == 1 and "ends in .npz" in capsys.readouterr().err
