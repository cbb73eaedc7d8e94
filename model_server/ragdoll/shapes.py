"""Capsules that stand for a body's flesh: fitted to its skin, or an adult's where it has none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..rigs.humanoid import Humanoid
from .nearest import along_segments
from .parts import kind_of

# Lengths are in leg lengths. Half an adult's width and depth, across the bone.
GIRTHS = {
    "hips": (0.18, 0.12),
    "spine": (0.155, 0.11),
    "chest": (0.185, 0.125),
    "neck": (0.06, 0.06),
    "head": (0.095, 0.115),
    "upper_arm": (0.055, 0.055),
    "forearm": (0.043, 0.043),
    "hand": (0.05, 0.022),
    "thigh": (0.088, 0.088),
    "shin": (0.058, 0.058),
    "foot": (0.055, 0.028),
    "toe": (0.055, 0.022),
}
END_LENGTHS = {"head": 0.22, "hand": 0.2, "toe": 0.075}
AXES = {"shoulder": 0, "upper_arm": 0, "forearm": 0, "hand": 0, "foot": 1, "toe": 1}  # of the bone; otherwise Z
TAPERED = ("upper_arm", "forearm", "thigh", "shin")
FEWEST_POINTS = 8
SURFACE_PERCENTILES = (1, 99)
THINNEST = 0.018
ROUND = 0.15  # a box that is wider than deep by less than this share gets one capsule
STICKING_OUT, BUMP_RADIUS = 0.01, 0.035
FEWEST_BUMPS, BUMPS_A_LENGTH, MOST_BUMPS = 4, 20, 20  # a cartoon's head needs more than a shin
_DIRECTIONS = rot.unit(np.array([step for step in product((-2, -1, 0, 1, 2), repeat=3) if np.abs(step).max() == 2]))

Capsule = tuple[Array, Array, float]


@dataclass(frozen=True, eq=False)
class Capsules:
    """In the order of their joints."""

    joints: Array  # (capsules,)
    ends: Array  # (capsules, 2, 3) from the joint, in its axes
    radii: Array  # (capsules,)
    is_bump: Array  # (capsules,) a ball under skin that sticks out; it meets the scene, and not the body

    def placed(self, positions: Array, rotations: Array) -> Array:
        """(..., capsules, 2, 3) ends in the world, from those of the joints."""
        return positions[..., self.joints, None, :] + self.ends @ rot.inverse(rotations[..., self.joints, :, :])

    def lowest(self, positions: Array, rotations: Array) -> Array:
        """(...,) height of the body's underside."""
        return (self.placed(positions, rotations)[..., 2].min(axis=-1) - self.radii).min(axis=-1)


def fit_capsules(body: Humanoid, skin: Mapping[int, Array] | None = None) -> Capsules:
    """`skin` holds, for any joints, points (n, 3) from the joint in its axes."""
    size = body.leg_length
    skin = {joint: points / size for joint, points in (skin or {}).items() if len(points) >= FEWEST_POINTS}
    rows = []
    for joint, name in enumerate(body.skeleton.names):
        kind = kind_of(name)
        if joint in skin or kind in GIRTHS:
            fitted = _fitted(kind, skin[joint] if joint in skin else _adult(body, joint), joint in skin)
            rows += [(joint, (start, end), radius, False) for start, end, radius in fitted]
    return with_bumps(rows, body.skeleton.rest / size, skin, size)


def with_bumps(fitted: Sequence[tuple[Any, ...]], rest: Array, skin: Mapping[int, Array], size: float) -> Capsules:
    """From `fitted` rows of `Capsules`. They, the joints' places at `rest` and the `skin` are in units of `size`."""
    plain, rows = Capsules(*map(np.array, zip(*fitted, strict=True))), list(fitted)
    for joint, points in skin.items():
        rows += [(joint, (at, at), radius, True) for at, radius in _bumps(plain, rest, joint, points)]
    joints, ends, radii, is_bump = map(np.array, zip(*sorted(rows, key=lambda row: row[0]), strict=True))
    return Capsules(joints, ends * size, radii * size, is_bump)


def _adult(body: Humanoid, joint: int) -> Array:
    """The corners of the box around an adult's part."""
    skeleton, size = body.skeleton, body.leg_length
    kind = kind_of(skeleton.names[joint])
    axis, (width, depth) = AXES.get(kind, 2), GIRTHS[kind]
    children = [child for child, parent in enumerate(skeleton.parents) if parent == joint]
    start, end = np.zeros(3), skeleton.offsets[children[0] if children else joint] / size
    if kind == "hips":  # rigs put this joint anywhere from the floor to the navel
        start = skeleton.offsets[[leg.upper for leg in body.legs]].mean(axis=0) / size - 0.7 * depth * rot.UP
    elif kind == "head":
        start, end = np.array([0, -0.015, -0.04]), np.array([0, -0.015, END_LENGTHS[kind]])
    elif kind == "hand":
        end = END_LENGTHS[kind] * rot.unit(end)
    elif kind == "foot":
        start, end = body.soles[body.feet.index(joint)] / size + depth * rot.UP
        start[1], end[1] = start[1] + depth, end[1] - (0 if children else END_LENGTHS["toe"])
    elif kind == "toe":
        start = (depth - skeleton.rest[joint, 2] / size) * rot.UP
        end = start - (0, END_LENGTHS[kind], 0)
    across = np.insert(np.array(list(product((-width, width), (-depth, depth)))), axis, 0, axis=1)
    return np.concatenate([start + across, end + across])


def _fitted(kind: str, points: Array, is_skin: bool) -> list[Capsule]:
    axis = AXES.get(kind, 2)
    if kind == "foot" and is_skin:  # a flat sole, not a roller as thick as the ankle is high
        sole = points[points[:, 2] <= points[:, 2].min() + 0.5 * np.ptp(points[:, 0])]
        points = sole if len(sole) >= FEWEST_POINTS else points
    low, high = np.percentile(points, SURFACE_PERCENTILES, axis=0)
    if kind in ("foot", "toe"):
        low[2] = points[:, 2].min()
    if not (kind in TAPERED and is_skin):
        return capsules_in_box(low, high, axis, 0.3 if kind in TAPERED else 1.0)
    middle = (low[axis] + high[axis]) / 2
    halves = []
    for side, half in enumerate((points[points[:, axis] <= middle], points[points[:, axis] >= middle])):
        box = np.percentile(half if len(half) >= FEWEST_POINTS else points, SURFACE_PERCENTILES, axis=0)
        radius = max(float(np.delete(box[1] - box[0], axis).mean()) / 2, THINNEST)
        outer, inner = box.mean(axis=0), box.mean(axis=0)
        outer[axis] = max(high[axis] - radius, middle) if side else min(low[axis] + radius, middle)
        inner[axis] = middle
        halves.append((outer, inner, radius))
    return halves


def capsules_in_box(low: Array, high: Array, axis: int, inset: float) -> list[Capsule]:
    """Capsules side by side, as thick as the box is across the bone's `axis`."""
    centre, half = (low + high) / 2, (high - low) / 2
    thin, wide = sorted((other for other in range(3) if other != axis), key=lambda other: half[other])
    radius = max(float(half[thin]), THINNEST)
    spans = [max(half[wide] - radius, 0) * rot.IDENTITY[wide], max(half[axis] - inset * radius, 0) * rot.IDENTITY[axis]]
    short, long = sorted(spans, key=np.sum)
    places = (0,) if short.sum() < ROUND * radius else (-1, 1) if short.sum() < 1.3 * radius else (-1, 0, 1)
    return [(centre + place * short - long, centre + place * short + long, radius) for place in places]


def _bumps(capsules: Capsules, rest: Array, joint: int, points: Array) -> list[tuple[Array, float]]:
    """Balls that keep the skin out of a floor where the capsules alone would not."""
    ends = capsules.ends + (rest[capsules.joints] - rest[joint])[:, None]
    starts, spans = ends[:, 0], ends[:, 1] - ends[:, 0]
    axial = starts + along_segments(points[:, None], starts, spans) * spans
    outside = points[(rot.length(points[:, None] - axial)[..., 0] - capsules.radii).min(axis=1) > STICKING_OUT]
    own = capsules.joints == joint
    radius = min(BUMP_RADIUS, float(capsules.radii[own].min()))
    covered = ((ends[own] @ _DIRECTIONS.T).max(axis=1) + capsules.radii[own, None]).max(axis=0)
    heights = outside @ _DIRECTIONS.T
    found: list[tuple[Array, float]] = []
    most = np.clip(BUMPS_A_LENGTH * np.ptp(points, axis=0).min(), FEWEST_BUMPS, MOST_BUMPS)
    while len(outside) and len(found) < most and (heights - covered).max() > STICKING_OUT:
        point, direction = np.unravel_index((heights - covered).argmax(), heights.shape)
        centre = outside[point] - radius * _DIRECTIONS[direction]
        covered = np.maximum(covered, _DIRECTIONS @ centre + radius)
        found.append((centre, radius))
    return found
