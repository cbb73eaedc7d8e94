"""When a creature holds itself up in air or water. These are thresholds on its limbs, not a trained model."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..arrays import Array
from ..creatures.creature import Creature
from ..motion import rotations as rot
from ..motion.contacts import runs
from ..motion.motion import Motion

BEATING, BEAT_WINDOW = 1.2, 0.5  # wing lengths a second, over these seconds
# A limb strokes if its tip travels this many times the width of its path, which is at least this share of the limb.
STROKES, WIDE_STROKE = 4.0, 0.25
PADDLING, SCULLING = 1.0, 2.0  # seconds that limbs, and a tail that may only be wagging, must keep it up


def beating(body: Creature, motion: Motion) -> Array:
    """(frames,) whether its wings beat."""
    window, found = round(BEAT_WINDOW * motion.fps) | 1, np.zeros(len(motion), dtype=bool)
    for wing in body.chains_of("wing"):
        steps = rot.length(np.diff(_tip_path(body, motion, wing.joints), axis=0))[:, 0]
        found |= uniform_filter1d(np.pad(steps, (0, 1), mode="edge") * motion.fps, window) > BEATING
    return found


def paddling(body: Creature, motion: Motion, aloft: Array) -> Array:
    """(frames,) those stretches of `aloft` in which a limb goes to and fro. In a jump it only tucks and reaches."""
    limbs = [(leg.joints, PADDLING) for leg in body.legs]
    limbs += [(chain.joints, SCULLING if chain.kind == "tail" else PADDLING) for chain in body.chains]
    found = np.zeros_like(aloft)
    for start, stop in runs(aloft):
        for joints in (joints for joints, least in limbs if stop - start > least * motion.fps):
            path = _tip_path(body, motion, joints)[start:stop]
            width, travel = np.linalg.norm(np.ptp(path, axis=0)), rot.length(np.diff(path, axis=0)).sum()
            found[start:stop] |= width > WIDE_STROKE and travel > STROKES * width
    return found


def _tip_path(body: Creature, motion: Motion, joints: tuple[int, ...]) -> Array:
    """(frames, 3) of a limb's tip from its root, in the axes of what carries it and in the limb's lengths."""
    skeleton, last = body.skeleton, joints[-1]
    tip = body.tips.get(last, np.zeros(3))
    length = rot.length(np.array([*skeleton.offsets[list(joints[1:])], tip])).sum()
    arms = motion.positions[:, last] + motion.rotations[:, last] @ tip - motion.positions[:, joints[0]]
    return rot.apply(rot.inverse(motion.rotations[:, skeleton.parents[joints[0]]]), arms) / max(length, rot.TINY)
