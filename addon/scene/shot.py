"""What a pass's tool is given, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.motion.contacts import find_floor
from ...model_server.steps import Steps
from . import world
from .channels import Channel
from .curves import Limits, Values
from .meshes import Choice
from .record import Record, Track
from .rig import Rig, Sample
from .slot import Slot
from .solids import Scenery
from .stepwise import Reading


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
    span: Array  # the first and last frame of the pass, of which `frames` may be only a part
    slot: Slot
    tracks: Mapping[Channel, Track]  # the animator's keys on the body, in the action's frames
    record: Record
    # The frames on which the animator has edited a fall, in any order, and the channels' values there.
    fallen: tuple[Array, Values] = field(default_factory=lambda: (np.zeros(0), {}))


@dataclass(frozen=True, eq=False)
class Result:
    wanted: Values  # the channels over the shot's frames, as they should play
    present: Values  # and as they do
    notes: Sequence[str] = ()  # what was left undone, and why
    keyed: Array = field(default_factory=lambda: np.zeros(0))  # frames at which each written channel gets a key
    tolerances: Limits = field(default_factory=dict)  # where the rig's will not do; arrays go in the action's order
    holds_ends: tuple[bool, bool] = (True, True)  # whether the range's first and last pose stay as they are
    accents: Values = field(default_factory=dict)  # flags over the frames, for more keys on single channels
    # Key poses at which only the animator's keys stay. The tool keeps their values, and the other channels may move.
    partial: Array = field(default_factory=lambda: np.zeros(0))
    is_loop: bool = False  # whether each curve must end at the slope with which it starts


class Rank(IntEnum):
    """Passes run in this order, whichever was asked for first. Each would spoil the work of those after it."""

    MOTION = 0  # made on a level floor
    GROUND = 1
    IN_THE_SET = 2  # meets props and colliders where they are
    FOLLOWING = 3  # leaves the body alone


@dataclass(frozen=True)
class Tool:
    run: Callable[[Shot], Steps[Result]]
    moves_keys: bool  # whether it may change the animator's key poses
    needs_poses: bool = True  # whether it works only between the first and last key pose
    is_whole: bool = False  # whether it cannot run in parts, so that a new run replaces all of one that it overlaps
    # What it may write beside the body's channels, given the pass's settings.
    more_channels: Callable[[Rig, dict[str, Any]], Iterable[Channel]] = lambda rig, settings: ()
    needs_body: bool = True  # if not, it may be given a `Bodiless` rig
    unrolls: bool = False  # whether it may key on past the turn of a cyclic curve, which then repeats all of that
    on_top: bool = False  # whether edited poses are met after it, not before; see on_top.py
    # For one that replaces the motion (see falls.py): whether it ends on the keys, given that key poses follow or not.
    returns: Callable[[dict[str, Any], bool], bool] | None = None
    rank: Callable[[dict[str, Any]], Rank] = lambda settings: Rank.MOTION


def ground_of(shot: Shot) -> Choice | None:
    """The meshes that the slot's passes adapt these frames to."""
    frames = shot.slot.from_scene(shot.frames)
    found = [
        item.settings["ground"] for item in shot.record.passes if item.tool == "ground" and item.covers(frames).any()
    ]
    return {kind: [name for one in found for name in one[kind]] for kind in found[0]} if found else None


def scenery_of(shot: Shot, floor: float) -> Scenery:
    """Without the ground that these frames are adapted to later: until then they play on a level floor."""
    ground = ground_of(shot) or {}
    groups = (bpy.data.collections.get(name) for name in ground.get("collections", ()))
    members = (item.name for group in groups if group for item in group.all_objects)
    return Scenery(shot.rig, floor, {*ground.get("objects", ()), *members})


def floor_of(shot: Shot, sample: Sample | Reading) -> float:
    if shot.settings["floor"] is None:
        return find_floor(shot.rig.anatomy, sample.motion, sample.floor)
    height = world.floor_height(shot.settings["floor"], sample.motion.root[0])
    return checked_floor(height, sample.motion.positions[..., 2].max(), shot.rig.armature)


def checked_floor(height: float, top: float, armature: Any) -> float:
    if height > top:
        raise PoiseError(
            f'The floor, at a height of {height:g}, is above "{armature.name}". Choose a lower one, or none.'
        )
    return height
