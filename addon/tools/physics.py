"""The Physics pass."""

import bpy
import numpy as np

from ...model_server.physics.solve import apply_physics
from ...model_server.steps import Steps
from ..scene import world
from ..scene.keys import SAME_FRAME, is_among
from ..scene.shot import NothingToDo, Result, Shot, Tool, floor_of

CONTEXT_FRAMES = 2  # held on each side of the range, so that physics meets the motion's speed there


def _physics(shot: Shot) -> Steps[Result]:
    start, end = shot.frames[[0, -1]]
    first, last = max(start - CONTEXT_FRAMES, shot.poses[0]), min(end + CONTEXT_FRAMES, shot.poses[-1])
    grid = np.arange(np.ceil(first - SAME_FRAME), last + SAME_FRAME)
    if len(grid) < 3:
        raise NothingToDo(f"Physics needs at least three frames, and has only {start:g} to {end:g}. Widen the range.")
    pinned = (grid <= start + SAME_FRAME) | (grid >= end - SAME_FRAME) | is_among(grid, shot.pinned, 1 - SAME_FRAME)
    pinned[[0, -1]] = True
    # Where the motion starts or ends between frames, a second held frame keeps its speed there.
    pinned[1] |= grid[0] > start + SAME_FRAME
    pinned[-2] |= grid[-1] < end - SAME_FRAME
    sample = shot.rig.read(grid)
    yield 0.2
    motion = apply_physics(
        shot.rig.body,
        sample.motion,
        floor=floor_of(shot, sample),
        gravity=world.gravity(bpy.context.scene),
        pinned=pinned,
        strength=shot.settings["strength"],
    )
    wanted = shot.rig.solve(sample, motion)
    if np.array_equal(grid, shot.frames):
        return Result(wanted, sample.channels)
    # Keys between whole frames get the change, not the result, which would flatten their detail.
    present = shot.rig.read(shot.frames).channels
    changes = {channel: np.interp(shot.frames, grid, row - sample.channels[channel]) for channel, row in wanted.items()}
    return Result({channel: present[channel] + change for channel, change in changes.items()}, present)


TOOLS = {"physics": Tool(_physics, moves_keys=True)}
