"""Real videos through the real command and MediaPipe, in the environment that `build.py test` makes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import poise
import pytest
from conftest import ROOT, SHARED
from keyed_shots import character, play
from poise.addon.scene import capture_command

from tooling.environments import VIDEO

PYTHON = Path(os.environ.get("POISE_VIDEO_PYTHON", VIDEO.python))
PERSON = SHARED / "video/pose2sim/cam01.mp4"
UNEVEN = np.array([0, 33, 100, 133, 150, 233, 300, 333, 400, 500, 533, 600]) / 1000
pytestmark = pytest.mark.skipif(
    sys.platform == "win32" or not PYTHON.exists(), reason="needs a shell, and MediaPipe from python3 build.py test"
)


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    words = [PYTHON, ROOT / "tests/scripts/make_videos.py", folder, *[PERSON] * PERSON.exists()]
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return folder, json.loads(result.stdout)


@pytest.fixture
def command(tmp_path, monkeypatch):
    """The checkout's command, as pip would install it."""
    (tmp_path / "poise").symlink_to(ROOT)
    (path := tmp_path / "poise command").write_text(
        f"#!/bin/sh\ncd '{tmp_path}'\n"
        f"exec '{PYTHON}' -c 'import sys; from poise.addon.cli.main import main; sys.exit(main())' \"$@\"\n"
    )
    path.chmod(0o755)
    monkeypatch.setenv(capture_command.VARIABLE, str(path))


@pytest.mark.parametrize("name", [*(f"turned{quarters}.mp4" for quarters in range(4)), "late é 日本.mkv"])
def test_pictures_come_upright_at_their_true_times(videos, name):
    read = videos[1][name]
    assert read["shape"] == [96, 64, 3] and read["corner"][0] > 200
    np.testing.assert_allclose(read["times"], UNEVEN, atol=0.002)


def test_wide_pixels_and_parts_are_read(videos):
    assert videos[1]["wide.mov"]["shape"] == [96, 128, 3] and len(videos[1]["whole.mkv"]["times"]) == 60
    np.testing.assert_allclose(videos[1]["part"]["times"], UNEVEN[3:8], atol=0.002)
    assert "no picture from 9 s on" in videos[1]["beyond"]


def test_damage_is_named(videos):
    for name in ("empty.mp4", "words.mp4", "list.mp4", "cut.mp4"):
        assert "holds no video that can be read" in videos[1][name]
    assert "cut short at 1." in videos[1]["cut.mkv"]


def test_the_backgrounds_shift_is_measured(videos):
    first, still, moved = np.array(videos[1]["shifts"])
    assert (first == np.eye(2, 3)).all() and (still == first).all()
    np.testing.assert_allclose(moved @ (200, 300, 1), (190, 300), atol=0.3)


@pytest.mark.parametrize(("name", "cause"), [("turned0.mp4", "No person was found"), ("cut.mp4", "holds no video")])
def test_a_useless_video_gets_a_message_and_no_keys(videos, command, name, cause):
    rig = character()
    with pytest.raises(poise.PoiseError, match=cause):
        poise.capture(rig, videos[0] / name)
    assert rig.animation_data is None and not bpy.data.actions


def test_a_phone_video_of_a_person_is_captured(shared, videos, command):
    """He stands on his left foot, leans to his left and swings his right leg out."""
    rig = character()
    done = poise.capture(rig, videos[0] / "phone.mp4")
    assert (done.start, done.end) == (1, 15)
    head, left, right = play(rig, range(1, 16), ("head", "foot.L", "foot.R")).swapaxes(0, 1)
    assert head[:, 2].min() > 1.1 and np.ptp(left, axis=0).max() < 0.03 and left[:, 2].max() < 0.14
    assert right[-1, 2] > left[-1, 2] + 0.05 and right[-1, 0] < left[-1, 0] - 0.3
