"""The Inbetween pass."""

import numpy as np

from ...model_server.inbetween.fill import fill_gaps
from ...model_server.steps import Steps
from ..scene.keys import SAME_FRAME, is_among
from ..scene.shot import NothingToDo, Result, Shot, Tool, floor_of

CONTEXT_POSES = 12  # on each side of the range, for inbetweening


def _inbetween(shot: Shot) -> Steps[Result]:
    start, end = shot.frames[[0, -1]]
    is_pose = is_among(shot.frames, shot.poses)
    is_pose[[0, -1]] = True
    if is_pose.all():
        raise NothingToDo(f"Every frame from {start:g} to {end:g} is a key pose. Delete some keys to leave gaps.")
    around = np.union1d(shot.poses, shot.repeats)
    before, after = around[around < start - SAME_FRAME], around[around > end + SAME_FRAME]
    keys = shot.rig.read(np.r_[before[-CONTEXT_POSES:], shot.frames[is_pose], after[:CONTEXT_POSES]])
    sample = shot.rig.read(shot.frames)
    yield 0.2
    motion = fill_gaps(shot.rig.body, keys.motion, sample.motion.times, floor=floor_of(shot, keys))
    return Result(shot.rig.solve(sample, motion, root_motion=shot.settings["root_motion"]), sample.channels)


TOOLS = {"inbetween": Tool(_inbetween, moves_keys=False)}
