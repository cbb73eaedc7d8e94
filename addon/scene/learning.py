"""Learn from Actions: a creature's own pose prior, fitted to its actions."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import all_finite
from ...model_server.creatures.prior_own import Learned, learn, write_learned
from ...model_server.errors import PoiseError
from ...model_server.motion.motion import Motion
from ...model_server.steps import Steps, as_part, in_parts
from .action_frames import poses_of
from .learned import RECORD
from .mapping import remember
from .rig import Rig
from .stepwise import frames_a_step

# Of all actions together. Longer ones are sampled more thinly.
PLAIN_POSES, RIGGED_POSES = 4000, 500


def learn_in_steps(armature: bpy.types.Object, actions: Sequence[Any]) -> Steps[Learned]:
    rig = Rig.of(armature, read_only=True)
    if rig.creature is None:
        raise PoiseError(
            f'"{armature.name}" is a humanoid, which AutoPose knows from hours of motion. '
            "To pose it from its own actions instead, choose Creature in the Rig panel."
        )
    lengths = np.array([action.frame_range[1] - action.frame_range[0] + 1 for action in actions])
    most = PLAIN_POSES if rig.build.layout.is_plain else RIGGED_POSES
    counts = np.ceil(np.minimum(lengths, most * lengths**0.5 / (lengths**0.5).sum())).astype(int)
    clips, ends = {}, 0.8 * np.cumsum([0, *counts]) / counts.sum()
    for place, action in enumerate(actions):
        yield float(ends[place])
        clips[action.name] = yield from as_part(_clip(rig, action, int(counts[place])), *ends[place : place + 2])
    learned = yield from as_part(learn(rig.creature, clips, rig.mapping.rig_map.bones), 0.8, 1)
    RECORD.write(armature, write_learned(learned))
    remember(armature, rig.mapping)
    return learned


def _clip(rig: Rig, action: Any, count: int) -> Steps[Motion]:
    frames, layout = np.linspace(action.frame_range[0], action.frame_range[1], count), rig.build.layout

    def read(part: slice) -> Motion:
        snapshot = poses_of(rig, action, frames[part])
        if not all_finite(snapshot.pose):
            raise PoiseError(f'The action "{action.name}" has a key that is not a finite number. Correct it.')
        return rig.build.joints.motion(snapshot, 1.0)

    return Motion.joined((yield from in_parts(count, frames_a_step(layout), read)))
