"""Feet and hands as the source motion has them: their undersides, and when they stand."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.ndimage import grey_opening

from ..arrays import Array
from ..creatures.creature import Body, Creature
from ..creatures.gait.paws import paw_points, planted_paws
from ..motion import rotations as rot
from ..motion.contacts import PLANTED_SPEED, TOUCH_HEIGHT, lowest_points, planted_feet, runs
from ..motion.easing import ease
from ..motion.motion import Motion
from ..motion.toes import TOE_LENGTH
from ..physics.limbs import Bearer
from ..rigs import roles
from ..rigs.humanoid import FORWARD, LEFT, Humanoid, Limb
from .site import LONGEST_LEAP, Site
from .smoothing import seconds_from, smoothed

# Points along an underside. Those up to the ball bear weight.
HEEL, BALL, TIP = 0, 3, 4
# In leg lengths and seconds.
PALM, FINGERS, HAND_DEPTH = 0.1, 0.09, 0.03
PAW, CLAWS = 0.06, 0.02  # the length of a creature's sole, and beyond it
HAND_TOUCH, HAND_FREE = 0.12, 0.45  # heights at which a hand belongs to the ground, and to the body
FOOT_LOW, FOOT_FREE = 0.6, 1.0  # and a foot, as in a kick or a cartwheel
NEAR_GROUND = 0.15  # how well a climb that is already keyed must fit
LIFTED = 0.025  # above its stance, a slow foot has left
LONGEST_SLIP = 0.2
LONGEST_SHUFFLE, LONGEST_STEP = 0.3, 1.0


@dataclass(frozen=True, eq=False)
class End:
    limb: Bearer
    toe: int | None
    is_foot: bool
    points: Array  # (frames, 5, 3) from heel to tip, or from wrist to fingertip
    across: Array  # (frames, 3) the axis about which a heel rises
    heights: Array  # (frames, 5) above the level on which the motion was made
    stances: list[slice]
    grounded: Array  # (frames,) from 1 where it goes with the ground to 0 where it goes with the body
    times: Array

    @cached_property
    def planted(self) -> Array:
        planted = np.zeros(len(self.times), dtype=bool)
        for stance in self.stances:
            planted[stance] = True
        return planted

    @cached_property
    def away(self) -> Array:
        """(frames,) seconds from the nearest stance."""
        return seconds_from(self.times, self.planted)

    @cached_property
    def roaming(self) -> Array:
        """(frames,) whether it neither stands nor steps, as in a slide, a kick or a long fall."""
        roaming = ~self.planted
        for one, two in pairwise(self.stances):
            roaming[one.stop : two.start] = self.times[two.start] - self.times[one.stop - 1] > LONGEST_STEP
        return roaming


def source_levels(body: Body, motion: Motion, site: Site) -> Array:
    """(frames,) the level on which the motion was made: its floor, unless it roughly climbs the ground already."""
    trodden = grey_opening(lowest_points(body, motion), round(LONGEST_LEAP * motion.fps) | 1, mode="nearest")
    miss = np.abs(trodden - site.levels).mean()
    climbs = miss < 0.6 * np.abs(site.floor - site.levels).mean() and np.ptp(trodden) > TOUCH_HEIGHT * body.leg_length
    return trodden if climbs else np.full(len(motion), site.floor)


def find_feet(body: Body, motion: Motion, site: Site, levels: Array) -> list[End]:
    leg, feet = body.leg_length, []
    still = planted_paws(body, motion) if isinstance(body, Creature) else planted_feet(body, motion)
    for side, (limb, toe, points) in enumerate(
        _paws(body, motion) if isinstance(body, Creature) else _feet(body, motion)
    ):
        is_low = points[:, :TIP, 2].min(axis=1) - levels < TOUCH_HEIGHT * leg
        if np.ptp(levels):
            is_low |= np.abs((points[..., 2] - site.under(points))[:, :TIP]).min(axis=1) < NEAR_GROUND * leg
        # A stance starts with the very frame of the touch, which an average over time would miss.
        speeds = rot.length(np.gradient(points[:, :TIP], motion.times, axis=0)).min(axis=(1, 2))
        is_still = still[:, side] | (speeds < PLANTED_SPEED * leg)
        stances = _stances(motion.times, points[:, :TIP], is_still & is_low, leg)
        # Planted soles seldom lie exactly on their floor, and toes that are not animated dip through it.
        lowest = points[:, :TIP, 2].min(axis=1)
        stood = np.concatenate([np.zeros(0, dtype=int), *(np.arange(one.start, one.stop) for one in stances)])
        floor = levels + (np.interp(motion.times, motion.times[stood], (lowest - levels)[stood]) if stances else 0)
        points[:, TIP, 2] = np.maximum(points[:, TIP, 2], np.minimum(floor, lowest))
        heights, across = points[..., 2] - floor[:, None], motion.rotations[:, limb.end] @ LEFT
        grounded = ease((FOOT_FREE - heights.min(axis=1) / leg) / (FOOT_FREE - FOOT_LOW))
        feet.append(End(limb, toe, True, points, across, heights, stances, grounded, motion.times))
    return feet


def find_hands(body: Humanoid, motion: Motion, levels: Array) -> list[End]:
    """Those that come near the floor."""
    leg, hands = body.leg_length, []
    for limb in body.arms:
        along = rot.unit(body.skeleton.offsets[limb.end]) * leg
        points = _underside(motion, limb, np.zeros(3), PALM * along, limb.end, FINGERS * along)
        points = points - HAND_DEPTH * leg * rot.UP
        heights = points[..., 2] - levels[:, None]
        lowest = heights[:, :TIP].min(axis=1) / leg
        if lowest.min() < HAND_TOUCH:
            velocity = np.gradient(smoothed(motion.times, points[:, BALL], 40.0), motion.times, axis=0)
            is_down = (rot.length(velocity)[:, 0] < PLANTED_SPEED * leg) & (lowest < HAND_TOUCH)
            grounded = ease((HAND_FREE - lowest) / (HAND_FREE - HAND_TOUCH))
            stances = _stances(motion.times, points[:, :TIP], is_down, leg)
            hands.append(
                End(limb, None, False, points, np.zeros((len(motion), 3)), heights, stances, grounded, motion.times)
            )
    return hands


def _feet(body: Humanoid, motion: Motion) -> Iterator[tuple[Bearer, int | None, Array]]:
    """Each leg, its toe and its underside."""
    for limb, sole, side in zip(body.legs, body.soles, roles.SIDES, strict=True):
        toe = body.skeleton.index.get(f"toe.{side}")
        yield (
            limb,
            toe,
            _underside(motion, limb, sole[0], sole[1], toe or limb.end, TOE_LENGTH * body.leg_length * FORWARD),
        )


def _paws(body: Creature, motion: Motion) -> Iterator[tuple[Bearer, int | None, Array]]:
    """The same, where the underside is a small level patch, since paws and claws stand at any angle."""
    ahead = rot.about_z(rot.heading(motion.rotations[:, 0])) @ FORWARD * body.leg_length
    along = np.r_[np.linspace(-PAW, 0, TIP), CLAWS][:, None] * ahead[:, None]
    for leg, ball in zip(body.legs, paw_points(body, motion).swapaxes(0, 1), strict=True):
        yield leg, leg.toe, ball[:, None] + along


def _underside(motion: Motion, limb: Limb, heel: Array, ball: Array, tip_joint: int, tip: Array) -> Array:
    line = np.linspace(heel, ball, TIP)
    points = motion.positions[:, limb.end, None] + rot.apply(motion.rotations[:, limb.end, None], line)
    return np.concatenate([points, (points[:, BALL] + motion.rotations[:, tip_joint] @ tip)[:, None]], axis=1)


def _stances(times: Array, points: Array, is_down: Array, leg: float) -> list[slice]:
    """The stretches of `is_down`, less slow lifts and slides, and joined where only noise parts them."""
    lowest, stances = points[..., 2].min(axis=1), list[slice]()
    for start, stop in runs(is_down):
        level = np.percentile(lowest[start:stop], 30)
        for first, last in runs(lowest[start:stop] < level + LIFTED * leg):
            stance = slice(start + first, start + last)
            slip = rot.length(np.ptp(points[stance, :, :2], axis=0)).min()
            if slip > LONGEST_SLIP * leg:
                continue
            if stances and _is_shuffle(times, points, slice(stances[-1].stop - 1, stance.start + 1), leg):
                stance = slice(stances.pop().start, stance.stop)
            stances.append(stance)
    return [stance for stance in stances if stance.stop - stance.start > 1 or stance.start in (0, len(times) - 1)]


def _is_shuffle(times: Array, points: Array, way: slice, leg: float) -> bool:
    """Whether the way from one stance to the next is too slight to be a step."""
    moved, lifted = rot.length(np.ptp(points[way, :, :2], axis=0)).min(), np.ptp(points[way, :, 2].min(axis=1))
    return bool(np.ptp(times[way]) < LONGEST_SHUFFLE and moved < LONGEST_SLIP * leg / 2 and lifted < 2 * LIFTED * leg)
