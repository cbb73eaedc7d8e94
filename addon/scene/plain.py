"""What the animator's own curves say, apart from anything that a pass has added."""

from collections.abc import Iterable, Mapping

import bpy
import numpy as np

from ...model_server.arrays import Array
from .channels import Channel, Channels
from .curves import Tolerances
from .keys import AUTO_CLAMPED, BEZIER, CONSTANT, HANDLE_TYPES, KEY, LINEAR, SAME_FRAME, write_keys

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


def is_moving(sources: Mapping[Channel, Array], frame: float, slowest: Tolerances, *, at_start: bool) -> bool:
    """Whether a curve that starts, or else ends, at this frame of the action does so faster than `slowest` a frame."""
    curves = {channel: keys[:2] if at_start else keys[-2:] for channel, keys in sources.items() if len(keys) > 1}
    pairs = np.frombuffer(b"".join(pair.tobytes() for pair in curves.values()), KEY).reshape(-1, 2)
    end, inner = pairs.T if at_start else pairs.T[::-1]
    kinds, handles = pairs["interpolation"][:, 0], end["handle_right" if at_start else "handle_left"]
    run, rise = np.abs(np.where((kinds == BEZIER)[:, None], handles, inner["co"]) - end["co"]).T
    is_here = (np.abs(end["co"][:, 0] - frame) <= SAME_FRAME) & ((kinds == BEZIER) | (kinds == LINEAR))
    return bool((is_here & (rise > run * [slowest[channel] for channel in curves])).any())
