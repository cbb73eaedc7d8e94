"""A learned distribution of poses: a mixture of Gaussians over the turns of the joints.

A pose is one vector: the hips' tilt, without their heading, then each other joint's rotation vector.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..steps import Steps

ROUNDS = 12


def turns_of(motion: Motion) -> Array:
    """(frames, 3 joints)."""
    local = motion.local.copy()
    local[:, 0] = rot.about_z(-rot.heading(local[:, 0])) @ local[:, 0]
    return rot.log(local).reshape(len(motion), -1)


def mirrored_turns(turns: Array, partners: Array) -> Array:
    return (turns.reshape(len(turns), -1, 3)[:, partners] * (1, -1, -1)).reshape(turns.shape)


@dataclass(frozen=True, eq=False)
class Mixture:
    shares: Array  # (parts,) summing to one
    means: Array  # (parts, size)
    factors: Array  # (parts, size, rank); each part's covariance is its factor times the transpose

    @cached_property
    def covariances(self) -> Array:
        return self.factors @ self.factors.swapaxes(1, 2)

    def blended(self, shares: Array) -> tuple[Array, Array]:
        """The mean and covariance of the parts in these shares."""
        mean = shares @ self.means
        apart: Array = self.means - mean
        return mean, np.tensordot(shares, self.covariances, 1) + apart.T * shares @ apart

    def given(self, view: Array, seen: Array, noise: Array, temperature: float) -> Array:
        """The parts' shares once `view @ pose` is known to be `seen`, up to noise of this covariance."""
        factors = view @ self.factors
        roots = np.linalg.cholesky(factors @ factors.swapaxes(1, 2) + noise)
        misses = np.linalg.solve(roots, (seen - self.means @ view.T)[..., None])[..., 0]
        costs = (misses**2).sum(axis=1) / 2 + np.log(np.einsum("kii->ki", roots)).sum(axis=1)
        shares = self.shares * np.exp((costs.min() - costs) / temperature)
        return shares / shares.sum()


def fit_mixture(
    samples: Array, weights: Array, *, parts: int, rank: int, pooling: float, scales: Array, seed: int = 0
) -> Steps[Mixture]:
    """By k-means on `samples * scales`. Each part's covariance takes the share `pooling` from that of all."""
    random, weights, scaled = np.random.default_rng(seed), weights / weights.sum(), samples * scales
    centres, gaps = scaled[:0], np.ones(len(samples))
    while len(centres) < parts and gaps @ weights > 1e-9:
        centres = np.r_[centres, scaled[random.choice(len(samples), 1, p=gaps * weights / (gaps @ weights))]]
        gaps = _squared_gaps(scaled, centres).min(axis=1)
    for done in range(ROUNDS):
        nearest = _squared_gaps(scaled, centres).argmin(axis=1)
        members = (nearest == np.unique(nearest)[:, None]) * weights
        centres = members @ scaled / members.sum(axis=1, keepdims=True)
        yield 0.3 * (done + 1) / ROUNDS
    shares, whole = members.sum(axis=1), np.atleast_2d(np.cov(samples.T, aweights=weights, ddof=0))
    means, factors = members @ samples / shares[:, None], []
    for done, (own, mean) in enumerate(zip(members / shares[:, None], means, strict=True)):
        apart = samples[own > 0] - mean
        variances, axes = np.linalg.eigh((1 - pooling) * (apart.T * own[own > 0]) @ apart + pooling * whole)
        factors.append((axes * np.sqrt(np.maximum(variances, 0)))[:, ::-1][:, :rank])
        yield 0.3 + 0.7 * (done + 1) / len(means)
    return Mixture(shares, means, np.array(factors))


def _squared_gaps(samples: Array, centres: Array) -> Array:
    return np.maximum((samples**2).sum(axis=1)[:, None] - 2 * samples @ centres.T + (centres**2).sum(axis=1), 0)


@dataclass(frozen=True, eq=False)
class PosePrior:
    """For one body."""

    mixture: Mixture
    slack: Array  # (joints,) how much of `posing_anatomy.looseness` is added, for the poses that it has not seen
    temperature: float  # the higher, the more gradually one part gives way to another
