from dataclasses import replace

import numpy as np
import pytest
from clip_folders import clip_folder
from poise import PoiseError
from poise.model_server.inbetween import features
from poise.model_server.inbetween.model import predict
from poise.model_server.network import load_network, shipped_network
from poise.model_server.training.hand_keying import Holds

torch = pytest.importorskip("torch")
training = pytest.importorskip("poise.model_server.training.run")
TINY = training.Recipe(steps=24, width=24, blocks=1, batch=16, learning_rate=0.05)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    torch.set_num_threads(1)
    return clip_folder(tmp_path_factory.mktemp("training") / "clips")


def shipped_in_torch(name, clips, folder):
    network = shipped_network(name)
    run = training.Run(name, training.Recipe(**network.card["recipe"]), clips, folder)
    run.model.load_state_dict({key: torch.from_numpy(network.arrays[key]) for key in run.model.state_dict()})
    return network, run.model.cpu(), run.data


@pytest.mark.parametrize(("name", "optimiser"), [("posing", "soap"), ("inbetween", "adam")])
def test_training_learns_and_resumes_to_the_same_weights(name, optimiser, clips, tmp_path, capsys):
    recipe = replace(TINY, optimiser=optimiser)
    whole = training.Run(name, recipe, clips, tmp_path / "whole")
    batch = whole.model.draw_batch(whole.data, np.random.default_rng(5), 256)
    batch = {key: value.to(whole.device) for key, value in batch.items()}
    before = whole.model.loss(batch).item()
    whole.train(save_every=100)
    assert whole.model.loss(batch).item() < before
    training.Run(name, recipe, clips, tmp_path / "halves").train(save_every=100, until=12)
    training.Run(name, recipe, clips, tmp_path / "halves").train(save_every=100)
    assert "step 24/24" in capsys.readouterr().out.split("resuming")[1]
    first, second = (load_network(tmp_path / folder / f"{name}.npz", name) for folder in ("whole", "halves"))
    np.testing.assert_array_equal(first.arrays["last.weight"], second.arrays["last.weight"])
    with pytest.raises(PoiseError, match="another recipe"):
        training.Run(name, replace(TINY, width=8), clips, tmp_path / "whole")


@pytest.mark.parametrize("rows", [1, 9])
def test_numpy_poses_as_torch_does(rows, clips, tmp_path):
    network, model, data = shipped_in_torch("posing", clips, tmp_path)
    inputs = model.draw_batch(data, np.random.default_rng(0), rows)["inputs"]
    np.testing.assert_allclose(network(inputs.numpy()), model(inputs).detach().numpy(), atol=1e-4)


def test_numpy_inbetweens_as_torch_does(clips, tmp_path):
    network, model, data = shipped_in_torch("inbetween", clips, tmp_path)
    gaps = features.Gaps(data.poses[np.arange(0, 36, 6) + np.arange(3)[:, None]], np.full((3, 5), 0.25))
    inputs, steps = gaps.inputs(np.zeros((3, 2, features.CONTACT_BINS)))
    batch = {"inputs": inputs, "steps": steps, "term_scales": features.term_scales(gaps.durations)}
    terms, logits = model.terms({key: torch.tensor(value, dtype=torch.float32) for key, value in batch.items()})
    prediction = predict(network, gaps)
    seen = prediction.terms @ gaps.headings()[:, None]
    np.testing.assert_allclose(seen.reshape(terms.shape), terms.detach().numpy(), atol=1e-4)
    np.testing.assert_allclose(prediction.planted, logits.sigmoid().detach().numpy(), atol=1e-4)


def test_a_run_starts_from_earlier_weights_and_says_so(clips, tmp_path):
    earlier = training.Run("posing", TINY, clips, tmp_path / "earlier")
    earlier.train(save_every=100)
    weights = tmp_path / "earlier" / "posing.npz"
    run = training.Run("posing", replace(TINY, steps=2), clips, tmp_path / "later", start_from=weights)
    np.testing.assert_array_equal(
        run.model.last.weight.detach().cpu(), load_network(weights, "posing").arrays["last.weight"]
    )
    run.train(save_every=100, until=1)
    training.Run("posing", run.recipe, clips, tmp_path / "later").train(save_every=100)
    assert load_network(tmp_path / "later" / "posing.npz", "posing").card["earlier"]["step"] == TINY.steps
    with pytest.raises(PoiseError, match="--width 24 --blocks 1"):
        training.Run("posing", replace(TINY, width=8), clips, tmp_path / "narrow", start_from=weights)
    with pytest.raises(PoiseError, match="no file"):
        training.Run("posing", TINY, clips, tmp_path / "none", start_from=tmp_path / "none.npz")


def test_a_checkpoint_of_format_1_resumes(clips, tmp_path):
    run = training.Run("posing", TINY, clips, tmp_path)
    run.train(save_every=100, until=3)
    state = torch.load(run.checkpoint)
    del state["recipe"]["optimiser"]
    torch.save(
        {"format": 1} | {key: state[key] for key in ("recipe", "step", "model", "average", "optimiser")}, run.checkpoint
    )
    assert training.Run("posing", TINY, clips, tmp_path).step == 3


def test_motion_beside_a_hold_is_at_rest_there():
    random = np.random.default_rng(0)
    keys, spans = random.normal(size=(50, features.CONTEXT, 1, 3)), random.uniform(0.1, 2, (50, features.CONTEXT - 1))
    holds = Holds.added(random, keys, spans, 0.5)
    repeated = (keys[:, [features.START - 1, features.END + 1]] == keys[:, [features.START, features.END]]).all(
        axis=(2, 3)
    )
    np.testing.assert_array_equal(repeated, holds.held)
    shares = np.linspace(0, 1, 2001)
    captured = holds.captured(shares)
    np.testing.assert_allclose(np.diff(captured)[:, [0, -1]] * 2000, ~holds.held, atol=0.02)
    np.testing.assert_allclose(holds.shown(captured), np.tile(shares, (50, 1)), atol=0.01)
