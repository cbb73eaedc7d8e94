"""How a body's mass is spread over its bones, and the momentum that follows from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..rigs import roles
from ..rigs.humanoid import Humanoid


class Build(NamedTuple):
    """A body part of an average adult. Lengths are in statures, measured from the ankle to the base of the skull."""

    share: float  # of the body's mass, rounded from de Leva (1996)
    length: float
    radius: float
    centre: float  # how far along it the mass sits


TRUNK = Build(0.435, 0.37, 0.09, 0.5)
HEAD = Build(0.069, 0.12, 0.055, 0.35)
HAND = Build(0.006, 0.1, 0.02, 0.5)
FOOT = Build(0.014, 0.11, 0.025, 0.45)
UPPER_LIMBS = (Build(0.142, 0.28, 0.05, 0.43), Build(0.027, 0.19, 0.03, 0.55))  # thigh, upper arm
LOWER_LIMBS = (Build(0.043, 0.28, 0.033, 0.45), Build(0.016, 0.17, 0.025, 0.46))  # shin, forearm


@dataclass(frozen=True, eq=False)
class MassModel:
    """Rigid segments, each carried by one joint. The masses sum to one."""

    joints: Array  # (segments,)
    masses: Array  # (segments,)
    centres: Array  # (segments, 3) from the joint, in its axes
    inertias: Array  # (segments, 3, 3) about the centre, in the joint's axes
    kilograms: float = 70.0  # the whole

    @classmethod
    def of(cls, body: Humanoid) -> "MassModel":
        """Cylinders of an adult's girth, so that a part which is long for its body is heavy in proportion."""
        rest = body.skeleton.rest
        pelvis = rest[[leg.upper for leg in body.legs]].mean(axis=0)
        stature = body.leg_length + float(np.linalg.norm(rest[body.skeleton.index["head"]] - pelvis))
        segments = []
        for joint, start, span, build in _parts(body, pelvis, stature):
            length, radius = float(np.linalg.norm(span)), build.radius * stature
            mass = build.share * length / (build.length * stature)
            along = np.outer(rot.unit(span), rot.unit(span))
            inertia = (radius**2 / 4 + length**2 / 12) * (rot.IDENTITY - along) + radius**2 / 2 * along
            segments.append((joint, mass, start + build.centre * span - rest[joint], mass * inertia))
        joints, masses, centres, inertias = map(np.array, zip(*segments, strict=True))
        return cls(joints, masses / masses.sum(), centres, inertias / masses.sum())

    def centre(self, motion: Motion) -> Array:
        """(frames, 3) centre of mass."""
        return self.masses @ self._places(motion)

    def bend(self, motion: Motion) -> Array:
        """(frames - 2, 3) the centre's acceleration, per frame squared."""
        return np.diff(self.centre(motion), 2, axis=0)

    def spin(self, motion: Motion) -> tuple[Array, Array]:
        """Angular momentum (frames - 1, 3) and inertia (frames - 1, 3, 3) about the centre, between frames."""
        places, turns = self._places(motion), motion.rotations[:, self.joints]
        arms = places - (self.masses @ places)[:, None]
        own = turns @ self.inertias @ rot.inverse(turns)
        own = (own[1:] + own[:-1]) / 2
        turned = rot.log(turns[1:] @ rot.inverse(turns[:-1]))
        swept = self.masses @ rot.cross(arms[:-1], arms[1:]) + rot.apply(own, turned).sum(axis=1)
        spread = rot.inverse(arms) @ (self.masses[:, None] * arms)
        orbit = np.einsum("nii->n", spread)[:, None, None] * rot.IDENTITY - spread
        return swept * motion.fps, (orbit[1:] + orbit[:-1]) / 2 + own.sum(axis=1)

    def _places(self, motion: Motion) -> Array:
        return motion.positions[:, self.joints] + rot.apply(motion.rotations[:, self.joints], self.centres)


def _parts(body: Humanoid, pelvis: Array, stature: float) -> Iterator[tuple[int, Array, Array, Build]]:
    """Each segment's joint, start and span in the T-pose, and what it is."""
    skeleton, rest = body.skeleton, body.skeleton.rest
    head = skeleton.index["head"]
    top = skeleton.index[next(iter(roles.numbered("neck", skeleton.names)), "head")]
    for joint, above in pairwise(np.flatnonzero(skeleton.ancestry[top])):
        # Rigs put the hips bone anywhere from the floor to the navel; the flesh starts between the thighs.
        start = rest[joint] if joint else pelvis
        yield joint, start, rest[above] - start, TRUNK
    yield head, rest[head], HEAD.length * stature * rot.UP, HEAD
    for limbs, upper, lower in zip((body.legs, body.arms), UPPER_LIMBS, LOWER_LIMBS, strict=True):
        for limb in limbs:
            yield limb.upper, rest[limb.upper], skeleton.offsets[limb.middle], upper
            yield limb.middle, rest[limb.middle], skeleton.offsets[limb.end], lower
    for arm in body.arms:
        yield arm.end, rest[arm.end], HAND.length * stature * rot.unit(skeleton.offsets[arm.end]), HAND
    for foot, (_, ball) in zip(body.feet, body.soles, strict=True):
        yield foot, rest[foot], ball, FOOT
