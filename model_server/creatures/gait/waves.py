"""Getting along without legs: a snake's wave, a fish's tail and the beat of wings."""

import numpy as np

from ...arrays import Array
from ...motion import rotations as rot
from ...motion.easing import ease
from ...motion.motion import Motion
from ..creature import Chain, Creature
from ..tails import chain_points
from .footing import Footing
from .route import Route
from .sway import ROLL, YAW
from .timeline import Timeline

# In body lengths, seconds and radians.
SLITHER, SLITHER_LENGTH = 0.75, 0.6
SWIM, SWIM_LENGTH, TAIL_BEAT = 0.5, 1.1, 0.7  # the last is the way gone in one beat
SLOWEST, FULL_SPEED, SHORTEST_WAY = 0.02, 0.2, 0.15
FLAP, FLAP_LAG, BEATS = 0.55, 0.2, 1.8  # the lag is in beats, at the tip
SHORTEST_FLIGHT, KEY_REACH = 0.7, 0.45


def undulation(footing: Footing, line: Timeline, route: Route, plain: Motion) -> Array:
    """(frames, joints, 3) turns that make a legless body follow the track of its head, which winds from side to side.

    A creature with fins swims instead: its head keeps straight, and the wave grows toward its tail.
    """
    creature, rest = footing.creature, footing.creature.skeleton.rest
    joints = [*creature.backbone[::-1], *(joint for tail in creature.chains_of("tail")[:1] for joint in tail.joints)]
    turns = np.zeros((*plain.local.shape[:2], 3))
    behind = np.r_[0, np.cumsum(rot.length(np.diff(rest[joints], axis=0)))]
    length, root = behind[-1], joints.index(0)
    if len(joints) < 3 or np.ptp(rest[joints, 2]) > np.ptp(rest[joints, 1]):
        return turns
    # Bones point away from the hips, so their middles lie ahead of the backbone's joints and behind the tail's.
    places = np.arange(len(joints))
    behind = np.interp(places + np.where(places > root, 0.5, -0.5), places, behind) / length
    travels = (np.diff(route.distances[line.keys]) > SHORTEST_WAY * length)[line.gaps]
    vigour = ease((line.rate(route.distances) / length - SLOWEST) / FULL_SPEED)[:, None]
    gone = route.distances[:, None] / length
    if creature.chains_of("fin"):
        wave = SWIM * (0.12 + behind**2) * np.sin(2 * np.pi * (gone / TAIL_BEAT - behind / SWIM_LENGTH))
    else:
        wound = gone * (1 + SLITHER**2 / 4)  # the winding track is about this much longer than the way gone
        wave = SLITHER * ease(0.3 + 4 * behind) * np.sin(2 * np.pi * (wound - behind) / SLITHER_LENGTH)
    track = np.interp((gone + 0.5 - behind) * length, route.distances, route.headings) - route.headings[:, None]
    yaws = vigour * (wave + track)
    parents = [joints.index(creature.skeleton.parent_index[joint]) for joint in joints]
    relative = yaws - yaws[:, parents] * (np.array(joints) > 0)
    # The keys' own curves give way to the wave.
    own = rot.heading(plain.local[:, joints])
    own[:, root] = rot.wrapped(own[:, root] - route.headings)
    away = line.freedom(KEY_REACH) * travels
    turns[:, joints, YAW] = away[:, None] * (relative - vigour * own)
    return turns


def wing_beats(footing: Footing, line: Timeline, plain: Motion, flying: Array) -> Array:
    """(frames, joints, 3) turns that flap spread wings, a whole number of times in each long gap that is `flying`."""
    turns, gaps = np.zeros((*plain.local.shape[:2], 3)), line.gaps
    beats = np.round(line.durations * BEATS)[gaps] * (line.times - line.key_times[gaps]) / line.durations[gaps]
    vigour = (flying & (line.durations > SHORTEST_FLIGHT))[gaps] * line.freedom(0.2)
    for wing in footing.creature.chains_of("wing"):
        spread = wing_spread(footing.creature, wing, plain) * (-1 if wing.side == "L" else 1)
        for place, joint in enumerate(wing.joints):
            size = FLAP * (0.8 / len(wing.joints) if place else 1)
            turns[:, joint, ROLL] = (
                size * vigour * spread * np.sin(2 * np.pi * (beats - FLAP_LAG * place / len(wing.joints)))
            )
    return turns


def wing_spread(creature: Creature, wing: Chain, motion: Motion) -> Array:
    """(frames,) from 0 for a wing that lies along the body to 1 for one that reaches out."""
    points = chain_points(creature, wing, motion)
    span = rot.length(np.diff(points, axis=1)).sum(axis=(1, 2))
    chord = rot.apply(rot.inverse(motion.rotations[:, wing.base]), points[:, -1] - points[:, 0])
    return ease((np.hypot(chord[:, 0], chord[:, 2]) / np.maximum(span, rot.TINY) - 0.45) / 0.25)
