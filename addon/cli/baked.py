"""Key poses in files that have a key on every frame, as most exports do."""

import math

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ..scene.channels import Channel
from ..scene.gaps import is_dense
from ..scene.key_poses import key_poses_of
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


def require_gaps(armature: bpy.types.Object, start: float, end: float) -> None:
    """The refusal that Inbetween would end in, without running it."""
    poses = key_poses_of(armature).whole
    if len(poses := poses[(poses > start - 1) & (poses < end + 1)]) > 2 and is_dense(poses):
        raise no_gaps(poses[0], poses[-1])


def no_gaps(start: float, end: float) -> PoiseError:
    first, last = math.ceil(start), math.floor(end)
    return PoiseError(
        f"Every frame from {first} to {last} has a key, so there is no gap to fill. Name the key poses, "
        f"as in --keys {first},{(first + last) // 2},{last}, or use --every 10."
    )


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
