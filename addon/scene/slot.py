"""The action slot that an armature plays: its F-curves, and how its time relates to the scene's."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from .channels import Channel
from .keys import HANDLES, NO_KEYS, SAME_FRAME, read_keys, refresh, write_keys
from .reader import curves_of, strips_that_play, value_of
from .requirements import intended_slot, why_gone, why_no_keys, why_read_only

# Modifiers that decorate a curve. Tools work beneath them, so they are not applied twice.
LAYERED_MODIFIERS = ("NOISE", "STEPPED")
LOOP_GAP = 0.05  # how far apart the ends of a loop may be, as a share of the range of its values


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
        keyframes = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
        self._bag = keyframes.channelbag(slot, ensure=True)
        self.curves: dict[Channel, Any] = {(curve.data_path, curve.array_index): curve for curve in self._bag.fcurves}
        data = armature.animation_data
        self._offset, self._scale, self.playable = _strip_time(data, _tweaked_strip(data, action))
        self.look_below()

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
            if unbound and not why_gone(armature, "armature") and armature.animation_data:
                armature.animation_data.action_slot = None
            raise

    @classmethod
    @contextmanager
    def making(cls, armature: bpy.types.Object) -> Iterator["Slot"]:
        """As `editing`, but an armature without an action gets one, unless the work fails."""
        if armature.animation_data and armature.animation_data.action:
            with cls.editing(armature) as slot:
                yield slot
            return
        had_data, slot = armature.animation_data is not None, cls.ensure(armature)
        try:
            yield slot
        except BaseException:
            if not why_gone(slot.action, "action"):
                bpy.data.actions.remove(slot.action)
            if not (had_data or why_gone(armature, "armature")):
                armature.animation_data_clear()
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

    def look_below(self) -> None:
        """Find what the action is blended over. That changes when a track is muted."""
        data = self.armature.animation_data
        strip = _tweaked_strip(data, self.action)
        self._blend = strip.blend_type if strip else getattr(data, "action_blend_type", "REPLACE")
        self._in_strips = _channels_below(data, strip)

    def reopen(self) -> bool:
        """Look the curves up again, since some may have gone between two steps. False if the slot itself has."""
        self.curves = {}
        if why_gone(self.action, "action"):
            return False
        bags = (bag for layer in self.action.layers for strip in layer.strips for bag in strip.channelbags)
        self._bag = next((bag for bag in bags if bag.slot_handle == self.handle), None)
        if self._bag:
            self.curves = {(curve.data_path, curve.array_index): curve for curve in self._bag.fcurves}
        return self._bag is not None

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
        if not self.has_keys(channel):
            return np.full(len(frames), self.value(channel))
        curve = self.curves[channel]
        return np.array([curve.evaluate(frame) for frame in frames.tolist()])

    def value(self, channel: Channel) -> float:
        """What a channel without keys amounts to: the property as it stands, or no change to the strips below."""
        if channel in self._in_strips and self._blend != "REPLACE":
            is_factor = channel[0].endswith("scale") or (channel[0].endswith("quaternion") and channel[1] == 0)
            return float(self._blend == "MULTIPLY" or (self._blend == "COMBINE" and is_factor))
        return value_of(self.armature, channel)

    def set_value(self, channel: Channel, value: float) -> None:
        """Set a component of a transform, unless its bone has gone."""
        if self.is_live(channel):
            vector = self.armature.path_resolve(channel[0])
            vector[channel[1]] = value

    def has_keys(self, channel: Channel) -> bool:
        return channel in self.curves and len(self.curves[channel].keyframe_points) > 0

    def is_live(self, channel: Channel) -> bool:
        try:
            self.armature.path_resolve(channel[0])
        except (ValueError, ReferenceError):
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

    def loops(self, channel: Channel) -> bool:
        """Whether the curve repeats with no jump from one turn to the next."""
        if not self.is_cyclic(channel):
            return False
        cycles, values = self.curves[channel].modifiers[0], self.read(channel)["co"][:, 1]  # Cycles is always first
        modes = {cycles.mode_before, cycles.mode_after}
        closes = abs(values[-1] - values[0]) <= LOOP_GAP * np.ptp(values)
        return modes == {"REPEAT_OFFSET"} or (closes and modes <= {"REPEAT", "REPEAT_OFFSET"})

    def is_writable(self, channel: Channel) -> bool:
        """Whether a pass may put keys on the channel, and they would then decide its value."""
        sampled = channel in self.curves and len(self.curves[channel].sampled_points) > 0
        overruled = self._modifiers(channel) - {"CYCLES", *LAYERED_MODIFIERS}
        # A first key would hide what the strips below do with the channel, on every frame.
        in_strips = self._blend == "REPLACE" and channel in self._in_strips and not self.has_keys(channel)
        return not (sampled or overruled or in_strips or self.is_muted(channel) or self.is_locked(channel))

    @contextmanager
    def without_layered_modifiers(self) -> Iterator[None]:
        layered = [
            (channel, place)
            for channel, curve in self.curves.items()
            for place, modifier in enumerate(curve.modifiers)
            if modifier.type in LAYERED_MODIFIERS and not modifier.mute
        ]
        self._mute(layered, True)
        try:
            yield
        finally:
            if layered and self.reopen():
                self._mute(layered, False)

    def tag(self) -> None:
        """Tell Blender that curves have changed, which bulk access does not."""
        self.action.update_tag()
        if not why_gone(self.armature, "armature"):
            self.armature.update_tag(refresh={"OBJECT", "DATA", "TIME"})

    def _mute(self, modifiers: list[tuple[Channel, int]], mute: bool) -> None:
        for channel, place in modifiers:
            if channel in self.curves and place < len(self.curves[channel].modifiers):
                self.curves[channel].modifiers[place].mute = mute

    def _group(self, name: str) -> Any:
        return self._bag.groups.get(name)

    def _modifiers(self, channel: Channel) -> set[str]:
        curve = self.curves.get(channel)
        return {modifier.type for modifier in curve.modifiers if not modifier.mute} if curve else set()


def _tweaked_strip(data: Any, action: Any) -> Any:
    if not (data and data.use_tweak_mode and data.action == action):
        return None
    strips = [strip for track in data.nla_tracks for strip in track.strips if strip.action == data.action]
    strip = max(strips, key=lambda strip: strip.active, default=None)
    if strip is None:
        raise PoiseError("The strip in tweak mode is inside a meta strip. Ungroup it in the NLA editor.")
    if strip.use_animated_time:
        raise PoiseError(f'The strip "{strip.name}" has animated time. Switch that off while Poise works on it.')
    return strip


def _channels_below(data: Any, tweaked: Any) -> set[Channel]:
    """What the NLA strips under the active action animate."""
    tracks = takewhile(lambda track: tweaked not in track.strips.values(), data.nla_tracks if data else ())
    playing = strips_that_play(data)
    strips = [strip for track in tracks for strip in track.strips if strip in playing and not strip.mute]
    return {(curve.data_path, curve.array_index) for strip in strips for curve in curves_of(strip)}


def _strip_time(data: Any, strip: Any) -> tuple[float, float, tuple[float, float]]:
    """Offset and scale from the action's frames to the scene's, and the frames of the action that play."""
    if strip is None:
        return 0.0, 1.0, (-np.inf, np.inf)
    first, last = strip.action_frame_start, strip.action_frame_end
    start, end = data.nla_tweak_strip_time_to_scene(first), data.nla_tweak_strip_time_to_scene(last)
    scale = (end - start) / (last - first) if last > first else 1.0
    return start - first * scale, scale, (first, last)
