"""The floor under a pose: where it lies, and what it holds up. That is every joint, the soles, hands and toes."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from types import MappingProxyType

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.ik import State
from ..motion.ik_tasks import FloorTask
from ..motion.motion import Motion
from ..motion.toes import toe_angles, toe_joints
from ..rigs.humanoid import LEFT, Humanoid
from .anatomy import FLESH, LIMIT_WEIGHT
from .targets import Targets

HAND_LENGTH = 0.22  # leg lengths from the wrist to the fingertips
UPSTAIRS, OVER, ARRIVED = 1.5, 0.35, 0.1  # leg lengths

Ground = Callable[[Array], Array]  # the level of what lies under each of some points (n, 3)
Ledges = Mapping[int, float]  # by wrist or ankle
NO_LEDGES: Ledges = MappingProxyType({})


def floor_under(body: Humanoid, goals: Targets, points: Array, floor: float) -> float:
    """With the goals' joints at `points`: feet under the floor, or on another storey, show that it lies elsewhere."""
    heights = points[:, 2].tolist()
    ankles = [heights[goals.places[foot]] for foot in body.feet if foot in goals.places]
    if not ankles:
        return floor
    lowest_sole = min(ankles) - body.ankle_height
    upstairs = len(ankles) == 2 and min(heights) > floor + UPSTAIRS * body.leg_length
    return lowest_sole if lowest_sole < floor or upstairs else floor


def ledges_under(body: Humanoid, goals: Targets, floor: float, ground: Ground | None) -> Ledges:
    """The hands and feet whose targets are just over something that is higher than the floor, and its level."""
    if ground is None or not (ends := [limb.end for limb in body.limbs if limb.end in goals.places]):
        return {}
    points = goals.points[[goals.places[end] for end in ends]]
    found = zip(ends, ground(points).tolist(), points[:, 2].tolist(), strict=True)
    return {end: level for end, level, height in found if max(floor, height - OVER * body.leg_length) < level}


def floor_limit(
    body: Humanoid, floor: float, goals: Targets, allowed: State | None, ledges: Ledges = NO_LEDGES
) -> FloorTask:
    """Nothing sinks into the floor, except as deep as it is in `allowed`, or as its own target says."""
    above = _above_zero(body)
    levels = above.levels + floor / body.leg_length
    levels[goals.joints] = np.minimum(levels[goals.joints], goals.points[:, 2] / body.leg_length)
    for tip, arm in enumerate(body.arms, -2):
        is_fixed = arm.end in goals.places and arm.end in goals.rotations
        levels[tip] = -np.inf if is_fixed else min(levels[tip], levels[arm.end])
    if allowed is not None:
        levels = np.minimum(levels, above.heights(allowed))
    for end, ledge in ledges.items():
        own = (above.joints == end) & above.offsets.any(axis=1) & (end not in goals.rotations)
        on_it = np.minimum(above.levels + ledge / body.leg_length, goals.points[goals.places[end], 2] / body.leg_length)
        if allowed is not None and _is_there(body, goals, end):
            on_it = np.minimum(on_it, above.heights(allowed))
        levels[own] = on_it[own]
    return FloorTask(above.joints, above.offsets, levels, above.weight)


def _is_there(body: Humanoid, goals: Targets, end: int) -> bool:
    """Whether a hand or foot is at its ledge already. One that comes from below has no right to be that deep."""
    return goals.distances[goals.places[end]] < ARRIVED * body.leg_length


@lru_cache(maxsize=32)
def _above_zero(body: Humanoid) -> FloorTask:
    """The joints, then heels and balls, then the tips of both hands."""
    count = len(body.skeleton)
    resting = np.minimum(FLESH, body.skeleton.rest[:, 2] / body.leg_length / 2)
    soles, tips = body.soles.reshape(4, 3) / body.leg_length, np.outer((1, -1), HAND_LENGTH * LEFT)
    return FloorTask(
        joints=np.array([*range(count), *np.repeat(body.feet, 2), *(arm.end for arm in body.arms)]),
        offsets=np.concatenate([np.zeros((count, 3)), soles, tips]),
        levels=np.concatenate([resting, np.zeros(4), np.full(2, FLESH / 2)]),
        weight=LIMIT_WEIGHT,
    )


def with_palms_laid(
    body: Humanoid, prior: Motion, current: Motion, goals: Targets, floor: float, ledges: Ledges = NO_LEDGES
) -> Motion:
    """The floor would fold a hanging hand either way. This starts it toward its back, so that it lands on its palm."""
    length = HAND_LENGTH * body.leg_length
    for arm, outward in zip(body.arms, (1, -1), strict=True):
        level = ledges.get(arm.end, floor) + FLESH * body.leg_length
        height = goals.points[goals.places[arm.end], 2] if arm.end in goals.places else prior.positions[0, arm.end, 2]
        if height > level + length or arm.end in goals.rotations:
            continue
        present = current.positions[0, arm.end, 2] + length * outward * current.rotations[0, arm.end, 2, 0]
        if arm.end in ledges and not _is_there(body, goals, arm.end):
            present = level
        turn = prior.rotations[0, arm.end]
        fingers, back = outward * turn[:, 0], turn[:, 2]
        pitch, allowed = np.arcsin(np.clip([-fingers[2], (height - min(level, present)) / length], 0, 1))
        tilt = allowed / pitch if pitch > allowed else 1.0  # the share that it keeps
        if arm.end in ledges and back[2] > 0:  # one that is put down rolls flat too, or its thumb would be inside
            moved = goals.distances[goals.places[arm.end]] / body.leg_length / ARRIVED
            tilt = min(tilt, max((height - level) / length, 1 - moved, 0))
        if tilt < 1:
            heading = fingers - fingers[2] * back
            flat = rot.about_z(np.arctan2(outward * heading[1], outward * heading[0]))
            local = prior.local.copy()
            local[0, arm.end] = rot.inverse(prior.rotations[0, arm.middle]) @ rot.slerp(flat, turn, tilt)
            prior = replace(prior, local=local)
    return prior


def with_toes_bent(
    body: Humanoid, pose: Motion, allowed: Motion | None, goals: Targets, floor: float, ledges: Ledges = NO_LEDGES
) -> Motion:
    """Toes bend up as far as the floor makes them. Any other bend that they have in `allowed` stays."""
    if not (toes := toe_joints(body)[1]):
        return pose
    levels = np.array([ledges.get(body.skeleton.parents[toe], floor) for toe in toes]) if ledges else floor
    needs = toe_angles(body, pose, levels)[0].tolist()
    needed_before = [0.0] * len(toes) if allowed is None else toe_angles(body, allowed, levels)[0].tolist()
    changes = []
    for toe, need, before in zip(toes, needs, needed_before, strict=True):
        lift = math.atan2(-pose.local[0, toe, 2, 1], pose.local[0, toe, 1, 1])
        own, sunk = lift - min(before, max(lift, 0)), max(before - lift, 0)
        changes.append(0.0 if toe in goals.rotations else max(own, need - sunk) - lift)
    if max(map(abs, changes)) < 1e-9:
        return pose
    world = pose.rotations.copy()
    world[0, toes] = world[0].take(toes, 0) @ rot.exp(np.array(changes)[:, None] * -LEFT)
    return Motion.from_rotations(pose.skeleton, pose.times, pose.root, world, pose.offsets)
