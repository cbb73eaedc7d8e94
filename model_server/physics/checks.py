"""Refusing input that physics cannot work with."""

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion.contacts import runs
from ..motion.motion import Motion
from .flights import name_frames


def require_valid(motion: Motion, floor: float, gravity: float, pinned: Array, least_frames: int = 0) -> None:
    if not 0 < gravity < np.inf:
        raise PoiseError("Physics needs gravity that points down. Set it in Scene Properties > Gravity.")
    if not np.isfinite(floor):
        raise PoiseError("The floor's height is not a number. Check the armature's transform.")
    if pinned.shape != (len(motion),):
        raise PoiseError(f"Physics got {pinned.size} pins for {len(motion)} frames. Give one for each frame.")
    if len(motion) < least_frames:
        raise PoiseError(f"Physics needs at least {least_frames} frames, and has {len(motion)}. Widen the range.")
    if len(motion) < 2:
        return
    steps = np.diff(motion.times)
    if not (steps.min() > 0 and np.ptp(steps) < 1e-3 * steps.min()):
        raise PoiseError("Physics needs evenly spaced frames. Resample the motion first.")
    finite = np.isfinite(motion.positions).all(axis=(1, 2)) & np.isfinite(motion.local).all(axis=(1, 2, 3))
    if broken := runs(~finite):
        raise PoiseError(f"The pose in {name_frames(motion, *broken[0])} is not a number. Mend or delete its keys.")
