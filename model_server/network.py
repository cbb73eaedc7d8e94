"""Numpy inference for the one network shape that the models share."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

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
        first, *blocks, last = self._layers
        rows = (np.asarray(inputs, np.float32) - self.arrays["mean"]) / self.arrays["deviation"]
        # A matrix product first repacks the weights, which costs more than a few rows are worth: those go one by one.
        hidden = _linear(first, rows[:, None] if len(rows) <= FEW_ROWS else rows)
        for expand, mix in zip(blocks[::2], blocks[1::2], strict=True):
            half = 0.5 * _linear(expand, self._normalised(hidden))
            hidden += _linear(mix, half + half * np.tanh(half))  # the SiLU of twice `half`
        return _linear(last, self._normalised(hidden)).reshape(len(rows), last[1].size)

    @cached_property
    def _layers(self) -> list[tuple[Array, Array]]:
        """Weights (inputs, outputs) and biases, in the order of use."""
        blocks = range(self.card["recipe"]["blocks"])
        names = ("first", *(f"blocks.{block}.{part}" for block in blocks for part in ("expand", "mix")), "last")
        return [(self.arrays[f"{name}.weight"].T, self.arrays[f"{name}.bias"]) for name in names]

    @cached_property
    def _mean(self) -> Array:
        width = self._layers[0][1].size
        return np.full((width, 1), 1 / width, np.float32)

    def _normalised(self, hidden: Array) -> Array:
        return hidden / np.sqrt((hidden * hidden) @ self._mean + NORM_EPSILON)


def _linear(layer: tuple[Array, Array], inputs: Array) -> Array:
    return inputs @ layer[0] + layer[1]


def load_network(path: Path, model: str) -> Network:
    with opened_weights(path, model) as (arrays, card):
        # Column by column is the order in which a product with one row streams through them fastest.
        arrays |= {name: np.asfortranarray(array) for name, array in arrays.items() if name.endswith(".weight")}
        network = Network(arrays, card)
        network(arrays["mean"][None])  # fails if a layer is missing or misshapen
    return network


@lru_cache
def shipped_network(model: str) -> Network:
    return load_network(WEIGHTS / f"{model}.npz", model)
