"""Posing an armature's fingers."""

from collections.abc import Mapping
from dataclasses import replace

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion.motion import Motion
from ...model_server.posing.fingers import fingertips, reach_fingertips, shape_hand
from ...model_server.rigs import roles
from .channels import Channels
from .stance import Goals, Stance

REACHED = 0.002  # leg lengths
MOST_ROUNDS = 4


def set_shape(armature: bpy.types.Object, side: str, amounts: Mapping[str, float], *, key: bool) -> None:
    """`amounts` has "curl", "spread" or both."""
    stance = Stance.of(armature, fingers=True)
    pose = shape_hand(stance.rig.body, stance.sample.motion, side, **amounts)
    stance.apply(finger_channels(stance, pose, side), key=key)


def finger_channels(stance: Stance, pose: Motion, side: str) -> Channels:
    """What one hand's fingers need for `pose`. The rest of the body keeps its values exactly."""
    own = {role for finger in roles.FINGERS for role in roles.finger(finger, side)}
    moves = stance.rig.channel_roles
    return {channel: values for channel, values in stance.channels_for(pose).items() if moves[channel] in own}


def pose_to_tips(body: Stance, whole: Stance, goals: Goals, tips: Mapping[str, Array], *, keep_pose: bool) -> Motion:
    """The pose of `whole`, which has fingers. A wrist with no goal goes as far as its fingers cannot reach."""
    free = {f"hand.{name[-1]}" for name in tips} - goals.points.keys()
    is_asked = goals.points or goals.rotations or goals.look_at or goals.balance or not keep_pose
    carrier = body.solved(goals, keep_pose=keep_pose) if is_asked else body.sample.motion
    for _ in range(MOST_ROUNDS):
        pose = reach_fingertips(whole.rig.body, _carried_by(whole.sample.motion, carrier), tips)
        found = fingertips(whole.rig.body, pose)
        misses = {
            hand: np.mean([tips[tip] - found[tip] for tip in tips if tip[-1] == hand[-1]], axis=0) for hand in free
        }
        if all(np.linalg.norm(miss) < REACHED * body.rig.body.leg_length for miss in misses.values()):
            break
        wrists = {hand: body.place(hand, carrier)[0] + miss for hand, miss in misses.items()}
        carrier = body.solved(Goals(wrists).overruled_by(goals), keep_pose=keep_pose)
    return pose


def _carried_by(with_fingers: Motion, body: Motion) -> Motion:
    local = with_fingers.local.copy()
    local[:, [with_fingers.skeleton.index[role] for role in body.skeleton.names]] = body.local
    return replace(with_fingers, root=body.root, local=local)
