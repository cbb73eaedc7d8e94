"""What a creature is asked to do, what it stands on meanwhile, and where that puts its whole body."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.contacts import TOUCH_HEIGHT, sole_points
from ..motion.ik_tasks import CentreTask, ReachTask
from ..motion.motion import Motion
from ..posing.targets import by_joint, pulled_into_reach
from .creature import Creature

WEIGHT, HELD_WEIGHT = 70.0, 150.0
# How hard each pulls at most. Paws that merely stand give way first, and then the target that moved farthest.
SUPPORT_FORCE, STRAIN = 1.5, 12.0
STILL = 1e-3  # leg lengths
OVERREACH = 0.5  # leg lengths by which targets may lie farther apart than the bones between them allow
BALANCE_WEIGHT, BALANCE_MARGIN = 25.0, 0.3


@dataclass(frozen=True, eq=False)
class Goals:
    """By joint, in the world."""

    points: dict[int, Array]
    supports: dict[int, Array]  # where joints without a target stand
    rotations: dict[int, Array]
    look_at: dict[int, Array]
    floor: float

    @classmethod
    def of(
        cls,
        body: Creature,
        current: Motion,
        targets: Mapping[str, Array],
        rotations: Mapping[str, Array],
        look_at: Mapping[str, Array],
        floor: float,
    ) -> "Goals":
        points, present = by_joint(body, targets, "target", (3,)), current.positions[0]
        points = _within_reach(body, current, points) if points else points
        paws = [
            points[leg.end][2] + sole[0, 2]
            for leg, sole in zip(body.legs, body.soles, strict=True)
            if leg.end in points
        ]
        supports = {joint: present[joint] for joint in _supports(body, current, points, floor)}
        is_upstairs = len(paws) == len(body.legs) and min(paws, default=floor) > floor + 2 * body.size
        level = min(paws) if paws and (is_upstairs or min(paws) < floor - TOUCH_HEIGHT * body.leg_length) else floor
        turns, sights = by_joint(body, rotations, "rotation", (3, 3)), by_joint(body, look_at, "look-at point", (3,))
        return cls(points, supports, turns, sights, float(level))

    @property
    def places(self) -> dict[int, Array]:
        return self.supports | self.points

    def worst_miss(self, pose: Motion) -> float:
        return max(float(np.linalg.norm(pose.positions[0, joint] - point)) for joint, point in self.places.items())

    def pulls(self, body: Creature, current: Motion) -> ReachTask:
        joints, points = np.array(list(self.places)), np.array(list(self.places.values()))
        moved = rot.length(points - current.positions[0, joints])[:, 0] / body.leg_length
        yielding, is_support = (moved / (moved.max() + STILL)) ** 4, np.arange(len(joints)) < len(self.supports)
        forces = np.where(is_support, SUPPORT_FORCE, STRAIN / (yielding + 0.02))
        return ReachTask(joints, points / body.leg_length, HELD_WEIGHT + (WEIGHT - HELD_WEIGHT) * yielding, forces)

    def carrying(self, body: Creature, pose: Motion) -> tuple[Array, Array]:
        """The turn and the shift after it that bring a pose nearest to the places, as one piece."""
        joints, points = list(self.places), np.array(list(self.places.values()))
        present = pose.positions[0, joints]
        spread = (points - points.mean(axis=0)).T @ (present - present.mean(axis=0)) / body.leg_length**2
        left, _, right = np.linalg.svd(spread + 0.1 * rot.IDENTITY)
        turn = left * (1, 1, np.linalg.det(left @ right)) @ right
        return turn, points.mean(axis=0) - turn @ present.mean(axis=0)


def grounded(body: Creature, heights: Array, floor: float) -> Array:
    """From 1 for soles on the floor to 0 for those well above it."""
    return np.clip(2 - (heights - floor) / (TOUCH_HEIGHT * body.leg_length), 0, 1)


def _within_reach(body: Creature, current: Motion, points: Mapping[int, Array]) -> dict[int, Array]:
    """Those that moved far are pulled in toward those that moved little."""
    present, ancestry = current.positions[0], body.skeleton.ancestry
    joints = sorted(points, key=lambda joint: float(np.abs(points[joint] - present[joint]).max()))
    bones = rot.length(present - present[body.skeleton.parent_index])[:, 0]
    apart = np.abs(ancestry[joints, None] - ancestry[joints]) @ bones + OVERREACH * body.leg_length
    return dict(zip(joints, pulled_into_reach(np.array([points[joint] for joint in joints]), apart), strict=True))


def _supports(body: Creature, current: Motion, points: Mapping[int, Array], floor: float) -> list[int]:
    """Paws on the floor stay, unless the targets lead far away. With none, the hips stay while only limbs move."""
    present, skeleton = current.positions[0], body.skeleton
    if any(np.linalg.norm(point - present[joint]) > 2 * body.size for joint, point in points.items()):
        return []
    down = grounded(body, sole_points(body, current)[0, ..., 2].min(axis=1), floor) > 0.5
    free = [
        leg for leg in body.legs if not any(joint == leg.end or skeleton.ancestry[joint, leg.end] for joint in points)
    ]
    paws = [leg.end for leg, is_down in zip(body.legs, down, strict=True) if is_down and leg in free]
    holds_body = paws or any(joint in body.backbone for joint in points) or len(points.keys() & set(body.feet)) > 1
    return paws if holds_body else [0]


def over_paws(body: Creature, pose: Motion, floor: float) -> list[CentreTask]:
    """Draws the weight well inside the paws that stand. Bones weigh by their length, and those of the trunk most."""
    soles = sole_points(body, pose)[0]
    paws = soles.mean(axis=1)[grounded(body, soles[..., 2].min(axis=1), floor) > 0.5, :2] / body.leg_length
    if not len(paws):
        return []
    bones, carriers = body.skeleton.offsets[1:] / body.leg_length, body.skeleton.parent_index[1:]
    masses = rot.length(bones)[:, 0] * np.where(np.isin(np.arange(1, len(body.skeleton)), body.backbone), 10, 1)
    masses /= masses.sum()
    middles = (pose.positions[0, 1:] + pose.positions[0, carriers]) / 2
    inner = paws + BALANCE_MARGIN * (paws.mean(axis=0) - paws)
    point = _nearest_within(inner, masses @ middles[:, :2] / body.leg_length)
    return [CentreTask(carriers, bones / 2, masses, point, BALANCE_WEIGHT)]


def _nearest_within(corners: Array, point: Array) -> Array:
    """The nearest point of the corners' convex hull."""
    angles = np.sort(np.arctan2(*(corners - point).T))
    if np.diff(angles, append=angles[0] + 2 * np.pi).max() < np.pi:
        return point
    edges = corners[None] - corners[:, None]
    along = np.clip(rot.dot(point - corners[:, None], edges) / (rot.dot(edges, edges) + rot.TINY), 0, 1)
    near = (corners[:, None] + along * edges).reshape(-1, 2)
    return near[rot.length(near - point).argmin()]
