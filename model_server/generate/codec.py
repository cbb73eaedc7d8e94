"""Frames to tokens and back. Both ways are linear, so a correction to the frames is a correction to the tokens."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .frames import CHANNELS

PATCH, LATENT = 4, 128  # frames in a token, and numbers


@dataclass(frozen=True, eq=False)
class Codec:
    """The principal components of patches of frames. Decoding also reads both neighbours, which hides the seams."""

    centre: Array  # (CHANNELS,)
    encoder: Array  # (PATCH * CHANNELS, LATENT)
    decoder: Array  # (3 * LATENT, PATCH * CHANNELS)

    @classmethod
    def of(cls, arrays: Mapping[str, Array]) -> "Codec":
        return cls(arrays["centre"], arrays["encoder"], arrays["decoder"])

    def encode(self, frames: Array) -> Array:
        """(..., frames, CHANNELS) -> (..., frames / PATCH, LATENT)."""
        return self.encode_change(frames - self.centre)

    def encode_change(self, change: Array) -> Array:
        return times(change.reshape(*change.shape[:-2], -1, PATCH * CHANNELS), self.encoder)

    def decode(self, tokens: Array, *, loop: bool = False) -> Array:
        patches = times(with_neighbours(tokens, "wrap" if loop else "edge"), self.decoder)
        return patches.reshape(*tokens.shape[:-2], -1, CHANNELS) + self.centre


def times(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix` as one product in single precision, however many axes `rows` has."""
    return (rows.reshape(-1, rows.shape[-1]).astype(np.float32, copy=False) @ matrix).reshape(*rows.shape[:-1], -1)


def padded(tokens: Array, reach: int, mode: str) -> Array:
    return np.pad(tokens, [(0, 0)] * (tokens.ndim - 2) + [(reach, reach), (0, 0)], mode)  # type: ignore[call-overload]


def with_neighbours(tokens: Array, mode: str) -> Array:
    """Each token between the one before and the one after it, along the last axis."""
    wider = padded(tokens, 1, mode)
    return np.concatenate([wider[..., :-2, :], tokens, wider[..., 2:, :]], axis=-1)
