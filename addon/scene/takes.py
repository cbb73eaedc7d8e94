"""Any of the file's actions as motion. A copy of the armature plays it, so the user's is left alone."""

import math
from typing import Any

import bpy
import numpy as np

from ...model_server.errors import PoiseError
from ...model_server.motion.contacts import find_floor
from ...model_server.motion.motion import Motion
from ...model_server.rigs.humanoid import Humanoid
from .resting import at_rest
from .source_actions import fitting_slot
from .world import frame_rate


def action_motion(armature: bpy.types.Object, action: Any, seconds: float = math.inf) -> tuple[Humanoid, Motion, float]:
    """The body, its motion over at most that many seconds, and the height of its floor."""
    if (slot := fitting_slot(action, armature)) is None:
        raise PoiseError(f'The action "{action.name}" does not animate the bones of "{armature.name}". Leave it out.')
    first, last = action.frame_range
    with at_rest(armature) as rig:
        data: Any = rig.armature.animation_data_create()
        data.action = action
        data.action_slot = slot
        sample = rig.read(np.arange(first, min(last, first + seconds * frame_rate()) + 0.5))
        return rig.body, sample.motion, find_floor(rig.body, sample.motion, sample.floor)
