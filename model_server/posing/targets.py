"""Turns what the animator asked for into targets that a body can meet."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.contacts import planted_feet
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid

FARTHEST = 1e9  # scene units; squares of larger numbers lose the body's size


@dataclass(frozen=True)
class Targets:
    joints: Array  # (n,)
    points: Array  # (n, 3) each within reach of those before it
    standing: Array  # (n,) true for a joint that was not asked for, and stays where it stands
    rotations: Mapping[int, Array] = field(default_factory=dict)  # joint -> (3, 3) in the world
    look_at: Mapping[int, Array] = field(default_factory=dict)  # joint -> the point that it faces


def reachable_targets(body: Humanoid, current: Motion, wanted: Mapping[str, Array], floor: float) -> Targets:
    """`wanted`, plus the standing feet, with what lies too far from the rest pulled in."""
    asked = by_joint(body, wanted, "target", (3,))
    joints, points = np.array(list(asked), dtype=int), np.array(list(asked.values())).reshape(-1, 3)
    feet = _feet_that_stay(body, current, joints, points, floor)
    feet = feet if feet or asked else [0]  # with nothing else to hold on to, the hips stay
    joints, points = np.array([*feet, *joints]), np.concatenate([current.positions[0, feet], points])
    is_standing = np.arange(len(joints)) < len(feet)

    spans = _spans(body)[joints][:, joints]
    conflicts = (rot.length(points[:, None] - points)[..., 0] > spans).sum(axis=1)
    if not conflicts.any():
        return Targets(joints, points, is_standing)
    # Trust first the targets that agree with most others, then those that moved least.
    order = np.lexsort((rot.length(points - current.positions[0, joints])[:, 0], conflicts, ~is_standing))
    return Targets(joints[order], _pulled_into_reach(points[order], spans[order][:, order]), is_standing[order])


def _feet_that_stay(body: Humanoid, current: Motion, joints: Array, points: Array, floor: float) -> list[int]:
    """Hips or legs sent farther than a standing foot allows take that foot along. Hands and head only lean."""
    free = ~body.skeleton.ancestry[joints][:, body.feet].any(axis=0)
    if not free.any():
        return []
    feet = np.array(body.feet)[free & planted_feet(body, current, floor)[0]]
    carries = (joints == 0) | body.skeleton.ancestry[joints][:, [leg.upper for leg in body.legs]].any(axis=1)
    too_far = rot.length(points - current.positions[0, feet, None])[..., 0] > 1.1 * _spans(body)[feet][:, joints]
    return feet[~(too_far & carries).any(axis=1)].tolist()


def by_joint(body: Humanoid, values: Mapping[str, Array], kind: str, shape: tuple[int, ...]) -> dict[int, Array]:
    """`values` by joint index instead of role, once they are known to be finite arrays of this shape."""
    found = {}
    for role, value in values.items():
        if role not in body.skeleton.index:
            raise PoiseError(f"This rig has no joint {role!r}. It has {', '.join(body.skeleton.names)}.")
        if np.shape(value) != shape or not np.isfinite(value).all():
            raise PoiseError(f"The {kind} of {role} is {value}. Give {np.prod(shape)} finite numbers, with no NaN.")
        found[body.skeleton.index[role]] = np.asarray(value) * (FARTHEST / max(np.abs(value).max(), FARTHEST))
    return found


@lru_cache(maxsize=32)
def _spans(body: Humanoid) -> Array:
    """(joints, joints) length of the bones between each pair, which they cannot be farther apart than."""
    ancestry = body.skeleton.ancestry
    return np.abs(ancestry[:, None] - ancestry) @ rot.length(body.skeleton.offsets)[:, 0]


def _pulled_into_reach(points: Array, spans: Array) -> Array:
    for later in range(1, len(points)):
        for earlier in 3 * list(range(later)):
            away = points[later] - points[earlier]
            points[later] = points[earlier] + rot.unit(away) * min(np.linalg.norm(away), spans[later, earlier])
    return points
