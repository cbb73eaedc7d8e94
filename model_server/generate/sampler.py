"""From noise to tokens along the learned flow, pulled by each condition as strongly as asked."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from ..steps import Steps
from .brief import Strengths
from .codec import LATENT
from .model import Model

STEPS, NOISIEST, SHIFT = 12, 0.985, 2.5
FRESH_NOISE = 0.7  # the share of the noise that each step draws anew, which lets later steps mend earlier ones
GUIDANCE = Strengths(prompt=2.4, style=2.4, reference=1.5, path=1.0, keys=1.0)  # at a strength of 1
BEAT_BLUR = 1.2  # tokens


@dataclass(frozen=True, eq=False)
class Conditions:
    prompt: Array  # (tokens, concepts)
    style: Array  # (concepts,)
    reference: Array | None  # a code
    cues: Callable[[bool, bool], Array]  # (tokens, CUES), with or without the keys, and the path
    keys: bool = False
    path: bool = False

    def without(self, name: str) -> "Conditions":
        nothing = {"prompt": 0 * self.prompt, "style": 0 * self.style, "reference": None, "keys": False, "path": False}
        return replace(self, **{name: nothing[name]})  # type: ignore[arg-type]

    def has(self, name: str) -> bool:
        return bool(np.any(getattr(self, name)))


class Guide:
    """Classifier-free guidance: each condition adds, by its strength, what the estimate would lose without it."""

    def __init__(self, model: Model, conditions: Conditions, strengths: Strengths, *, loop: bool = False) -> None:
        self.denoiser, self.loop = model.denoiser, loop
        for name in (name for name, strength in strengths._asdict().items() if not strength):
            conditions = conditions.without(name)
        pulls = {name: one * usual - 1 for name, one, usual in zip(Strengths._fields, strengths, GUIDANCE, strict=True)}
        pulls = {name: pull for name, pull in pulls.items() if pull and conditions.has(name)}
        branches = [conditions, *map(conditions.without, pulls)]
        self.weights = np.array([1 + sum(pulls.values()), *(-pull for pull in pulls.values())], dtype=np.float32)
        heeded = {
            told: self.denoiser.heed(conditions.cues(*told)) for told in {(one.keys, one.path) for one in branches}
        }
        self.heeded = np.stack([heeded[one.keys, one.path] for one in branches])
        is_steady = not np.ptp(conditions.prompt, axis=0).any()
        self.themes = np.stack([self._themes(one, 1 if is_steady else None) for one in branches])

    def _themes(self, conditions: Conditions, tokens: int | None) -> Array:
        themes = self.denoiser.theme_of(np.maximum(conditions.prompt[:tokens], conditions.style), conditions.reference)
        return gaussian_filter1d(themes, BEAT_BLUR, axis=0, mode="wrap" if self.loop else "nearest")

    def __call__(self, noisy: Array, level: float) -> Array:
        return np.tensordot(
            self.weights, self.denoiser(noisy[None], level, self.heeded, self.themes, loop=self.loop), 1
        )


def levels(steps: int, noisiest: float = NOISIEST) -> Array:
    """From `noisiest` down to 0, closer together where the noise is high."""
    even = np.linspace(noisiest / (SHIFT - (SHIFT - 1) * noisiest), 0, steps + 1)
    return SHIFT * even / (1 + (SHIFT - 1) * even)


def noise_of(random: np.random.Generator, tokens: int) -> Array:
    return random.standard_normal((tokens, LATENT), dtype=np.float32)


def sample(
    guide: Callable[[Array, float], Array], start: Array, schedule: Array, random: np.random.Generator
) -> Steps[Array]:
    """Tokens, from those in `start` under the schedule's first level of noise."""
    clean, noise = start, noise_of(random, len(start))
    for done, level in enumerate(schedule[:-1].tolist()):
        yield done / len(schedule)
        noisy = (1 - level) * clean + level * noise
        clean = guide(noisy, level)
        noise = (noisy - (1 - level) * clean) / level
        noise = (1 - FRESH_NOISE**2) ** 0.5 * noise + FRESH_NOISE * noise_of(random, len(start))
    return clean
