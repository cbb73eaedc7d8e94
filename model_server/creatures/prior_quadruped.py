"""The shipped prior of four-legged poses, and how it fits skeletons with other numbers of bones.

It knows a pose by the turns of some slots. The turn of a spine, neck or tail is shared among that part's slots by
where along it each joint lies. A joint inside a leg goes by the way that it bends.
"""

from functools import cache, lru_cache

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..weights_file import WEIGHTS, opened_weights
from .creature import TELLING_BEND, Creature, Leg
from .prior import Mixture, PosePrior

MODEL = "quadruped"
RUNS = {"hips": 1, "spine": 2, "neck": 2, "head": 1, "tail": 3}
LEG_SLOTS = ("girdle", "top", "knee", "hock", "paw", "toe")  # a knee points forward, and a hock or elbow backward
LEGS = ("front.L", "front.R", "hind.L", "hind.R")
SLOTS = (
    *(f"{run}.{place}" for run, count in RUNS.items() for place in range(count)),
    *(f"{slot}.{leg}" for leg in LEGS for slot in LEG_SLOTS),
)


@lru_cache(maxsize=64)
def slot_shares(body: Creature) -> Array:
    """(slots, joints): how much of each joint's turn a slot takes. It is all zero for a slot that the body lacks."""
    shares, tails = np.zeros((len(SLOTS), len(body.skeleton))), body.chains_of("tail")
    runs = {"hips": (0,), "spine": body.spine[1:], "neck": body.neck, "tail": tails[0].joints if tails else ()}
    for run, joints in (runs | {"head": (body.head,) if "head" in body.skeleton.index else ()}).items():
        first, count = SLOTS.index(f"{run}.0"), RUNS[run]
        edges = np.linspace(0, count, len(joints) + 1)
        overlaps = np.minimum(edges[1:], np.arange(count)[:, None] + 1) - np.maximum(
            edges[:-1], np.arange(count)[:, None]
        )
        shares[first : first + count, list(joints)] = np.maximum(overlaps, 0) / np.diff(edges)
    for name, leg in zip(LEGS, body.legs, strict=True):
        for joint, slot in _leg_slots(body, leg).items():
            shares[SLOTS.index(f"{slot}.{name}"), joint] = 1
    return shares


def _leg_slots(body: Creature, leg: Leg) -> dict[int, str]:
    found = {leg.girdle: "girdle", leg.upper: "top", leg.end: "paw", leg.toe: "toe"}
    for above, joint, below in zip(leg.joints, leg.joints[1:], leg.joints[2:], strict=False):
        bend = rot.cross(*rot.unit(body.skeleton.offsets[[joint, below]]))[0]
        is_knee = (
            bend > 0 if abs(bend) > 2 * TELLING_BEND else leg.pair == 0 and (above != leg.upper or below == leg.end)
        )
        found[joint] = "knee" if is_knee else "hock"
    return {joint: slot for joint, slot in found.items() if joint is not None and joint not in body.stumps}


def to_slots(body: Creature) -> Array:
    """(3 slots, 3 joints), from a pose's turns."""
    return np.kron(slot_shares(body), rot.IDENTITY)


def fitted(body: Creature, mixture: Mixture, slack: float, temperature: float) -> PosePrior:
    """A mixture over the slots as one over this body's joints. Those in no slot, as a dragon's wings, stay loose."""
    shares = slot_shares(body)
    from_slots = np.kron(np.linalg.pinv(shares), rot.IDENTITY)
    own = Mixture(mixture.shares, mixture.means @ from_slots.T, from_slots @ mixture.factors)
    return PosePrior(own, np.where(shares.any(axis=0), slack, 1), temperature)


@lru_cache(maxsize=16)
def quadruped_prior(body: Creature) -> PosePrior | None:
    return fitted(body, *_shipped()) if body.is_quadruped else None


@cache
def _shipped() -> tuple[Mixture, float, float]:
    with opened_weights(WEIGHTS / f"{MODEL}.npz", MODEL) as (arrays, card):
        shares, means, factors = (arrays[name].astype(float) for name in ("shares", "means", "factors"))
        mixture = Mixture(shares / shares.sum(), means.reshape(len(shares), 3 * len(SLOTS)), factors)
        return mixture, float(card["recipe"]["slack"]), float(card["recipe"]["temperature"])
