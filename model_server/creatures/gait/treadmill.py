"""The ground's speed under a creature's cycle that stays in place, told from its key poses alone."""

import numpy as np

from ...arrays import Array
from ...inbetween.cycles import IN_PLACE
from ...motion import rotations as rot
from ...motion.motion import Motion
from ...rigs.humanoid import FORWARD
from ..creature import Creature
from .footing import Footing
from .paws import SLOWEST_WALK, paw_points

# In leg lengths.
ON_FLOOR, SHORTEST_SWEEP = 0.035, 0.12
STILL = 0.15  # of the ground's speed
SAME_SPEED = 0.6  # the least share of the ground's speed at which a paw that stood through a gap is seen to slide


def treadmill(creature: Creature, keys: Motion) -> Array:
    """The velocity at which it would travel, forward or backward. Zero unless its paws take turns to slide."""
    unit, durations = creature.leg_length, np.diff(keys.times)[:, None]
    if not creature.stands or len(keys) < 3 or rot.length(keys.root[-1] - keys.root[0]) > IN_PLACE * unit:
        return np.zeros(3)
    way, paws = rot.about_z(Footing(creature).headings(keys)[:-1].mean()) @ FORWARD, paw_points(creature, keys) / unit
    ahead, heights = paws @ way, paws[..., 2]
    speeds, down = -np.diff(ahead, axis=0) / durations, heights < heights.min() + 2 * ON_FLOOR
    down &= heights < heights.min(axis=0) + ON_FLOOR
    # In a lunge or a hop, all paws go one way at once.
    takes_turns = (speeds.min(axis=1) < 0) & (speeds.max(axis=1) > 0)
    if np.median(np.ptp(ahead, axis=0)) < SHORTEST_SWEEP or np.average(takes_turns, weights=durations[:, 0]) < 0.5:
        return np.zeros(3)
    stands = down[1:] & down[:-1]
    if stands.any() and (speeds[stands] < 0).mean() > 0.6 and len(keys) > 3:
        way, speeds = -way, -speeds
    # In a run, a paw is seldom down in two keys. The fastest that it slides back is then the best guess.
    slides = speeds[stands] if (speeds[stands] > 0).sum() >= len(creature.legs) else speeds.max(axis=0)
    speed = float(np.median(slides[slides >= SAME_SPEED * np.percentile(slides, 80)])) if slides.max() > 0 else 0.0
    # On moving ground, no paw that is down stays where it is.
    is_still = np.abs(speeds) < STILL * speed
    stops = (stands & is_still).sum(axis=1).max() >= min(3, len(creature.legs))
    return way * speed * unit * (speed > SLOWEST_WALK and not stops)
