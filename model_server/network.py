"""Numpy inference for the one network shape that the models share."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from .arrays import Array
from .weights_file import WEIGHTS, opened_weights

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


def load_network(path: Path, model: str) -> Network:
    with opened_weights(path, model) as (arrays, card):
        network = Network(arrays, card)
        network(arrays["mean"][None])  # fails if a layer is missing or misshapen
    return network


@lru_cache
def shipped_network(model: str) -> Network:
    return load_network(WEIGHTS / f"{model}.npz", model)
