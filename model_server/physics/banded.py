"""Least squares with one-sided terms over a path of 3-vectors, in time linear in the number of frames.

Every term looks at one frame and its two neighbours, so the normal equations are banded.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, cho_solve_banded, cholesky_banded

from ..arrays import Array
from ..steps import Steps, finish

# What a term takes from the frame before, its own frame and the frame after.
VALUE, STEP, BEND = np.array([0.0, 1.0, 0.0]), np.array([0.0, -1.0, 1.0]), np.array([1.0, -2.0, 1.0])
USUAL_STEPS, MAX_STEPS = 20, 100
NEGLIGIBLE, SETTLED = 1e-6, 1e-9  # a residual; the mean product of excess and room
_ROW, _COLUMN = np.tril_indices(9)


@dataclass(frozen=True, eq=False)
class Terms:
    """The residuals `slopes @ (x[t - 1], x[t], x[t + 1]) + offsets`. Beyond its ends the path repeats them."""

    slopes: Array  # (frames, terms, 9)
    offsets: Array  # (frames, terms)

    @classmethod
    def of(cls, stencil: Array, directions: Array, offsets: Array) -> "Terms":
        """`directions` (..., terms, 3) dotted with the stencil's sum of frames, plus `offsets` (frames, terms)."""
        slopes = np.concatenate([share * directions for share in stencil], axis=-1)
        return cls(np.broadcast_to(slopes, (*offsets.shape, 9)), offsets)

    def __add__(self, other: "Terms") -> "Terms":
        return Terms(self.slopes + other.slopes, self.offsets + other.offsets)

    def times(self, weights: Array | float) -> "Terms":
        """Residuals scaled by a number, or by one for each frame or for each frame and term. Zero drops a term."""
        weights = np.asarray(weights)
        weights = weights[:, None] if weights.ndim == 1 else weights
        return Terms(self.slopes * weights[..., None], self.offsets * weights)

    def change(self, path: Array) -> Array:
        """(frames, terms) what `path` (frames, 3) adds to the residuals."""
        padded = np.concatenate([path[:1], path, path[-1:]])
        return np.einsum("tki,ti->tk", self.slopes, np.concatenate([padded[:-2], path, padded[2:]], axis=1))


def minimise(wishes: Sequence[Terms], limits: Sequence[Terms] = ()) -> Array:
    return finish(minimise_in_steps(wishes, limits))


def minimise_in_steps(wishes: Sequence[Terms], limits: Sequence[Terms] = ()) -> Steps[Array]:
    """The path (frames, 3) with the least sum of squared `wishes` and squared positive parts of `limits`.

    The wishes alone must decide a path. The limits are met by Mehrotra's interior-point method: each has an
    excess and a room, both positive, whose difference is its residual and whose product is driven to zero.
    Raises `LinAlgError` if the numbers are too extreme to solve.
    """
    wish = _joined(wishes)
    stiffness, pull = _normal_matrix(wish, np.ones_like(wish.offsets)), _gradient(wish, wish.offsets)
    path = -_factorised(stiffness)(pull)
    if not limits:
        return path
    limit = _joined(limits)
    residuals = limit.offsets + limit.change(path)
    if residuals.max() < NEGLIGIBLE:
        return path
    # Dropped terms are moved well inside their limit, where they settle at once.
    limit = Terms(limit.slopes, np.where(limit.slopes.any(axis=-1), limit.offsets, -1.0))
    excess, room = np.maximum(residuals, 0) + 0.1, np.maximum(-residuals, 0) + 0.1
    for step in range(MAX_STEPS):
        if (excess * room).mean() < SETTLED:
            return path
        yield step / (step + USUAL_STEPS / 2)
        slope = _gradient(wish, wish.offsets + wish.change(path)) + _gradient(limit, excess)
        solve = _factorised(stiffness + _normal_matrix(limit, excess / (excess + room)))
        path, excess, room = _advance(limit, solve, slope, path, excess, room)
    raise LinAlgError("The interior-point method did not converge.")


def _advance(
    limit: Terms, solve: Callable[[Array], Array], slope: Array, path: Array, excess: Array, room: Array
) -> tuple[Array, Array, Array]:
    """One predictor-corrector step."""
    mismatch = limit.offsets + limit.change(path) - excess + room
    total, product = excess + room, excess * room

    def direction(product_change: Array) -> tuple[Array, Array, Array, float]:
        push = (product_change + excess * mismatch) / total
        move = -solve(slope + _gradient(limit, push))
        change = limit.change(move)
        more_excess = push + excess / total * change
        more_room = more_excess - change - mismatch
        fastest_fall = -min((more_excess / excess).min(), (more_room / room).min())
        return move, more_excess, more_room, 0.995 / max(fastest_fall, 0.995)

    _, more_excess, more_room, share = direction(-product)
    predicted = ((excess + share * more_excess) * (room + share * more_room)).mean()
    aim = predicted**3 / product.mean() ** 2
    move, more_excess, more_room, share = direction(aim - product - share * more_excess * more_room)
    return path + share * move, excess + share * more_excess, room + share * more_room


def _joined(groups: Sequence[Terms]) -> Terms:
    """All terms in one, with what they take from beyond the ends folded onto the ends."""
    slopes = np.concatenate([terms.slopes for terms in groups], axis=1)
    for frame, beyond in ((0, slice(0, 3)), (-1, slice(6, 9))):
        slopes[frame, :, 3:6] += slopes[frame, :, beyond]
        slopes[frame, :, beyond] = 0
    return Terms(slopes, np.concatenate([terms.offsets for terms in groups], axis=1))


def _gradient(terms: Terms, residuals: Array) -> Array:
    parts = (residuals[:, None] @ terms.slopes)[:, 0]
    total = parts[:, 3:6].copy()
    total[:-1] += parts[1:, :3]
    total[1:] += parts[:-1, 6:]
    return total


def _normal_matrix(terms: Terms, weights: Array) -> Array:
    """In LAPACK's lower band storage."""
    blocks = np.swapaxes(terms.slopes * weights[..., None], 1, 2) @ terms.slopes
    size = 3 * (len(blocks) + 2)
    places = (_ROW - _COLUMN) * size + _COLUMN + 3 * np.arange(len(blocks))[:, None]
    return np.bincount(places.ravel(), blocks[:, _ROW, _COLUMN].ravel(), 9 * size).reshape(9, size)[:, 3:-3]


def _factorised(matrix: Array) -> Callable[[Array], Array]:
    factor = cholesky_banded(matrix, lower=True, check_finite=False)
    return lambda vector: cho_solve_banded((factor, True), vector.ravel(), check_finite=False).reshape(-1, 3)
