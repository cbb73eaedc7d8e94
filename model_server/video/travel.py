"""Where the hips go: one least-squares fit to the picture, the standing feet, the floor and the network's speed.

Each frame's unknowns are the hips, the camera's drift and the floor's level. Those of the whole video are the errors of
the vertical, of the person's size and of the lens, which all act linearly on what the picture says.
Lengths are in leg lengths. Each constant is the error that a wish is allowed, at 30 frames a second.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter1d
from scipy.sparse.linalg import splu

from ..arrays import Array
from ..motion import rotations as rot
from ..steps import Steps
from .lifting import SEEN_WITHIN, Lifted

ACROSS_RAY, ALONG_RAY = 0.012, 0.06  # the second is a share of the distance
STILL_DRIFT, MOVING_DRIFT = 0.08, 0.25  # a second
STANDING_SPEED, GUESSED_SPEED, ACCELERATION = 0.2, 0.5, 12.0
ON_FLOOR, GUESSED_HEIGHT = 0.03, 0.12
TILT, SIZE, KNOWN_LENS, UNKNOWN_LENS = 0.015, 0.005, 0.01, 0.1
FLAT, CLIMBING = 1e-3, 1.0  # how fast the floor's level may change
LEAST_CLIMB, FALSE_SLOPE = 0.2, 0.04  # a smaller change of level than this, and this share of the way, is an error
MOST_TILT = np.radians(3)  # more is a slope, on which the person is still upright
UPRIGHT = 0.8  # the feet of someone whose hips are lower say little about the floor
STRAY = 2.5  # allowed errors at which a wish counts half
ROUNDS = 4
_HIPS, _DRIFT, _LEVEL, _EACH, _SHARED = 0, 3, 6, 7, 4


class Travel(NamedTuple):
    hips: Array  # (frames, 3)
    levels: Array  # (frames,) of the floor; the lowest is zero
    tilt: Array  # (3, 3) the turn that corrects the vertical


class _Wish(NamedTuple):
    matrix: sparse.csr_matrix
    goal: Array
    weights: Array
    gives_way: bool = False


def travel(lifted: Lifted, soles: Array, contacts: Array, fps: float, knows_lens: bool, is_flat: bool) -> Steps[Travel]:
    """`soles` (frames, n, 3) are points of the feet, from the hips, and `contacts` (frames, n) the odds of each."""
    wishes, levels = _wishes(lifted, soles, contacts, fps, knows_lens), _picking(len(soles), _LEVEL, 1)
    rising, bearing = (levels[1:] - levels[:-1]) * fps, (contacts.max(axis=1) > 0.5) & (lifted.guess.height > UPRIGHT)

    def solved(allowed: Array | float, last: Array | None) -> Array:
        steady = _Wish(rising, np.zeros(rising.shape[0]), np.broadcast_to((30 / fps) ** 0.5 / allowed, rising.shape[0]))
        return _solved([*wishes, steady], last)

    found = solved(CLIMBING, None)
    stood_on, way = (levels @ found)[bearing], np.linalg.norm(np.ptp(lifted.hips[:, :2], axis=0))
    climb = np.ptp(np.percentile(stood_on, (2, 98))) if len(stood_on) else 0
    climbs = not is_flat and climb > LEAST_CLIMB + FALSE_SLOPE * way * (1 + lifted.camera_moves)
    for done in range(ROUNDS):
        yield done / ROUNDS
        # Where the level changed fast it may change faster, and elsewhere it settles.
        rates = abs(gaussian_filter1d(rising @ found, 0.2 * fps, mode="nearest"))
        found = solved(FLAT + climbs * np.minimum(8 * rates**2, 20 * CLIMBING), found if done or climbs else None)
    frames = found[:-_SHARED].reshape(-1, _EACH)
    level = frames[:, _LEVEL] if climbs else np.full(len(frames), frames[:, _LEVEL].mean())
    hips = frames[:, :3] - np.r_[frames[0, :2], level.min()]
    tilt = np.clip(found[-_SHARED : -_SHARED + 2], -MOST_TILT, MOST_TILT)
    return Travel(hips, level - level.min(), rot.exp(np.r_[tilt, 0]))


def _wishes(lifted: Lifted, soles: Array, contacts: Array, fps: float, knows_lens: bool) -> list[_Wish]:
    count, each_frame, guess = len(soles), (30 / fps) ** 0.5, lifted.guess
    hips, drift = _picking(count, _HIPS, 3), _picking(count, _DRIFT, 3)
    speed, height = (hips[3:] - hips[:-3]) * fps, hips[2::3] - _picking(count, _LEVEL, 1)
    shared = sparse.eye(_SHARED, hips.shape[1], _EACH * count, format="csr")
    seen, sure = np.exp(-((lifted.gaps / SEEN_WITHIN) ** 2)), 1 / (1 + lifted.gaps / 0.1)

    def wish(matrix: sparse.spmatrix, goal: Array | float, weights: Array | float, gives_way: bool = False) -> _Wish:
        goals, weights = (np.repeat(values, matrix.shape[0] // np.size(values)) for values in (goal, weights))
        return _Wish(matrix.tocsr(), goals, each_frame * weights, gives_way)

    places = lifted.hips - lifted.hips[seen > 0.5].mean(axis=0)
    # Through a wrong lens, what is across the picture keeps its size and only depth is stretched.
    depth = lifted.forward * rot.dot(lifted.forward, lifted.hips)
    effects = np.stack(
        [*(rot.cross(axis, places) for axis in rot.IDENTITY[:2]), places, depth - depth.mean(axis=0)], -1
    )
    frames = rot.inverse(rot.from_axes(lifted.hips, np.broadcast_to(rot.UP, lifted.hips.shape)))
    along = sparse.bsr_matrix((frames, np.arange(count), np.arange(count + 1)))
    allowed = np.c_[ALONG_RAY * np.maximum(rot.length(lifted.hips), 1), np.full((count, 2), ACROSS_RAY)]
    pictured = along @ (hips - drift - sparse.csr_matrix(effects.reshape(-1, _SHARED)) @ shared)
    wishes = [
        wish(pictured, rot.apply(frames, places), seen[:, None] / allowed, True),
        wish((drift[3:] - drift[:-3]) * fps, 0, 1 / (MOVING_DRIFT if lifted.camera_moves else STILL_DRIFT)),
        wish(drift[:3], 0, 1),
        wish(speed, (guess.velocity[1:] + guess.velocity[:-1]) / 2, sure[1:] / GUESSED_SPEED, True),
        wish((speed[3:] - speed[:-3]) * fps, 0, 1 / ACCELERATION),
        wish(height, guess.height, sure / GUESSED_HEIGHT, True),
        wish(shared, 0, 1 / each_frame / np.array([TILT, TILT, SIZE, KNOWN_LENS if knows_lens else UNKNOWN_LENS])),
    ]
    for point, stands in zip(soles.swapaxes(0, 1), contacts.T, strict=True):
        firmly = np.minimum(stands[1:], stands[:-1]) ** 2
        wishes.append(wish(speed, -np.diff(point, axis=0) * fps, firmly / STANDING_SPEED, True))
    lowest = np.where(contacts > 0.5, soles[..., 2], soles[..., 2] + 1).argmin(axis=1)
    stands, under = (values[np.arange(count), lowest] for values in (contacts, soles[..., 2]))
    return [*wishes, wish(height, -under, stands**2 / ON_FLOOR, True)]


def _picking(count: int, first: int, width: int) -> sparse.csr_matrix:
    """(count * width, unknowns): the rows that read these unknowns of each frame."""
    columns = (_EACH * np.arange(count)[:, None] + first + np.arange(width)).ravel()
    return sparse.eye(_EACH * count + _SHARED, format="csr")[columns]


def _solved(wishes: list[_Wish], last: Array | None) -> Array:
    """Wishes that the `last` solution missed by far count for less."""
    weights = [
        wish.weights / np.hypot(1, wish.weights * (wish.matrix @ last - wish.goal) / STRAY)
        if wish.gives_way and last is not None
        else wish.weights
        for wish in wishes
    ]
    scale = sparse.diags(np.concatenate(weights))
    matrix, goal = (
        scale @ sparse.vstack([wish.matrix for wish in wishes]),
        scale @ np.concatenate([w.goal for w in wishes]),
    )
    normal = (matrix.T @ matrix + 1e-8 * sparse.eye(matrix.shape[1])).tocsc()
    # In this order the matrix is a band with a border, and its factors are too.
    return splu(normal, permc_spec="NATURAL", diag_pivot_thresh=0).solve(matrix.T @ goal)
