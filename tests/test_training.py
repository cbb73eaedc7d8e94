from dataclasses import replace

import numpy as np
import pytest
from clip_folders import clip_folder
from poise import PoiseError
from poise.model_server.inbetween import features
from poise.model_server.inbetween.model import predict
from poise.model_server.network import load_network, shipped_network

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


@pytest.mark.parametrize("name", training.MODELS)
def test_training_learns_and_resumes_to_the_same_weights(name, clips, tmp_path, capsys):
    whole = training.Run(name, TINY, clips, tmp_path / "whole")
    batch = whole.model.draw_batch(whole.data, np.random.default_rng(5), 256)
    batch = {key: value.to(whole.device) for key, value in batch.items()}
    before = whole.model.loss(batch).item()
    whole.train(save_every=100)
    assert whole.model.loss(batch).item() < before
    training.Run(name, TINY, clips, tmp_path / "halves").train(save_every=100, until=12)
    training.Run(name, TINY, clips, tmp_path / "halves").train(save_every=100)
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
