"""Between motions and MuJoCo's states.

A place is the hips' position and then every joint's local quaternion. A velocity is the hips' and then every
joint's spin in its own axes.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from .units import Units

# In the simulation's metres, radians and seconds.
FASTEST_SPIN = 40.0
CUT_RATIO, CUT_SPEED = 4.0, 3.0  # a cut is this many times faster than the motion around it, and then some


def quaternions(rotations: Array) -> Array:
    """(frames, joints, 4) that start the short way round, and never flip their sign."""
    flat = Rotation.from_matrix(rotations.reshape(-1, 3, 3)).as_quat(canonical=True, scalar_first=True)
    turns = flat.reshape(*rotations.shape[:2], 4)
    turns[1:] *= np.cumprod(np.where(rot.dot(turns[1:], turns[:-1]) < 0, -1, 1), axis=0)
    return turns


def matrices(turns: Array) -> Array:
    return Rotation.from_quat(turns.reshape(-1, 4), scalar_first=True).as_matrix().reshape(*turns.shape[:-1], 3, 3)


def places(motion: Motion, units: Units) -> Array:
    return np.c_[units.points(motion.root), quaternions(motion.local).reshape(len(motion), -1)]


def rotation_vectors(place: Array) -> Array:
    """(joints - 1, 3). They go on past half a turn, where a matrix's would jump."""
    turns = place[7:].reshape(-1, 4)
    sines = np.maximum(rot.length(turns[:, 1:]), rot.TINY)
    return turns[:, 1:] * (2 * np.arctan2(sines, turns[:, :1]) / sines)


def velocities(motion: Motion, units: Units) -> Array:
    """(frames - 1, 3 + 3 joints) between frames. A cut, as in stepped blocking, is no motion."""
    spins = rot.log(rot.inverse(motion.local[:-1]) @ motion.local[1:])
    moves = np.concatenate([np.diff(motion.root, axis=0)[:, None] * units.scale, spins], axis=1)
    moves /= np.diff(units.times(motion.times))[:, None, None]
    if len(moves) > 2:
        padded = np.concatenate([moves[1:2], moves, moves[-2:-1]])
        around = (padded[:-2] + padded[2:]) / 2
        speeds = np.maximum(rot.length(padded[:-2]), rot.length(padded[2:]))
        moves = np.where(rot.length(moves) > CUT_RATIO * speeds + CUT_SPEED * units.haste, around, moves)
    moves[:, 1:] /= np.maximum(rot.length(moves[:, 1:]) / (FASTEST_SPIN * units.haste), 1)
    return moves.reshape(len(moves), -1)


def last_velocity(approach: Motion, units: Units) -> Array:
    """At the end of a short motion with an even number of equal steps. It is exact for a free fall."""
    moves = velocities(approach, units)
    earlier, later = moves.reshape(2, len(moves) // 2, -1).mean(axis=1)
    return 1.5 * later - 0.5 * earlier
