"""Puts fingertips on targets by the change of angles that the prior finds most likely."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import lsq_linear

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from . import hand_anatomy as anatomy
from .hand import FLEX, SEGMENTS, Hand, joint_turns
from .hand_prior import HandPrior

# Distances are in lengths of the finger concerned.
TIP_WEIGHT = 400.0  # against one standard deviation of the prior
UNMOVED = 1e-4  # Blender keeps positions in single precision
FARTHEST = 3.0
ITERATIONS, SETTLED = 20, 1e-3  # radians
DAMPING = 0.5
BEND_SHARES = np.array([-0.6, 1.0, 0.6])  # how a finger's joints fold to draw its tip straight in
_TURNS_WITH = np.triu(np.ones((SEGMENTS, SEGMENTS)))


@dataclass(frozen=True)
class Chains:
    """Fingers that start from the origin and have length one."""

    bases: Array  # (fingers, 3, 3)
    bones: Array  # (fingers, SEGMENTS, 3) in each segment's axes

    def tips_and_slopes(self, angles: Array) -> tuple[Array, Array]:
        """(fingers, 3), and (fingers, SEGMENTS, angle, 3): how each angle moves its finger's tip."""
        turns, frames = joint_turns(angles), [self.bases]
        for segment in range(SEGMENTS):
            frames.append(frames[-1] @ turns[:, segment])
        stacked = np.stack(frames, axis=1)
        before, after = stacked[:, :-1], stacked[:, 1:]
        levers = _TURNS_WITH @ rot.apply(after, self.bones)
        flex = angles[..., FLEX, None]
        swing_axes = np.sin(flex) * before[..., 0] + np.cos(flex) * before[..., 2]
        axes = np.stack([before[..., 1], swing_axes, after[..., 0]], axis=2)
        return levers[:, 0], rot.cross(axes, levers[:, :, None])


def reach_tips(hand: Hand, pose: Motion, targets: dict[str, Array], prior: HandPrior) -> Motion:
    """One hand of a one-frame pose. `targets` maps finger names to world points."""
    chains, sizes = _chains(hand, pose)
    aimed = np.array([finger in targets for finger in hand.fingers])
    knuckles, tips = pose.positions[0, hand.joints[:, 0]], hand.tips(pose)[0]
    points = np.array([targets.get(finger, tip) for finger, tip in zip(hand.fingers, tips, strict=True)])
    goals = np.clip(points - knuckles, -1e9, 1e9) @ pose.rotations[0, hand.wrist] * hand.handedness / sizes
    goals *= FARTHEST / np.maximum(rot.length(goals), FARTHEST)
    start = hand.angles(pose)[0]
    if rot.length(goals - chains.tips_and_slopes(start)[0]).max() < UNMOVED:
        return pose
    wanted = np.zeros(anatomy.SHAPE, dtype=bool)
    wanted[hand.rows] = anatomy.FREE[hand.rows] & hand.present[..., None]
    # A pose that is past a limit already may stay there.
    limits = np.minimum(anatomy.LEAST[hand.rows], start), np.maximum(anatomy.MOST[hand.rows], start)
    return hand.posed(pose, _solve(chains, start, goals, aimed, wanted[hand.rows], limits, prior.whitening(wanted)))


def _chains(hand: Hand, pose: Motion) -> tuple[Chains, Array]:
    """The fingers in the wrist's axes, stretched as they are in `pose`, and their lengths (fingers, 1)."""
    offsets = pose.skeleton.offsets if pose.offsets is None else pose.offsets[0]
    bones = hand.lengths[..., None] * rot.IDENTITY[0]
    inner = rot.apply(rot.inverse(hand.frames[:, :-1]), offsets[hand.joints[:, 1:]] * hand.handedness)
    bones[:, :-1] = np.where(hand.present[:, 1:, None], inner, bones[:, :-1])
    sizes = rot.length(bones).sum(axis=1)
    return Chains(hand.parent_frames[:, 0], bones / sizes[:, None]), sizes


def _solve(
    chains: Chains, start: Array, goals: Array, aimed: Array, free: Array, limits: tuple[Array, Array], whitening: Array
) -> Array:
    """Gauss-Newton steps inside the limits."""
    angles = np.where(free, np.clip(_folded(chains, start, goals), *limits), start)
    least, most = limits[0][free], limits[1][free]
    finger_of = np.nonzero(free)[0]
    moves_tip = np.flatnonzero(aimed)[:, None, None] == finger_of
    for _ in range(ITERATIONS):
        tips, slopes = chains.tips_and_slopes(angles)
        misses, slopes, now = (goals - tips) * aimed[:, None], slopes[free], angles[free]
        # The curvature that Gauss-Newton leaves out grows with the miss. Without it, far targets make fingers shake.
        damping = np.sqrt(DAMPING * rot.length(misses)[finger_of] * rot.length(slopes))[:, 0]
        tip_rows = np.concatenate([(moves_tip * slopes.T).reshape(-1, len(now)), np.diag(damping)])
        step = lsq_linear(
            np.concatenate([whitening, TIP_WEIGHT * tip_rows]),
            np.concatenate([whitening @ (start[free] - now), TIP_WEIGHT * misses[aimed].ravel(), np.zeros(len(now))]),
            (least - now, most - now),
            method="bvls",
        ).x
        angles[free] += step
        if np.abs(step).max() < SETTLED:
            break
    return angles


def _folded(chains: Chains, start: Array, goals: Array) -> Array:
    """A first guess that is bent for a nearer goal, since no small turn draws a straight finger's tip inward."""
    present, wanted = (
        np.arccos(np.minimum(rot.length(points), 1)) for points in (chains.tips_and_slopes(start)[0], goals)
    )
    angles = start.copy()
    angles[..., FLEX] += 1.4 * (wanted - present) * BEND_SHARES
    return angles
