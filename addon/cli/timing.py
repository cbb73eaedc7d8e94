"""Frame rates and frame ranges, which each format keeps in its own way or not at all."""

import math
from collections.abc import Iterator

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ..scene.keys import HANDLES, SAME_FRAME, frames_of, read_keys, write_keys
from ..scene.world import frame_rate

USUAL_RATES = (24, 25, 30, 48, 50, 60, 100, 120, 24000 / 1001, 30000 / 1001, 60000 / 1001)
MAX_FPS = 1000
fps = frame_rate


def set_fps(rate: float) -> None:
    if not 1 <= rate <= MAX_FPS:
        raise PoiseError(f"A rate of {rate:g} frames a second is not usable. It must be from 1 to {MAX_FPS}.")
    render = bpy.context.scene.render
    render.fps = round(rate)
    render.fps_base = render.fps / rate


def rate_of(seconds: Array) -> float | None:
    """The lowest usual rate that has a frame at each of these times."""
    return next((rate for rate in USUAL_RATES if _is_whole(seconds * rate).all()), None)


def key_frames() -> Array:
    """The frames on which any action in the file has a key."""
    frames = [frames_of(read_keys(curve)) for action in bpy.data.actions for curve in _curves(action)]
    return np.unique(np.concatenate([np.zeros(0), *frames]))


def rescale(action: bpy.types.Action, factor: float, offset: float = 0.0) -> None:
    """Stretch an action about frame 0, then slide it. Keys within rounding of a whole frame are put on it."""
    for curve in _curves(action):
        keys = read_keys(curve)
        for name in ("co", *HANDLES):
            keys[name][:, 0] = keys[name][:, 0] * factor + offset
        frames = frames_of(keys)
        keys["co"][:, 0] = np.where(_is_whole(frames), frames.round(), frames)
        write_keys(curve, keys)
    action.update_tag()


def action_range(armature: bpy.types.Object) -> tuple[int, int] | None:
    owners = (armature, getattr(armature.data, "shape_keys", None))  # lip-sync also takes a bare face
    playing = (owner.animation_data.action for owner in owners if owner and owner.animation_data)
    if not (ranges := [action.frame_range for action in playing if action]):
        return None
    first, last = np.min(ranges), np.max(ranges)
    return math.floor(first + SAME_FRAME), math.ceil(last - SAME_FRAME)


def fit_range(armature: bpy.types.Object) -> None:
    """Make the scene play what the armature's action holds. Scenes cannot start before frame 0."""
    scene = bpy.context.scene
    first, last = action_range(armature) or (scene.frame_current, scene.frame_current)
    scene.frame_start, scene.frame_end = max(first, 0), max(last, 0)


def _is_whole(frames: Array) -> Array:
    return np.asarray(np.abs(frames - frames.round()) < SAME_FRAME)


def _curves(action: bpy.types.Action) -> Iterator[bpy.types.FCurve]:
    for layer in action.layers:
        for strip in layer.strips:
            for bag in strip.channelbags:
                yield from bag.fcurves
