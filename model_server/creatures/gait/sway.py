"""What stepping does to the rest of the body: the bob, the spine's flex and bend, a steady head and a trailing tail.

It all follows from the legs' phases. So what a gallop has and a trot lacks, such as the rocking, comes from the paws
of a pair landing together, and any order of steps that the keys show gets motion to suit.
"""

import numpy as np

from ...arrays import Array
from ...inbetween.blending import blurred, from_nearest
from ...motion.easing import ease
from .course import Course

PITCH, ROLL, YAW = range(3)  # positive turns the nose down, the back to the left, and the nose to the left

# In leg lengths and radians, for a walk, a trot and a gallop.
BOUNCE = (0.012, -0.028, -0.012)  # twice a stride: a walk vaults over its legs, and a run sinks into them
ROCK, FLEX = 0.06, 0.42  # once a stride, as far as a pair's paws land together
SWAY, TWIST, WAG = (0.012, 0.004, 0), (0.07, 0.04, 0.02), (0.5, 0.6, 0.12)
NOD = (0.05, 0.035, 0.0)
NECK_LOWERED, TAIL_RAISED = (0.06, 0.1, 0.22), (0.0, 0.1, 0.2)
BIPED_SWAY, SPRAWLED_TWIST = 2.5, 0.35
FULL_SPEED = 0.6  # leg lengths a second at which it all has its full size
STEADY_HEAD = 0.7
LANDING_HEAD, LEAPING_TAIL = 0.9, 0.9  # of a jump's tilt: how far the neck rises on landing, and the tail at take-off
MOST_BEND, MOST_LOOK, MOST_BANK, BANK = 0.6, 0.55, 0.3, 0.045
LOOK_AHEAD, TAIL_LAG, SETTLING = 0.35, 0.22, 0.1  # seconds
MOST_TAIL_LAG = 0.25  # strides; with more, the bends along a tail undo each other


def sway(course: Course, heights: Array, tilts: Array) -> tuple[Array, Array]:
    """Shifts of the body's centre (frames, 3) and turns of the joints (frames, joints, 3), both in the body's axes.

    `heights` and `tilts` are what the body does anyway, in a jump say.
    """
    footing, line, route, pattern, footfalls = (
        course.footing,
        course.line,
        course.route,
        course.pattern,
        course.footfalls,
    )
    creature, times, unit = footing.creature, line.times, footing.unit
    vigour = _away_from_edges(footfalls.striding, times) * ease(
        blurred(pattern.speeds, times, SETTLING / 2) / FULL_SPEED
    )

    def amount(by_gait: tuple[float, float, float]) -> Array:
        return vigour * np.interp(pattern.gaits, (0, 1, 2), by_gait)

    def wave(legs: Array, turns: int = 1, lag: float = 0.0, signs: Array | float = 1.0) -> Array:
        return (signs * np.cos(2 * np.pi * (turns * footfalls.phases - lag)))[:, legs].mean(axis=1)

    front, hind = footing.ranks == footing.ranks.max(), footing.ranks == 0
    upright, is_long = 1 - 0.7 * footing.sprawl, bool(footing.wheelbase) and footing.ranks.max() == 1
    rocking = vigour * ease(pattern.gaits) * upright
    rises = [unit * (upright * amount(BOUNCE) * wave(pair, 2) - ROCK * rocking * wave(pair)) for pair in (front, hind)]
    shifts, turns = np.zeros((len(times), 3)), np.zeros((len(times), len(creature.skeleton), 3))
    shifts[:, 2] = (rises[0] + rises[1]) / 2
    shifts[:, 0] = unit * amount(SWAY) * wave(hind, 1, 0, footing.sides) * (1 if footing.ranks.max() else BIPED_SWAY)
    pitch = (rises[1] - rises[0]) / (footing.wheelbase or np.inf) * is_long - tilts

    # The back arches as the hind paws come forward to land, and each girdle turns with the leg that reaches ahead.
    flex = FLEX * rocking * wave(hind, 1, -0.15) * is_long
    twist = amount(TWIST) * (1 + (SPRAWLED_TWIST / TWIST[0] - 1) * footing.sprawl if is_long else upright)
    yaws = [twist * wave(pair, 1, 0.25, footing.sides) for pair in (front, hind)]
    roll = -0.6 * upright * amount(TWIST) * wave(hind, 1, 0, footing.sides)
    turning, travel = (blurred(line.rate(one), times, SETTLING) for one in (route.headings, route.distances))
    walking = blurred(footfalls.striding * 1.0, times, SETTLING)
    bend = _limited(walking * turning * footing.wheelbase / np.maximum(travel, unit), MOST_BEND) * is_long
    bank = _limited(BANK * walking * upright * turning * travel / unit, MOST_BANK)

    bending = list(creature.spine[1:]) if is_long else []
    curve = np.stack([flex, -1.5 * roll, bend + yaws[0] - yaws[1]], axis=1) * bool(bending)
    turns[:, 0] = np.stack([pitch, roll + bank, (yaws[0] + yaws[1]) / 2], axis=1) - curve * (0.5, 0, 0.5)
    turns[:, bending] = curve[:, None] / max(len(bending), 1)

    if neck := [joint for joint in creature.backbone if joint not in creature.spine]:
        steadying = -STEADY_HEAD * (turns[:, 0] + curve)
        steadying[:, YAW] += _limited(
            walking * (line.at(route.headings, times + LOOK_AHEAD) - route.headings), MOST_LOOK
        )
        turns[:, neck] = steadying[:, None] / len(neck)
        dip = upright * (
            amount(NECK_LOWERED) + amount(NOD) * wave(front, 2, -0.1) + 0.12 * rocking * wave(front, 1, 0.1)
        )
        turns[:, neck[0], PITCH] += dip
        turns[:, neck[-1], PITCH] -= 0.7 * dip
        raised = LANDING_HEAD * line.at(np.maximum(-tilts, 0), times - SETTLING / 2)
        turns[:, neck[0], PITCH] -= raised
        turns[:, neck[-1], PITCH] += 0.7 * raised

    rising = line.rate(heights + rises[1]) / unit
    trailing = np.zeros((len(times), 3))
    trailing[:, PITCH] = (
        _limited(-0.35 * rising, 0.6) * np.maximum(walking, np.abs(tilts) > 0) - 0.5 * turns[:, 0, PITCH]
    )
    trailing[:, YAW] = -upright * amount(WAG) * wave(hind, 1, 0.3, footing.sides) - _limited(
        0.4 * walking * turning, 0.7
    )
    trailing = blurred(trailing, times, SETTLING / 3)
    lag = np.minimum(TAIL_LAG, MOST_TAIL_LAG / pattern.cadences)
    for tail in creature.chains_of("tail"):
        for place, joint in enumerate(tail.joints):
            turns[:, joint] = upright * line.at(trailing, times - lag * place / len(tail.joints)) / len(tail.joints)
        turns[:, tail.joints[0], PITCH] += upright * (amount(TAIL_RAISED) + LEAPING_TAIL * np.maximum(tilts, 0))
    for arm in creature.chains_of("arm") if not footing.ranks.max() else ():
        swinging = 0.15 * vigour * wave(hind, 1, 0.3, footing.sides)
        turns[:, arm.joints[0], PITCH] = swinging * (-1 if arm.side == "L" else 1)
    return shifts, turns


def _limited(values: Array, most: float) -> Array:
    return most * np.tanh(values / most)


def _away_from_edges(flags: Array, times: Array) -> Array:
    """1 where the flags are true, easing to 0 as they end."""
    return ease(from_nearest(times, times[~flags]) / (2 * SETTLING))
