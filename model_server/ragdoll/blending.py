"""Bringing a simulated motion onto the animator's poses. This is interpolation, not physics."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..creatures.creature import Body, Creature
from ..motion import rotations as rot
from ..motion.easing import ease
from ..motion.motion import Motion
from ..physics.limbs import reach_with
from . import states
from .anatomy import chain_length, on_side
from .parts import kind_of
from .shapes import Capsules

# A body that has far to rise passes through this crouch, or it would swing up like a plank. Degrees, on the left.
CROUCH = {
    "hips": (30, 0, 0),
    "spine": (35, 0, 0),
    "chest": (35, 0, 0),
    "neck": (-10, 0, 0),
    "head": (-10, 0, 0),
    "upper_arm": (-50, 60, -45),
    "forearm": (0, 0, -25),
    "thigh": (-112, -15, 15),
    "shin": (118, 0, 0),
    "foot": (-34, 0, 0),
}
FOLDED = 0.55  # of the height of its lowest hip, by which a creature's crouch is lower than its rest pose
RISES = (0.3, 0.65)  # leg lengths: from no crouch to the whole
CURLED, CROUCHED, RISING = 0.33, 0.6, 0.5  # shares of the blend
PIN_SPREAD = 0.3  # seconds of motion
MOVING = 0.5  # leg lengths a second


def with_stretch(fall: Motion, keys: Motion, shares: Array) -> Motion:
    """The simulated bones are rigid. Give each the share (frames, joints) of the animation's sliding and stretch."""
    if fall.offsets is None or keys.offsets is None:
        return fall
    return replace(fall, offsets=fall.offsets + shares[..., None] * (keys.offsets - fall.offsets))


def blend_back(body: Body, capsules: Capsules, fall: Motion, keys: Motion, duration: float) -> Motion:
    """Cross over to `keys` in the last `duration` seconds, staying on the ground."""
    progress = 1 - (fall.times[-1] - fall.times) / duration
    first = int(np.searchsorted(progress, 0, "right"))
    progress, ends = progress[first:], (fall[first:], keys[first:])
    share = ease(progress)
    lows = [capsules.lowest(end.positions, end.rotations) for end in ends]
    hip = body.legs[0].upper if body.legs else 0
    heights = [end.positions[:, hip, 2] - low for end, low in zip(ends, lows, strict=True)]
    rise = float(np.interp((heights[1][-1] - heights[0][0]) / body.leg_length, RISES, (0, 1)))

    turns = [states.quaternions(end.local) for end in ends]
    crouch = states.quaternions(_crouch(body, ends[1]))
    down, up = ease(progress / CROUCHED)[:, None, None], ease((progress - RISING) / (1 - RISING))[:, None, None]
    # The body curls up where it lies, and only then rolls onto its feet.
    curled = ease(progress / CURLED)[:, None, None].repeat(len(body.skeleton), axis=1)
    curled[:, :1] = down
    straight = _mixed(turns[0], turns[1], share[:, None, None])
    local = states.matrices(_mixed(straight, _mixed(_mixed(turns[0], crouch, curled), turns[1], up), rise))
    blend = with_stretch(replace(ends[0], local=local), ends[1], share[:, None])

    # Getting up, the feet find their place first, and then stay.
    feet = [motion.positions[:, body.feet or [0]].mean(axis=1) for motion in (*ends, blend)]
    by_feet = blend.root + feet[0] + down[:, 0] * (feet[1] - feet[0]) - feet[2]
    root = ends[0].root + share[:, None] * (ends[1].root - ends[0].root)
    root += rise * (by_feet - root)
    level = lows[0] + (share + rise * (down[:, 0, 0] - share)) * (lows[1] - lows[0])
    root[:, 2] = blend.root[:, 2] + level - capsules.lowest(blend.positions, blend.rotations)
    offsets = None if fall.offsets is None or blend.offsets is None else np.r_[fall.offsets[:first], blend.offsets]
    return replace(fall, root=np.r_[fall.root[:first], root], local=np.r_[fall.local[:first], local], offsets=offsets)


def through_pins(body: Body, fall: Motion, keys: Motion, pinned: Array) -> Motion:
    """Bend `fall` through `keys` on the `pinned` (frames,). A change lasts for as long as the body lies still."""
    pinned = np.flatnonzero(pinned)
    if not len(pinned):
        return fall
    steps = np.diff(fall.times)
    travel = rot.length(np.diff(fall.positions, axis=0)).max(axis=(1, 2)) / (MOVING * body.leg_length)
    clock = np.r_[0, np.cumsum(np.clip(travel, 1e-4 * steps, steps))]
    free = np.r_[clock[pinned] - PIN_SPREAD, clock[pinned] + PIN_SPREAD]
    free = free[np.abs(free[:, None] - clock[pinned]).min(axis=1) > 0.999 * PIN_SPREAD]
    knots = np.union1d(clock[pinned], free)
    place = np.interp(clock, knots, np.arange(len(knots)))
    before = np.minimum(place.astype(int), len(knots) - 2)

    def spread(changes: Array) -> Array:
        table = np.zeros((len(knots), *changes.shape[1:]))
        table[np.searchsorted(knots, clock[pinned])] = changes
        share = ease(place - before).reshape(-1, *[1] * (changes.ndim - 1))
        return table[before] + share * (table[before + 1] - table[before])

    local = fall.local @ rot.exp(spread(rot.log(rot.inverse(fall.local[pinned]) @ keys.local[pinned])))
    offsets = fall.offsets
    if offsets is not None and keys.offsets is not None:
        offsets = offsets + spread(keys.offsets[pinned] - offsets[pinned])
    return replace(fall, root=fall.root + spread(keys.root[pinned] - fall.root[pinned]), local=local, offsets=offsets)


def _crouch(body: Body, keys: Motion) -> Array:
    """(frames, joints, 3, 3) facing as `keys` do."""
    local = np.tile(_folded(body) if isinstance(body, Creature) else _squat(body.skeleton.names), (len(keys), 1, 1, 1))
    local[:, 0] = rot.about_z(rot.heading(keys.local[:, 0])) @ local[:, 0]
    return local


def _squat(names: tuple[str, ...]) -> Array:
    kinds = [kind_of(name) for name in names]
    turns = [on_side(name, CROUCH.get(kind_of(name), (0, 0, 0))) / chain_length(kind_of(name), kinds) for name in names]
    return rot.exp(np.array(turns))


def _folded(body: Creature) -> Array:
    """(joints, 3, 3) low over its paws."""
    rest = Motion.at_rest(body.skeleton)
    depth = FOLDED * min((body.skeleton.rest[leg.upper, 2] for leg in body.legs if body.stands), default=0.0)
    return reach_with(replace(rest, root=rest.root - depth * rot.UP), body.legs, rest.positions[:, body.feet]).local[0]


def _mixed(first: Array, second: Array, share: Array | float) -> Array:
    """Quaternions (frames, joints, 4). The way round is chosen once, since a choice on each frame could flip."""
    middle = len(first) // 2
    second = second * np.where(rot.dot(first[middle], second[middle]) < 0, -1, 1)
    return rot.unit(first + share * (second - first))
