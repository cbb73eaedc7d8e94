"""Chains as tapered elastic rods, side by side in arrays. Each is scaled to a length and a mass of one.

A rod's state is the unit direction d of each link, so its mass matrix M is constant. With e = d - a, the
difference from the animated directions, it obeys M e'' + C e' + K e = f. Links act on each other both ways, which
is why a long chain whips instead of ringing louder with each bone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from ..arrays import Array
from .chain import Chain

TIP_MASS, TIP_STIFFNESS = 0.5, 0.04  # of the root's, for the same length
LEAST_DAMPING = 0.06  # of critical, at full bounce
PENDULUM = 1.6  # a hanging rod's squared frequency, in gravity over length
ALONG_LINK = np.array([1 / 3, 2 / 3, 1])  # where a link collides


@dataclass(frozen=True, eq=False)
class Rods:
    """Short chains are padded with links of no length, which nothing moves."""

    sizes: Array  # (rods,) lengths in the world
    mass: Array  # (rods, links, links)
    stiffness: Array
    damping: Array
    moments: Array  # (rods, links, 1) how strongly an acceleration of the whole acts on each link
    levers: Array  # (rods, points, links) from directions to the colliding points, which come link by link
    is_real: Array  # (rods, links)

    @classmethod
    def of(cls, chains: Sequence[Chain], gravity: float, step: float) -> "Rods":
        most = max(len(chain.lengths) for chain in chains)
        mass, stiffness, damping = np.tile(np.eye(most), (3, len(chains), 1, 1))
        lengths, moments = np.zeros((2, len(chains), most))
        for row, chain in enumerate(chains):
            count, size, spring = len(chain.lengths), chain.lengths.sum(), chain.spring
            lengths[row, :count] = shares = chain.lengths / size
            inertia, moments[row, :count], bending = _unit_rod(shares)
            own = 2 * np.pi * spring.speed
            swing = np.sqrt(own**2 + PENDULUM * spring.gravity * spring.strength * gravity / size)
            # The implicit step damps by itself.
            ratio = max(LEAST_DAMPING**spring.bounce - swing * step / 2, 0.01)
            block = row, slice(count), slice(count)
            mass[block], stiffness[block] = inertia, own**2 * bending
            damping[block] = ratio * swing * (1.7 * inertia + 0.3 * bending) + spring.drag * inertia
        reach = np.tri(most, k=-1)[:, None] + np.eye(most)[:, None] * ALONG_LINK[:, None]
        sizes = np.array([chain.lengths.sum() for chain in chains])
        return cls(
            sizes, mass, stiffness, damping, moments[..., None], reach.reshape(-1, most) * lengths[:, None], lengths > 0
        )


def _unit_rod(lengths: Array) -> tuple[Array, Array, Array]:
    """The mass matrix, the moments, and a stiffness matrix whose slowest mode has a frequency of one."""
    starts = np.cumsum(lengths) - lengths
    masses = lengths * (1 + (TIP_MASS - 1) * (starts + lengths / 2))
    masses /= masses.sum()
    beyond = 1 - np.cumsum(masses)
    links = np.arange(len(lengths))
    mass = np.outer(lengths, lengths) * (beyond + masses / 2)[np.maximum.outer(links, links)]
    mass[links, links] = lengths**2 * (beyond + masses / 3)
    bends = np.eye(len(lengths)) - np.eye(len(lengths), k=-1)
    joints = TIP_STIFFNESS**starts / (lengths + np.r_[0, lengths[:-1]])
    stiffness = bends.T @ (joints[:, None] * bends)
    return mass, lengths * (beyond + masses / 2), stiffness * eigh(mass, stiffness, eigvals_only=True)[-1]
