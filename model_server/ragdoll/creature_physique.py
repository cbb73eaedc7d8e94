"""A creature's joints, from its structure alone. These are rules of thumb, and no species' measured ranges.

A joint's axes are its hinge, its bone, and the one across both.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..creatures.creature import Chain, Creature, Leg
from ..creatures.gait.leg_ik import hinges, sprawl
from ..motion import rotations as rot
from ..physics.rods import root_girth, span_of
from ..rigs.humanoid import LEFT
from .anatomy import Tissue
from .physique import STANDING, Physique


class Line(NamedTuple):
    """Bones that share a bend. Degrees, to either side of the rest pose."""

    whole: tuple[float, float, float]
    each: float  # the most that one joint takes
    tissue: Tissue


LINES = {
    "spine": Line((35, 30, 45), 25, Tissue(0.3, 0.5)),
    "neck": Line((75, 40, 80), 45, Tissue(0.12, 0.35, (0, 0, 25))),
    "head": Line((35, 25, 30), 35, Tissue(0.5, 0.7)),
    "tail": Line((190, 40, 190), 55, Tissue(0.06, 0.18)),
    "heavy tail": Line((70, 25, 110), 22, Tissue(0.2, 0.3)),
    "snake": Line((400, 100, 700), 45, Tissue(0.01, 0.05)),
    "wing": Line((130, 70, 170), 70, Tissue(0.1, 0.2)),
    "arm": Line((150, 60, 90), 65, Tissue(0.15, 0.3)),
    "fin": Line((50, 20, 50), 30, Tissue(1.0, 0.6)),
    "tentacle": Line((300, 60, 300), 60, Tissue(0.04, 0.12)),
}
# Degrees. Like a humanoid's knee, a leg's joints never lock, which lets them buckle.
STRAIGHTEST, TIGHTEST, PLAY = 16, 140, 4
GIRDLE, HIP, SPRAWLED_HIP, PAW, TOE = (14, 8, 8), (60, 20, 28), (60, 20, 40), (45, 10, 12), (25, 3, 3)
SLACK, CURLED = 35, 60  # how much further than at rest a limp leg folds: under the body, and sprawled
# No body is symmetric. Legs that give way to one side lay it on its flank, and not on its folded legs.
GIVING_WAY, LAGGING = 26, 6.0  # degrees; how much more the right legs are damped
HIP_TISSUE, KNEE_TISSUE, STIFF_TISSUE = Tissue((0.3, 0.5, 2.5), 0.3), Tissue(2.0, 0.45), Tissue(2.0, 0.9)
SPRINGY, CURLING = 5.0, 4.0  # the tone and the damping of a spider's legs
HEAVY = 0.5  # of the trunk's girth, for a tail such as a dinosaur's
NEIGHBOURS = 3  # joints this few bones apart overlap as they bend


class _Joint(NamedTuple):
    joint: int
    axes: Array
    bounds: Array  # (2, 3) degrees
    tissue: Tissue
    chain: int = 1
    standing: float = 0.0


def creature_physique(body: Creature) -> Physique:
    count = len(body.skeleton)
    held = _Joint(0, rot.IDENTITY, _either_way((1, 1, 1)), STIFF_TISSUE)  # stumps, and bones that a tool took in
    rows = dict.fromkeys(range(count), held)
    head = body.backbone[len(body.spine) + len(body.neck) :]
    lines = [("spine", body.spine[1:]), ("neck", body.neck), ("head", head)]
    found = [row for kind, joints in lines for row in _line(body, kind, joints, body.backbone)]
    for chain in body.chains:
        found += _line(body, _kind_of(body, chain), chain.joints, chain.joints)
    found += [row for leg in body.legs for row in _leg(body, leg)]
    rows |= {row.joint: row for row in found if row.joint not in body.stumps}
    _, axes, bounds, tissues, chains, standing = zip(*rows.values(), strict=True)
    least, most = np.radians(bounds).swapaxes(0, 1)[:, 1:]
    return Physique(
        least,
        most,
        relaxed=np.clip(np.radians([one.relaxed for one in tissues])[1:], least, most),
        tone=np.array([np.broadcast_to(one.tone, 3) for one in tissues])[1:],
        damping=np.array([one.damping for one in tissues])[1:],
        chains=np.array(chains),
        standing=np.array(standing),
        overlapping=_overlapping(body),
        axes=np.array(axes)[1:],
    )


def _kind_of(body: Creature, chain: Chain) -> str:
    if chain.kind == "tail" and not (body.legs or body.chains_of("fin")):
        return "snake"
    return "heavy tail" if chain.kind == "tail" and root_girth(body, chain) > HEAVY else chain.kind


def _line(body: Creature, kind: str, joints: Sequence[int], within: Sequence[int]) -> Iterator[_Joint]:
    whole, each, tissue = LINES[kind]
    for joint in joints:
        bone = span_of(body, within, within.index(joint))
        hinge = LEFT if abs(rot.unit(bone)[0]) < 0.7 else rot.cross(rot.UP, bone)
        shared = tissue._replace(relaxed=tuple(np.divide(tissue.relaxed, len(joints))))
        bounds = _either_way(np.minimum(np.divide(whole, len(joints)), each))
        yield _Joint(joint, rot.from_axes(hinge, bone), bounds, shared, len(joints), STANDING.get(kind, 0.0))


def _leg(body: Creature, leg: Leg) -> Iterator[_Joint]:
    skeleton, sprawled = body.skeleton, sprawl(body.skeleton, leg)
    bones, folds = rot.unit(skeleton.offsets[list(leg.joints[1:])]), hinges(skeleton, leg)
    share, slack = 2 / max(len(body.legs), 2), SLACK + sprawled * (CURLED - SLACK)
    hinge = folds[0] if len(folds) else leg.hinge
    axes = rot.from_axes(hinge, bones.sum(axis=0))
    # The hip turns against the knee, so that the paw is drawn in under it.
    aside = GIVING_WAY * (1 - sprawled) * float(axes[1, 2])
    hip = HIP_TISSUE._replace(relaxed=(-slack / 2, 0, aside))
    knee = KNEE_TISSUE._replace(relaxed=(slack, 0, 0))
    if sprawled > 0.5 and len(body.legs) > 4:  # an insect's or a spider's are springs, which curl up
        hip, knee = (tissue._replace(tone=SPRINGY, damping=CURLING) for tissue in (hip, knee))
    elif leg.side == "R":
        hip, knee = (tissue._replace(damping=LAGGING * tissue.damping) for tissue in (hip, knee))
    ranges = sprawled * np.subtract(SPRAWLED_HIP, HIP) + HIP
    yield _Joint(leg.upper, axes, _either_way(ranges), hip, 1, share * STANDING["thigh"])
    for joint, fold, above, below in zip(leg.joints[1:], folds, bones, bones[1:], strict=False):
        bend = np.degrees(np.arctan2(rot.cross(above, below) @ fold, above @ below))
        bounds = np.array([(STRAIGHTEST - bend, -PLAY, -PLAY), (max(TIGHTEST - bend, PLAY), PLAY, PLAY)])
        yield _Joint(joint, rot.from_axes(fold, below), bounds, knee, 1, share * STANDING["shin"])
    others = (leg.girdle, GIRDLE, "thigh"), (leg.end, PAW, "foot"), (leg.toe, TOE, "toe")
    for other, degrees, kind in others:
        if other is not None:
            yield _Joint(other, axes, _either_way(degrees), STIFF_TISSUE, 1, share * STANDING[kind])


def _either_way(degrees: Array | tuple[float, float, float]) -> Array:
    return np.outer((-1, 1), degrees)


def _overlapping(body: Creature) -> list[tuple[int, int]]:
    """The trunk with all that is set into it, and near neighbours anywhere."""
    roots = [joint for leg in body.legs for joint in (leg.girdle, leg.upper) if joint is not None]
    core = {*body.spine, *body.neck[:1], *roots, *(chain.joints[0] for chain in body.chains)}
    ancestry = body.skeleton.ancestry
    apart, in_line = np.abs(ancestry[:, None] - ancestry).sum(axis=2), (ancestry + ancestry.T) > 0
    is_near = (apart <= NEIGHBOURS) & in_line
    return [pair for pair in combinations(range(len(ancestry)), 2) if is_near[pair] or core.issuperset(pair)]
