"""Taking the faults of capture out of a motion. These are filters and a solver, not a trained model."""

from dataclasses import replace

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from ..arrays import Array
from ..creatures.creature import Body, Creature
from ..creatures.gait.paws import ground_velocity, lock_paws, planted_paws
from ..motion import rotations as rot
from ..motion.contacts import sole_points
from ..motion.easing import ease
from ..motion.motion import Motion
from ..physics.propulsion import beating
from ..rigs.foot_transfer import plant_feet

# The frequency, in hertz, that smoothing halves at the least and at the greatest amount.
CUTOFFS = (16.0, 4.0)
ORDER = 3  # a penalty on jerk keeps free fall as it is
# How far out of line a glitch is, at least, in radians and in leg lengths. At lower rates a body gets farther.
GLITCH_TURN, GLITCH_SHIFT, GLITCH_RATE = 0.3, 0.05, 30
CALM = 0.3  # how far out of line the frames around a glitch may be, as a share of it
# Smoothing moves a joint by at most this many leg lengths, or this many times what it does on a usual frame.
LARGEST_JITTER, OVER_USUAL = 0.015, 2.0
FADE = 0.25  # seconds


def without_glitches(body: Body, motion: Motion) -> tuple[Motion, Array]:
    """Put back single frames that jump out of an otherwise steady path. Also returns their indices."""
    if len(motion) <= 2 * ORDER:
        return motion, np.zeros(0, dtype=int)
    scale = max(GLITCH_RATE / motion.fps, 1) ** 2
    parts = (motion.root[:, None], GLITCH_SHIFT * body.leg_length * scale), (_axes(motion), GLITCH_TURN * scale)
    rows = np.union1d(*(_lone_spikes(values, least) for values, least in parts))
    # Joints that make up for a glitch of their parent must come back with it.
    root, axes = (_bridged(values, rows, CALM * least) for values, least in parts)
    mended = _posed(motion, root[:, 0], axes)
    before, after = (rot.length(_out_of_line(one.positions)).sum(axis=(1, 2)) for one in (motion, mended))
    rows = rows[after[rows] <= before[rows] + CALM * LARGEST_JITTER * body.leg_length]
    root, local = motion.root.copy(), motion.local.copy()
    root[rows], local[rows] = mended.root[rows], mended.local[rows]
    return replace(motion, root=root, local=local), rows


def without_jitter(body: Body, motion: Motion, amount: float) -> Motion:
    """Smooth by `amount`, from 0 to 1. What is too large for jitter, such as a hit or a landing, stays sharp."""
    if amount <= 0 or len(motion) <= 2 * ORDER:
        return motion
    cutoff = CUTOFFS[0] * (CUTOFFS[1] / CUTOFFS[0]) ** amount
    weight = (2 * np.sin(np.pi * min(cutoff / motion.fps, 0.5))) ** (-2 * ORDER)
    smooth = _posed(motion, _smoothed(motion.root, weight), _smoothed(_axes(motion), weight))
    moves = rot.length(smooth.positions - motion.positions).max(axis=(1, 2))
    most = max(LARGEST_JITTER * body.leg_length, OVER_USUAL * np.median(moves))
    share = uniform_filter1d(minimum_filter1d(most / np.maximum(moves, most), 3), 3)
    return _blended(motion, smooth, share[:, None])


def without_slide(body: Body, motion: Motion) -> Motion:
    """Feet that nearly stand still do so, on whatever level. The legs make up for it."""
    if isinstance(body, Creature):
        if not body.stands or len(motion) < 2 or ground_velocity(body, motion).any():  # paws of a cycle in place slide
            return motion
        floor = float(sole_points(body, motion)[..., 2].min())
        return lock_paws(body, motion, planted_paws(body, motion, floor) & ~beating(body, motion)[:, None])
    # With the floor under the lowest sole, heights stay as they are.
    floor = sole_points(body, motion)[..., 2].min() * rot.UP
    lowered = replace(motion, root=motion.root - floor)
    planted = plant_feet(body, lowered, body, lowered, creep=0.0)
    return replace(planted, root=planted.root + floor)


def faded(original: Motion, cleaned: Motion, ends: tuple[bool, bool]) -> Motion:
    """`cleaned`, but coming from and going back to `original` at the marked ends."""
    gaps = np.stack([original.times - original.times[0], original.times[-1] - original.times])
    return _blended(original, cleaned, ease(gaps[list(ends)].min(axis=0, initial=FADE) / FADE)[:, None])


def _blended(original: Motion, cleaned: Motion, share: Array) -> Motion:
    root = original.root + share * (cleaned.root - original.root)
    return replace(cleaned, root=root, local=rot.slerp(original.local, cleaned.local, share))


def _axes(motion: Motion) -> Array:
    """(frames, joints, 6) two axes of each rotation, which have no seam to filter across."""
    return motion.local[..., :2].reshape(*motion.local.shape[:2], 6)


def _posed(motion: Motion, root: Array, axes: Array) -> Motion:
    axes = axes.reshape(*axes.shape[:2], 3, 2)
    return replace(motion, root=root, local=rot.from_axes(axes[..., 0], axes[..., 1]))


def _out_of_line(values: Array) -> Array:
    """How far each frame of (frames, joints, axes) is from the middle of its neighbours."""
    return np.pad(values[1:-1] - (values[:-2] + values[2:]) / 2, ((1, 1), (0, 0), (0, 0)))


def _lone_spikes(values: Array, least: float) -> Array:
    """The frames that lie off the path by themselves.

    Such a frame makes both of its neighbours seem off to the other side, by half as much, and the next ones not
    at all. A sharp turn does not, nor does a shake.
    """
    off = _out_of_line(values)
    own = off[2:-2]
    around = off[:-4], off[1:-3] + own / 2, off[3:-1] + own / 2, off[4:]
    unrest, size = np.max([rot.length(one) for one in around], axis=0), rot.length(own)
    return 2 + np.flatnonzero(((size > least) & (unrest < CALM * size)).any(axis=(1, 2)))


def _bridged(values: Array, rows: Array, least: float) -> Array:
    """On `rows`, what is farther than `least` from the cubic through the frames around them goes onto that."""
    cubic = (4 * (values[rows - 1] + values[rows + 1]) - values[rows - 2] - values[rows + 2]) / 6
    bridged = values.copy()
    bridged[rows] = np.where(rot.length(cubic - values[rows]) > least, cubic, values[rows])
    return bridged


def _smoothed(values: Array, weight: float) -> Array:
    """Whittaker's smoother: the least squared change plus `weight` times the squared differences of `ORDER`."""
    count, stencil = len(values), np.diff(np.eye(ORDER + 1), ORDER, axis=0)[0]
    bands = np.zeros((ORDER + 1, count))
    bands[0] = 1
    for lag in range(ORDER + 1):
        for place in range(ORDER + 1 - lag):
            bands[lag, place : place + count - ORDER] += weight * stencil[place] * stencil[place + lag]
    return solveh_banded(bands, values.reshape(count, -1), lower=True).reshape(values.shape)
