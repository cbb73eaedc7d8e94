"""Foot lock: standing feet stay where they landed, whatever steering and blending do to the body above."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..motion.slip import without_slip
from .mover import Mover

# In body sizes and seconds.
AS_STILL = 0.1
MOST_SHIFT = 0.4  # a foot slips sooner than it is left farther behind
BLUR, DIP_TIME, MOST_DIP = 0.025, 0.08, 0.08
KNEE_BLUR, NEARLY_STRAIGHT = 0.06, (0.88, 0.96)
STRAIGHTEST = 0.985  # of a leg's length, unless the clip has it straighter


def locked(mover: Mover, motion: Motion, stance: Array, heights: Array, free: Array) -> Motion:
    """`stance` and `heights` (frames, feet) are as the clips have them. Where `free` (frames,) is 0, nothing moves."""
    fps, soles = motion.fps, mover.soles_of(motion)
    steps = np.diff(soles[..., :2], axis=0)
    # The stillest point of a foot is its pivot, and the one that must not slip.
    stillness = 1 / (rot.length(steps) * fps / mover.size + AS_STILL) ** 4
    slip = (stillness * steps).sum(axis=2) / stillness.sum(axis=2)
    shifts = without_slip(slip, (stance[1:] + stance[:-1]) / 2, motion.times, free == 0)
    limit = MOST_SHIFT * mover.size
    shifts /= (1 + (rot.length(shifts) / limit) ** 4) ** 0.25
    lifts = free[:, None] * (heights - soles[..., 2].min(axis=2))
    changes = gaussian_filter1d(np.dstack([shifts, lifts]), BLUR * fps, axis=0, mode="nearest")
    changes[free == 0] = 0
    targets = motion.positions[:, mover.feet] + changes
    motion = _lowered(mover, motion, targets, stance, free)
    return mover.reach(motion, _without_pops(mover, motion, targets, free))


def _legs(mover: Mover, motion: Motion) -> tuple[Array, Array]:
    """(frames, legs, 3) their tops, and (frames, legs) their lengths when straight."""
    at = motion.positions
    full = np.stack([rot.length(np.diff(at[:, leg], axis=1)).sum(axis=(1, 2)) for leg in mover.legs], axis=1)
    return at[:, [leg[0] for leg in mover.legs]], full


def _without_pops(mover: Mover, motion: Motion, targets: Array, free: Array) -> Array:
    """A nearly straight knee leaps for a hair's change of reach. So its bend is smoothed, and the foot gives way."""
    tops, full = _legs(mover, motion)
    own, wanted = (rot.length(ends - tops)[..., 0] / full for ends in (motion.positions[:, mover.feet], targets))
    bend, new_bend = (np.sqrt(np.maximum(1 - share**2, 0)) for share in (own, wanted))
    calm = bend + free[:, None] * gaussian_filter1d(new_bend - bend, KNEE_BLUR * motion.fps, axis=0, mode="nearest")
    change = np.sqrt(np.maximum(1 - np.maximum(calm, bend / 2) ** 2, 0)) - wanted
    return targets + rot.unit(targets - tops) * (full * change * np.interp(own, NEARLY_STRAIGHT, (0, 1)))[..., None]


def _lowered(mover: Mover, motion: Motion, targets: Array, stance: Array, free: Array) -> Motion:
    """The body dips, smoothly, wherever a standing leg would fall short or snap straight."""
    (tops, full), at = _legs(mover, motion), motion.positions
    longest = np.maximum(rot.length(at[:, mover.feet] - tops)[..., 0], STRAIGHTEST * full)
    spans = tops - targets
    highest = np.sqrt(np.maximum(longest**2 - rot.length(spans[..., :2])[..., 0] ** 2, (0.5 * longest) ** 2))
    dip = np.minimum((stance * np.maximum(spans[..., 2] - highest, 0)).max(axis=1), MOST_DIP * mover.size)
    dip = gaussian_filter1d(maximum_filter1d(dip, round(3 * DIP_TIME * motion.fps) | 1), DIP_TIME * motion.fps)
    return replace(motion, root=motion.root - (free * dip)[:, None] * rot.UP)
