"""Numpy inference for the generator's network. `training.generator.network.Denoiser` is its twin in torch.

It is convolutional along time, so it takes any length, and a loop is a matter of padding. A noisy token is
`(1 - level) * clean + level * noise`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..network import NORM_EPSILON
from .codec import padded, times, with_neighbours

REACH = 3  # tokens on each side that one block looks at
LEVEL_FREQUENCIES = np.pi * np.array([0.5, 1, 2, 3, 5, 8, 13, 21], dtype=np.float32)


def scalings(level: Any, spread: Any) -> tuple[Any, Any, Any]:
    """Factors for the network's input, the noisy tokens' share in the answer, and its output. For numpy and torch.

    With them a network that says nothing gives the best linear estimate (Karras et al. 2022, for each component).
    """
    deviation = (((1 - level) * spread) ** 2 + level**2) ** 0.5
    return 1 / deviation, (1 - level) * (spread / deviation) ** 2, level * spread / deviation


@dataclass(frozen=True, eq=False)
class Denoiser:
    arrays: Mapping[str, Array]
    blocks: int

    def code_of(self, manners: Array) -> Array:
        """The compact code of a reference, from `frames.manner_of`."""
        standard = (manners - self.arrays["manner_mean"]) / self.arrays["manner_deviation"]
        return np.tanh(self._linear("encode", _silu(self._linear("notice", standard))))

    def theme_of(self, tags: Array, code: Array | None) -> Array:
        """What concepts (..., concepts) and a reference's code ask for. Themes can be mixed."""
        theme = self._linear("tags", tags)
        return theme if code is None else theme + self._linear("code", code)

    def heed(self, cues: Array) -> Array:
        """What `cues` add to the first layer. It is the same at every level of noise."""
        return self._linear("cues", cues)

    def __call__(self, noisy: Array, level: float, heeded: Array, themes: Array, *, loop: bool = False) -> Array:
        """The clean tokens (windows, tokens, LATENT). `themes` is (windows, tokens or 1, size)."""
        into, kept, out_of = scalings(np.float32(level), self.arrays["spread"])
        mode = "wrap" if loop else "constant"
        waves = np.r_[np.sin(level * LEVEL_FREQUENCIES), np.cos(level * LEVEL_FREQUENCIES)]
        setting = _silu(themes + self._linear("level", waves))
        setting = setting + _silu(self._linear("setting", setting))
        hidden = self._linear("first", with_neighbours(noisy * into, mode)) + heeded
        count = hidden.shape[1]
        for block in range(self.blocks):
            name = f"blocks.{block}"
            wide, kernel = padded(_normalised(hidden), REACH, mode), self.arrays[f"{name}.kernel"]
            mixed = sum(wide[:, shift : shift + count] * kernel[:, shift] for shift in range(2 * REACH + 1))
            mixed = mixed * (1 + self._linear(f"{name}.scale", setting)) + self._linear(f"{name}.shift", setting)
            gated = _silu(self._linear(f"{name}.gate", mixed)) * self._linear(f"{name}.value", mixed)
            hidden += self._linear(f"{name}.mix", gated)
        hidden = _normalised(hidden) * (1 + self._linear("last_scale", setting))
        return kept * noisy + out_of * self._linear("last", hidden)

    def _linear(self, name: str, inputs: Array) -> Array:
        return times(inputs, self.arrays[f"{name}.weight"].T) + self.arrays.get(f"{name}.bias", 0)


def _silu(values: Array) -> Array:
    half = 0.5 * values
    return half + half * np.tanh(half)


def _normalised(hidden: Array) -> Array:
    return hidden / np.sqrt(np.square(hidden).mean(axis=-1, keepdims=True) + NORM_EPSILON)
