import numpy as np
import pytest
from clip_folders import clip_folder
from poise.model_server.network import shipped_network

torch = pytest.importorskip("torch")
training = pytest.importorskip("poise.model_server.training.run")


def test_the_capture_network_is_the_same_in_numpy_and_goes_on_learning(tmp_path):
    torch.set_num_threads(1)
    network = shipped_network("capture")
    recipe = training.Recipe(**network.card["recipe"] | {"optimiser": "adam", "batch": 32, "learning_rate": 0.01})
    run = training.Run("capture", recipe, clip_folder(tmp_path / "clips"), tmp_path)
    run.model.load_state_dict({key: torch.from_numpy(network.arrays[key]) for key in run.model.state_dict()})
    batch = run.model.draw_batch(run.data, np.random.default_rng(0), 64)
    batch = {key: value.to(run.device) for key, value in batch.items()}
    outputs, before = run.model(batch["inputs"]).detach().cpu().numpy(), run.model.loss(batch).item()
    np.testing.assert_allclose(network(batch["inputs"].cpu().numpy()), outputs, atol=1e-4)
    run.train(save_every=100, until=10)
    assert run.model.loss(batch).item() < before
