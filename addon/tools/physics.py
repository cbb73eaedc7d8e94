"""The Physics pass."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...model_server.motion.loops import Loop
from ...model_server.physics.solve import physics_in_steps
from ...model_server.steps import Steps, as_part
from ..scene.keys import SAME_FRAME, is_among
from ..scene.shot import NothingToDo, Result, Shot, Tool, floor_of
from ..scene.weighing import conditions

MOST_NOTES = 4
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
    # A whole cycle has no ends: its seam may move, and both sides of it move alike.
    cycles = (
        bool(len(shot.repeats)) and np.array_equal(grid[[0, -1]], shot.poses[[0, -1]]) and not pinned[[1, -2]].any()
    )
    sample = shot.rig.read(grid)
    cycles = cycles and Loop.find(sample.motion, shot.rig.body.leg_length, 0) is not None
    if cycles:
        pinned[[0, -1]] = is_among(grid[[0, -1]], shot.pinned).any()
    yield 0.15
    options = conditions(shot.rig, shot.settings) | {"floor": floor_of(shot, sample), "pinned": pinned}
    mending = physics_in_steps(shot.rig.body, sample.motion, strength=shot.settings["strength"], **options)
    mended = yield from as_part(mending, 0.15, 0.8)
    yield 0.8
    wanted = shot.rig.solve(sample, mended.motion)
    result = Result(wanted, sample.channels, _fewer(mended.notes), holds_ends=(not cycles, not cycles))
    if np.array_equal(grid, shot.frames):
        return result
    # Keys between whole frames get the change, not the result, which would flatten their detail.
    present = shot.rig.read(shot.frames).channels
    changes = {channel: np.interp(shot.frames, grid, row - sample.channels[channel]) for channel, row in wanted.items()}
    return replace(result, wanted={name: present[name] + change for name, change in changes.items()}, present=present)


def _fewer(notes: Sequence[str]) -> Sequence[str]:
    if len(notes) <= MOST_NOTES:
        return notes
    return [*notes[:MOST_NOTES], f"There are {len(notes) - MOST_NOTES} more such places. Check Physics lists them."]


TOOLS = {"physics": Tool(_physics, moves_keys=True)}
