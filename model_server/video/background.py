"""How the background moves from picture to picture, which tells how the camera turns. It needs the extra `video`."""

import cv2
import numpy as np

from ..arrays import Array

STILL = np.eye(2, 3)
SIDE = 480  # pixels of the longer side, at which corners are followed
CORNERS, FEWEST_CORNERS = 120, 12
# In those pixels: a smaller move is noise. It is not lost, since the older picture stays the reference.
LEAST_MOVE = 0.3
STILL_SHARE = 0.4  # if so many corners stay, the others are on something that passes by
AROUND_PERSON = 0.25  # of their size


class Background:
    def __init__(self) -> None:
        self._grey: Array | None = None
        self._corners: Array | None = None

    def shift(self, picture: Array, person: Array | None) -> Array:
        """(2, 3) the affine map of its pixels since the last call. `person` (n, 2) are pixels to keep away from."""
        scale = min(SIDE / max(picture.shape), 1)
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        shift = self._match(grey)
        if shift is STILL:
            return STILL
        mask = np.full(grey.shape, 255, np.uint8)
        if person is not None:
            margin = AROUND_PERSON * np.ptp(person, axis=0).max()
            low, high = (
                np.maximum(scale * at, 0).astype(int) for at in (person.min(0) - margin, person.max(0) + margin)
            )
            mask[low[1] : high[1], low[0] : high[0]] = 0
        self._grey, self._corners = grey, cv2.goodFeaturesToTrack(grey, CORNERS, 0.02, SIDE / 30, mask=mask)
        return STILL if shift is None else shift * (1, 1, 1 / scale)

    def _match(self, grey: Array) -> Array | None:
        if self._corners is None or self._grey is None or self._grey.shape != grey.shape:
            return None
        moved, found, _ = cv2.calcOpticalFlowPyrLK(self._grey, grey, self._corners, None)
        found = found.ravel() == 1
        if found.sum() < FEWEST_CORNERS:
            return None
        if (abs(moved - self._corners).max(axis=(1, 2))[found] < LEAST_MOVE).mean() > STILL_SHARE:
            return STILL
        shift, agreeing = cv2.estimateAffine2D(self._corners[found], moved[found], ransacReprojThreshold=1.0)
        return shift if shift is not None and agreeing.sum() >= max(FEWEST_CORNERS, 0.4 * found.sum()) else None
