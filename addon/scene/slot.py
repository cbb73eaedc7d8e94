"""The action slot that an armature plays: its F-curves, and how its time relates to the scene's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from .channels import Channel
from .keys import HANDLES, NO_KEYS, SAME_FRAME, read_keys, refresh, write_keys
from .requirements import intended_slot, why_no_keys, why_read_only

# Modifiers that decorate a curve. Tools work beneath them, so they are not applied twice.
LAYERED_MODIFIERS = ("NOISE", "STEPPED")


def _bone_name(path: str) -> str | None:
    prefix = 'pose.bones["'
    return bpy.utils.unescape_identifier(owner_of(path)[len(prefix) : -2]) if path.startswith(prefix) else None


def owner_of(path: str) -> str:
    """The part of a data path that names the bone; empty for the object's own properties."""
    if not path.startswith('pose.bones["'):
        return ""
    unescaped = path.replace("\\\\", "__").replace('\\"', "__")
    return path[: unescaped.find('"]', len('pose.bones["')) + 2]


def describe(channel: Channel) -> str:
    path, index = channel
    name = _bone_name(path)
    return f"{path}[{index}]" if name is None else f'{path[len(owner_of(path)) :].lstrip(".")}[{index}] of "{name}"'


class Slot:
    """One slot's curves by channel. Its frames are the action's, which differ from the scene's in tweak mode."""

    def __init__(self, armature: bpy.types.Object, action: Any, slot: Any) -> None:
        self.armature, self.action, self.handle = armature, action, slot.handle
        layer = action.layers[0] if action.layers else action.layers.new("Layer")
        strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
        self._bag = strip.channelbag(slot, ensure=True)
        self.curves: dict[Channel, Any] = {(curve.data_path, curve.array_index): curve for curve in self._bag.fcurves}
        self._offset, self._scale, self.playable = _strip_time(armature.animation_data, action)

    @classmethod
    @contextmanager
    def editing(cls, armature: bpy.types.Object) -> Iterator["Slot"]:
        """The slot that the armature plays. An action's only free slot is bound, unless the work fails."""
        if reason := why_read_only(armature) or why_no_keys(armature):
            raise PoiseError(reason)
        data = armature.animation_data
        unbound = data.action_slot is None
        if unbound:
            data.action_slot = intended_slot(data)
        try:
            yield cls(armature, data.action, data.action_slot)
        except BaseException:
            if unbound:
                data.action_slot = None
            raise

    @classmethod
    def ensure(cls, armature: bpy.types.Object) -> "Slot":
        """The slot that the armature plays, made if there is none."""
        if reason := why_read_only(armature):
            raise PoiseError(reason)
        data = armature.animation_data_create()
        if data.action is None:
            data.action = bpy.data.actions.new(f"{armature.name}Action")
        if data.action_slot is None:
            data.action_slot = intended_slot(data) or data.action.slots.new("OBJECT", armature.name)
        return cls(armature, data.action, data.action_slot)

    @property
    def is_reversed(self) -> bool:
        return self._scale < 0

    def plays(self, frames: Array) -> Array:
        return (frames >= self.playable[0] - SAME_FRAME) & (frames <= self.playable[1] + SAME_FRAME)

    def to_scene(self, frames: Any) -> Any:
        return frames * self._scale + self._offset

    def from_scene(self, frames: Any) -> Any:
        return (frames - self._offset) / self._scale

    def read(self, channel: Channel) -> Array:
        return read_keys(self.curves[channel]) if channel in self.curves else NO_KEYS

    def write(self, channel: Channel, keys: Array, *, settle: bool = False) -> None:
        """Replace a curve's keys. With `settle`, Blender places the automatic handles, in `keys` too."""
        curve = self.curve(channel)
        write_keys(curve, keys)
        if settle:
            curve.update()
            refresh(keys, curve, HANDLES)

    def curve(self, channel: Channel) -> Any:
        """The channel's curve, made in its bone's group if there is none."""
        if channel not in self.curves:
            self.curves[channel] = curve = self._bag.fcurves.new(channel[0], index=channel[1])
            name = _bone_name(channel[0]) or "Object Transforms"
            curve.group = self._group(name) or self._bag.groups.new(name)
        return self.curves[channel]

    def remove(self, channel: Channel) -> None:
        if curve := self.curves.pop(channel, None):
            name = curve.group.name if curve.group else None
            self._bag.fcurves.remove(curve)
            if name and (group := self._group(name)) and not group.channels:
                self._bag.groups.remove(group)

    def evaluate(self, channel: Channel, frames: Array) -> Array:
        curve = self.curves.get(channel)
        if curve is None or not curve.keyframe_points:
            return np.full(len(frames), self.value(channel))
        return np.array([curve.evaluate(frame) for frame in frames.tolist()])

    def value(self, channel: Channel) -> float:
        """The property as it stands, which is all there is to a channel without a curve."""
        value = self.armature.path_resolve(channel[0])
        return float(value[channel[1]] if hasattr(value, "__len__") else value)

    def set_value(self, channel: Channel, value: float) -> None:
        """Set a component of a transform, unless its bone has gone."""
        if self.is_live(channel):
            vector = self.armature.path_resolve(channel[0])
            vector[channel[1]] = value

    def is_live(self, channel: Channel) -> bool:
        try:
            self.armature.path_resolve(channel[0])
        except ValueError:
            return False
        return True

    def is_muted(self, channel: Channel) -> bool:
        curve = self.curves.get(channel)
        return bool(curve and (curve.mute or (curve.group and curve.group.mute)))

    def is_locked(self, channel: Channel) -> bool:
        curve = self.curves.get(channel)
        group = curve.group if curve else self._group(_bone_name(channel[0]) or "")
        return bool((curve and curve.lock) or (group and group.lock))

    def is_cyclic(self, channel: Channel) -> bool:
        return "CYCLES" in self._modifiers(channel)

    def is_writable(self, channel: Channel) -> bool:
        """Whether keys may be put on the channel, and would then decide its value."""
        sampled = channel in self.curves and len(self.curves[channel].sampled_points) > 0
        overruled = self._modifiers(channel) - {"CYCLES", *LAYERED_MODIFIERS}
        return not (sampled or overruled or self.is_muted(channel) or self.is_locked(channel))

    @contextmanager
    def without_layered_modifiers(self) -> Iterator[None]:
        modifiers = [modifier for curve in self.curves.values() for modifier in curve.modifiers]
        layered = [modifier for modifier in modifiers if modifier.type in LAYERED_MODIFIERS and not modifier.mute]
        for modifier in layered:
            modifier.mute = True
        try:
            yield
        finally:
            for modifier in layered:
                modifier.mute = False

    def tag(self) -> None:
        """Tell Blender that curves have changed, which bulk access does not."""
        self.action.update_tag()
        self.armature.update_tag(refresh={"OBJECT", "DATA", "TIME"})

    def _group(self, name: str) -> Any:
        return self._bag.groups.get(name)

    def _modifiers(self, channel: Channel) -> set[str]:
        curve = self.curves.get(channel)
        return {modifier.type for modifier in curve.modifiers if not modifier.mute} if curve else set()


def _strip_time(data: Any, action: Any) -> tuple[float, float, tuple[float, float]]:
    """Offset and scale from the action's frames to the scene's, and the frames of the action that play."""
    if not (data and data.use_tweak_mode and data.action == action):
        return 0.0, 1.0, (-np.inf, np.inf)
    strips = [strip for track in data.nla_tracks for strip in track.strips if strip.action == action]
    strip = max(strips, key=lambda strip: strip.active, default=None)
    if strip is None:
        raise PoiseError("The strip in tweak mode is inside a meta strip. Ungroup it in the NLA editor.")
    if strip.use_animated_time:
        raise PoiseError(f'The strip "{strip.name}" has animated time. Switch that off while Poise works on it.')
    first, last = strip.action_frame_start, strip.action_frame_end
    start, end = data.nla_tweak_strip_time_to_scene(first), data.nla_tweak_strip_time_to_scene(last)
    scale = (end - start) / (last - first) if last > first else 1.0
    return start - first * scale, scale, (first, last)
