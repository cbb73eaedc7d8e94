"""What holds the body up in each frame, judged from the motion alone. These are thresholds, not a trained model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.contacts import PLANTED_SPEED, TOUCH_HEIGHT, runs, sole_points
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from .parts import LIMB_ENDS, RESTS, SUPPORT_PARTS

# In leg lengths and seconds.
HAND_HEIGHT, JOINT_HEIGHT, TRUNK_HEIGHT = 0.13, 0.14, 0.25  # of a joint whose flesh lies on the floor
FINGERS = 0.18  # from the wrist to their tips
BEARING_HEIGHT = 0.12  # a touching foot bears weight on whichever of heel and ball is this low
BRIEF_STAND, LONG_STAND = 0.08, 0.4
TREAD = 0.3  # how far a step is taken to reach around the foot that stands on it
HIGHEST_STEP, FLAT_SLOPE = 0.75, 0.2
SEAT_REACH, SEAT_BEHIND, SEAT_SLOPE = 0.15, 0.1, 0.85
GRIP_SPEED = 0.13
# With nothing else to hold the body, a hand holds on if it stays this near for a while as the body swings or hangs.
HANG_PLAY, HANG_WINDOW, HANG_TRAVEL, LONG_HANG = 0.12, 0.25, 0.25, 0.8
GRIP_TRAVEL = 0.12  # how far a shoulder moves past a still hand before that hand is taken to hold something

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


class Stand(NamedTuple):
    """A foot at rest above the floor."""

    start: int
    stop: int
    foot: int
    level: float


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
    soles, hands = sole_points(body, motion), _hand_points(body, motion)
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
    grips = _hanging(body, motion, centre, unheld, _gripping(body, motion)) & ~touching[:, 2:]
    resting, gripping = rests.any(axis=1), grips.any(axis=1)
    found = Supports(points, heights, touching, bearing, resting, gripping, grips, rest_points, rests)
    for override in overrides:
        _overrule(found, override, (motion.times >= override.start) & (motion.times <= override.end), leg)
    found = replace(found, resting=found.rests.any(axis=1), gripping=found.grips.any(axis=1))
    return replace(found, flung=found.flung & found.airborne)


def ground_under(places: Array, floor: float, surface: Surface | None) -> Array:
    found = np.full(places.shape[:-1], np.nan) if surface is None or not places.size else surface(places)
    return np.where(np.isnan(found), floor, found)


def stepped_levels(soles: Array, levels: Array, centre: Array, base: float, leg: float, fps: float) -> Array:
    """(frames, feet) `levels`, raised where a foot rests on something higher. `base` is the lowest ground."""
    over_base = (soles - base * rot.UP) / leg
    stands = sorted(_stands(over_base, (centre[:, 2] - base) / leg, fps))
    return np.maximum(levels, base + leg * _levels_under(over_base, stands))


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


def _hand_points(body: Humanoid, motion: Motion) -> Array:
    """(frames, hand, 2, 3) under the wrist, and at the tips of the fingers."""
    hands = [arm.end for arm in body.arms]
    wrists, reach = motion.positions[:, hands], FINGERS * body.leg_length * rot.unit(body.skeleton.offsets[hands])
    under = wrists - (HAND_HEIGHT - TOUCH_HEIGHT) * body.leg_length * rot.UP
    return np.stack([under, wrists + rot.apply(motion.rotations[:, hands], reach)], axis=2)


def _speeds(points: Array, fps: float) -> Array:
    """Of points (frames, ..., 3), evened out over a few frames so that jitter does not count."""
    window = round(BRIEF_STAND * fps) | 1
    return rot.length(uniform_filter1d(np.gradient(points, axis=0) * fps, window, axis=0, mode="nearest"))[..., 0]


def _stands(soles: Array, centre_height: Array, fps: float) -> Iterator[Stand]:
    """`soles` (frames, foot, 2, 3) are in leg lengths from the floor."""
    lowest = soles[..., 2].min(axis=2)
    still = (_speeds(soles, fps).min(axis=2) < PLANTED_SPEED) & (lowest < centre_height[:, None] - TRUNK_HEIGHT)
    for foot in range(lowest.shape[1]):
        others = lowest + np.where(np.arange(lowest.shape[1]) == foot, np.inf, 0)
        for start, stop in runs(still[:, foot]):
            level, middle = float(np.median(lowest[start:stop, foot])), soles[(start + stop) // 2]
            if level < TOUCH_HEIGHT / 2 or _is_passing(lowest[:, foot], start, stop, fps):
                continue
            takes_weight = others[start:stop].min(axis=1).max() > TOUCH_HEIGHT
            if takes_weight or _could_rest_on_step(middle[foot], middle[others[(start + stop) // 2].argmin()]):
                yield Stand(start, stop, foot, level)


def _is_passing(heights: Array, start: int, stop: int, fps: float) -> bool:
    """A foot also pauses at the top of a jump, but it gets there from below and leaves downward."""
    if stop - start >= min(LONG_STAND * fps, len(heights)):
        return False
    around = max(1, round(3 * BRIEF_STAND * fps))
    lifted = heights[max(start - around, 0) : stop + around].max() > heights[start:stop].max() + TOUCH_HEIGHT / 4
    return not (lifted and stop - start >= round(BRIEF_STAND * fps))


def _could_rest_on_step(sole: Array, other: Array) -> bool:
    """While the other foot stands, one that is put up on a step is flat, away from it and not too high."""
    apart = (sole - other).mean(axis=0)
    flat = abs(rot.unit(sole[1] - sole[0])[2]) < FLAT_SLOPE
    return bool(flat and np.hypot(*apart[:2]) > TREAD and apart[2] < HIGHEST_STEP)


def _levels_under(soles: Array, stands: list[Stand]) -> Array:
    """(frames, foot) the height of the step, box or stage under each foot; zero for the floor."""
    lowest = soles[..., 2].min(axis=2)
    levels = np.zeros_like(lowest)

    def lay(start: int, stop: int, feet: slice, level: float) -> None:
        above = lowest[start:stop, feet] > level - TOUCH_HEIGHT / 2
        levels[start:stop, feet] = np.where(
            above, np.maximum(levels[start:stop, feet], level), levels[start:stop, feet]
        )

    for start, stop, foot, level in stands:
        lay(start, stop, slice(None), level)
        middle = (start + stop) // 2
        near = rot.length(soles[:, foot] - soles[middle, foot]).min(axis=(1, 2)) < TREAD
        for first, last in runs(near):
            if first <= middle < last:
                lay(first, last, slice(foot, foot + 1), level)
    for before, after in pairwise(stands):
        if abs(before.level - after.level) < TOUCH_HEIGHT:
            lay(before.stop, after.start, slice(None), min(before.level, after.level))
    return levels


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
    for start, stop in runs(behind & raised & (_speeds(pelvis, motion.fps) < PLANTED_SPEED * leg / 2)):
        if stop - start >= LONG_STAND * motion.fps or start == 0 or stop == len(motion):
            seated |= rot.length(pelvis - pelvis[(start + stop) // 2])[:, 0] < SEAT_REACH * leg
            seated[start:stop] = True
    return seated


def _gripping(body: Humanoid, motion: Motion) -> Array:
    """(frames, hand) whether it stays in place while its shoulder travels."""
    gripping = np.zeros((len(motion), 2), dtype=bool)
    for hand, arm in enumerate(body.arms):
        wrist, shoulder = (motion.positions[:, joint] / body.leg_length for joint in (arm.end, arm.upper))
        speed = _speeds(wrist, motion.fps)
        for start, stop in runs(speed < PLANTED_SPEED):
            # A hand also pauses in a slow walk's backswing, but not this still.
            held = stop - start > 2 * BRIEF_STAND * motion.fps and speed[start:stop].mean() < GRIP_SPEED
            gripping[start:stop, hand] = held and np.linalg.norm(np.ptp(shoulder[start:stop], axis=0)) > GRIP_TRAVEL
    return gripping


def _pushing_off(body: Humanoid, motion: Motion, unheld: Array) -> Array:
    """(frames, hand) whether it stops dead, however briefly, while an `unheld` body passes over it, as in a vault."""
    pushing = np.zeros((len(motion), 2), dtype=bool)
    for hand, arm in enumerate(body.arms):
        wrist, shoulder = (motion.positions[:, joint] / body.leg_length for joint in (arm.end, arm.upper))
        for first, last in runs(rot.length(np.diff(wrist, axis=0))[:, 0] * motion.fps < PLANTED_SPEED):
            frames = slice(first, last + 1)
            passes = np.hypot(*(shoulder[last] - shoulder[first])[:2]) > GRIP_TRAVEL
            pushing[frames, hand] = passes and last - first >= BRIEF_STAND * motion.fps and unheld[frames].any()
    return pushing


def _hanging(body: Humanoid, motion: Motion, centre: Array, unheld: Array, gripping: Array) -> Array:
    """(frames, hand) `gripping`, and where a hand carries an `unheld` body that swings, vaults, climbs or hangs."""
    hanging, leg, pauses = gripping | _pushing_off(body, motion, unheld), body.leg_length, []
    grasps, window = _hand_points(body, motion).mean(axis=2) / leg, round(HANG_WINDOW * motion.fps) | 1
    play = rot.length(maximum_filter1d(grasps, window, axis=0) - minimum_filter1d(grasps, window, axis=0))[..., 0]
    stays = maximum_filter1d(play < HANG_PLAY, window, axis=0)
    for hand, arm in enumerate(body.arms):
        for start, stop in runs(stays[:, hand] & maximum_filter1d(unheld, window)):
            grasp, whole = grasps[start:stop, hand], centre[start:stop] / leg
            own, travel = (np.linalg.norm(np.ptp(path, axis=0)) for path in (grasp, whole))
            overhead = (grasp[:, 2] > motion.positions[start:stop, arm.upper, 2] / leg).mean() > 0.5
            hangs = overhead and stop - start > LONG_HANG * motion.fps and own < 2 * HANG_PLAY
            # A jumper's hand also stands still, as the body rises past it.
            passes = np.hypot(*np.ptp(whole[:, :2], axis=0)) > max(HANG_TRAVEL, 3 * own)
            hanging[start:stop, hand] |= hangs or passes or travel > max(HANG_TRAVEL, 8 * own)
            pauses += [(slice(start, stop), hand)] if overhead else []
    # Once a climb has begun, a raised hand that pauses is the next hold.
    held = hanging.any(axis=1)
    for frames, hand in pauses:
        if (held & unheld)[frames].any():
            hanging[frames, hand] |= (unheld & ~held)[frames]
    return hanging
