"""Whole takes as new actions for an armature."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ..face.slots import show_layer
from .channels import Channels
from .curves import write_new_action
from .reader import curves_of, strips_that_play
from .rig import Rig

TOLERANCE = 0.0003  # in leg lengths; a looser fit shows as sliding feet
SETTING_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Take:
    """One piece of the source's animation. Without an action, it is what the source plays now."""

    name: str
    frames: Array
    action: Any = None


def held_channels(target: Any, resting: Rig) -> Channels:
    """What the solution takes for granted, but the target's pose or animation would change, such as a foot roll."""
    rig, now = Rig.of(target, fingers=True), np.array([bpy.context.scene.frame_current_final])
    data = target.animation_data
    holders = [data, *strips_that_play(data)] if data else []
    animated = {(curve.data_path, curve.array_index) for holder in holders for curve in curves_of(holder)}
    rest, posed = resting.read(None).channels, rig.read(None).channels
    held = {
        key: value for key, value in rest.items() if key in animated or not np.allclose(posed.get(key, value), value)
    }
    return held | rig.read(now).snapshot.settings


def write_take(target: bpy.types.Object, rig: Rig, take: Take, channels: Channels) -> bpy.types.Action:
    values = {channel: np.broadcast_to(row, take.frames.shape) for channel, row in channels.items()}
    tolerances = dict.fromkeys(channels, SETTING_TOLERANCE) | rig.tolerances(TOLERANCE * rig.anatomy.leg_length)
    action = write_new_action(target, f"{take.name} ({target.name})", take.frames, values, tolerances)
    action.use_fake_user = True
    return action


def play_action(target: Any, action: Any) -> None:
    data = target.animation_data_create()
    if data.action and not data.action.library:
        data.action.use_fake_user = True  # or Blender would drop it when the file is saved
    data.action = action
    data.action_slot = action.slots[0]
    data.action_blend_type, data.action_influence = "REPLACE", 1.0
    show_layer(target)
    target.update_tag(refresh={"OBJECT", "DATA", "TIME"})
