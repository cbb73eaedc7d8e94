from unittest.mock import Mock

import numpy as np
import pytest
from poise import PoiseError
from poise.model_server.network import load_network, shipped_network
from poise.model_server.weights_file import WEIGHTS, save_weights


def test_a_failed_save_leaves_the_earlier_weights_and_nothing_else(tmp_path, monkeypatch):
    save_weights(path := tmp_path / "posing.npz", {"bias": np.ones(3)}, {"model": "posing"})
    before = path.read_bytes()
    monkeypatch.setattr(np, "savez", Mock(side_effect=OSError("No space left")))
    with pytest.raises(OSError, match="No space"):
        save_weights(path, {"bias": np.zeros(3)}, {"model": "posing"})
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before


@pytest.mark.parametrize("model", ["posing", "inbetween"])
def test_shipped_weights_carry_their_recipe_and_scores(model):
    card = shipped_network(model).card
    assert card["recipe"]["steps"] >= card["step"] > 0
    assert np.isfinite(list(card["validation"].values())).all()


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:9000] + b"?" * 9 + data[9009:]]
)
def test_damaged_weights_are_named(tmp_path, damage):
    (tmp_path / "posing.npz").write_bytes(damage((WEIGHTS / "posing.npz").read_bytes()))
    with pytest.raises(PoiseError, match=r"posing\.npz are missing or damaged"):
        load_network(tmp_path / "posing.npz", "posing")


@pytest.mark.parametrize(
    ("arrays", "card", "cause"),
    [
        ({}, {"format": 99}, "newer Poise"),
        ({}, {"model": "face"}, "face"),
        ({"last.bias": np.array(np.nan)}, {}, "finite"),
    ],
)
def test_unfit_weights_are_named(tmp_path, arrays, card, cause):
    network = shipped_network("posing")
    save_weights(tmp_path / "posing.npz", network.arrays | arrays, network.card | card)
    with pytest.raises(PoiseError, match=cause):
        load_network(tmp_path / "posing.npz", "posing")
