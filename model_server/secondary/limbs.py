"""Chains that are parts of a humanoid, such as loose arms: its joints swing, and elbows and knees stay hinges."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.limb_ik import reach
from ..motion.motion import Motion
from ..ragdoll.parts import kind_of
from ..ragdoll.shapes import END_LENGTHS
from ..rigs.humanoid import FORWARD, Humanoid
from .chain import turns_onto


def chain_points(body: Humanoid, motion: Motion, joints: Sequence[int]) -> Array:
    """(frames, joints + 1, 3): the joints, and where the last one's part ends."""
    skeleton, last = body.skeleton, joints[-1]
    if last in skeleton.parents:
        tip = skeleton.offsets[skeleton.parents.index(last)]
    else:
        kind = kind_of(skeleton.names[last])
        direction = {"head": rot.UP, "hand": rot.unit(skeleton.offsets[last])}.get(kind, FORWARD)
        tip = END_LENGTHS.get(kind, END_LENGTHS["hand"]) * body.leg_length * direction
    end = motion.positions[:, last] + motion.rotations[:, last] @ tip
    return np.concatenate([motion.positions[:, joints], end[:, None]], axis=1)


def with_swing(body: Humanoid, motion: Motion, joints: Sequence[int], swung: Array) -> Motion:
    """The motion with a chain's links along `swung` (frames, joints, 3), as far as its hinges allow."""
    turns = turns_onto(rot.unit(np.diff(chain_points(body, motion, joints), axis=1)), swung)
    world = motion.rotations.copy()
    for link, joint in enumerate(joints):
        below = np.flatnonzero(body.skeleton.ancestry[:, joint])
        world[:, below] = turns[:, link, None] @ motion.rotations[:, below]
    loose, limbs = motion.with_rotations(world), [limb for limb in body.limbs if limb.middle in joints]
    if not limbs:
        return loose
    for limb in limbs:
        world[:, limb.middle] = world[:, limb.upper] @ motion.local[:, limb.middle]
    return reach(motion.with_rotations(world), limbs, loose.positions[:, [limb.end for limb in limbs]], soft=True)
