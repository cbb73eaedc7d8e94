"""The generator as something to train: its codec, its flow-matching loss and its validation score."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ...arrays import Array
from ...generate import frames as layout
from ...generate.codec import LATENT, PATCH, Codec, with_neighbours
from ...inbetween.features import ANKLES, PELVIS, VECTORS
from ...rigs import standard
from ..network import Batch, as_batch
from .corpus import Corpus
from .examples import cut_windows, draw_windows
from .network import Denoiser

# About how far, in leg lengths, a unit of change in each joint's axes moves what a viewer sees.
_LEVERS = {"hips": 0.45, "spine": 0.3, "chest": 0.4, "neck": 0.15, "head": 0.25, "shoulder": 0.15, "upper_arm": 0.3}
_LEVERS |= {"forearm": 0.3, "hand": 0.12, "thigh": 0.35, "shin": 0.3, "foot": 0.25}
WHITENING = 0.2  # 0 keeps the components' sizes and 1 makes them alike
TOKEN_SPREAD = 0.7
DROPOUT = 0.1


def channel_weights() -> Array:
    weights = np.ones((VECTORS, 3))
    weights[:PELVIS] = np.array([_LEVERS[name.partition(".")[0]] for name in standard.NAMES]).repeat(2)[:, None]
    weights[PELVIS], weights[ANKLES] = (1.5, 1.5, 2.0), (1.3, 1.3, 1.8)
    return np.r_[weights.ravel(), 0.2, 0.2, 0.5, 0.5, 0.25]


class Generator(Denoiser):
    centre: Tensor
    encoder: Tensor
    decoder: Tensor

    def __init__(self, concepts: int, width: int, blocks: int) -> None:
        super().__init__(concepts, width, blocks)
        patch = PATCH * layout.CHANNELS
        for name, shape in (
            ("centre", (layout.CHANNELS,)),
            ("encoder", (patch, LATENT)),
            ("decoder", (3 * LATENT, patch)),
        ):
            self.register_buffer(name, torch.zeros(shape))

    @cached_property
    def codec(self) -> Codec:
        return Codec(*(part.cpu().numpy() for part in (self.centre, self.encoder, self.decoder)))

    def fit_scales(self, corpus: Corpus) -> None:
        """Find the codec and the inputs' sizes. They are rounded as they will be stored."""
        random = np.random.default_rng(0)
        centres = corpus.draw_frames(random, 5000)
        frames, _, _, is_mirrored = cut_windows(corpus, random, centres, 5 * PATCH)
        centre = frames.mean(axis=(0, 1), dtype=float)
        patches, weights = (frames - centre).reshape(len(frames), -1, PATCH * layout.CHANNELS), channel_weights()
        rows = patches.reshape(-1, patches.shape[-1]) * np.tile(weights, PATCH)
        variances, components = (part[..., : -LATENT - 1 : -1] for part in np.linalg.eigh(rows.T @ rows / len(rows)))
        variances = np.maximum(variances, 1e-5)
        factors = variances ** (-WHITENING / 2)
        factors *= TOKEN_SPREAD / np.sqrt((variances * factors**2).mean())
        encoder = np.tile(weights, PATCH)[:, None] * components * factors
        # Fitted on tokens with a little noise, as generated ones have, so that it smooths and never amplifies.
        tokens = patches @ encoder + random.normal(0, 0.03, (*patches.shape[:2], LATENT))
        around = with_neighbours(tokens, "edge").reshape(-1, 3 * LATENT)
        decoder = np.linalg.solve(around.T @ around, around.T @ patches.reshape(len(around), -1))
        manners = corpus.draw_manners(random, corpus.take_of_frame[centres], is_mirrored)
        scales = {"centre": centre, "encoder": encoder, "decoder": decoder, "spread": np.sqrt(variances) * factors}
        scales |= {"manner_mean": manners.mean(axis=0), "manner_deviation": manners.std(axis=0) + 0.05}
        for name, value in scales.items():
            getattr(self, name).copy_(torch.from_numpy(np.ascontiguousarray(value)).half())

    def draw_batch(self, corpus: Corpus, random: np.random.Generator, count: int) -> Batch:
        """`count` tokens. A name ends in the number of its group of equally long windows."""
        groups = draw_windows(corpus, self.codec, random, count)
        for group in groups if corpus.is_varied else ():
            shape = len(group["tokens"]), len(self.blocks), self.blocks[0].mix.in_features
            group["awake"] = (random.random(shape, dtype=np.float32) > DROPOUT) / np.float32(1 - DROPOUT)
        return as_batch(**{f"{name}.{at}": array for at, group in enumerate(groups) for name, array in group.items()})

    def loss(self, batch: Batch) -> Tensor:
        """The squared error of the flow's velocity."""
        errors, count = [], 0
        for group in sorted({name.rpartition(".")[2] for name in batch}):
            given = {name.partition(".")[0]: value for name, value in batch.items() if name.endswith(f".{group}")}
            tokens, levels = given["tokens"], given["levels"][:, None, None]
            noisy = torch.lerp(tokens, given["noise"], levels)
            miss = self.denoised(given, noisy) - self.goal(given, noisy)
            errors.append((miss / levels.clamp(min=0.08)).square().sum())
            count += tokens.numel()
        return torch.stack(errors).sum() / count

    def denoised(self, given: Batch, noisy: Tensor) -> Tensor:
        themes = self.theme_of(given["tags"], given["manners"], given["has_manner"])
        return self(noisy, given["levels"], given["cues"], themes, given.get("awake"))

    def goal(self, given: Batch, noisy: Tensor) -> Tensor:
        return given["tokens"]

    def scores(self, data: Corpus) -> dict[str, float]:
        batch = self.draw_batch(data, np.random.default_rng(0), 6000)
        return {"flow_loss": self.loss({name: value.to(self.spread.device) for name, value in batch.items()}).item()}
