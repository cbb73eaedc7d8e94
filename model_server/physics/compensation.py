"""What the arms and the spine do to help: they counter a loss of balance, and a spin that a pin forbids.

Their swing is one rotation vector for each frame, in the world. Free arms take all of it and the spine a share.
It is solved for by what it does to the centre of mass and the angular momentum.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from . import forces
from .banded import BEND, VALUE, Terms, minimise
from .mass import MassModel, weighted
from .problems import BALANCE_MARGIN, Demands, toppling
from .shot import EASE, PINNED, PINNED_FLIGHT, Shot, small_and_smooth
from .spin import kept_momentum, spin_weights, torque_terms

SPINE = -0.15, 0.3  # its share of the swing on the ground, where it carries weight the arms' way, and in the air
WIDEST = 0.7  # radians
# Weights of residuals, against 1 for a radian of swing.
BALANCE_WEIGHT, SPIN_WEIGHT, SMOOTHNESS = 3.5, 25.0, 1.5
FREEING, SETTLING = 0.3, 0.4  # seconds that a hand needs after a hold, and the body after a flight
CLASPED = 0.2  # leg lengths between hands that hold each other, or one thing
BESIDE = 0.15  # an arm swings toward the body until this much of it points outward
# Shares of an added bow or lean that the spine adds, and that the head and the arms undo.
CURL, LEVEL_HEAD, HANGING_ARMS, REACHING_ARMS = 0.45, 0.6, 0.4, 2.2


@dataclass(frozen=True, eq=False)
class Swing:
    arms: Array  # (frames, 3)
    spine: Array  # (frames, 3)
    freedom: Array  # (frames, arms) from 0 for one that must stay as keyed to 1

    def times(self, share: float) -> "Swing":
        return replace(self, arms=self.arms * share, spine=self.spine * share)


@dataclass(frozen=True, eq=False)
class _Levers:
    """What a swing does, as matrices (frames, 3, 3) over its rotation vector."""

    shot: Shot
    motion: Motion
    freedom: Array
    spine: float

    @cached_property
    def effects(self) -> tuple[Array, Array]:
        """On the centre of mass while the hips stay, and on the angular momentum for each radian a second."""
        mass, motion, body = self.shot.mass, self.motion, self.shot.body
        shares, places = mass.shares(motion), mass.places(motion)
        own = mass.own_inertias(motion, motion.rotations[:, mass.joints])
        arms = places - weighted(shares, places)[:, None]
        gains = dict(zip((arm.upper for arm in body.arms), self.freedom.T, strict=True))
        spine = _spine(self.shot)
        gains |= {joint: self.spine * self.freedom.min(axis=1) / len(spine) for joint in spine}
        levers, turning = np.zeros_like(places), np.zeros_like(shares)
        for joint, gain in gains.items():
            moved = gain[:, None] * body.skeleton.ancestry[mass.joints, joint]
            levers += moved[..., None] * (places - motion.positions[:, joint, None])
            turning += moved
        levers *= shares[..., None]
        # r x (b x l) = (r . l) b - l (r . b)
        swept = rot.dot(arms, levers).sum(axis=1)[..., None] * rot.IDENTITY - rot.inverse(levers) @ arms
        return -rot.skew(levers.sum(axis=1)), swept + (turning[..., None, None] * own).sum(axis=1)

    def swing(self, wanted: Array) -> Swing:
        size = np.maximum(rot.length(wanted), rot.TINY)
        arms = wanted * WIDEST * np.tanh(size / WIDEST) / size * self.shot.style.compensation
        return Swing(arms, self.spine * self.freedom.min(axis=1, keepdims=True) * arms, self.freedom)


def balancing_swing(shot: Shot) -> Swing:
    """The swing that takes its share of the keyed motion's imbalance. Moving the whole body mends the rest."""
    levers = _Levers(shot, shot.motion, _freedom(shot), SPINE[0])
    still = levers.swing(np.zeros_like(shot.centre))
    if not (shot.style.compensation and shot.style.balance):
        return still
    demands, leg = Demands(shot), shot.body.leg_length
    # A runner's arms have their own work, and around a flight the keyed forces say little.
    speed = forces.speed_of(shot)[:, 0]
    calm = np.interp(speed, (forces.RUNNING / 3, forces.RUNNING), (1, 0)) * shot.away_from(shot.flying, SETTLING)
    weights = BALANCE_WEIGHT * shot.style.balance * calm * shot.unaided * shot.away_from(shot.pinned, SETTLING)
    if not (weights * toppling(demands)).any():
        return still
    (carried, swept), directions = levers.effects, demands.outline[0]
    tipping = directions @ rot.skew(rot.UP) @ swept * shot.pace**2 / leg**2 / forces.weight_of(shot)
    excess = demands.leaning() - BALANCE_MARGIN
    limits = Terms.of(VALUE, directions @ carried / leg, excess) + Terms.of(BEND, tipping, np.zeros_like(excess))
    wanted = minimise(_keep_still(shot, ~shot.pinned), [limits.times(weights)])
    # Arms that answered every jolt would twitch.
    wanted = gaussian_filter1d(wanted, EASE * shot.motion.fps, axis=0, mode="nearest")
    return levers.swing(wanted * shot.away_from(shot.pinned, SETTLING)[:, None])


def windmilled(shot: Shot, posed: Motion) -> Motion:
    """`posed`, with the arms and the spine taking up the momentum that pins in the air keep the trunk from."""
    weights = spin_weights(shot) * (shot.flight_weights == PINNED_FLIGHT)
    if not (shot.style.compensation and weights.any()):
        return posed
    levers = _Levers(shot, posed, _freedom(shot), SPINE[1])
    swept = levers.effects[1]
    torque = torque_terms(shot, shot.mass.spin(posed)[0] - kept_momentum(shot), (swept[1:] + swept[:-1]) / 2)
    free = (weights > 0) & ~shot.pinned
    swing = levers.swing(minimise([torque.times(SPIN_WEIGHT * weights), *_keep_still(shot, free)]))
    swung = _swung(shot, posed, swing.spine, swing.arms, swing.freedom, 0 * swing.spine)
    return _recentred(shot.mass, swung, posed)


def steadied_upper_body(shot: Shot, swing: Swing, bows: Array, leans: Array) -> Motion:
    """The original with `swing`, and ready for the whole of it to be turned by `bows` and `leans` (frames, 3).

    A crouch then rounds the back and brings the arms forward as a counterweight, and the eyes stay on their mark.
    """
    share = shot.style.compensation
    curl = share * CURL * bows * swing.freedom.min(axis=1, keepdims=True)
    arms = swing.arms - share * (REACHING_ARMS * bows + HANGING_ARMS * leans)
    head = -LEVEL_HEAD * (share * (bows + leans) + curl + swing.spine)
    return _swung(shot, shot.motion, swing.spine + curl, arms, swing.freedom, head)


def _swung(shot: Shot, motion: Motion, spine: Array, arms: Array, freedom: Array, head: Array) -> Motion:
    """`motion` with those parts turned further by rotation vectors (frames, 3) in its world."""
    if not (spine.any() or arms.any() or head.any()):
        return motion
    body, local, world = shot.body, motion.local.copy(), motion.rotations
    neck = [joint for joint, name in enumerate(body.skeleton.names) if name.startswith(("neck", "head"))]
    turns = {}
    for joints, turn in ((_spine(shot), spine), (neck, head)):
        turns |= dict.fromkeys(joints, rot.exp(turn / max(len(joints), 1)))
    for arm, free, side in zip(body.arms, freedom.T, (1, -1), strict=True):
        turn, outward = rot.exp(arms * free[:, None]), side * world[:, body.skeleton.parents[arm.upper], :, 0]
        before = rot.unit(motion.positions[:, arm.end] - motion.positions[:, arm.upper])
        after = rot.apply(turn, before)
        into_body = np.maximum(np.minimum(rot.dot(before, outward), BESIDE) - rot.dot(after, outward), 0)
        turns[arm.upper] = rot.between(after, after + into_body * outward) @ turn
    for joint, turn in turns.items():
        parent = world[:, body.skeleton.parents[joint]]
        local[:, joint] = rot.inverse(parent) @ turn @ parent @ local[:, joint]
    return replace(motion, local=local)


def _recentred(mass: MassModel, motion: Motion, like: Motion) -> Motion:
    return replace(motion, root=motion.root + mass.centre(like) - mass.centre(motion))


def _spine(shot: Shot) -> list[int]:
    return [joint for joint, name in enumerate(shot.body.skeleton.names) if name.startswith(("spine", "chest"))]


def _freedom(shot: Shot) -> Array:
    """(frames, arms) zero for one that bears weight, holds on, carries a prop or meets the other hand."""
    hands = [arm.end for arm in shot.body.arms]
    apart = rot.length(np.diff(shot.motion.positions[:, hands], axis=1))[:, 0]
    busy = shot.supports.fixed[:, 2:] | (apart < CLASPED * shot.body.leg_length) | shot.supports.resting[:, None]
    counted = shot.mass.shares(shot.motion) > 0
    busy |= np.stack([counted[:, shot.mass.joints == hand].sum(axis=1) > 1 for hand in hands], axis=1)
    return np.stack([shot.away_from(frames, FREEING) for frames in busy.T], axis=1)


def _keep_still(shot: Shot, free: Array) -> list[Terms]:
    """Terms that keep a swing small and smooth, and nothing outside the `free` frames."""
    return small_and_smooth(shot, np.zeros_like(shot.centre), np.where(free, 1.0, PINNED), SMOOTHNESS)
