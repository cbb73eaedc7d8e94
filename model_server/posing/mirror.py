"""Flips a pose left for right, or copies one side of it onto the other."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..creatures.creature import Body
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..rigs import roles
from ..rigs.humanoid import Humanoid
from .finite import require_finite
from .hand import hands_of

ACROSS = np.array([-1.0, 1.0, 1.0])
ON_ITS_SIDE = np.sin(np.radians(50))


def mirror_pose(body: Body, pose: Motion, *, side: str | None = None) -> Motion:
    """The mirror image of `pose`, in place; or with `side`, that side's limbs and fingers copied onto the other.

    A joint that only one side has keeps its own rotation.
    """
    if side is not None and side not in roles.SIDES:
        raise PoiseError(f'The side is {side!r}. Give "L" or "R" to copy that side, or None to flip the whole pose.')
    require_finite(pose)
    flipped = _with_fingers_swapped(body, _with_sides_swapped(body, pose), pose)
    if side is None:
        return _placed(body, flipped, pose)
    kept = np.array([not roles.mirrored(name).endswith(f".{side}") for name in body.skeleton.names])
    offsets = None if pose.offsets is None else np.where(kept[:, None], pose.offsets, np.asarray(flipped.offsets))
    return replace(pose, local=np.where(kept[:, None, None], pose.local, flipped.local), offsets=offsets)


def _with_sides_swapped(body: Body, pose: Motion) -> Motion:
    """Rotations count from a T-pose, which is symmetric even where the rig's own rest pose is not."""
    skeleton = body.skeleton
    partners = [skeleton.index.get(roles.mirrored(name), joint) for joint, name in enumerate(skeleton.names)]
    world = pose.rotations[:, partners] * ACROSS * ACROSS[:, None]
    offsets = (
        None if pose.offsets is None else skeleton.offsets + (pose.offsets - skeleton.offsets)[:, partners] * ACROSS
    )
    for joint, name in enumerate(skeleton.names):
        if roles.mirrored(name) not in skeleton.index:
            world[:, joint] = world[:, skeleton.parents[joint]] @ pose.local[:, joint]
            if offsets is not None and pose.offsets is not None:
                offsets[:, joint] = pose.offsets[:, joint]
    return replace(pose.with_rotations(world), offsets=offsets)


def _with_fingers_swapped(body: Body, flipped: Motion, pose: Motion) -> Motion:
    """Fingers are not straightened in the T-pose, so they trade angles instead."""
    hands = list(hands_of(body).values()) if isinstance(body, Humanoid) else []
    if len(hands) < 2:
        return flipped
    for hand, other in (hands, hands[::-1]):
        _, rows, other_rows = np.intersect1d(hand.rows, other.rows, return_indices=True)
        angles = hand.angles(pose)
        shared = other.present[other_rows, :, None]
        angles[:, rows] = np.where(shared, other.angles(pose)[:, other_rows], angles[:, rows])
        flipped = hand.posed(flipped, angles)
    return flipped


def _placed(body: Body, flipped: Motion, pose: Motion) -> Motion:
    """`flipped` reflected in the middle plane of `pose`, about the point between its thighs."""
    normal = _middle_normal(body, pose)
    reflection = rot.IDENTITY - 2 * normal[:, :, None] * normal[:, None, :]
    local = flipped.local.copy()
    local[:, 0] = reflection @ pose.local[:, 0] * ACROSS
    turned, thighs = replace(flipped, local=local), [leg.upper for leg in body.legs] or [0]
    shift = (pose.positions[:, thighs] - turned.positions[:, thighs]).mean(axis=1)
    return replace(turned, root=turned.root + shift)


def _middle_normal(body: Body, pose: Motion) -> Array:
    """(frames, 3). The plane stands upright, so that what was on the floor stays on it, unless the body is on its side.

    Hips and chest both count, since they turn against each other in a stride.
    """
    hips, chest = pose.rotations[:, 0], pose.rotations[:, body.skeleton.index.get("chest", 0)]
    left = rot.unit(1.001 * hips[..., 0] + chest[..., 0])  # the hips decide if the two are opposed
    return np.where(np.abs(left[:, 2:]) < ON_ITS_SIDE, rot.unit(left * (1, 1, 0)), left)
