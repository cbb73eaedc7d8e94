"""The tools that can be a pass. A new one is a function and a row of `TOOLS`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.inbetween.fill import fill_gaps
from ...model_server.motion.contacts import find_floor
from ...model_server.physics.solve import apply_physics
from . import world
from .curves import Values
from .keys import SAME_FRAME, is_among, nearest
from .pin_pass import PinnedShot
from .rig import Rig

CONTEXT_POSES = 12  # on each side of the range, for inbetweening
CONTEXT_FRAMES = 2  # held on each side of the range, so that physics meets the motion's speed there


class NothingToDo(PoiseError):
    """A range holds nothing for a tool to work on. A remembered pass that meets this is skipped."""


@dataclass(frozen=True, eq=False)
class Shot:
    """What a tool works on. All frames are the scene's, and sorted."""

    rig: Rig
    frames: Array  # the range: its whole frames, and those of its keys
    poses: Array  # the key poses, outside the range too
    repeats: Array  # the key poses of the turns before and after, if the curves cycle
    pinned: Array  # the frames that must not move
    settings: dict[str, Any]


@dataclass(frozen=True)
class Tool:
    run: Callable[[Shot], tuple[Values, Values]]  # the channels over the shot's frames: as wanted, and as they are
    moves_keys: bool  # whether it may change the animator's key poses


def _inbetween(shot: Shot) -> tuple[Values, Values]:
    start, end = shot.frames[[0, -1]]
    is_pose = is_among(shot.frames, shot.poses)
    is_pose[[0, -1]] = True
    if is_pose.all():
        raise NothingToDo(f"Every frame from {start:g} to {end:g} is a key pose. Delete some keys to leave gaps.")
    around = np.union1d(shot.poses, shot.repeats)
    before, after = around[around < start - SAME_FRAME], around[around > end + SAME_FRAME]
    keys = shot.rig.read(np.r_[before[-CONTEXT_POSES:], shot.frames[is_pose], after[:CONTEXT_POSES]])
    sample = shot.rig.read(shot.frames)
    motion = fill_gaps(shot.rig.body, keys.motion, sample.motion.times, floor=_floor(shot, keys))
    return shot.rig.solve(sample, motion, root_motion=shot.settings["root_motion"]), sample.channels


def _physics(shot: Shot) -> tuple[Values, Values]:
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
    motion = apply_physics(
        shot.rig.body,
        sample.motion,
        floor=_floor(shot, sample),
        gravity=world.gravity(bpy.context.scene),
        pinned=pinned,
        strength=shot.settings["strength"],
    )
    wanted = shot.rig.solve(sample, motion)
    if np.array_equal(grid, shot.frames):
        return wanted, sample.channels
    # Keys between whole frames get the change, not the result, which would flatten their detail.
    present = shot.rig.read(shot.frames).channels
    changes = {channel: np.interp(shot.frames, grid, row - sample.channels[channel]) for channel, row in wanted.items()}
    return {channel: present[channel] + change for channel, change in changes.items()}, present


def _pins(shot: Shot) -> tuple[Values, Values]:
    pinned = PinnedShot(shot.rig, shot.frames, shot.poses)
    if not pinned.matrices:
        raise NothingToDo("No key pose in this range has a pin. Pin a point with the AutoPose tool, and key that pose.")
    sample, rows = pinned.sample, nearest(pinned.frames, shot.frames)
    wanted = shot.rig.solve(sample, pinned.followed(_floor(shot, sample)))
    return {name: row[rows] for name, row in wanted.items()}, {name: row[rows] for name, row in sample.channels.items()}


def _floor(shot: Shot, sample: Any) -> float:
    if shot.settings["floor"] is None:
        return find_floor(shot.rig.body, sample.motion, sample.floor)
    height = world.floor_height(shot.settings["floor"], sample.motion.root[0])
    if height > sample.motion.positions[..., 2].max():
        raise PoiseError(
            f'The floor, at a height of {height:g}, is above "{shot.rig.armature.name}". Choose a lower one, or none.'
        )
    return height


TOOLS = {
    "inbetween": Tool(_inbetween, moves_keys=False),
    "physics": Tool(_physics, moves_keys=True),
    "pins": Tool(_pins, moves_keys=True),
}
