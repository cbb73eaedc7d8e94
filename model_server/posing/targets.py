"""Turns what the animator asked for into targets that a body can meet."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..creatures.creature import Body
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from .supports import STILL, lowest_ankle, spans, supports

FARTHEST = 1e9  # scene units; squares of larger numbers lose the body's size


@dataclass(frozen=True)
class Targets:
    joints: Array  # (n,)
    points: Array  # (n, 3) each within reach of those before it
    standing: Array  # (n,) true for a joint that was not asked for, and stays where it stands
    rotations: Mapping[int, Array] = field(default_factory=dict)  # joint -> (3, 3) in the world
    look_at: Mapping[int, Array] = field(default_factory=dict)  # joint -> the point that it faces
    present: Array = field(default_factory=lambda: np.empty((0, 3)))  # (n, 3) where the joints are now

    def seen_from(self, current: Motion) -> "Targets":
        """With `present` filled in, if it was left out."""
        is_known = len(self.present) == len(self.joints)
        return self if is_known else replace(self, present=current.positions[0, self.joints])

    @cached_property
    def places(self) -> dict[int, int]:
        """Each joint's place in the arrays."""
        return {joint: place for place, joint in enumerate(self.joints.tolist())}

    @cached_property
    def distances(self) -> list[float]:
        """How far each joint has to go."""
        return list(map(math.dist, self.points.tolist(), self.present.tolist()))


NO_TARGETS = Targets(np.empty(0, dtype=int), np.empty((0, 3)), np.empty(0, dtype=bool))


def reachable_targets(
    body: Humanoid,
    current: Motion,
    wanted: Mapping[str, Array],
    floor: float,
    rotations: Mapping[str, Array] | None = None,
    look_at: Mapping[str, Array] | None = None,
    keep_all: bool = True,
) -> Targets:
    """`wanted`, plus what the body rests on, with what lies too far from the rest pulled in."""
    asked, points = _checked(body, wanted, "target", (3,))
    turns = by_joint(body, rotations, "rotation", (3, 3)) if rotations else {}
    sights = by_joint(body, look_at, "look-at point", (3,)) if look_at else {}
    staying = supports(body, current, dict(zip(asked, points, strict=True)), floor, keep_all)
    if not (staying or asked):  # with nothing else to hold on to, the hips stay
        staying = {0: current.positions[0, 0]}
    joints = np.array([*staying, *asked])
    present, is_standing = current.positions[0].take(joints, 0), np.arange(len(joints)) < len(staying)
    points = np.array([*staying.values(), *points]) if staying else points
    for foot in turns.keys() & body.feet:  # one that is turned where it stands rises onto its toes or heel
        for place in np.flatnonzero((joints == foot) & (rot.length(points - present)[:, 0] < STILL * body.leg_length)):
            points[place, 2] = max(points[place, 2], lowest_ankle(body, current, foot, turns[foot], floor))

    apart = spans(body).take(joints, 0).take(joints, 1)
    conflicts = rot.length(points[:, None] - points)[..., 0] > apart
    if not np.count_nonzero(conflicts):
        return Targets(joints, points, is_standing, turns, sights, present)
    # Trust first the targets that agree with most others, then those that moved least.
    order = np.lexsort((rot.length(points - present)[:, 0], conflicts.sum(axis=1), ~is_standing))
    points = pulled_into_reach(points[order], apart[order][:, order])
    return Targets(joints[order], points, is_standing[order], turns, sights, present[order])


def by_joint(body: Body, values: Mapping[str, Array], kind: str, shape: tuple[int, ...]) -> dict[int, Array]:
    """`values` by joint index instead of role."""
    return dict(zip(*_checked(body, values, kind, shape), strict=True))


def _checked(body: Body, values: Mapping[str, Array], kind: str, shape: tuple[int, ...]) -> tuple[list[int], Array]:
    """The joints and their values, once those are known to be finite arrays of this shape."""
    found = np.empty((len(values), *shape))
    for place, (role, value) in enumerate(values.items()):
        if role not in body.skeleton.index:
            raise PoiseError(f"This rig has no joint {role!r}. It has {', '.join(body.skeleton.names)}.")
        found[place] = value if np.asarray(value).shape == shape else np.nan
    if np.count_nonzero(abs(found) < FARTHEST) < found.size:
        for (role, value), numbers in zip(values.items(), found, strict=True):
            if not np.isfinite(numbers).all():
                count = np.prod(shape)
                raise PoiseError(f"The {kind} of {role} is {value}. Give {count} finite numbers, with no NaN.")
            numbers *= FARTHEST / max(np.abs(numbers).max(), FARTHEST)
    return [body.skeleton.index[role] for role in values], found


def pulled_into_reach(points: Array, apart: Array) -> Array:
    """Each point is drawn by all before it at once. Taken in turn, the last would draw it to its own side."""
    for later in range(1, len(points)):
        for _ in range(3 * later):
            away = points[later] - points[:later]
            excess = np.maximum(rot.length(away)[:, 0] - apart[later, :later], 0)
            if not excess.any():
                break
            points[later] -= (excess * excess).dot(rot.unit(away)) / excess.sum()
    return points
