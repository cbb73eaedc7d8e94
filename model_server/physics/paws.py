"""What holds a creature up in each frame: its paws, its belly, or its own strokes. These are thresholds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..arrays import Array
from ..creatures.anatomy_roles import ALIASES
from ..creatures.creature import Creature
from ..motion.contacts import TOUCH_HEIGHT, lowest_points, runs, sole_points
from ..motion.motion import Motion
from .mass import MassModel
from .parts import RESTS
from .propulsion import beating, paddling
from .rods import trunk_radius
from .supports import BEARING_HEIGHT, Override, Supports, Surface, ground_under, overrule_foot
from .treads import stepped_levels

LYING = 0.45  # of the height of its centre of mass at rest
ON_ITS_BACK, OVERTURNED = 1.5, 0.5  # radii of the trunk above the ground; the cosine of its tilt
LYING_DOWN = 0.5  # seconds before and after it lies, in which it is meant to be off balance
UNDERFOOT = 0.5  # of a leg's drop at rest. One that never reaches down this far trails or lies, and bears nothing


def find_paw_supports(
    body: Creature,
    motion: Motion,
    centre: Array,
    floor: float,
    overrides: Sequence[Override] = (),
    surface: Surface | None = None,
) -> Supports:
    """As `find_supports`. The limbs are the legs, and the one part that may rest is the trunk."""
    leg, points = body.leg_length, sole_points(body, motion)
    levels, below = ground_under(points, floor, surface).max(axis=2), ground_under(centre, floor, surface)
    if body.legs:
        levels = stepped_levels(points, levels, centre, min(floor, levels.min()), leg, motion.fps)
    heights, flapping = points[..., 2] - levels[..., None], beating(body, motion)
    near = (heights.min(axis=2) < TOUCH_HEIGHT * leg) & ~flapping[:, None]
    touching = near & _underfoot(body, motion, near)[:, None]
    if body.legs:
        is_low = motion.positions[:, body.spine, 2].min(axis=1) - below < ON_ITS_BACK * trunk_radius(body)
        is_low &= motion.rotations[:, body.chest, 2, 2] < OVERTURNED
        lies = (centre[:, 2] - below < LYING * rest_centre(body)[2]) | (is_low | near.any(axis=1)) & ~touching.any(
            axis=1
        )
        lies |= maximum_filter1d(lies, round(2 * LYING_DOWN * motion.fps) | 1) & touching.any(axis=1)
    else:
        lies = (lowest_points(body, motion) - below < TOUCH_HEIGHT * leg) & (not body.chains_of("fin"))
    lies &= ~flapping
    found = Supports(
        points,
        heights,
        touching,
        touching[..., None] & (heights < BEARING_HEIGHT * leg),
        lies,
        np.zeros_like(lies),
        np.zeros_like(touching),
        centre[:, None],
        lies[:, None].copy(),
        propelled=flapping | paddling(body, motion, ~(touching.any(axis=1) | lies)),
        below=below,
    )
    for override in overrides:
        _overrule(body, found, override, (motion.times >= override.start) & (motion.times <= override.end))
    found = replace(found, resting=found.rests[:, 0])
    return replace(found, flung=found.flung & found.airborne)


@lru_cache(maxsize=32)
def rest_centre(body: Creature) -> Array:
    return MassModel.of(body).centre(Motion.at_rest(body.skeleton))[0]


def _underfoot(body: Creature, motion: Motion, near: Array) -> Array:
    """(frames,) whether some paw is in a stretch `near` the floor in which its leg gets under the body."""
    touching, rest, at = near.copy(), body.skeleton.rest[:, 2], motion.positions[..., 2]
    for place, leg in enumerate(body.legs):
        least = UNDERFOOT * (rest[leg.upper] - rest[leg.end])
        for start, stop in runs(near[:, place]):
            touching[start:stop, place] = (at[start:stop, leg.upper] - at[start:stop, leg.end]).max() > least
    return touching.any(axis=1)


def _overrule(body: Creature, found: Supports, override: Override, frames: Array) -> None:
    """Hands are front paws and feet hind ones. A knee, an elbow or the head that is held counts as the trunk."""
    paws, part = [body.skeleton.names[paw] for paw in body.feet], ALIASES.get(override.part, override.part)
    if part in paws:
        overrule_foot(found, paws.index(part), frames, override.supported, body.leg_length)
    elif part == "body" or part in RESTS:
        found.rests[frames] = override.supported
        if part == "body" and not override.supported:
            found.touching[frames] = found.bearing[frames] = False
    else:
        return
    found.flung[frames] |= not override.supported
