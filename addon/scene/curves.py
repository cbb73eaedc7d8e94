"""The one writer: sampled channels in, ordinary F-curves out."""

from collections.abc import Mapping
from functools import partial

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.motion.curve_fit import fit_curves
from .channels import Channel
from .keys import ADDED, SAME_FRAME, frames_of, generated_keys, is_among, nearest
from .slot import Slot, describe
from .splice import cut, drifted, extrapolate_like, freeze, splice

Values = Mapping[Channel, Array]
Tolerances = Mapping[Channel, float]
Limits = Mapping[Channel, float | Array]  # a tolerance, or one for each frame


def write_range(
    slot: Slot,
    curves: Mapping[Channel, Array],
    frames: Array,
    channels: Values,
    tolerances: Limits,
    forced: Array | Values,
    *,
    keep_added: bool = False,
    is_loop: bool = False,
) -> dict[Channel, Array]:
    """Make each channel follow its values over `frames`, and return its new keys.

    `curves` holds the present keys. The animator's stay, and those that tools added go unless `keep_added`.
    Whatever stays must be on one of `frames`. `forced` (frames,) marks more frames that get a key,
    for all channels or for each.
    """
    if not channels:
        return {}
    values = _stacked(channels)
    keyed, limits = np.empty(values.shape, dtype=bool), np.empty(values.shape)
    prepared = []
    for row, channel in enumerate(channels):
        keyed[row], limits[row] = forced[channel] if isinstance(forced, Mapping) else forced, tolerances[channel]
        keys = cut(curves[channel], frames[[0, -1]], partial(slot.evaluate, channel))
        times = frames_of(keys)
        kept = (keys["origin"] != ADDED) | is_among(times, frames if keep_added else frames[[0, -1]])
        keyed[row, nearest(frames, times[kept])] = True
        prepared.append((keys, kept))
    fit = fit_curves(frames, values, limits, keyed, is_loop=is_loop)
    written = {}
    for row, (channel, (keys, kept)) in enumerate(zip(channels, prepared, strict=True)):
        at = fit.keyed[row]
        keys = splice(keys, kept, frames[at], values[row, at], fit.slopes[row, at])
        if channel in slot.curves and slot.curves[channel].extrapolation == "LINEAR":
            extrapolate_like(keys, partial(slot.evaluate, channel))
        written[channel] = _write_steady(slot, channel, keys, frames)
    slot.tag()
    return written


def write_new_action(
    armature: bpy.types.Object, name: str, frames: Array, channels: Values, tolerances: Tolerances
) -> bpy.types.Action:
    """A new action with one slot, for `armature`, that follows `channels`. It is not assigned."""
    curves = fitted_keys(np.asarray(frames, dtype=float), channels, tolerances)
    action = bpy.data.actions.new(name)
    slot = Slot(armature, action, action.slots.new("OBJECT", armature.name))
    for channel, keys in curves.items():
        slot.write(channel, keys)
    return action


def fitted_keys(
    frames: Array, channels: Values, tolerances: Tolerances, forced: Array | None = None
) -> dict[Channel, Array]:
    """Whole curves of generated keys that follow `channels`."""
    values, limits = _stacked(channels), np.array([tolerances[channel] for channel in channels])
    fit = fit_curves(frames, values, limits, forced)
    # One key still says where a constant channel stands, whatever was played before.
    fit.keyed[np.ptp(values, axis=1) <= 0.1 * limits, 1:] = False
    return {
        channel: splice(generated_keys(frames[at], row[at]), at[at], frames[at], row[at], slopes[at])
        for channel, at, row, slopes in zip(channels, fit.keyed, values, fit.slopes, strict=True)
    }


def key_pose(armature: bpy.types.Object, frame: float, channels: Values) -> None:
    """Key one pose at a scene frame as the animator's own, as Blender would. Locked curves are left alone."""
    values = _stacked(channels)[:, 0]
    slot = Slot.ensure(armature)
    frame = slot.from_scene(frame)
    preferences = bpy.context.preferences.edit
    for channel, value in zip(channels, values.tolist(), strict=True):
        if slot.is_locked(channel):
            continue
        curve = slot.curve(channel)
        count = len(curve.keyframe_points)
        key = curve.keyframe_points.insert(frame, value)
        if key.type == "GENERATED":
            key.type = "KEYFRAME"
        if count < len(curve.keyframe_points) <= 2:  # later keys take after their neighbours
            key.interpolation = preferences.keyframe_new_interpolation_type
            key.handle_left_type = key.handle_right_type = preferences.keyframe_new_handle_type
            curve.update()
    slot.tag()


def _stacked(channels: Values) -> Array:
    values = np.array([np.ravel(row) for row in channels.values()], dtype=float)
    if not (sound := np.isfinite(values).all(axis=1)).all():
        raise PoiseError(
            f"The result for {describe(list(channels)[int(sound.argmin())])} is not a number. "
            "Check the rig and its keys for a scale of zero."
        )
    return values


def _write_steady(slot: Slot, channel: Channel, keys: Array, frames: Array) -> Array:
    """Write `keys`, freezing just those automatic handles outside `frames` that the new keys would shift."""
    first, last = keys["co"][[0, -1], 0]
    if first >= frames[0] - SAME_FRAME and last <= frames[-1] + SAME_FRAME:
        slot.write(channel, keys)
        return keys
    while True:
        settled = keys.copy()
        slot.write(channel, settled, settle=True)
        if not (moved := drifted(keys, settled)).any():
            return settled
        freeze(keys, moved)
