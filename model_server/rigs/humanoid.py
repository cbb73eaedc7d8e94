"""A humanoid with its own proportions, brought into the one pose that all tools measure from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.skeleton import Skeleton
from . import roles

FORWARD = np.array([0.0, -1.0, 0.0])
LEFT = np.array([1.0, 0.0, 0.0])
# An average adult's foot, in leg lengths, for rigs that do not tell.
ANKLE_HEIGHT, BALL_AHEAD, HEEL_BEHIND = 0.095, 0.16, 0.05
MOST_STOOP = np.radians(25)
# A rest pose's elbow or knee starts to show where its hinge is, and then leaves no doubt.
TELLING_BENDS = np.radians([10, 20])


@dataclass(frozen=True)
class Limb:
    """Joint indices of a two-bone limb."""

    upper: int
    middle: int
    end: int
    hinge: tuple[float, float, float]  # in the T-pose; turning the lower bone about it flexes the limb


@dataclass(frozen=True, eq=False)
class Humanoid:
    """A skeleton named by roles, in a T-pose on z = 0 that faces -Y with its left at +X.

    Lengths are the scene's. Only `roles.REQUIRED` is sure to be present.
    """

    skeleton: Skeleton

    @cached_property
    def legs(self) -> tuple[Limb, Limb]:
        return self._limb(roles.LEG[:3], "L", (1, 0, 0)), self._limb(roles.LEG[:3], "R", (1, 0, 0))

    @cached_property
    def arms(self) -> tuple[Limb, Limb]:
        return self._limb(roles.ARM[1:], "L", (0, 0, -1)), self._limb(roles.ARM[1:], "R", (0, 0, 1))

    @cached_property
    def limbs(self) -> tuple[Limb, ...]:
        return (*self.legs, *self.arms)

    @cached_property
    def feet(self) -> list[int]:
        return [leg.end for leg in self.legs]

    @cached_property
    def leg_length(self) -> float:
        """Hip to ankle: the unit in which sizes and tolerances are stated."""
        bones = [joint for leg in self.legs for joint in (leg.middle, leg.end)]
        return float(rot.length(self.skeleton.offsets[bones]).sum() / 2)

    @cached_property
    def ankle_height(self) -> float:
        return float(self.skeleton.rest[self.feet, 2].mean())

    @cached_property
    def soles(self) -> Array:
        """(foot, heel or ball, 3): the points that touch the floor, from the ankle in the foot's axes."""
        soles = np.zeros((2, 2, 3))
        soles[:, 0], soles[:, 1] = -HEEL_BEHIND * self.leg_length * FORWARD, BALL_AHEAD * self.leg_length * FORWARD
        for sole, side in zip(soles, roles.SIDES, strict=True):
            if (toe := self.skeleton.index.get(f"toe.{side}")) is not None:
                sole[1] = self.skeleton.offsets[toe]
        soles[..., 2] = -self.ankle_height
        return soles

    def _limb(self, parts: tuple[str, ...], side: str, hinge: tuple[float, float, float]) -> Limb:
        upper, middle, end = (self.skeleton.index[f"{part}.{side}"] for part in parts)
        return Limb(upper, middle, end, hinge)


@dataclass(frozen=True, eq=False)
class RestPose:
    """How a rig's own rest pose relates to its `Humanoid`."""

    body: Humanoid
    # (joints, 3, 3): the rest pose as world rotations of `body`. A bone that has turned by R since
    # rest, in the space of the positions given to `straighten`, has the world rotation R @ this.
    rotations: Array
    up: Array  # (3,) the character's up in that space
    floor: float  # level of its soles along `up`


def straighten(positions: Mapping[str, Array], up: Array | None = None) -> RestPose:
    """The humanoid whose joints rest at `positions` (role -> point), in any facing and limb pose.

    Without `up`, the body's own shape gives it.
    """
    if missing := [role for role in roles.REQUIRED if role not in positions]:
        raise PoiseError(f"The rig has no bone for {', '.join(missing)}. Assign them in the Rig panel.")
    tree = roles.tree(positions)
    names = tuple(tree)
    parents = tuple(-1 if parent is None else names.index(parent) for parent in tree.values())
    points = np.array([positions[name] for name in names], dtype=float)
    across = sum(points[names.index(f"{part}.L")] - points[names.index(f"{part}.R")] for part in ("thigh", "upper_arm"))
    facing = rot.from_axes(_upright(positions) if up is None else up, np.asarray(across))[:, [1, 2, 0]]
    points = points @ facing
    bones = points - points[np.maximum(parents, 0)]
    _require_limb_lengths(names, bones, float(np.ptp(points, axis=0).max()))

    turns = _turns_to_t_pose(names, parents, bones)
    offsets = rot.apply(turns[np.maximum(parents, 0)], bones)
    draft = Humanoid(Skeleton(names, parents, offsets))
    floor = _sole_level(draft, points)
    ankle_height = points[draft.feet, 2].mean() - floor
    offsets = offsets.copy()
    offsets[0, 2] = ankle_height - draft.ankle_height
    return RestPose(Humanoid(Skeleton(names, parents, offsets)), facing @ rot.inverse(turns), facing[:, 2], floor)


def _upright(positions: Mapping[str, Array]) -> Array:
    """The axis that the body stands along, or its own line from feet to head if it rests tilted."""
    line = rot.unit(np.asarray(positions["head"]) - np.add(positions["foot.L"], positions["foot.R"]) / 2)
    axis = np.abs(line).argmax()
    return np.sign(line[axis]) * rot.IDENTITY[axis] if abs(line[axis]) > np.cos(MOST_STOOP) else line


def _require_limb_lengths(names: tuple[str, ...], bones: Array, size: float) -> None:
    for side in roles.SIDES:
        for upper, lower in (roles.ARM[1:3], roles.ARM[2:4], roles.LEG[:2], roles.LEG[1:3]):
            if not np.linalg.norm(bones[names.index(f"{lower}.{side}")]) > 1e-3 * size:
                raise PoiseError(
                    f"{upper}.{side} has no length: {lower}.{side} starts at the same point. "
                    "Move the joint in Edit Mode, or choose another bone in the Rig panel."
                )


def _turns_to_t_pose(names: tuple[str, ...], parents: tuple[int, ...], bones: Array) -> Array:
    """World rotations that lay the arms along X and the legs along Z, and leave the feet flat."""
    aims, flexes = {}, {}
    for side, outward in zip(roles.SIDES, (LEFT, -LEFT), strict=True):
        aims[f"upper_arm.{side}"], aims[f"forearm.{side}"] = (f"forearm.{side}", outward), (f"hand.{side}", outward)
        aims[f"thigh.{side}"], aims[f"shin.{side}"] = (f"shin.{side}", -rot.UP), (f"foot.{side}", -rot.UP)
        flexes[f"upper_arm.{side}"], flexes[f"thigh.{side}"] = (f"hand.{side}", FORWARD), (f"foot.{side}", -FORWARD)
    turns = np.tile(rot.IDENTITY, (len(names), 1, 1))
    for joint, name in enumerate(names):
        if joint and not name.startswith("foot"):
            turns[joint] = turns[parents[joint]]
        if name in aims:
            child, direction = aims[name]
            turns[joint] = rot.between(turns[joint] @ bones[names.index(child)], direction) @ turns[joint]
        if name in flexes:
            end, toward = flexes[name]
            turns[joint] = _roll_to_hinge(direction, turns[joint] @ bones[names.index(end)], toward) @ turns[joint]
    return turns


def _roll_to_hinge(upper: Array, lower: Array, toward: Array) -> Array:
    """The turn about the unit vector `upper` after which a clearly bent `lower` bone flexes `toward`."""
    roll = np.arctan2(rot.cross(lower, toward) @ upper, lower @ toward)
    bend = np.arccos(np.clip(rot.unit(lower) @ upper, -1, 1))
    # A limb that rests bent the other way, like a bird's leg, is not rolled round.
    trust = np.interp(bend, TELLING_BENDS, [0, 1]) * np.interp(abs(roll), np.radians([100, 130]), [1, 0])
    return rot.exp(upper * roll * trust)


def _sole_level(body: Humanoid, points: Array) -> float:
    """Zero if the rig was modelled standing on it; else an average foot's depth under the ankles."""
    ankle = float(points[body.feet, 2].mean())
    toes = [points[joint, 2] for joint, name in enumerate(body.skeleton.names) if name.startswith("toe")]
    lowest = min([ankle, *toes])
    if -0.02 * body.leg_length < lowest and ankle < 0.5 * body.leg_length and lowest < 0.25 * body.leg_length:
        return 0.0
    return float(min(ankle - ANKLE_HEIGHT * body.leg_length, lowest))
