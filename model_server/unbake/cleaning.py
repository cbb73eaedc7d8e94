"""Taking the faults of capture out of a motion. These are filters and a solver, not a trained model."""

from dataclasses import replace

import numpy as np
from scipy.linalg import solveh_banded

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.contacts import sole_points
from ..motion.motion import Motion
from ..rigs.foot_transfer import plant_feet
from ..rigs.humanoid import Humanoid

# The frequency, in hertz, that smoothing halves at the least and at the greatest amount.
CUTOFFS = (16.0, 4.0)
ORDER = 3  # a penalty on jerk keeps free fall as it is
SPIKE_TURN, SPIKE_SHIFT = 0.2, 0.05  # in radians and in leg lengths
SPIKE_ECHO = 0.35
FADE = 0.25  # seconds


def without_jitter(body: Humanoid, motion: Motion, amount: float) -> Motion:
    """Smooth by `amount`, from 0 to 1, once single frames that jump out of line are put back."""
    if amount <= 0 or len(motion) <= 2 * ORDER:
        return motion
    cutoff = CUTOFFS[0] * (CUTOFFS[1] / CUTOFFS[0]) ** amount
    weight = (2 * np.sin(np.pi * min(cutoff / motion.fps, 0.5))) ** (-2 * ORDER)
    root = _smoothed(_without_spikes(motion.root, SPIKE_SHIFT * body.leg_length), weight)
    axes = motion.local[..., :2].reshape(*motion.local.shape[:2], 6)
    axes = _smoothed(_without_spikes(axes, SPIKE_TURN), weight).reshape(*axes.shape[:2], 3, 2)
    return replace(motion, root=root, local=rot.from_axes(axes[..., 0], axes[..., 1]))


def without_slide(body: Humanoid, motion: Motion) -> Motion:
    """Feet that nearly stand still do so, on whatever level. The legs make up for it."""
    # With the floor under the lowest sole, heights stay as they are.
    floor = sole_points(body, motion)[..., 2].min() * rot.UP
    lowered = replace(motion, root=motion.root - floor)
    planted = plant_feet(body, lowered, body, lowered, creep=0.0)
    return replace(planted, root=planted.root + floor)


def faded(original: Motion, cleaned: Motion, ends: tuple[bool, bool]) -> Motion:
    """`cleaned`, but coming from and going back to `original` at the marked ends."""
    gaps = np.stack([original.times - original.times[0], original.times[-1] - original.times])
    share = np.minimum(gaps[list(ends)].min(axis=0, initial=FADE) / FADE, 1)[:, None]
    share = share * share * (3 - 2 * share)
    root = original.root + share * (cleaned.root - original.root)
    return replace(cleaned, root=root, local=rot.slerp(original.local, cleaned.local, share))


def _without_spikes(values: Array, least: float) -> Array:
    """Put back frames of (frames, ..., axes) that lie off the path by themselves.

    Such a frame makes both of its neighbours seem off to the other side, by half as much. A sharp turn does not.
    """
    off = values[1:-1] - (values[:-2] + values[2:]) / 2
    square = rot.dot(off[1:-1], off[1:-1])
    echo = np.maximum(rot.dot(off[1:-1], off[:-2]), rot.dot(off[1:-1], off[2:]))
    mended = values.copy()
    mended[2:-2] -= np.where((square > least**2) & (echo < -SPIKE_ECHO * square) & (echo > -square), off[1:-1], 0)
    return mended


def _smoothed(values: Array, weight: float) -> Array:
    """Whittaker's smoother: the least squared change plus `weight` times the squared differences of `ORDER`."""
    count, stencil = len(values), np.diff(np.eye(ORDER + 1), ORDER, axis=0)[0]
    bands = np.zeros((ORDER + 1, count))
    bands[0] = 1
    for lag in range(ORDER + 1):
        for place in range(ORDER + 1 - lag):
            bands[lag, place : place + count - ORDER] += weight * stencil[place] * stencil[place + lag]
    return solveh_banded(bands, values.reshape(count, -1), lower=True).reshape(values.shape)
