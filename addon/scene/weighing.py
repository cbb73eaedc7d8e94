"""What the scene tells physics about a character, and what physics makes of its motion."""

import bpy
import numpy as np

from ...model_server.motion.contacts import find_floor
from ...model_server.motion.motion import Motion
from ...model_server.physics.analysis import Analysis, analyse
from . import world
from .mass import mass_of
from .rig import Rig, Sample


def analyse_frames(rig: Rig, start: float, end: float, floor: world.Floor = None) -> Analysis:
    """Of the animation as it plays on the scene's whole frames from `start` to `end`."""
    return analyse_sample(rig, rig.read(np.arange(np.ceil(start), np.floor(end) + 1)), floor)


def analyse_sample(rig: Rig, sample: Sample, floor: world.Floor = None, motion: Motion | None = None) -> Analysis:
    """Of what was read, or of another `motion` on the same frames."""
    motion = sample.motion if motion is None else motion
    level = find_floor(rig.body, motion, sample.floor) if floor is None else world.floor_height(floor, motion.root[0])
    return analyse(rig.body, motion, floor=level, gravity=world.gravity(bpy.context.scene), mass=mass_of(rig))
