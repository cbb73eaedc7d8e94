"""Training the generator, and `poise train`."""

import os
import re
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import poise
import pytest
from bodies import humanoid, standing
from clip_folders import bvh_text, clip_folder
from keyed_shots import character, play
from poise.addon.cli.main import main
from poise.model_server.generate.codec import LATENT
from poise.model_server.generate.cues import CUES
from poise.model_server.generate.frames import MANNER_SIZE
from poise.model_server.generate.model import load_model
from poise.model_server.motion import rotations as rot
from poise.model_server.training.clips import Listing

torch = pytest.importorskip("torch")
from poise.model_server.training.generator import labels, own_clips  # noqa: E402
from poise.model_server.training.generator.model import Generator  # noqa: E402
from poise.model_server.training.generator.run import GeneratorRun  # noqa: E402
from poise.model_server.training.run import Recipe  # noqa: E402


def hands_up(seed):
    """Three seconds of swaying with both arms overhead, which no shipped style does."""
    body, times = humanoid(), np.arange(73) / 24
    motion = standing(body)[[0] * len(times)]
    local = motion.local.copy()
    for side, sign in (("L", -1), ("R", 1)):
        angles = sign * (1.3 + 0.15 * np.sin(4 * times + seed))
        local[:, body.skeleton.index[f"upper_arm.{side}"]] = rot.exp(angles[:, None] * (0, 1, 0))
    return replace(motion, times=times, local=local)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    torch.set_num_threads(1)
    (folder := tmp_path_factory.mktemp("own") / "Hands_Up").mkdir()
    for seed in range(2):
        (folder / f"{seed}.bvh").write_text(bvh_text(hands_up(seed)))
    return folder.parent


def train(*words):
    return main(["train", *map(str, words)])


def test_numpy_gives_what_torch_gives():
    model, random = load_model(), np.random.default_rng(0)
    arrays = model.denoiser.arrays
    twin = Generator(len(model.concepts), len(arrays["first.bias"]), model.denoiser.blocks)
    twin.load_state_dict({name: torch.from_numpy(arrays[name]) for name in twin.state_dict()})
    noisy, told = (random.normal(size=(1, 11, size)).astype(np.float32) for size in (LATENT, CUES))
    tags, manner = model.tags(["run", "old"]), arrays["manner_mean"] + 0.1 * random.normal(size=MANNER_SIZE).astype("f")
    with torch.no_grad():
        theme = twin.theme_of(torch.from_numpy(tags[None]), torch.from_numpy(manner[None]), torch.ones(1))
        expected = twin(torch.from_numpy(noisy), torch.tensor([0.7]), torch.from_numpy(told), theme).numpy()
    theme = model.denoiser.theme_of(tags, model.denoiser.code_of(manner))
    assert np.allclose(model.denoiser(noisy, 0.7, model.denoiser.heed(told), theme), expected, atol=2e-3)


@pytest.mark.parametrize(
    ("description", "context", "expected"),
    [
        ("DrunkWalk", "motion", {"walk", "drunk"}),
        ("Sad", "Stylized Walks", {"walk", "sad"}),
        ("soccer - kick ball", "kick soccer ball", {"soccer"}),
        ("roundhouse left", "", {"kick", "combat"}),
        ("Unknown", "walk, run, jump", set()),
    ],
)
def test_labels(description, context, expected):
    assert labels.concepts_of(Listing(Path(), "train", "", None, (), description, context)) == expected


def test_training_learns_and_resumes_to_the_same_weights(tmp_path):
    clips, recipe = clip_folder(tmp_path / "clips"), Recipe(60, 96, 1, 60, learning_rate=0.01, warm_up=3)
    whole = GeneratorRun.on_corpus(recipe, clips, tmp_path / "whole")
    before = whole.model.scores(whole.data)["flow_loss"]
    whole.train(100)
    assert whole.model.scores(whole.data)["flow_loss"] < 0.95 * before
    GeneratorRun.on_corpus(recipe, clips, tmp_path / "halves").train(100, until=12)
    GeneratorRun.on_corpus(recipe, clips, tmp_path / "halves").train(100)
    first, second = (load_model(tmp_path / name / "generator.npz").denoiser.arrays for name in ("whole", "halves"))
    assert all(np.array_equal(first[name], second[name]) for name in first)


def test_a_fine_tuned_model_has_the_new_style_and_its_old_ones(own, tmp_path, capsys):
    assert train(own, "-o", tmp_path, "--steps", 42) == 0
    assert '"hands up" (6 s)' in capsys.readouterr().out
    model, rig = tmp_path / "generator.npz", character()
    assert poise.styles(model)[0] == "hands up" and "hands up" not in poise.styles()
    rises = []
    for options in ({"style": "Hands Up"}, {"prompt": "hands up"}, {"style": "walk"}):
        poise.generate(rig, model=model, **options)
        points = play(rig, names=("hand.L", "head"))
        rises.append((points[:, 0, 2] - points[:, 1, 2]).mean())
    assert min(rises[:2]) > 0.1 and rises[2] < -0.4
    assert train(f"other={own}", "-o", tmp_path, "--steps", 42) == 1
    assert "other clips or styles" in capsys.readouterr().err


def test_actions_of_a_blend_are_learnt_under_their_names(tmp_path):
    rig = character()
    poise.generate(rig, 1, 40, style="walk")
    rig.animation_data.action.name = "Proud_02"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "hero.blend"))
    assert train(tmp_path / "hero.blend", "-o", tmp_path / "out", "--steps", 2) == 0
    assert load_model(tmp_path / "out/generator.npz").own_styles == ("proud",)


def test_joints_may_have_any_names(own, tmp_path):
    text = (own / "Hands_Up/0.bvh").read_text()
    (tmp_path / "a.bvh").write_text(
        re.sub(r"(JOINT|ROOT) Left", r"\1 rig:L_", text).replace("JOINT Right", "JOINT rig:R_")
    )
    takes = [own_clips.takes_in(own_clips.bvh_listings(path, "x")[0])[0] for path in (own, tmp_path)]
    assert np.allclose(takes[0].frames, takes[1].frames, atol=0.02)


def test_bad_sources_are_named(own, tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    (tmp_path / "short.bvh").write_text(bvh_text(hands_up(0)[:10]))
    (tmp_path / "broken.bvh").write_text("HIERARCHY")
    for source, message in [
        (tmp_path / "absent", "no file or folder"),
        (tmp_path / "empty", "holds no .bvh"),
        (tmp_path / "short.bvh", "no clip of 1 s"),
        (tmp_path / "broken.bvh", "broken.bvh"),
        (f"?!={own}", "cannot name a style"),
    ]:
        assert train(source, "-o", tmp_path / "out") == 1
        assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


RANK = """
import os, sys
import conftest
from poise.addon.cli.main import main
from poise.model_server.training import run
train = run.Loop.train
def telling(self, *arguments):
    train(self, *arguments)
    weights = sum(one.double().sum().item() for one in self.model.parameters())
    os.write(1, f"rank {self.team.rank} of {self.team.size} has {weights!r}\\n".encode())
run.Loop.train = telling
sys.exit(main(sys.argv[1:]))
"""


def test_two_processes_under_torchrun_keep_one_model(own, tmp_path):
    (script := tmp_path / "rank.py").write_text(RANK)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    done = subprocess.run(
        [*torchrun, f"--master-port={port}", script, "train", own, "-o", tmp_path / "out", "--steps", "3"],
        env=os.environ
        | {
            "PYTHONPATH": str(Path(__file__).parent),
            "CUDA_VISIBLE_DEVICES": "",
            "GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1],
        },
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    weights = dict(re.findall(r"rank (\d) of 2 has (\S+)", done.stdout))
    assert weights["0"] == weights["1"] and done.stdout.count("Wrote") == 1
    assert load_model(tmp_path / "out/generator.npz").own_styles == ("hands up",)
