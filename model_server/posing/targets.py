"""Turns what the animator asked for into targets that a body can meet."""

from collections.abc import Mapping
from dataclasses import dataclass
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
    standing: Array  # (n,) true for a foot that was not asked for, and stays where it stands


def reachable_targets(body: Humanoid, current: Motion, wanted: Mapping[str, Array], floor: float) -> Targets:
    joints, points = _checked(body, wanted)
    spans = _spans(body)
    standing = [foot for foot, down in zip(body.feet, planted_feet(body, current, floor)[0], strict=True) if down]
    # Hips or legs sent farther than a standing foot allows take that foot along. Hands and head only lean.
    legs = [joint for leg in body.legs for joint in (leg.upper, leg.middle, leg.end)]
    carries = np.isin(joints, [0, *legs]) | np.isin(body.skeleton.parent_index[joints], body.feet)
    feet = [
        foot
        for foot in standing
        if not body.skeleton.ancestry[joints, foot].any()
        and (rot.length(points - current.positions[0, foot])[:, 0] <= 1.1 * spans[foot, joints])[carries].all()
    ]
    joints, points = np.array([*feet, *joints]), np.concatenate([current.positions[0, feet], points])
    is_standing = np.arange(len(joints)) < len(feet)

    spans = spans[joints][:, joints]
    conflicts = (rot.length(points[:, None] - points)[..., 0] > spans).sum(axis=1)
    if not conflicts.any():
        return Targets(joints, points, is_standing)
    # Trust first the targets that agree with most others, then those that moved least.
    order = np.lexsort((rot.length(points - current.positions[0, joints])[:, 0], conflicts, ~is_standing))
    return Targets(joints[order], _pulled_into_reach(points[order], spans[order][:, order]), is_standing[order])


def _checked(body: Humanoid, wanted: Mapping[str, Array]) -> tuple[Array, Array]:
    if not wanted:
        raise PoiseError('There is no target. Give at least one, such as {"hand.L": (x, y, z)}.')
    for role, point in wanted.items():
        if role not in body.skeleton.index:
            raise PoiseError(f"This rig has no joint {role!r}. It has {', '.join(body.skeleton.names)}.")
        if np.shape(point) != (3,) or not np.isfinite(point).all():
            raise PoiseError(f"The target for {role} is {point}. Give three finite numbers, with no NaN.")
    points = np.array(list(wanted.values()), dtype=float)
    points *= FARTHEST / np.maximum(np.abs(points).max(axis=1, keepdims=True), FARTHEST)
    return np.array([body.skeleton.index[role] for role in wanted]), points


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
