"""What holds the body up in each frame, judged from the motion alone. These are thresholds, not a trained model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.contacts import PLANTED_SPEED, TOUCH_HEIGHT, runs, sole_points
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from . import grips, stillness, treads
from .grips import hand_points, holding_on
from .parts import LIMB_ENDS, RESTS, SUPPORT_PARTS
from .stillness import JOINT_HEIGHT, LONG_STAND, TRUNK_HEIGHT, steady_speeds
from .treads import stepped_levels

# In leg lengths and seconds.
BEARING_HEIGHT = 0.12  # a touching foot bears weight on whichever of heel and ball is this low
SEAT_REACH, SEAT_BEHIND, SEAT_SLOPE = 0.15, 0.1, 0.85

# The height of what lies under each of some points (..., 3); NaN where nothing does.
Surface = Callable[[Array], Array]


class Override(NamedTuple):
    """The animator's word on whether a part is supported from `start` to `end`, in seconds.

    A supported "body" is left alone, as on a wire or against a wall, and an unsupported one is in free flight.
    """

    part: str
    start: float
    end: float
    supported: bool


def _unknown() -> Array:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class Supports:
    """Limbs are the legs, and then a humanoid's left and right arm."""

    points: Array  # (frames, limbs, 2, 3) where each limb can bear weight: heel and ball, or wrist and fingers
    heights: Array  # (frames, limbs, 2) of those points above what the limb would stand on
    touching: Array  # (frames, limbs)
    bearing: Array  # (frames, limbs, 2) the points that make up the support area
    resting: Array  # (frames,) kneeling, sitting or lying
    gripping: Array  # (frames,) a hand stays in place while the body moves, as on a bar or a wall
    grips: Array = field(default_factory=_unknown)  # (frames, hands) which do; both, if not given
    rest_points: Array = field(default_factory=_unknown)  # (frames, RESTS, 3)
    rests: Array = field(default_factory=_unknown)  # (frames, RESTS) whether each is on the ground or a seat
    flung: Array = field(default_factory=_unknown)  # (frames,) the animator says that nothing holds the body
    propelled: Array = field(default_factory=_unknown)  # (frames,) wings or strokes hold a creature up
    below: Array = field(default_factory=_unknown)  # (frames,) the ground's level, for a body without limbs

    def __post_init__(self) -> None:
        count = len(self.points)
        assumed = {
            "grips": np.c_[self.gripping, self.gripping],
            "rest_points": np.zeros((count, len(RESTS), 3)),
            "rests": np.zeros((count, len(RESTS)), dtype=bool),
            "flung": np.zeros(count, dtype=bool),
            "propelled": np.zeros(count, dtype=bool),
            "below": np.zeros(count),
        }
        for name, value in assumed.items():
            if not len(getattr(self, name)):
                object.__setattr__(self, name, value)

    def __getitem__(self, frames: slice) -> "Supports":
        return Supports(*(getattr(self, one.name)[frames] for one in fields(self)))

    @cached_property
    def fixed(self) -> Array:
        """(frames, limbs) whether its end must stay where it is."""
        return self.touching | np.pad(self.grips, ((0, 0), (self.touching.shape[1] - self.grips.shape[1], 0)))

    @property
    def airborne(self) -> Array:
        return ~(self.touching.any(axis=1) | self.resting | self.gripping)

    @cached_property
    def levels(self) -> Array:
        """(frames, limbs) of what each limb would stand on."""
        return (self.points[..., 2] - self.heights)[..., 0]

    @cached_property
    def ground(self) -> Array:
        """(frames,) level of the lowest support, running straight from one to the next in the air."""
        if not self.touching.shape[1]:
            return self.below
        levels = np.where(self.touching, self.levels, np.inf).min(axis=1)
        known = np.flatnonzero(np.isfinite(levels))
        if not len(known):
            return self.levels.min(axis=1)
        return np.interp(np.arange(len(levels)), known, levels[known])

    def released(self, frames: Array) -> "Supports":
        """Without any touch in the true `frames`."""
        return replace(self, touching=self.touching & ~frames[:, None], bearing=self.bearing & ~frames[:, None, None])


def find_supports(
    body: Humanoid,
    motion: Motion,
    centre: Array,
    floor: float,
    overrides: Sequence[Override] = (),
    surface: Surface | None = None,
) -> Supports:
    """Whatever is near the floor touches it, however it slides. Higher up, only what stays still is supported."""
    leg = body.leg_length
    soles, hands = sole_points(body, motion), hand_points(body, motion)
    points = np.concatenate([soles, hands], axis=1)
    rest_points = motion.positions[:, [body.skeleton.index[joint] for joint in RESTS.values()]]
    levels = ground_under(points, floor, surface).max(axis=2)
    levels[:, :2] = stepped_levels(soles, levels[:, :2], centre, min(floor, levels.min()), leg, motion.fps)
    heights = points[..., 2] - levels[..., None]
    touching = heights.min(axis=2) < TOUCH_HEIGHT * leg
    bearing = touching[..., None] & (heights < BEARING_HEIGHT * leg)
    rests = _lying(body, rest_points[..., 2] - ground_under(rest_points, floor, surface))
    rests[:, 4:6] |= _seated(body, motion, centre)[:, None]
    unheld = ~(touching.any(axis=1) | rests.any(axis=1))
    held = holding_on(body, motion, centre, unheld) & ~touching[:, 2:]
    resting, gripping = rests.any(axis=1), held.any(axis=1)
    found = Supports(points, heights, touching, bearing, resting, gripping, held, rest_points, rests)
    for override in overrides:
        _overrule(found, override, (motion.times >= override.start) & (motion.times <= override.end), leg)
    found = replace(found, resting=found.rests.any(axis=1), gripping=found.grips.any(axis=1))
    return replace(found, flung=found.flung & found.airborne)


def ground_under(places: Array, floor: float, surface: Surface | None) -> Array:
    found = np.full(places.shape[:-1], np.nan) if surface is None or not places.size else surface(places)
    return np.where(np.isnan(found), floor, found)


def overrule_foot(found: Supports, foot: int, frames: Array, supported: bool, leg: float) -> None:
    if not supported:
        found.touching[frames, foot] = found.bearing[frames, foot] = False
        return
    raised = frames & ~found.touching[:, foot]
    found.heights[raised, foot] -= found.heights[raised, foot].min(axis=1, keepdims=True)
    found.touching[raised, foot] = True
    found.bearing[raised, foot] = found.heights[raised, foot] < BEARING_HEIGHT * leg


def _overrule(found: Supports, override: Override, frames: Array, leg: float) -> None:
    part, supported = override.part, override.supported
    if part not in SUPPORT_PARTS:  # a paw, from when the rig was mapped as a creature
        return
    found.flung[frames] |= not supported
    if part == "body":
        found.rests[frames, 4:6] = supported
        if not supported:
            found.touching[frames] = found.bearing[frames] = found.grips[frames] = found.rests[frames] = False
    elif part in RESTS:
        found.rests[frames, list(RESTS).index(part)] = supported
    else:
        limb = LIMB_ENDS.index(part)
        if limb >= 2:
            found.grips[frames, limb - 2] = supported & ~found.touching[frames, limb]
        if limb < 2 or not supported:
            overrule_foot(found, limb, frames, supported, leg)


def _lying(body: Humanoid, heights: Array) -> Array:
    """(frames, RESTS) whether the flesh around joints at these heights is on the ground."""
    # Stubby legs keep their knees near the floor even when they stand.
    joint = min(JOINT_HEIGHT * body.leg_length, body.skeleton.rest[body.legs[0].middle, 2] / 3)
    return heights < np.where(np.arange(len(RESTS)) < 4, joint, TRUNK_HEIGHT * body.leg_length)


def _seated(body: Humanoid, motion: Motion, centre: Array) -> Array:
    """(frames,) whether the pelvis is at a place where it rests with raised thighs and the weight behind the heels."""
    at, leg = motion.positions, body.leg_length
    hips, knees = at[:, [limb.upper for limb in body.legs]], at[:, [limb.middle for limb in body.legs]]
    pelvis, thighs = hips.mean(axis=1), rot.unit(knees - hips)
    ahead = rot.unit(thighs.sum(axis=1) * (1, 1, 0))
    behind = rot.dot(at[:, body.feet].mean(axis=1) - centre, ahead)[:, 0] > SEAT_BEHIND * leg
    raised = thighs[..., 2].min(axis=1) > -SEAT_SLOPE
    seated = np.zeros(len(motion), dtype=bool)
    for start, stop in runs(behind & raised & (steady_speeds(pelvis, motion.fps) < PLANTED_SPEED * leg / 2)):
        if stop - start >= LONG_STAND * motion.fps or start == 0 or stop == len(motion):
            seated |= rot.length(pelvis - pelvis[(start + stop) // 2])[:, 0] < SEAT_REACH * leg
            seated[start:stop] = True
    return seated


def __getattr__(name: str) -> Any:
    """`Stand` and the thresholds of these modules were released here."""
    for module in (grips, stillness, treads):
        if (name.isupper() or name == "Stand") and hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
