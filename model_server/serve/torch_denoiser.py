"""The generator's network in torch, for a GPU. Unlike its twin in training, it takes loops and changing themes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..arrays import Array
from ..generate.denoiser import LEVEL_FREQUENCIES, REACH, Denoiser, scalings
from ..network import NORM_EPSILON


@dataclass(frozen=True, eq=False)
class TorchDenoiser(Denoiser):
    """Noise, themes and cues stay in numpy, so a seed gives the same motion on every device."""

    tensors: Mapping[str, Tensor]
    device: str

    @classmethod
    def of(cls, denoiser: Denoiser, device: str) -> "TorchDenoiser":
        tensors = {name: _tensor(values, device) for name, values in denoiser.arrays.items()}
        return cls(denoiser.arrays, denoiser.blocks, tensors, device)

    def __call__(self, noisy: Array, level: float, heeded: Array, themes: Array, *, loop: bool = False) -> Array:
        waves = np.r_[np.sin(level * LEVEL_FREQUENCIES), np.cos(level * LEVEL_FREQUENCIES)]
        try:
            with torch.inference_mode():
                inputs = (_tensor(values, self.device) for values in (noisy, waves, heeded, themes))
                return self._clean(level, loop, *inputs).cpu().numpy()
        except torch.OutOfMemoryError as error:
            raise MemoryError from error

    def _clean(self, level: float, loop: bool, noisy: Tensor, waves: Tensor, heeded: Tensor, themes: Tensor) -> Tensor:
        layer = self._layer
        into, kept, out_of = scalings(level, self.tensors["spread"])
        setting = functional.silu(themes + layer("level", waves))
        setting = setting + functional.silu(layer("setting", setting))
        hidden = layer("first", _windows(noisy * into, 1, loop).transpose(-1, -2).flatten(-2)) + heeded
        for name in (f"blocks.{block}" for block in range(self.blocks)):
            mixed = (_windows(_normalised(hidden), REACH, loop) * self.tensors[f"{name}.kernel"]).sum(-1)
            mixed = mixed * (1 + layer(f"{name}.scale", setting)) + layer(f"{name}.shift", setting)
            gated = functional.silu(layer(f"{name}.gate", mixed)) * layer(f"{name}.value", mixed)
            hidden = hidden + layer(f"{name}.mix", gated)
        return kept * noisy + out_of * layer("last", _normalised(hidden) * (1 + layer("last_scale", setting)))

    def _layer(self, name: str, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, self.tensors[f"{name}.weight"], self.tensors.get(f"{name}.bias"))


def _tensor(values: Array, device: str) -> Tensor:
    return torch.from_numpy(np.array(values, dtype=np.float32)).to(device)


def _windows(tokens: Tensor, reach: int, loop: bool) -> Tensor:
    """(windows, tokens, size, 2 * reach + 1): each token with those around it."""
    count = tokens.shape[1]
    if loop:
        wide = tokens[:, torch.arange(-reach, count + reach, device=tokens.device) % count]
    else:
        wide = functional.pad(tokens, (0, 0, reach, reach))
    return wide.unfold(1, 2 * reach + 1, 1)


def _normalised(hidden: Tensor) -> Tensor:
    return functional.rms_norm(hidden, hidden.shape[-1:], eps=NORM_EPSILON)
