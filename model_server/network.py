"""The weights file format, and numpy inference for the one network shape that the models share."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from .arrays import Array
from .errors import PoiseError

FORMAT_VERSION = 1
WEIGHTS = Path(__file__).parent / "weights"
NORM_EPSILON = 1e-5
FEW_ROWS = 4


@dataclass(frozen=True, eq=False)
class Network:
    """A residual MLP. `training.network.ResidualMlp` is its twin in torch."""

    arrays: Mapping[str, Array]
    card: Mapping[str, Any]  # format version, model name, recipe and validation scores

    def __call__(self, inputs: Array) -> Array:
        """(batch, inputs) -> (batch, outputs)."""
        standardised = (inputs.astype(np.float32) - self.arrays["mean"]) / self.arrays["deviation"]
        hidden = self._linear("first", standardised)
        for block in range(self.card["recipe"]["blocks"]):
            inner = self._linear(f"blocks.{block}.expand", _normalised(hidden))
            hidden = hidden + self._linear(f"blocks.{block}.mix", inner * expit(inner))
        return self._linear("last", _normalised(hidden))

    def _linear(self, name: str, inputs: Array) -> Array:
        weight = self.arrays[f"{name}.weight"]
        # A matrix product first repacks the weights, which costs more than a few rows are worth.
        product = (weight @ inputs[..., None])[..., 0] if len(inputs) <= FEW_ROWS else inputs @ weight.T
        return product + self.arrays[f"{name}.bias"]


def _normalised(hidden: Array) -> Array:
    return hidden / np.sqrt(np.einsum("bi,bi->b", hidden, hidden)[:, None] / hidden.shape[1] + NORM_EPSILON)


def save_network(path: Path, arrays: Mapping[str, Array], card: Mapping[str, Any]) -> None:
    """An .npz of half-precision arrays and a JSON card, replaced in one step."""
    contents: dict[str, Any] = {name: array.astype(np.float16) for name, array in arrays.items()}
    contents["card"] = np.array(json.dumps({"format": FORMAT_VERSION, **card}))
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        np.savez(file, **contents)
    partial.replace(path)


def load_network(path: Path, model: str) -> Network:
    way_out = "Install Poise again from its zip."
    try:
        with np.load(path, allow_pickle=False) as file:
            card = json.loads(str(file["card"]))
            arrays = {name: file[name].astype(np.float32) for name in file.files if name != "card"}
        if card["format"] > FORMAT_VERSION:
            raise PoiseError(f"The weights in {path} have format {card['format']}, from a newer Poise. Update Poise.")
        if card["model"] != model:
            raise PoiseError(f"{path} holds {card['model']} weights, not {model} weights. {way_out}")
        network = Network(arrays, card)
        if not all(np.isfinite(array).all() for array in (*arrays.values(), network(arrays["mean"][None]))):
            raise ValueError("a weight is not finite")
    except (OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise PoiseError(f"The {model} weights in {path} are missing or damaged ({error}). {way_out}") from error
    return network


@lru_cache
def shipped_network(model: str) -> Network:
    return load_network(WEIGHTS / f"{model}.npz", model)
