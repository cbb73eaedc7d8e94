"""A captured performance as a new action. It goes the way that a retargeted take does."""

from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from ...model_server.motion.motion import Motion
from ...model_server.rigs.humanoid import Humanoid
from ...model_server.rigs.pose_transfer import between_pair
from ...model_server.rigs.retarget import Stand, retarget_motion
from ...model_server.steps import Steps, as_part
from ..face.carrying import carry_lines, speaking_slot
from .bulk import bulk_of
from .mapping import remember
from .new_actions import Take, held_channels, play_action, write_take
from .resting import at_rest
from .rig import Rig
from .stepwise import solved_from_rest


def play_as_new_action(
    armature: Any, name: str, frames: Array, body: Humanoid, motion: Motion, *, root_motion: bool
) -> Steps[Any]:
    """`motion` of `body`, on z = 0, from where the armature stands. Nothing changes before the last step."""
    with at_rest(armature) as rig:
        rest, floor = rig.read(None).motion, Rig.of(armature, fingers=True).read(None).floor
        x, y, _ = between_pair(rest.skeleton, rest.positions[0], "thigh")
        stand = Stand(np.array([x, y, floor]), float(rot.heading(rest.rotations[0, 0])))
        held, bulk = held_channels(armature, rig), bulk_of(Rig.of(armature))
        yield 0.05
        motion = stand.to_world(retarget_motion(body, motion, rig.body, bulk=bulk))
        wanted = yield from as_part(solved_from_rest(rig, frames, motion, root_motion=root_motion), 0.15, 0.9)
        yield 0.9
        action = write_take(armature, rig, Take(name, frames), held | wanted)
    speaking = speaking_slot(armature)
    play_action(armature, action)
    carry_lines(speaking)
    remember(armature)
    return action
