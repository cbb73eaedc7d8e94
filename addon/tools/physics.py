"""The Physics pass."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...model_server.arrays import Array
from ...model_server.ground.clearance import kept_as_clear
from ...model_server.motion.loops import Loop
from ...model_server.motion.motion import Motion
from ...model_server.physics.solve import Mended, physics_in_steps
from ...model_server.steps import Steps, as_part
from ..scene.keys import SAME_FRAME, is_among
from ..scene.shot import NothingToDo, Result, Shot, Tool, floor_of, scenery_of
from ..scene.solids import blocked_notes
from ..scene.stepwise import Reading
from ..scene.weighing import conditions

MOST_NOTES = 4
# Forces are second derivatives, so the curves that move most of the mass are fitted closely. In leg lengths.
TRUNK, TRUNK_TOLERANCE = ("hips", "spine", "chest"), 0.0004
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
    rig, settings = shot.rig, shot.settings
    reading = yield from as_part(Reading.of(rig, grid), 0, 0.15)
    # A whole cycle has no ends: its seam may move, and both sides of it move alike.
    is_whole = len(shot.repeats) > 0 and np.array_equal(shot.frames[[0, -1]], shot.poses[[0, -1]])
    has_ends = not (
        is_whole and start == grid[0] and end == grid[-1] and Loop.find(reading.motion, rig.anatomy.leg_length, 0)
    )
    if not has_ends:
        pinned[[0, -1]] = is_among(grid[[0, -1]], shot.pinned).any()
    options = conditions(rig, reading.motion, settings["floor"], settings)
    options |= {"floor": floor_of(shot, reading), "pinned": pinned, "strength": settings["strength"]}
    mended = yield from as_part(physics_in_steps(rig.anatomy, reading.motion, **options), 0.15, 0.65)
    mended = yield from as_part(_over_solids(shot, grid, reading.motion, mended, options["floor"], pinned), 0.65, 0.7)
    yield 0.7
    wanted, before = yield from as_part(reading.solved(mended.motion), 0.7, 1)
    tight = rig.tolerances(TRUNK_TOLERANCE * rig.anatomy.leg_length)
    tight = {channel: tight[channel] for channel, role in rig.channel_roles.items() if role.startswith(TRUNK)}
    result = Result(wanted, before, _fewer(mended.notes), tolerances=tight, holds_ends=(has_ends, has_ends))
    if np.array_equal(grid, shot.frames):
        return result
    # Keys between whole frames get the change, not the result, which would flatten their detail.
    present = rig.read(shot.frames).channels
    changes = {channel: np.interp(shot.frames, grid, row - before[channel]) for channel, row in wanted.items()}
    return replace(result, wanted={name: present[name] + change for name, change in changes.items()}, present=present)


def _over_solids(
    shot: Shot, frames: Array, before: Motion, mended: Mended, floor: float, pinned: Array
) -> Steps[Mended]:
    """A jump that has become lower, or has turned, must not drag the limbs through what they cleared."""
    rig, motion = shot.rig, mended.motion
    if rig.creature or not (solids := scenery_of(shot, floor).around(motion.positions)):
        return mended
    cleared = yield from kept_as_clear(rig.body, motion, before, pinned, solids)
    return Mended(cleared.motion, (*mended.notes, *blocked_notes(frames, cleared.blocked)))


def _fewer(notes: Sequence[str]) -> Sequence[str]:
    if len(notes) <= MOST_NOTES:
        return notes
    return [*notes[:MOST_NOTES], f"There are {len(notes) - MOST_NOTES} more such places. Check Physics lists them."]


TOOLS = {"physics": Tool(_physics, moves_keys=True)}
