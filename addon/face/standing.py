"""Keys that hold an unkeyed pose beneath the layer of accents.

A strip starts from a channel's default. If the layer carried the pose, it would add it to any later motion too.
"""

from collections.abc import Iterable
from contextlib import ExitStack

import bpy
import numpy as np

from ..scene.channels import Channel
from ..scene.keys import generated_keys
from ..scene.layer_values import neutral, with_siblings
from ..scene.reader import value_of
from ..scene.slot import Slot

SMALL = 1e-5


def posed(armature: bpy.types.Object, channels: Iterable[Channel]) -> list[Channel]:
    """Those away from their default. The layer cannot be added to keys of an axis and an angle."""
    addable = (one for one in channels if not one[0].endswith("axis_angle"))
    return with_siblings(one for one in addable if abs(value_of(armature, one) - neutral(one)) > SMALL)


def hold(slot: Slot, channels: Iterable[Channel], undo: ExitStack) -> None:
    """One key each, on the slot's first keyed frame, so that the blocking gets no new pose."""
    starts = [curve.range()[0] for channel, curve in slot.curves.items() if slot.has_keys(channel)]
    frames = np.array([min(starts, default=bpy.context.scene.frame_start)], dtype=float)
    writable = [one for one in channels if slot.is_writable(one)]
    undo.callback(release, slot, writable)
    for channel in writable:
        slot.write(channel, generated_keys(frames, np.array([value_of(slot.armature, channel)])), settle=True)


def release(slot: Slot, channels: Iterable[Channel]) -> None:
    """The pose stays. So do the keys of a bone property that has been keyed further."""
    if not slot.reopen():
        return
    alone = {one for one in channels if _is_held(slot, one)}
    for channel in (one for one in alone if alone.issuperset(with_siblings([one]))):
        slot.set_value(channel, slot.curves[channel].keyframe_points[0].co.y)
        slot.remove(channel)
    slot.tag()


def _is_held(slot: Slot, channel: Channel) -> bool:
    curve = slot.curves.get(channel)
    if curve is None or curve.modifiers or not slot.is_writable(channel):
        return False
    return len(curve.keyframe_points) == 1 and curve.keyframe_points[0].type == "GENERATED"
