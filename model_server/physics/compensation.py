"""What the arms and the spine do to help: they counter a loss of balance, and go along with a crouch or a lean.

Their swing is one rotation vector for each frame, in the world. Free arms take all of it and the spine a share.
It is solved for by what it does to the centre of mass and to the torque on the body. A creature swings its tails.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from ..creatures.creature import Creature
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from . import forces
from .banded import BEND, VALUE, Terms, minimise
from .mass import weighted
from .problems import Demands, toppling
from .shot import EASE, PINNED, Shot, small_and_smooth

SPINE = -0.15  # its share of the swing: it stands above its joints, and arms hang below theirs
WIDEST = 0.7  # radians
STEADY = 0.1  # leg lengths by which the pressure may be outside the support before the arms answer
BALANCE_WEIGHT, SMOOTHNESS = 7.0, 1.5  # of residuals, against 1 for a radian of swing
FREEING, SETTLING = 0.3, 0.4  # seconds that a hand needs after a hold, and the body after a flight
CLASPED = 0.2  # leg lengths between hands that hold each other, or one thing
DRAGGING = 0.4  # leg lengths above the ground, under which a tail has no room to swing
BESIDE = 0.15  # an arm swings toward the body until this much of it points outward
# Shares of an added bow or lean that the spine adds, and that the head and the arms undo.
CURL, LEVEL_HEAD, HANGING_ARMS, REACHING_ARMS = 0.45, 0.6, 0.4, 2.2


@dataclass(frozen=True, eq=False)
class Swing:
    turns: Array  # (frames, 3)
    freedom: Array  # (frames, arms or tails) from 0 for one that must stay as keyed to 1

    def times(self, share: float) -> "Swing":
        return replace(self, turns=self.turns * share)


def balancing_swing(shot: Shot) -> Swing:
    """The swing that takes its share of the keyed motion's imbalance. Moving the whole body mends the rest."""
    still = Swing(np.zeros_like(shot.centre), _freedom(shot))
    if not (shot.style.compensation and shot.style.balance and still.freedom.size):
        return still
    demands, leg, unpinned = Demands(shot), shot.body.leg_length, shot.away_from(shot.pinned, SETTLING)
    # A runner's arms have their own work, and around a flight the keyed forces say little.
    slow = np.interp(forces.speed_of(shot)[:, 0], (forces.STROLLING, forces.RUNNING), (1, 0))
    weights = (
        BALANCE_WEIGHT * shot.style.balance * slow * shot.away_from(shot.flying, SETTLING) * shot.unaided * unpinned
    )
    # Arms that answered every jolt would twitch.
    excess = _evened(shot, demands.leaning()) - STEADY
    if not (weights * toppling(demands) * (excess.max(axis=1) > 0)).any():
        return still
    (carried, swept), directions = _effects(shot, still.freedom), demands.outline[0]
    tipping = directions @ rot.skew(rot.UP) @ swept * shot.pace**2 / leg**2 / forces.weight_of(shot)
    limits = Terms.of(VALUE, directions @ carried / leg, excess) + Terms.of(BEND, tipping, np.zeros_like(excess))
    wishes = small_and_smooth(shot, still.turns, np.where(shot.pinned, PINNED, 1.0), SMOOTHNESS)
    turns = _evened(shot, minimise(wishes, [limits.times(weights)]))
    size = np.maximum(rot.length(turns), rot.TINY) / WIDEST
    return replace(still, turns=turns * np.tanh(size) / size * shot.style.compensation * unpinned[:, None])


def _evened(shot: Shot, values: Array) -> Array:
    return gaussian_filter1d(values, EASE * shot.motion.fps, axis=0, mode="nearest")


def _gains(shot: Shot, freedom: Array) -> dict[int, Array]:
    """For each joint that swings, its share (frames,) of the swing."""
    if isinstance(shot.body, Creature):
        tails = zip(shot.body.chains_of("tail"), freedom.T, strict=True)
        return {joint: free / len(tail.joints) for tail, free in tails for joint in tail.joints}
    gains, spine = dict(zip((arm.upper for arm in shot.body.arms), freedom.T, strict=True)), _spine(shot)
    return gains | {joint: SPINE * freedom.min(axis=1) / len(spine) for joint in spine}


def _effects(shot: Shot, freedom: Array) -> tuple[Array, Array]:
    """Matrices (frames, 3, 3) from a swing to the centre's shift over the hips, and from its rate to the momentum."""
    mass, motion, body = shot.mass, shot.motion, shot.body
    shares, places = mass.shares(motion), mass.places(motion)
    levers, turning = np.zeros_like(places), np.zeros(shares.shape)
    for joint, gain in _gains(shot, freedom).items():
        moved = gain[:, None] * body.skeleton.ancestry[mass.joints, joint]
        levers += (moved * shares)[..., None] * (places - motion.positions[:, joint, None])
        turning += moved
    arms, own = places - weighted(shares, places)[:, None], mass.own_inertias(motion, motion.rotations[:, mass.joints])
    # r x (b x l) = (r . l) b - l (r . b)
    swept = rot.dot(arms, levers).sum(axis=1)[..., None] * rot.IDENTITY - rot.inverse(levers) @ arms
    return -rot.skew(levers.sum(axis=1)), swept + (turning[..., None, None] * own).sum(axis=1)


def steadied_upper_body(shot: Shot, swing: Swing, bows: Array, leans: Array) -> Motion:
    """The original with `swing`, and ready for the whole of it to be turned by `bows` and `leans` (frames, 3).

    A crouch then rounds the back and brings the arms forward as a counterweight, and the eyes stay on their mark.
    """
    share = shot.style.compensation
    if isinstance(shot.body, Creature):
        turns = {joint: rot.exp(swing.turns * gain[:, None]) for joint, gain in _gains(shot, swing.freedom).items()}
        neck = shot.body.backbone[len(shot.body.spine) :]
        return _turned(shot.motion, turns | {joint: rot.exp(-LEVEL_HEAD * share * leans / len(neck)) for joint in neck})
    spine = (SPINE * swing.turns + share * CURL * bows) * swing.freedom.min(axis=1, keepdims=True)
    arms = swing.turns - share * (REACHING_ARMS * bows + HANGING_ARMS * leans)
    return _swung(shot, shot.body, spine, arms, swing.freedom, -LEVEL_HEAD * (share * (bows + leans) + spine))


def _swung(shot: Shot, body: Humanoid, spine: Array, arms: Array, freedom: Array, head: Array) -> Motion:
    """The original with those parts turned further by rotation vectors (frames, 3) in its world."""
    motion = shot.motion
    if not (spine.any() or arms.any() or head.any()):
        return motion
    world = motion.rotations
    neck = [joint for joint, name in enumerate(body.skeleton.names) if name.startswith(("neck", "head"))]
    turns: dict[int, Array] = {}
    for joints, turn in ((_spine(shot), spine), (neck, head)):
        turns |= dict.fromkeys(joints, rot.exp(turn / max(len(joints), 1)))
    for arm, free, side in zip(body.arms, freedom.T, (1, -1), strict=True):
        turn, outward = rot.exp(arms * free[:, None]), side * world[:, body.skeleton.parents[arm.upper], :, 0]
        before = rot.unit(motion.positions[:, arm.end] - motion.positions[:, arm.upper])
        after = rot.apply(turn, before)
        into_body = np.maximum(np.minimum(rot.dot(before, outward), BESIDE) - rot.dot(after, outward), 0)
        turns[arm.upper] = rot.between(after, after + into_body * outward) @ turn
    return _turned(motion, turns)


def _turned(motion: Motion, turns: dict[int, Array]) -> Motion:
    local = motion.local.copy()
    for joint, turn in turns.items():
        parent = motion.rotations[:, motion.skeleton.parents[joint]]
        local[:, joint] = rot.inverse(parent) @ turn @ parent @ local[:, joint]
    return replace(motion, local=local)


def _spine(shot: Shot) -> list[int]:
    return [joint for joint, name in enumerate(shot.body.skeleton.names) if name.startswith(("spine", "chest"))]


def _freedom(shot: Shot) -> Array:
    """(frames, arms) zero for one that bears weight, holds on, carries a prop or meets the other hand.

    For a creature's tails, zero for one that is near the ground.
    """
    if isinstance(shot.body, Creature):
        heights = shot.motion.positions[..., 2] - shot.supports.ground[:, None]
        lows = [heights[:, tail.joints].min(axis=1) for tail in shot.body.chains_of("tail")]
        frees = [shot.away_from(low < DRAGGING * shot.body.leg_length, FREEING) for low in lows]
        return np.reshape(frees, (len(lows), len(heights))).T
    hands = [arm.end for arm in shot.body.arms]
    apart = rot.length(np.diff(shot.motion.positions[:, hands], axis=1))[:, 0]
    busy = shot.supports.fixed[:, 2:] | (apart < CLASPED * shot.body.leg_length) | shot.supports.resting[:, None]
    counted = shot.mass.shares(shot.motion) > 0
    busy |= np.stack([counted[:, shot.mass.joints == hand].sum(axis=1) > 1 for hand in hands], axis=1)
    return np.stack([shot.away_from(frames, FREEING) for frames in busy.T], axis=1)
