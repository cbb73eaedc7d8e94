"""What the key poses say about the ground: which paws stand on it, and in which gaps the creature walks."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...motion import rotations as rot
from ...motion.contacts import runs
from ...motion.motion import Motion
from .footing import Footing
from .paws import paw_points
from .timeline import DENSE

# In leg lengths and seconds.
TOUCHING, OWN_FLOOR = 0.03, 0.06  # a paw that never gets lower than the second is modelled a little off the floor
SAME_PLACE, SAME_FOOTPRINT = 0.01, 0.04
CREEP = 0.45  # the share of the body's travel by which a paw that was keyed as standing may have slid
STANDING_SHAPE = 0.14
SLOWEST_WALK, SHORTEST_WALK = 0.06, 0.3
LEAP_RISE, LEAP_CLEARANCE, SLOWEST_SUSPENSION = 0.25, 0.06, 1.5
LYING = 0.45  # of the standing height


@dataclass(frozen=True, eq=False)
class KeyStands:
    centres: Array  # (keys, 3)
    headings: Array  # (keys,)
    paws: Array  # (keys, legs, 3)
    levels: Array  # (keys,) the height of the ground
    down: Array  # (keys, legs)
    held: Array  # (gaps, legs) whether the paw stays on one footprint
    upright: Array  # (keys,) whether it is on its legs, or in the air above them
    airborne: Array  # (keys,) in a jump or in flight, and not merely between the strides of a run
    square: Array  # (keys,) standing on all its paws, each below its hip
    walks: Array  # (gaps,)

    @classmethod
    def of(cls, footing: Footing, keys: Motion, floor: float, rests: tuple[bool, bool]) -> "KeyStands":
        creature, unit, durations = footing.creature, footing.unit, np.diff(keys.times)
        centres, headings, paws = footing.centres(keys), footing.headings(keys), paw_points(creature, keys)
        moved, travel = rot.length(np.diff(paws, axis=0))[..., 0], rot.length(np.diff(centres[:, :2], axis=0))
        homes = centres[:, None] * (1, 1, 0) + footing.homes @ rot.inverse(rot.about_z(headings))
        astray = rot.length((paws - homes)[..., :2])[..., 0].max(axis=1, initial=0)
        is_placed = astray < STANDING_SHAPE * unit
        stays = (moved < SAME_PLACE * unit) & (durations >= DENSE)[:, None]

        levels = _levels(footing, paws, centres, is_placed, stays, floor, rests)
        heights = (paws[..., 2] - levels[:, None]) / unit
        lowest = heights.min(axis=0)
        down = heights < TOUCHING + np.where(lowest < OWN_FLOOR, np.maximum(lowest, 0), 0)
        down &= footing.stands
        if creature.chains_of("wing"):  # which may hover
            stays &= down[1:]
        both = down[1:] & down[:-1]
        held = stays | both & (moved < SAME_FOOTPRINT * unit + CREEP * np.minimum(travel, footing.sweep / 2))
        held |= both & (durations < DENSE)[:, None]
        down |= _beside(held)

        rises = centres[:, 2] - levels - footing.height
        upright = (keys.rotations[:, creature.spine, 2, 2].mean(axis=1) > 0.5) & (rises > (LYING - 1) * footing.height)
        speeds = travel[:, 0] / durations / unit
        is_high = (rises > LEAP_RISE * unit) | ~_beside(speeds > SLOWEST_SUSPENSION)
        airborne = ~down.any(axis=1) & is_high & (heights.min(axis=1, initial=np.inf) > LEAP_CLEARANCE)
        airborne &= footing.stands & (upright | (rises > 0))

        strides = rot.length(np.diff(homes, axis=0))[..., 0].max(axis=1, initial=0) / unit
        able = upright & ~airborne
        walks = (strides > SLOWEST_WALK * np.minimum(durations, 3)) & (able[1:] | able[:-1]) & ~held.all(axis=1)
        walks |= (durations < DENSE) & (speeds > SLOWEST_WALK) & able[1:]
        walks &= footing.stands & (upright | airborne)[1:] & (upright | airborne)[:-1]
        for first, stop in runs(walks):
            # A lunge or a shift of weight leaves some paw where it was, or brings the body straight back.
            farthest = [
                rot.length(one[first : stop + 1, :, :2] - one[first, :, :2]).max(axis=0) for one in (paws, homes)
            ]
            walks[first:stop] = min(np.median(farthest[0]), np.median(farthest[1])) > SHORTEST_WALK * unit
        return cls(centres, headings, paws, levels, down, held, upright, airborne, is_placed & down.all(axis=1), walks)


def _beside(gaps: Array) -> Array:
    """(keys, ...) whether it is true of the gap on either side."""
    none = np.zeros_like(gaps[:1])
    return np.concatenate([none, gaps]) | np.concatenate([gaps, none])


def _levels(
    footing: Footing,
    paws: Array,
    centres: Array,
    is_placed: Array,
    stays: Array,
    floor: float,
    rests: tuple[bool, bool],
) -> Array:
    """The floor, except where a standing pose is held above it, or starts or ends the shot there: on a box."""
    levels, unit = np.full(len(paws), float(floor)), footing.unit
    if not footing.stands or footing.creature.chains_of("wing"):
        return levels
    soles = paws[..., 2].min(axis=1)
    is_still = _beside(stays.all(axis=1))
    is_still[[0, -1]] |= is_placed[[0, -1]] & rests
    is_level = np.ptp(paws[..., 2], axis=1) < STANDING_SHAPE * unit
    stands = np.abs(centres[:, 2] - soles - footing.height) < 2 * STANDING_SHAPE * unit
    raised = is_still & is_level & stands & (soles > floor + OWN_FLOOR * unit)
    levels[raised] = soles[raised]
    # Other poses whose lowest paw is at such a height stand on it too, if they come straight before or after.
    for order in (range(1, len(paws)), range(len(paws) - 2, -1, -1)) if raised.any() else ():
        for key in order:
            if abs(soles[key] - levels[key - order.step]) < OWN_FLOOR * unit:
                levels[key] = max(levels[key], levels[key - order.step])
    return levels
