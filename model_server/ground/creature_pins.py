"""Holding some of a creature's joints on given paths, for whole shots at once."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..creatures.creature import Creature, Leg
from ..creatures.gait.leg_ik import reach
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..rigs.humanoid import LEFT

ROUNDS = 6
SIDEWAYS = 0.7  # a limb that points this far to the side folds up and down, and others fore and aft


def on_pins(body: Creature, motion: Motion, points: Mapping[int, Array], rotations: Mapping[int, Array]) -> Motion:
    """Joints go to `points` (frames, 3) and take world `rotations` (frames, 3, 3). Other paws stay where they are.

    A limb or a neck reaches as far as it can, and the trunk goes the rest of the way.
    """
    busy = {joint for pinned in points for joint in _limb_to(body, pinned)}
    paws = [leg.end for leg in body.legs if busy.isdisjoint(leg.joints)]
    goals = dict(sorted({**points, **{paw: motion.positions[:, paw] for paw in paws}}.items()))
    for joint, turn in sorted({**{paw: motion.rotations[:, paw] for paw in paws}, **rotations}.items()):
        local = motion.local.copy()
        local[:, joint] = local[:, joint] @ rot.inverse(motion.rotations[:, joint]) @ turn
        motion = replace(motion, local=local)
    if not points:
        return motion
    chains = [_as_leg(body, line) for joint in goals if len(line := _limb_to(body, joint)) > 1]
    targets = np.reshape([goals[chain.end] for chain in chains], (len(chains), len(motion), 3)).swapaxes(0, 1)
    for _ in range(ROUNDS):
        reached = reach(motion, chains, targets, soft=True).positions
        motion = replace(motion, root=motion.root + np.mean([at - reached[:, j] for j, at in points.items()], axis=0))
    return reach(motion, chains, targets)


def _as_leg(body: Creature, joints: tuple[int, ...]) -> Leg:
    if leg := next((leg for leg in body.legs if leg.upper == joints[0]), None):
        return replace(leg, joints=joints)
    bones = body.skeleton.offsets[list(joints[1:])]
    span = rot.unit(bones.sum(axis=0))
    hinge = LEFT if abs(span[0]) < SIDEWAYS else rot.unit(rot.cross(rot.UP, span))
    return Leg("", "", 0, body.skeleton.parents[joints[0]], None, joints, None, float(rot.length(bones).sum()), hinge)


def _limb_to(body: Creature, joint: int) -> tuple[int, ...]:
    """The joints that bend to place `joint`, and itself. Nothing does for one of the trunk."""
    legs = [(*leg.joints, *([] if leg.toe is None else [leg.toe])) for leg in body.legs]
    lines = [*legs, *(chain.joints for chain in body.chains), body.backbone[len(body.spine) :]]
    return next((line[: line.index(joint) + 1] for line in lines if joint in line), (joint,))
