"""Hands that stay where they are planted, in the world or on something that moves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.contacts import runs
from ..motion.easing import ease
from ..motion.limb_ik import reach, straight_lengths
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from ..steps import Steps
from .blending import blurred, bridged, from_marked, spread
from .knees import on_feet

GRIPS_A_STEP = 200
# In leg lengths and seconds.
SAME_PLACE, SAME_TURN = 0.015, np.radians(20)
RELEASE_TIME, LEAN_BLUR = 0.3, 0.06
MOST_LEAN, STRAIGHTEST_ARM = 0.3, 0.985
# A hand that is put down: its wrist's height, the cosine of its palm's tilt, and how far above it the shoulder is.
PALM_DOWN, PALM_FLAT, PROPPING = 0.1, 0.7, 0.25
SAME_SPOT, LONGEST_TOUCH, MOST_OF_A_GAP = 0.05, 0.2, 0.45


@dataclass(frozen=True, eq=False)
class Grip:
    """One hand over some frames. It is held where the keys among them have it, or else where it is half way."""

    hand: int  # 0 is the left
    rows: Array  # consecutive frames of the motion
    held: Array  # (rows,) the frames on which it is in force
    points: Array  # (rows, 3) and (rows, 3, 3): where the thing that it holds is
    turns: Array

    @classmethod
    def in_the_world(cls, hand: int, rows: Array, held: Array) -> "Grip":
        return cls(hand, rows, held, np.zeros((len(rows), 3)), np.broadcast_to(rot.IDENTITY, (len(rows), 3, 3)))


def slips(body: Humanoid, points: Array, turns: Array) -> Array:
    """(gaps, ...) how far a hand's keys (keys, ...) differ. Under 1 they are the same place."""
    turned = rot.length(rot.log(turns[1:] @ rot.inverse(turns[:-1]))) / SAME_TURN
    return np.maximum(rot.length(np.diff(points, axis=0)) / (SAME_PLACE * body.leg_length), turned)[..., 0]


def laid_hands(body: Humanoid, poses: Motion, ground: Array) -> Array:
    """(poses, hand) whether its palm lies on the `ground`, which is the level under each wrist."""
    hands = [arm.end for arm in body.arms]
    is_down = np.abs(poses.positions[:, hands, 2] - ground) < PALM_DOWN * body.leg_length
    return is_down & (poses.rotations[:, hands, 2, 2] > PALM_FLAT)


def touch(body: Humanoid, motion: Motion, keys: Array, key: int, hand: int) -> Array:
    """The frames around a key in which a hand that is put down there can stay: while the body leans on it.

    `keys` are the frames of all keys, and `key` is the place of this one among them.
    """
    arm, times, row = body.arms[hand], motion.times, keys[key]
    beside = times[keys[[max(key - 1, 0), min(key + 1, len(keys) - 1)]]] - times[row]
    first, last = times[row] + np.clip(MOST_OF_A_GAP * beside, -LONGEST_TOUCH, LONGEST_TOUCH)
    rows = np.arange(times.searchsorted(first), times.searchsorted(last, side="right"))
    spans = motion.positions[rows, arm.upper] - motion.positions[row, arm.end]
    leans = (
        rot.length(spans)[:, 0] < straight_lengths(motion[row : row + 1], [arm])[0, 0] + SAME_PLACE * body.leg_length
    )
    leans &= spans[:, 2] > PROPPING * body.leg_length
    return next((rows[start:stop] for start, stop in runs(leans) if rows[start] <= row <= rows[stop - 1]), rows[:0])


def held_hands(grips: Sequence[Grip], frames: int) -> Array:
    """(frames, hand) whether a grip is in force."""
    held = np.zeros((frames, 2), dtype=bool)
    for grip in grips:
        held[grip.rows[grip.held], grip.hand] = True
    return held


def hold_hands(
    body: Humanoid, motion: Motion, is_key: Array, planted: Array, grips: Sequence[Grip], *, lean: bool = True
) -> Steps[tuple[Motion, Array]]:
    """The motion with its hands on their grips, and (frames, hand) how far out of reach they still are.

    Where an arm is too short the body may `lean` over its `planted` feet. The keys do not change.
    """
    hands, times = [arm.end for arm in body.arms], motion.times
    places, turns = motion.positions[:, hands], motion.rotations[:, hands]
    changes, held = np.zeros((len(motion), 2, 6)), held_hands(grips, len(motion))
    for done, grip in enumerate(grips):
        if done % GRIPS_A_STEP == 0:
            yield 0.4 * done / len(grips)
        rows = grip.rows[grip.held]
        change = _change(grip, times[grip.rows], places[grip.rows, grip.hand], turns[grip.rows, grip.hand], is_key)
        changes[rows, grip.hand] = change[grip.held]
    for hand in range(2):
        changes[:, hand] = bridged(changes[:, hand], times, held[:, hand] | is_key, RELEASE_TIME)
    targets = places + changes[..., :3]
    yield 0.4
    if lean:
        motion = _leaning(body, motion, targets, held, from_marked(times, is_key), planted)
    yield 0.7
    world = motion.rotations.copy()
    world[:, hands] = rot.exp(changes[..., 3:]) @ turns
    # An arm that holds nothing goes along with the body.
    say = spread(held.astype(float), times, RELEASE_TIME / 3)
    targets = targets + (1 - say[..., None]) * (motion.positions[:, hands] - places)
    motion = reach(motion.with_rotations(world), body.arms, targets)
    return motion, held * rot.length(motion.positions[:, hands] - targets)[..., 0]


def _change(grip: Grip, times: Array, places: Array, turns: Array, is_key: Array) -> Array:
    """(rows, 6) the shift and the turn that bring the hand onto the grip."""
    into = rot.inverse(grip.turns)
    marks = np.flatnonzero(is_key[grip.rows]) if is_key[grip.rows].any() else np.array([len(times) // 2])
    points, axes = rot.apply(into, places - grip.points)[marks], (into @ turns)[marks]
    place = np.interp(times, times[marks], np.arange(len(marks)))
    before = place.astype(int)
    after, share = np.minimum(before + 1, len(marks) - 1), ease(place - before)
    point = grip.points + rot.apply(grip.turns, points[before] + share[:, None] * (points[after] - points[before]))
    turn = grip.turns @ rot.slerp(axes[before], axes[after], share)
    return np.c_[point - places, rot.log(turn @ rot.inverse(turns))]


def _leaning(body: Humanoid, motion: Motion, targets: Array, held: Array, from_key: Array, planted: Array) -> Motion:
    shoulders = motion.positions[:, [arm.upper for arm in body.arms]]
    present = rot.length(motion.positions[:, [arm.end for arm in body.arms]] - shoulders)
    longest = np.maximum(STRAIGHTEST_ARM * straight_lengths(motion, body.arms)[..., None], present)
    shift, most = np.zeros((len(motion), 3)), MOST_LEAN * body.leg_length
    for _ in range(3):
        arms = targets - shoulders - shift[:, None]
        short = rot.unit(arms) * np.maximum(rot.length(arms) - longest, 0) * held[..., None]
        if not short.any():
            break
        needed = short.sum(axis=1) / np.maximum(short.any(axis=2).sum(axis=1), 1)[:, None]
        shift += blurred(needed, motion.times, LEAN_BLUR) * np.tanh(from_key / LEAN_BLUR)[:, None]
    if not shift.any():
        return motion
    shift *= most / np.maximum(rot.length(shift), most)
    pelvis = motion.positions[:, [leg.upper for leg in body.legs]].mean(axis=1) + shift
    points = np.concatenate([pelvis[:, None], motion.positions[:, body.feet]], axis=1)
    return on_feet(body, motion, points, blurred(planted.astype(float), motion.times, LEAN_BLUR / 2), from_key)
