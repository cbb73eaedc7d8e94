"""When feet are on the floor, and where that floor is. These are thresholds, not a trained model."""

import numpy as np
from scipy.ndimage import binary_closing, binary_opening, uniform_filter1d

from ..arrays import Array
from ..creatures.creature import Body, Creature
from . import rotations as rot
from .motion import Motion

# In leg lengths and seconds.
TOUCH_HEIGHT = 0.07
PLANTED_SPEED = 0.3
SPEED_WINDOW = 0.1
SAME_FLOOR = 0.1
OFTEN = 0.15  # of the frames


def sole_points(body: Body, motion: Motion) -> Array:
    """(frames, foot, heel or ball, 3) world positions."""
    feet = np.array(body.feet, dtype=int)
    return motion.positions.take(feet, 1)[:, :, None] + body.soles @ rot.inverse(motion.rotations.take(feet, 1))


def lowest_points(body: Body, motion: Motion) -> Array:
    """(frames,) height of the body's underside, whatever it stands or lies on."""
    flesh = np.minimum(body.skeleton.rest[:, 2], 0.06 * body.leg_length)
    joints = (motion.positions[..., 2] - flesh).min(axis=1)
    return np.minimum(joints, sole_points(body, motion)[..., 2].min(axis=(1, 2), initial=np.inf))


def find_floor(body: Body, motion: Motion, rest_floor: float) -> float:
    """Where the character stands: its rest pose's floor, unless the motion shows another level."""
    if isinstance(body, Creature) and body.stands:  # tails and heads dip through a floor that the paws stand on
        soles = sole_points(body, motion)[..., 2].min(axis=(1, 2))
        if (np.abs(soles - rest_floor) < SAME_FLOOR * body.leg_length).mean() > OFTEN:
            return rest_floor
    lowest = float(lowest_points(body, motion).min())
    # Tilted feet dip a little through a floor that flat ones stand on.
    stands_on_it = -2 * SAME_FLOOR < (lowest - rest_floor) / body.leg_length < SAME_FLOOR
    return rest_floor if stands_on_it else lowest


def planted_feet(body: Body, motion: Motion, floor: float | None = None) -> Array:
    """(frames, foot): whether its heel, ball or ankle stands still, on `floor` if one is given."""
    if len(motion) < 2 or not body.feet:
        still = np.ones((len(motion), len(body.feet)), dtype=bool)
    else:
        points = np.concatenate([sole_points(body, motion), motion.positions[:, body.feet, None]], axis=2)
        window = max(1, round(SPEED_WINDOW * motion.fps)) | 1
        velocity = uniform_filter1d(np.gradient(points, motion.times, axis=0), window, axis=0, mode="nearest")
        still = _without_flicker(rot.length(velocity).min(axis=(2, 3)) < PLANTED_SPEED * body.leg_length, motion.fps)
    if floor is None:
        return still
    return still & (sole_points(body, motion)[..., 2].min(axis=2) < floor + TOUCH_HEIGHT * body.leg_length)


def runs(flags: Array) -> list[tuple[int, int]]:
    """(start, stop) of each stretch of true values, `stop` excluded."""
    edges = np.flatnonzero(np.diff(flags.astype(bool), prepend=False, append=False))
    return [(int(start), int(stop)) for start, stop in edges.reshape(-1, 2)]


def _without_flicker(flags: Array, fps: float) -> Array:
    width = max(1, round(0.07 * fps))
    padded = np.pad(flags, ((width, width), (0, 0)), mode="edge")
    kernel = np.ones((width, 1), dtype=bool)
    return binary_opening(binary_closing(padded, kernel), kernel)[width:-width]
