"""The camera's lens and its turns. The *steady* axes are the camera's own in the first frame."""

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from .landmarks import Landmarks

USUAL_LENS, FILM_WIDTH = 30.0, 36.0  # millimetres: a phone's main camera, and the picture's longer side
LEAST_TURN = np.radians(1.0)  # less than this in all is noise, or something that crossed the picture


def rays(pixels: Array, size: tuple[int, int], lens: float) -> Array:
    """Unit vectors (..., 3) in the camera's axes."""
    flat = (pixels - np.array(size) / 2) / (lens / FILM_WIDTH * max(size))
    return rot.unit(np.concatenate([flat, np.ones_like(flat[..., :1])], axis=-1))


def turns(landmarks: Landmarks, lens: float) -> tuple[Array, bool]:
    """(frames, 3, 3) from the camera's axes to the steady ones, and whether it moves at all."""
    grid = (np.indices((5, 5)).reshape(2, -1).T + 0.5) / 5 * landmarks.size
    moved = grid @ rot.inverse(landmarks.shifts[..., :2]) + landmarks.shifts[:, None, :, 2]
    before, after = (rays(pixels, landmarks.size, lens) for pixels in (grid, moved))
    left, _, right = np.linalg.svd(before.T @ after)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    found = left @ right
    found[0] = rot.IDENTITY
    for frame in range(1, len(found)):
        found[frame] = found[frame - 1] @ found[frame]
    moves = bool(rot.length(rot.log(found)).max() > LEAST_TURN)
    return (found if moves else np.tile(rot.IDENTITY, (len(found), 1, 1))), moves
