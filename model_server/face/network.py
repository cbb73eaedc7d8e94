"""Numpy inference for the viseme network. `training.visemes.PhoneModel` is its twin in torch.

It works on pairs of steps. Each block filters every channel along time, then mixes the channels.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import softmax

from ..arrays import Array
from ..network import NORM_EPSILON
from ..steps import Steps, in_parts
from ..weights_file import WEIGHTS, opened_weights
from .spectrum import BANDS
from .visemes import PHONES

MODEL = "visemes"
PAIR, SEEN, KERNEL = 2, 4, 9  # steps for each output, steps that the first layer sees, and pairs that a filter sees
STEPS_AT_ONCE = 3000


@dataclass(frozen=True, eq=False)
class PhoneNetwork:
    arrays: Mapping[str, Array]
    card: Mapping[str, Any]

    def logits(self, features: Array) -> Array:
        """(steps, BANDS) -> (steps, phones)."""
        margin = (SEEN - PAIR) // 2
        padded = np.pad(np.asarray(features, np.float32), ((margin, margin + len(features) % PAIR), (0, 0)))
        seen = sliding_window_view(padded, SEEN, axis=0)[::PAIR]
        hidden = self._linear("first", seen.reshape(len(seen), -1))
        for block in (f"blocks.{number}" for number in range(self.card["recipe"]["blocks"])):
            around = np.pad(_normalised(hidden), ((KERNEL // 2,) * 2, (0, 0)))
            filtered = np.zeros_like(hidden)
            for shift, tap in enumerate(self.arrays[f"{block}.taps"].T.copy()):
                filtered += tap * around[shift : shift + len(hidden)]
            half = 0.5 * self._linear(f"{block}.expand", filtered)
            hidden += self._linear(f"{block}.mix", half + half * np.tanh(half))  # the SiLU of twice `half`
        return self._linear("last", _normalised(hidden)).reshape(-1, len(PHONES))[: len(features)]

    def chances(self, features: Array) -> Steps[Array]:
        """(steps, phones) probabilities, from both ways to pair the steps.

        Parts overlap by all that the network sees, so they leave no seam.
        """
        reach = PAIR * (self.card["recipe"]["blocks"] * (KERNEL // 2) + 2)

        def of_part(part: slice) -> Array:
            first = max(part.start - reach, 0)
            heard = features[first : part.stop + reach]
            both = self.logits(heard) + self.logits(np.r_[heard[:1], heard])[1:]
            return both[part.start - first : part.stop - first] / 2

        return softmax(np.concatenate((yield from in_parts(len(features), STEPS_AT_ONCE, of_part))), axis=1)

    def _linear(self, name: str, inputs: Array) -> Array:
        return inputs @ self.arrays[f"{name}.weight"].T + self.arrays[f"{name}.bias"]


def _normalised(hidden: Array) -> Array:
    centred = hidden - hidden.mean(axis=1, keepdims=True)
    return centred / np.sqrt((centred * centred).mean(axis=1, keepdims=True) + NORM_EPSILON)


@lru_cache
def load_network(path: Path = WEIGHTS / f"{MODEL}.npz") -> PhoneNetwork:
    with opened_weights(path, MODEL) as (arrays, card):
        network = PhoneNetwork(arrays, card)
        network.logits(np.zeros((PAIR, BANDS)))  # fails if a layer is missing or misshapen
    return network
