"""The learned hand prior: one Gaussian over the free finger angles."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..network import FORMAT_VERSION, WEIGHTS
from .hand_anatomy import FREE, SHAPE

MODEL = "hands"
UNREADABLE = (OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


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
    """Reads a file of `network.save_network`."""
    way_out = "Install Poise again from its zip."
    try:
        with np.load(path, allow_pickle=False) as file:
            _check_card(path, json.loads(str(file["card"])), way_out)
            prior = HandPrior(file["mean"].astype(float), file["factor"].astype(float))
        if prior.mean.shape != (FREE.sum(),) or prior.factor.shape != 2 * prior.mean.shape:
            raise ValueError("an array has the wrong size")
        if not (np.isfinite(prior.mean).all() and np.isfinite(prior.factor).all()):
            raise ValueError("a weight is not finite")
        prior.whitening(FREE)  # fails if the covariance is singular
    except UNREADABLE as error:
        raise PoiseError(f"The {MODEL} weights in {path} are missing or damaged ({error}). {way_out}") from error
    return prior


def _check_card(path: Path, card: dict[str, Any], way_out: str) -> None:
    if (version := card["format"]) > FORMAT_VERSION:
        raise PoiseError(f"The weights in {path} have format {version}, from a newer Poise. Update Poise.")
    if (model := card["model"]) != MODEL:
        raise PoiseError(f"{path} holds {model} weights, not {MODEL} weights. {way_out}")


@lru_cache
def shipped_prior() -> HandPrior:
    return load_prior(WEIGHTS / f"{MODEL}.npz")
