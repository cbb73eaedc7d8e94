"""What the body rests on stays where it is, though nobody holds it, until the hips or a leg take it along."""

import math
from functools import lru_cache

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.contacts import planted_feet
from ..motion.motion import Motion
from ..rigs.humanoid import FORWARD, Humanoid

# In leg lengths.
STILL = 1e-3
SEATED, TOUCHING = 0.22, 0.12  # heights of the hips, and of a wrist or knee, that rest on the floor
HIPS_SLACK, KNEE_SLACK = 0.02, 0.08  # how far a target may stray before a foot gives way


def supports(
    body: Humanoid, current: Motion, asked: dict[int, Array], floor: float, keep_all: bool
) -> dict[int, Array]:
    """The joints that carry the body and have no target in `asked`, and where each belongs.

    Without `keep_all`, only standing feet count.
    """
    at = current.positions[0]
    now, least = at.tolist(), STILL * body.leg_length
    moved = [joint for joint, point in asked.items() if math.dist(point.tolist(), now[joint]) > least]
    if len(moved) > 1 and all(foot in asked for foot in body.feet):
        return {}
    ancestry = body.skeleton.ancestry
    standing = [foot for foot, stands in zip(body.feet, planted_feet(body, current, floor)[0], strict=True) if stands]
    found = [foot for foot in standing if not ancestry[list(asked), foot].any()]
    pulls = [joint for joint in moved if joint == 0 or any(ancestry[joint, leg.upper] for leg in body.legs)]
    if len(moved) > 1:  # a new pose, which keeps only the feet that suit it
        near = [one for one in found if all(math.dist(asked[by], at[one]) < 1.1 * spans(body)[by, one] for by in pulls)]
        return {foot: at[foot] for foot in near}
    if keep_all:
        found += [joint for joint in _resting(body, current, floor, moved, bool(standing)) if joint not in asked]
    places = {joint: at[joint] for joint in found}
    for by in pulls:
        feet = [foot for foot in body.feet if foot in places]
        if not any(other != by and (other == 0 or other in body.feet) for other in asked):
            places |= _taken_along(
                body, at, [foot for foot in feet if body.skeleton.parents[foot] != by], by, asked[by]
            )
        for foot in (foot for foot in feet if body.skeleton.parents[foot] == by):
            ahead = current.rotations[0, foot] @ FORWARD
            places[foot] = _following_knee(at[foot], at[by], asked[by], ahead, body.leg_length)
    if keep_all and moved == [0]:  # a free leg in the air rides along, down to the floor
        for leg in body.legs:
            if leg.end not in standing and not ancestry[list(asked), leg.upper].any():
                lowest = min(at[leg.end, 2], floor + body.ankle_height)
                places[leg.end] = np.maximum(at[leg.end] + asked[0] - at[0], (-np.inf, -np.inf, lowest))
    return places


def _resting(body: Humanoid, current: Motion, floor: float, moved: list[int], is_standing: bool) -> list[int]:
    """The hips of a body that sits or lies on the floor; else its hands and knees, apart from a limb that is moved."""
    heights = (current.positions[0, :, 2] - floor) / body.leg_length
    if heights[0] < SEATED:
        return [0]
    if 0 in moved:  # to stand up, and so only hands that carry the whole body stay
        parts = [] if is_standing else [(arm, arm.end) for arm in body.arms]
    else:
        parts = [*((arm, arm.end) for arm in body.arms), *((leg, leg.middle) for leg in body.legs)]
    ancestry = body.skeleton.ancestry
    return [joint for limb, joint in parts if heights[joint] < TOUCHING and not ancestry[moved, limb.upper].any()]


def _taken_along(body: Humanoid, at: Array, feet: list[int], by: int, point: Array) -> dict[int, Array]:
    """Where feet go when the joint `by` is dragged out of their reach: together and gradually, so nothing pops."""
    slack, move = HIPS_SLACK * body.leg_length, (point - at[by]) * (1, 1, 0)
    straight = rot.length(body.skeleton.rest - body.skeleton.rest[0])[:, 0] if by == 0 else spans(body)[by]
    reaches = {foot: max(straight[foot], math.dist(at[by], at[foot])) + slack for foot in feet}
    if (excess := max((math.dist(point, at[foot]) - reaches[foot] for foot in feet), default=0)) <= 0:
        return {}
    slide, places = move * min(1.0, excess / max(0.35 * math.hypot(*move), rot.TINY)), {}
    for foot, reach in reaches.items():
        # Once the feet are well on their way, the slack is taken in and the target is met.
        away = at[foot] + slide - point
        places[foot] = point + rot.unit(away) * min(math.hypot(*away), reach - min(slack, excess / 2))
    return places


def _following_knee(ankle: Array, knee: Array, target: Array, ahead: Array, size: float) -> Array:
    """A lifted knee lets its foot hang, and one that comes down pushes it back, to kneel."""
    shin, distance = math.dist(ankle, knee), math.dist(ankle, target)
    give = max(abs(distance - shin) - KNEE_SLACK * size, 0.0)
    give += min(give, KNEE_SLACK * size)
    if distance > shin:
        return ankle + rot.unit(target - ankle) * give
    return ankle - rot.unit(ahead * (1, 1, 0)) * min(1.5 * give, shin)


def lowest_ankle(body: Humanoid, current: Motion, foot: int, turn: Array, floor: float) -> float:
    """The height at which a foot with this world rotation touches the floor, or sinks as far as it does now."""
    soles = body.soles[body.feet.index(foot)]
    sunk = min(current.positions[0, foot, 2] + (soles @ current.rotations[0, foot, 2]).min(), floor)
    return float(sunk - (soles @ turn[2]).min())


@lru_cache(maxsize=32)
def spans(body: Humanoid) -> Array:
    """(joints, joints) length of the bones between each pair, which they cannot be farther apart than."""
    ancestry = body.skeleton.ancestry
    return np.abs(ancestry[:, None] - ancestry) @ rot.length(body.skeleton.offsets)[:, 0]
