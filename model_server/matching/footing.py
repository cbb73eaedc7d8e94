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
    return mover.with_stumps_aligned(_without_pops(mover, motion, mover.reach(motion, targets), free))


def _legs(mover: Mover, motion: Motion) -> tuple[Array, Array]:
    """(frames, legs, 3) their tops, and (frames, legs) their lengths when straight."""
    at = motion.positions
    full = np.stack([rot.length(np.diff(at[:, leg], axis=1)).sum(axis=(1, 2)) for leg in mover.legs], axis=1)
    return at[:, [leg[0] for leg in mover.legs]], full


def _without_pops(mover: Mover, motion: Motion, solved: Motion, free: Array) -> Motion:
    """A nearly straight knee leaps for a hair's change of reach. So IK's part is smoothed, and the foot gives way."""
    (tops, full), local, blur = _legs(mover, motion), solved.local.copy(), KNEE_BLUR * motion.fps
    spans = (rot.length(one.positions[:, mover.feet] - tops)[..., 0] / full for one in (motion, solved))
    straight = free[:, None] * np.interp(np.maximum(*spans), NEARLY_STRAIGHT, (0, 1))
    for leg, weights in zip(mover.legs, straight.T, strict=True):
        if knees := leg[1:-1]:
            added = rot.log(solved.local[:, knees] @ rot.inverse(motion.local[:, knees]))
            added += weights[:, None, None] * (gaussian_filter1d(added, blur, axis=0, mode="nearest") - added)
            local[:, knees] = rot.exp(added) @ motion.local[:, knees]
    calm = replace(solved, local=local)
    swings = rot.between(calm.positions[:, mover.feet] - tops, solved.positions[:, mover.feet] - tops)
    world = solved.rotations.copy()
    for leg, swing in zip(mover.legs, swings.swapaxes(0, 1), strict=True):
        world[:, leg[:-1]] = swing[:, None] @ calm.rotations[:, leg[:-1]]
    return solved.with_rotations(world)


def _lowered(mover: Mover, motion: Motion, targets: Array, stance: Array, free: Array) -> Motion:
    """The body dips, smoothly, wherever a standing leg would fall short or snap straight."""
    (tops, full), at = _legs(mover, motion), motion.positions
    longest = np.maximum(rot.length(at[:, mover.feet] - tops)[..., 0], STRAIGHTEST * full)
    spans = tops - targets
    highest = np.sqrt(np.maximum(longest**2 - rot.length(spans[..., :2])[..., 0] ** 2, (0.5 * longest) ** 2))
    dip = np.minimum((stance * np.maximum(spans[..., 2] - highest, 0)).max(axis=1), MOST_DIP * mover.size)
    dip = gaussian_filter1d(maximum_filter1d(dip, round(3 * DIP_TIME * motion.fps) | 1), DIP_TIME * motion.fps)
    return replace(motion, root=motion.root - (free * dip)[:, None] * rot.UP)
