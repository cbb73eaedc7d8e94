"""The mannequin's skeleton, in metres: 1.75 m tall, facing -Y. Each bone is named after its role.

Arms are drawn along X, which keeps their numbers readable, and `lower_arm` turns them into the A-pose.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from ...model_server.arrays import Array
from ...model_server.rigs import roles

Point = tuple[float, float, float]

MIRROR = np.array([-1.0, 1.0, 1.0])
FORWARD, UP = np.array([0.0, -1.0, 0.0]), np.array([0.0, 0.0, 1.0])
ARM_DROP = Rotation.from_euler("y", 50, degrees=True)

# Chains of joints; the last point ends the last bone. Elbows and knees rest slightly bent, to show their way.
SPINE = ((0, 0, 0.96), (0, 0, 1.04), (0, -0.005, 1.125), (0, 0, 1.21))
NECK, SKULL, CROWN = (0, 0.02, 1.48), (0, 0.005, 1.58), (0, 0.005, 1.75)
COLLAR = (0.025, 0.0, 1.44)
SHOULDER, ELBOW, WRIST = (0.185, 0.015, 1.415), (0.47, 0.025, 1.415), (0.725, 0.015, 1.415)
KNUCKLES = (0.82, 0.015, 1.415)
HIP, KNEE, ANKLE = (0.092, 0.0, 0.92), (0.092, -0.012, 0.505), (0.092, 0.015, 0.085)
BALL, TOE_TIP = (0.092, -0.12, 0.024), (0.092, -0.19, 0.024)
FINGERS = {
    "thumb": ((0.75, -0.006, 1.408), (0.779, -0.034, 1.396), (0.805, -0.051, 1.388), (0.83, -0.062, 1.382)),
    "index": ((0.818, -0.014, 1.416), (0.857, -0.018, 1.411), (0.88, -0.02, 1.403), (0.901, -0.021, 1.392)),
    "middle": ((0.821, 0.006, 1.418), (0.864, 0.005, 1.412), (0.889, 0.005, 1.402), (0.911, 0.005, 1.389)),
    "ring": ((0.818, 0.026, 1.417), (0.857, 0.028, 1.41), (0.881, 0.029, 1.399), (0.901, 0.029, 1.386)),
    "little": ((0.812, 0.044, 1.414), (0.843, 0.049, 1.407), (0.861, 0.051, 1.398), (0.878, 0.052, 1.386)),
}


@dataclass(frozen=True, eq=False)
class Bone:
    name: str
    head: Array
    tail: Array
    front: Array  # where its Z axis points, so that turning about X bends the joint

    def mirrored(self) -> "Bone":
        return Bone(roles.mirrored(self.name), self.head * MIRROR, self.tail * MIRROR, self.front * MIRROR)


def lower_arm(points: Array) -> Array:
    return np.asarray(ARM_DROP.apply(points - SHOULDER) + SHOULDER)


def bones() -> list[Bone]:
    """Every bone, parents first."""
    arm = chain(("upper_arm.L", "forearm.L", "hand.L"), (SHOULDER, ELBOW, WRIST, KNUCKLES), FORWARD)
    for name, joints in FINGERS.items():
        arm += chain(roles.finger(name, "L"), joints, -UP - FORWARD if name == "thumb" else -UP)
    left = [
        *chain(("shoulder.L",), (COLLAR, SHOULDER), UP),
        *(replace(b, head=lower_arm(b.head), tail=lower_arm(b.tail), front=ARM_DROP.apply(b.front)) for b in arm),
        *chain(("thigh.L", "shin.L"), (HIP, KNEE, ANKLE), -FORWARD),
        *chain(("foot.L", "toe.L"), (ANKLE, BALL, TOE_TIP), -UP),
    ]
    return [
        *chain((roles.ROOT,), ((0, 0, 0), (0, 0.3, 0)), UP),
        *chain(("hips", "spine", "spine.1", "chest", "neck", "head"), (*SPINE, NECK, SKULL, CROWN), FORWARD),
        *left,
        *(bone.mirrored() for bone in left),
    ]


def chain(names: tuple[str, ...], joints: tuple[Point, ...], front: Array) -> list[Bone]:
    ends = pairwise(np.array(joints, dtype=float))
    return [Bone(name, head, tail, front) for name, (head, tail) in zip(names, ends, strict=True)]
