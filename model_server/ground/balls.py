"""A humanoid's flesh as a few balls, for an average build."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..posing.floor import HAND_LENGTH
from ..rigs.humanoid import FORWARD, LEFT, Humanoid

# In leg lengths.
RADII = {"hips": 0.1, "spine": 0.1, "chest": 0.11, "upper_arm": 0.06, "forearm": 0.04, "hand": 0.03, "shin": 0.055}
SKULL, SKULL_UP, FINGER, TOES = 0.11, 0.1, 0.01, 0.08


@dataclass(frozen=True, eq=False)
class Balls:
    """In leg lengths."""

    joints: Array
    offsets: Array  # (balls, 3) in the joint's axes
    radii: Array
    ends: Array  # (balls, limbs) whether it is on that limb's foot or hand

    def undersides(self, body: Humanoid, motion: Motion, frames: slice = slice(None)) -> Array:
        """(frames, balls, 3) in the world."""
        levers = rot.apply(motion.rotations[frames, self.joints], self.offsets) - np.outer(self.radii, rot.UP)
        return motion.positions[frames, self.joints] + levers * body.leg_length


@lru_cache(maxsize=32)
def balls_of(body: Humanoid) -> Balls:
    skeleton, size = body.skeleton, body.leg_length
    parts = [name.partition(".")[0] for name in skeleton.names]
    balls = [(joint, np.zeros(3), RADII[part]) for joint, part in enumerate(parts) if part in RADII]
    balls.append((skeleton.index["head"], SKULL_UP * rot.UP, SKULL))
    balls += [(arm.end, side * HAND_LENGTH * LEFT, FINGER) for arm, side in zip(body.arms, (1, -1), strict=True)]
    for leg, (heel, ball) in zip(body.legs, body.soles / size, strict=True):
        balls += [(leg.end, point, 0.0) for point in (heel, ball, ball + TOES * FORWARD)]
        balls.append((leg.middle, skeleton.offsets[leg.end] / size / 2, RADII["shin"]))
    joints, offsets, radii = map(np.array, zip(*balls, strict=True))
    return Balls(joints, offsets, radii, joints[:, None] == [limb.end for limb in body.limbs])
