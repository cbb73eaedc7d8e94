"""A hand's fingers as angles that mean the same on every rig, whatever pose they were modelled in.

A right hand is seen in a mirror, so all hands are left hands here. In a segment's own axes, X runs along it,
Y is its hinge and Z points out of its back. Zero angles make a straight finger in the plane of the palm.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..rigs import roles
from ..rigs.humanoid import Humanoid

SEGMENTS = 3
# Each joint flexes toward the palm, then swings toward the little finger, then twists along its bone.
FLEX, SWING, TWIST = range(3)
TURN_AXES = rot.IDENTITY[[1, 2, 0]]
# A relaxed thumb in the palm's axes: its direction and its hinge. The trained prior depends on these.
THUMB_AXES = rot.from_axes(np.array([0.7, -0.55, -0.45]), np.array([0.55, 0.0, 0.85]))
# No joint marks a fingertip. By the finger's number of segments, the last is this long against the bone before it.
LAST_LENGTH = {1: 0.8, 2: 1.0, 3: 0.9}
LAST_BEND = 2 / 3  # of the joint before it, in a finger's rest pose
# A finger that rests bent starts to show where its hinge is, and then leaves no doubt.
TELLING_BENDS = np.radians([4, 12])
MOST_HINGE_ROLL = np.radians([35, 25])  # from the palm's; a bend in another plane is a crooked finger


@dataclass(frozen=True, eq=False)
class Hand:
    """Arrays start with (fingers, SEGMENTS). Segments that the rig lacks are straight and have no length."""

    wrist: int
    handedness: Array  # (3,) multiplies a vector to make it the left hand's, or back
    fingers: tuple[str, ...]
    joints: Array  # the wrist stands in for missing segments
    palm: Array  # (3, 3) its axes in the wrist's
    frames: Array  # (..., 3, 3) each segment's axes at rest, in the wrist's
    lengths: Array

    @cached_property
    def present(self) -> Array:
        return self.joints != self.wrist

    @cached_property
    def rows(self) -> Array:
        """Each finger's place in tables that list all five."""
        return np.array([roles.FINGERS.index(finger) for finger in self.fingers])

    @cached_property
    def parent_frames(self) -> Array:
        """(..., 3, 3) the axes that each joint's angles start from, at rest."""
        bases = np.array([_base(self.palm, finger) for finger in self.fingers])
        return np.concatenate([bases[:, None], self.frames[:, :-1]], axis=1)

    def angles(self, pose: Motion) -> Array:
        """(frames, fingers, SEGMENTS, 3) in radians."""
        turns = rot.inverse(self.parent_frames) @ self.as_left(pose.local[:, self.joints]) @ self.frames
        flex = np.arctan2(-turns[..., 2, 0], turns[..., 0, 0])
        swing = np.arcsin(np.clip(turns[..., 1, 0], -1, 1))
        twist = np.arctan2(-turns[..., 1, 2], turns[..., 1, 1])
        return np.stack([flex, swing, twist], axis=-1) * self.present[..., None]

    def posed(self, pose: Motion, angles: Array) -> Motion:
        """`pose` with these angles. Joints whose angles are the same already keep their exact rotations."""
        changed = (angles != self.angles(pose)).any(axis=(0, -1)) & self.present
        turns = self.as_left(self.parent_frames @ joint_turns(angles) @ rot.inverse(self.frames))
        local = pose.local.copy()
        local[:, self.joints[changed]] = turns[..., changed, :, :]
        return replace(pose, local=local)

    def tips(self, pose: Motion) -> Array:
        """(frames, fingers, 3) in the world."""
        last = np.arange(len(self.fingers)), self.present.sum(axis=1) - 1
        ends = self.frames[last][..., 0] * self.lengths[last][:, None] * self.handedness
        return pose.positions[:, self.joints[last]] + rot.apply(pose.rotations[:, self.joints[last]], ends)

    def as_left(self, rotations: Array) -> Array:
        """Rotations as the left hand's, or back."""
        return rotations * self.handedness * self.handedness[:, None]


def joint_turns(angles: Array) -> Array:
    """(..., 3, 3) from flex, swing and twist."""
    turns = rot.exp(angles[..., None] * TURN_AXES)
    return turns[..., FLEX, :, :] @ turns[..., SWING, :, :] @ turns[..., TWIST, :, :]


@lru_cache(maxsize=32)
def hands_of(body: Humanoid) -> dict[str, Hand]:
    """The hands that have fingers, by side."""
    index, hands = body.skeleton.index, {}
    for side in roles.SIDES:
        chains = {name: [index[role] for role in roles.finger(name, side) if role in index] for name in roles.FINGERS}
        if chains := {name: chain for name, chain in chains.items() if chain}:
            hands[side] = _measure(body, side, chains)
    return hands


def hand_of(body: Humanoid, side: str) -> Hand:
    if side not in roles.SIDES:
        raise PoiseError(f'The side is {side!r}. Give "L" or "R".')
    if side not in hands_of(body):
        raise PoiseError(f"hand.{side} has no fingers. If the rig has finger bones, assign them in the Rig panel.")
    return hands_of(body)[side]


def _measure(body: Humanoid, side: str, chains: dict[str, list[int]]) -> Hand:
    wrist, handedness = body.skeleton.index[f"hand.{side}"], np.array([1.0 if side == "L" else -1.0, 1.0, 1.0])
    bones = {name: body.skeleton.offsets[chain] * handedness for name, chain in chains.items()}
    palm = _palm_axes([offsets for name, offsets in bones.items() if name != "thumb"])
    joints, lengths = np.full((len(chains), SEGMENTS), wrist), np.zeros((len(chains), SEGMENTS))
    for row, (name, chain) in enumerate(chains.items()):
        known = rot.length(bones[name])[:, 0]
        last = max(LAST_LENGTH[len(chain)] * known[-1], 0.01 * body.leg_length)
        joints[row, : len(chain)], lengths[row, : len(chain)] = chain, [*known[1:], last]
    frames = np.array([_segment_axes(name, _base(palm, name), offsets[1:]) for name, offsets in bones.items()])
    return Hand(wrist, handedness, tuple(chains), joints, palm, frames, lengths)


def _base(palm: Array, finger: str) -> Array:
    return palm @ THUMB_AXES if finger == "thumb" else palm


def _palm_axes(fingers: list[Array]) -> Array:
    """From each finger's offsets, index first. Where they do not tell, the palm faces down as in a T-pose."""
    if not fingers:
        return rot.IDENTITY
    outward = rot.unit(sum(offsets[0] for offsets in fingers) + rot.TINY * rot.IDENTITY[0])
    directions = [rot.unit(offsets) for offsets in fingers]
    knuckle_line = (fingers[-1][0] - fingers[0][0]) / max(np.linalg.norm(fingers[0][0]), rot.TINY)
    # Knuckles lie on an arch, so the way that resting fingers bend is the better witness.
    bends = sum((rot.cross(bones[1], bones[2]) for bones in directions if len(bones) == SEGMENTS), np.zeros(3))
    across = knuckle_line + 0.01 * rot.IDENTITY[1]
    across = across + bends * (bends @ across > 0)
    back = rot.from_axes(outward, across)[:, 2]
    # A wrist joint is seldom in line with the middle of the hand, but the fingers fan out about it.
    fan = sum((bones[1] * np.sign(bones[1] @ outward) for bones in directions if len(bones) > 1), 0.5 * outward)
    return rot.from_axes(back, fan)[:, [1, 2, 0]]


def _segment_axes(finger: str, base: Array, bones: Array) -> Array:
    """(SEGMENTS, 3, 3) from the bones between a finger's joints, which are one fewer than its segments."""
    frames, bend = [base], 0.0
    for bone in bones:
        x, y, z = rot.unit(bone) @ frames[-1]
        bend = np.arctan2(-z, x)
        frames.append(frames[-1] @ joint_turns(np.array([bend, np.arcsin(np.clip(y, -1, 1)), 0.0])))
    if finger == "thumb" or len(bones) < 2:
        return np.array([*frames[1:], *[frames[-1]] * (SEGMENTS - len(bones))])
    shown = rot.unit(rot.cross(*bones))
    trust = np.interp(bend, TELLING_BENDS, [0, 1]) * np.interp(shown @ frames[1][:, 1], np.cos(MOST_HINGE_ROLL), [0, 1])
    first, second = (rot.from_axes(axes[:, 0], axes[:, 1] + trust * (shown - axes[:, 1])) for axes in frames[1:])
    return np.array([first, second, second @ rot.exp(LAST_BEND * bend * TURN_AXES[FLEX])])
