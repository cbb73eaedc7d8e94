"""A creature's flesh as round rods along its bones, guessed from its proportions. These are rules of thumb."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..creatures.creature import Chain, Creature
from ..creatures.gait.leg_ik import sprawl
from ..motion import rotations as rot

# The trunk's radius: as a share of its length, but between these leg lengths; and in sizes without legs.
STOUTNESS, TRUNK, SNAKE, FISH = 0.27, (0.2, 0.42), 0.025, 0.1
# In radii of the trunk. A pair is a limb's radius at its root and at its tip.
NECK, HEAD, SHORTEST_HEAD = 0.6, 0.62, 1.0
LEG, SPRAWLED_LEG, TIP = (0.5, 0.13), (0.22, 0.1), 0.1
FORELEG = 0.8  # of a hind leg's girth
ROOTS = {"wing": 0.25, "arm": 0.25, "fin": 0.15, "tentacle": 0.25}
# A tail as long as a leg is a dog's, and one of twice that a dinosaur's: leg lengths, and the radius at its root.
TAIL_LENGTHS, TAIL_ROOTS = (0.9, 1.6), (0.2, 0.75)
HANGING = 0.6  # the share of the way from the backbone down to the legs' tops at which the trunk's middle lies


class Rod(NamedTuple):
    """From its joint, in that joint's axes."""

    joint: int
    start: Array
    end: Array
    radius: float


@lru_cache(maxsize=32)
def rods_of(body: Creature) -> tuple[Rod, ...]:
    """One for each joint that is the body's own and carries flesh, in their order."""
    radius = trunk_radius(body)
    rods = [*_backbone(body, radius)]
    for leg in body.legs:
        girths = sprawl(body.skeleton, leg) * np.subtract(SPRAWLED_LEG, LEG) + LEG
        girths = girths * (FORELEG if body.is_quadruped and leg.pair == 0 else 1)
        joints = [joint for joint in (*leg.joints, leg.toe) if joint is not None and joint not in body.stumps]
        rods += _tapered(body, joints, radius * girths)
    for chain in body.chains:
        rods += _tapered(body, chain.joints, radius * np.array([root_girth(body, chain), TIP]))
    return tuple(sorted(rods, key=lambda rod: rod.joint))


def trunk_radius(body: Creature) -> float:
    if not body.legs:
        return (FISH if body.chains_of("fin") else SNAKE) * body.size
    points = body.skeleton.rest[[*body.backbone[: len(body.spine) + 1], *(leg.upper for leg in body.legs)]]
    length = float(np.linalg.norm(np.ptp(points[:, 1:], axis=0)))
    return float(np.clip(STOUTNESS * length, *np.multiply(TRUNK, body.leg_length)))


def span_of(body: Creature, line: Sequence[int], place: int) -> Array:
    """(3,) from a joint of a `line` to the next one, or to where its bone ends."""
    skeleton, joint = body.skeleton, line[place]
    if place + 1 < len(line):
        return skeleton.offsets[line[place + 1]]
    if joint in body.tips:
        return body.tips[joint]
    stumps = [stump for stump in body.stumps if skeleton.parents[stump] == joint]
    return skeleton.offsets[stumps[0]] if stumps else skeleton.offsets[joint] / 2 * bool(joint)


def _backbone(body: Creature, radius: float) -> Iterator[Rod]:
    rest, line = body.skeleton.rest, body.backbone
    drop = np.zeros(3)
    if body.legs:
        above = np.mean([rest[leg.base, 2] - rest[leg.upper, 2] for leg in body.legs])
        drop = -np.clip(HANGING * above, 0, radius) * rot.UP
    for place, joint in enumerate(line):
        span = span_of(body, line, place)
        if joint in body.spine:
            yield Rod(joint, drop, drop + span, radius)
        elif joint in body.neck:
            yield Rod(joint, np.zeros(3), span, radius * (NECK if body.legs else 1))
        else:
            longest = max(float(np.linalg.norm(span)), SHORTEST_HEAD * radius)
            yield Rod(joint, np.zeros(3), rot.unit(span) * longest, radius * (HEAD if body.legs else 0.8))


def root_girth(body: Creature, chain: Chain) -> float:
    """In radii of the trunk."""
    if chain.kind != "tail":
        return ROOTS[chain.kind]
    if not body.legs:
        return 1.0
    length = rot.length(np.array([span_of(body, chain.joints, place) for place in range(len(chain.joints))])).sum()
    return float(np.interp(length / body.leg_length, TAIL_LENGTHS, TAIL_ROOTS))


def _tapered(body: Creature, line: Sequence[int], girths: Array) -> Iterator[Rod]:
    spans = np.array([span_of(body, line, place) for place in range(len(line))])
    lengths = rot.length(spans)[:, 0]
    middles = (np.cumsum(lengths) - lengths / 2) / max(lengths.sum(), rot.TINY)
    for joint, span, radius in zip(line, spans, np.interp(middles, (0, 1), girths).tolist(), strict=True):
        yield Rod(joint, np.zeros(3), span, radius)
