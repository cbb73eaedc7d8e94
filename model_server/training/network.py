"""The torch twin of `model_server.network.Network`, and what a trainable model must offer."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..arrays import Array
from ..network import NORM_EPSILON
from .dataset import Dataset

Batch = dict[str, Tensor]


def as_batch(**arrays: Array) -> Batch:
    return {name: torch.from_numpy(np.ascontiguousarray(array, dtype=np.float32)) for name, array in arrays.items()}


def _normalised(hidden: Tensor) -> Tensor:
    return functional.rms_norm(hidden, hidden.shape[-1:], eps=NORM_EPSILON)


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.expand, self.mix = nn.Linear(width, width), nn.Linear(width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        return hidden + self.mix(functional.silu(self.expand(_normalised(hidden))))


class ResidualMlp(nn.Module, ABC):
    mean: Tensor
    deviation: Tensor
    is_coarse = False  # whether the blocks run in bfloat16

    def __init__(self, data: Dataset, outputs: int, width: int, blocks: int) -> None:
        super().__init__()
        inputs = self.draw_batch(data, np.random.default_rng(0), 4096)["inputs"]
        self.register_buffer("mean", inputs.mean(dim=0).half().float())
        # The floor keeps nearly constant inputs from being blown up into noise.
        self.register_buffer("deviation", (inputs.std(dim=0) + 0.05).half().float())
        self.first = nn.Linear(inputs.shape[1], width)
        self.blocks = nn.Sequential(*(Block(width) for _ in range(blocks)))
        self.last = nn.Linear(width, outputs)
        with torch.no_grad():
            self.last.weight *= 0.05
            self.last.bias.zero_()

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = self.first((inputs - self.mean) / self.deviation)
        with torch.autocast(hidden.device.type, torch.bfloat16, enabled=self.is_coarse):
            hidden = self.blocks(hidden)
        return self.last(_normalised(hidden))

    def tables(self, data: Dataset) -> dict[str, Array]:
        """Statistics of the training data that ship beside the weights."""
        return {}

    @abstractmethod
    def draw_batch(self, data: Dataset, random: np.random.Generator, count: int) -> Batch:
        """Augmented training examples. "inputs" is what the network sees."""

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor: ...

    @abstractmethod
    def scores(self, data: Dataset) -> dict[str, float]:
        """Validation figures on seeded examples; lower is better."""


def distance(vectors: Tensor) -> Tensor:
    """Length over the last axis, with a gradient at zero."""
    return (vectors.square().sum(dim=-1) + 1e-6).sqrt()
