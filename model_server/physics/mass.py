"""How a body's mass is spread over its bones, and the momentum that follows from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..creatures.creature import Body, Creature
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..rigs import roles
from ..rigs.humanoid import Humanoid
from .rods import Rod, rods_of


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
ADULT = 70.0  # kilograms
THINNEST_SLICE = 0.2  # of its radius, for a creature's part that has no length
ALWAYS = (-np.inf, np.inf)


class Segment(NamedTuple):
    """A rigid piece of a body, or a prop, in the axes of the joint that carries it."""

    joint: int
    kilograms: float
    centre: Array  # (3,)
    gyration: Array  # (3, 3) its inertia about that centre, for a unit mass
    held: tuple[float, float] = ALWAYS  # seconds


@dataclass(frozen=True, eq=False)
class MassModel:
    """Rigid segments, each carried by one joint. The masses sum to one."""

    joints: Array  # (segments,)
    masses: Array  # (segments,)
    centres: Array  # (segments, 3) from the joint, in its axes
    inertias: Array  # (segments, 3, 3) about the centre, in the joint's axes
    kilograms: float = ADULT  # the whole
    held: Array | None = None  # (segments, 2) the seconds between which each counts, if some props come and go

    @classmethod
    def of(cls, body: Body) -> "MassModel":
        """Cylinders of an adult's girth, so that a part which is long for its body is heavy in proportion."""
        if isinstance(body, Creature):
            return replace(cls.of_segments([_of_rod(rod) for rod in rods_of(body)]), kilograms=ADULT)
        rest = body.skeleton.rest
        pelvis = rest[[leg.upper for leg in body.legs]].mean(axis=0)
        stature = body.leg_length + float(np.linalg.norm(rest[body.skeleton.index["head"]] - pelvis))
        segments = []
        for joint, start, span, build in _parts(body, pelvis, stature):
            length, radius = float(np.linalg.norm(span)), build.radius * stature
            mass = build.share * length / (build.length * stature)
            segments.append(Segment(joint, mass, start + build.centre * span - rest[joint], _cylinder(span, radius)))
        return replace(cls.of_segments(segments), kilograms=ADULT)

    @classmethod
    def of_segments(cls, segments: Sequence[Segment]) -> "MassModel":
        joints, kilograms, centres, gyrations, held = map(np.array, zip(*segments, strict=True))
        masses = kilograms / kilograms.sum()
        timed = held if np.isfinite(held).any() else None
        return cls(joints, masses, centres, masses[:, None, None] * gyrations, float(kilograms.sum()), timed)

    @property
    def segments(self) -> list[Segment]:
        held = [ALWAYS] * len(self.joints) if self.held is None else [tuple(span) for span in self.held.tolist()]
        columns = self.joints.tolist(), (self.masses * self.kilograms).tolist(), self.centres
        return list(map(Segment, *columns, self.inertias / self.masses[:, None, None], held))

    def at(self, seconds: float) -> "MassModel":
        """With the props that are held then, and for good."""
        present = [part for part in self.segments if part.held[0] <= seconds <= part.held[1]]
        return self.of_segments([part._replace(held=ALWAYS) for part in present])

    def merged(self) -> "MassModel":
        """One segment for each joint that carries any."""
        segments, joints = self.segments, dict.fromkeys(self.joints.tolist())
        return self.of_segments([joined([part for part in segments if part.joint == joint]) for joint in joints])

    def shares(self, motion: Motion) -> Array:
        """(frames, segments) of the mass that there is in each frame."""
        if self.held is None:
            return np.broadcast_to(self.masses, (len(motion), len(self.masses)))
        times = motion.times[:, None]
        masses = self.masses * ((self.held[:, 0] <= times) & (times <= self.held[:, 1]))
        return masses / masses.sum(axis=1, keepdims=True)

    def places(self, motion: Motion) -> Array:
        """(frames, segments, 3) their centres in the world."""
        return motion.positions[:, self.joints] + rot.apply(motion.rotations[:, self.joints], self.centres)

    def own_inertias(self, motion: Motion, turns: Array) -> Array:
        """(frames, segments, 3, 3) of segments that are turned by `turns`, for the frame's unit mass."""
        scale = self.shares(motion) / self.masses
        return turns @ self.inertias @ rot.inverse(turns) * scale[..., None, None]

    def centre(self, motion: Motion) -> Array:
        """(frames, 3) centre of mass."""
        return weighted(self.shares(motion), self.places(motion))

    def bend(self, motion: Motion) -> Array:
        """(frames - 2, 3) the centre's acceleration, per frame squared. Taking up a prop moves it with no force."""
        return weighted(self.shares(motion)[1:-1], np.diff(self.places(motion), 2, axis=0))

    def unchanged(self, motion: Motion) -> Array:
        """(frames,) whether the same props are held a frame before and after."""
        changes = np.pad(np.diff(self.shares(motion), axis=0).any(axis=1), 1)
        return ~(changes[:-1] | changes[1:])

    def spin(self, motion: Motion) -> tuple[Array, Array]:
        """Angular momentum (frames - 1, 3) and inertia (frames - 1, 3, 3) about the centre, between frames.

        The parts are followed in the hips' axes, so a fast flip is measured along its arc and not its chords.
        """
        shares, places, hips = self.shares(motion), self.places(motion), motion.rotations[:, 0]
        arms = (places - weighted(shares, places)[:, None]) @ hips
        turns = rot.inverse(hips)[:, None] @ motion.rotations[:, self.joints]
        own = self.own_inertias(motion, turns)
        own, halfway = (own[1:] + own[:-1]) / 2, (arms[1:] + arms[:-1]) / 2
        turned = rot.log(turns[1:] @ rot.inverse(turns[:-1]))
        inner = weighted(shares[1:], rot.cross(arms[:-1], arms[1:])) + rot.apply(own, turned).sum(axis=1)
        inertia = inertia_from(rot.inverse(halfway) @ (shares[1:, :, None] * halfway)) + own.sum(axis=1)
        whole = rot.log(rot.inverse(hips[:-1]) @ hips[1:])
        axes = hips[:-1] @ rot.exp(whole / 2)
        return rot.apply(axes, inner + rot.apply(inertia, whole)) * motion.fps, axes @ inertia @ rot.inverse(axes)


def weighted(shares: Array, vectors: Array) -> Array:
    """(frames, 3) the sum of `vectors` (frames, segments, 3) by their `shares` (frames, segments)."""
    return (shares[:, None] @ vectors)[:, 0]


def joined(parts: Sequence[Segment]) -> Segment:
    """Pieces on one joint as one piece."""
    masses, centres = np.array([part.kilograms for part in parts]), np.array([part.centre for part in parts])
    shares = masses / masses.sum()
    arms = centres - shares @ centres
    own = np.tensordot(shares, np.array([part.gyration for part in parts]), 1)
    gyration = own + inertia_from(arms.T @ (shares[:, None] * arms))
    return Segment(parts[0].joint, float(masses.sum()), shares @ centres, gyration)


def inertia_from(spread: Array) -> Array:
    """Inertia from the second moments (..., 3, 3) of the mass."""
    return np.trace(spread, axis1=-2, axis2=-1)[..., None, None] * rot.IDENTITY - spread


def _cylinder(span: Array, radius: float) -> Array:
    """Its inertia for a unit mass."""
    length, along = float(np.linalg.norm(span)), np.outer(rot.unit(span), rot.unit(span))
    return (radius**2 / 4 + length**2 / 12) * (rot.IDENTITY - along) + radius**2 / 2 * along


def _of_rod(rod: Rod) -> Segment:
    span = rod.end - rod.start
    volume = rod.radius**2 * max(float(np.linalg.norm(span)), THINNEST_SLICE * rod.radius)
    return Segment(rod.joint, volume, rod.start + span / 2, _cylinder(span, rod.radius))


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
