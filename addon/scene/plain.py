"""What the animator's own curves say, apart from anything that a pass has added."""

from collections.abc import Iterable, Mapping

import bpy
import numpy as np

from ...model_server.arrays import Array
from .channels import Channel, Channels
from .curves import Tolerances
from .keys import AUTO_CLAMPED, BEZIER, CONSTANT, HANDLE_TYPES, SAME_FRAME, write_keys

NAME = ".Poise plain curves"


def splined(sources: Mapping[Channel, Array], channels: Iterable[Channel], frames: Array) -> Channels:
    """The channels at frames of the action as Blender interpolates them, with stepped keys made Bezier.

    One without keys is zero.
    """
    action = bpy.data.actions.new(NAME)
    try:
        strip = action.layers.new(NAME).strips.new(type="KEYFRAME")
        curve = strip.channelbag(action.slots.new("OBJECT", NAME), ensure=True).fcurves.new("location")
        values, times = {}, frames.tolist()
        for channel in channels:
            keys = sources[channel].copy() if channel in sources else None
            if keys is None or not len(keys):
                values[channel] = np.zeros(len(frames))
                continue
            stepped = keys["interpolation"] == CONSTANT
            keys["interpolation"][stepped] = BEZIER
            for side in HANDLE_TYPES:
                keys[side][stepped] = AUTO_CLAMPED
            write_keys(curve, keys)
            if stepped.any():
                curve.update()
            values[channel] = np.fromiter(map(curve.evaluate, times), float, len(times))
        return values
    finally:
        bpy.data.actions.remove(action)


def is_moving(sources: Mapping[Channel, Array], frame: float, slowest: Tolerances) -> bool:
    """Whether a curve that starts or ends at this frame of the action does so faster than `slowest`, a frame."""
    for channel, keys in sources.items():
        if len(keys) < 2:
            continue
        points = keys["co"]
        for end, inner, segment, handle in ((0, 1, 0, "handle_right"), (-1, -2, -2, "handle_left")):
            if abs(points[end, 0] - frame) <= SAME_FRAME and (kind := keys["interpolation"][segment]) != CONSTANT:
                run, rise = ((keys[handle][end] if kind == BEZIER else points[inner]) - points[end]).tolist()
                if kind <= BEZIER and abs(rise) > slowest[channel] * abs(run):
                    return True
    return False
