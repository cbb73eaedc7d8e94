"""Key poses in files that have a key on every frame, as most exports do."""

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ..scene.channels import Channel
from ..scene.keys import (
    AUTO_CLAMPED,
    HANDLE_TYPES,
    KEYFRAME,
    SAME_FRAME,
    frames_of,
    generated_keys,
    in_order,
)
from ..scene.rig import Rig
from ..scene.slot import Slot


def keep_only(armature: bpy.types.Object, frames: Array) -> None:
    """Leave the body's curves with keys on `frames`, and none between. Fingers, face and props keep theirs."""
    with Slot.editing(armature) as slot:
        frames = slot.from_scene(frames)
        channels = _body_channels(slot)
        _require_animated(np.concatenate([[], *(frames_of(slot.read(channel)) for channel in channels)]), frames)
        for channel in filter(slot.is_writable, channels):
            poses = generated_keys(frames, slot.evaluate(channel, frames))
            poses["type"] = KEYFRAME
            for side in HANDLE_TYPES:
                poses[side] = AUTO_CLAMPED
            keys = slot.read(channel)
            outside = (frames_of(keys) < frames[0] - SAME_FRAME) | (frames_of(keys) > frames[-1] + SAME_FRAME)
            slot.write(channel, in_order(keys[outside], poses), settle=True)
        slot.tag()


def _body_channels(slot: Slot) -> list[Channel]:
    return [channel for channel in Rig.of(slot.armature).channel_roles if channel in slot.curves]


def _require_animated(keyed: Array, frames: Array) -> None:
    if not len(keyed):
        raise PoiseError("The body has no keys. Choose an animation that moves it, with --action.")
    if frames[0] < keyed.min() - 1 or frames[-1] > keyed.max() + 1:
        raise PoiseError(
            f"The key poses run from frame {frames[0]:g} to {frames[-1]:g}, but the animation only from "
            f"{keyed.min():g} to {keyed.max():g}. Choose frames inside it."
        )
