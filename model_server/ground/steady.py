"""Taking the jitter out of a motion that was posed one frame at a time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.limb_ik import reach
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from .smoothing import FIXED, smoothed

BODY_PULL, REACH_PULL = 14.0, 30.0  # as in `smoothed`
ROUNDS = 3


def steadied(body: Humanoid, source: Motion, posed: Motion, held: Sequence[int], untouched: Array) -> Motion:
    """`source` with a smooth version of the change to `posed`, in which the feet and the `held` joints are as posed.

    The first held joint is the one that leads. The frames that are `untouched` stay as in the source.
    """
    times, lead = source.times, held[0]
    turns = rot.log(posed.local @ rot.inverse(source.local))
    change = np.c_[posed.root - source.root, turns.reshape(len(times), -1)]
    change = smoothed(times, change, np.where(untouched, FIXED, BODY_PULL))
    local = rot.exp(change[:, 3:].reshape(turns.shape)) @ source.local
    motion = replace(source, root=source.root + change[:, :3], local=local)
    world = motion.rotations.copy()
    for joint in sorted({*held, *body.feet}):
        below = np.flatnonzero(body.skeleton.ancestry[:, joint])
        world[:, below] = (posed.rotations[:, joint] @ rot.inverse(world[:, joint]))[:, None] @ world[:, below]
    motion, limbs = motion.with_rotations(world), [limb for limb in body.limbs if limb.end in (*held, *body.feet)]
    targets, is_end = posed.positions[:, [limb.end for limb in limbs]], lead in [limb.end for limb in limbs]
    for _ in range(ROUNDS):  # the hips make up for what a limb no longer reaches
        miss = posed.positions[:, lead] - reach(motion, limbs, targets, soft=True).positions[:, lead]
        miss = smoothed(times, miss, np.where(untouched, FIXED, REACH_PULL)) if is_end else miss
        motion = replace(motion, root=motion.root + miss)
    return reach(motion, limbs, targets)
