"""The learned hand prior: one Gaussian over the free finger angles."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..weights_file import WEIGHTS, opened_weights
from .hand_anatomy import FREE, SHAPE

MODEL = "hands"


@dataclass(frozen=True, eq=False)
class HandPrior:
    mean: Array  # (free angles,) radians
    factor: Array  # lower triangular; stored in place of the covariance, which rounding could make indefinite

    @property
    def relaxed(self) -> Array:
        """(5, SEGMENTS, 3) the mean hand."""
        angles = np.zeros(SHAPE)
        angles[FREE] = self.mean
        return angles

    def whitening(self, wanted: Array) -> Array:
        """Turns a change in the free angles that the mask `wanted` picks into standard deviations."""
        rows = self.factor[wanted[FREE]]
        return np.linalg.inv(np.linalg.cholesky(rows @ rows.T))


def load_prior(path: Path) -> HandPrior:
    with opened_weights(path, MODEL) as (arrays, _):
        prior = HandPrior(arrays["mean"].astype(float), arrays["factor"].astype(float))
        if prior.mean.shape != (FREE.sum(),) or prior.factor.shape != 2 * prior.mean.shape:
            raise ValueError("an array has the wrong size")
        prior.whitening(FREE)  # fails if the covariance is singular
    return prior


@lru_cache
def shipped_prior() -> HandPrior:
    return load_prior(WEIGHTS / f"{MODEL}.npz")
