"""The slots that takes go into: a mesh's shape keys, the armature's action, and its layer of accents.

The layer is a Combine strip, so nods and gestures lie on top of the body's animation and change none of its keys.
"""

from contextlib import ExitStack
from typing import Any

import bpy

from ..scene.channels import Channel
from ..scene.layer_strips import ACCENTS_PROPERTY, play_on_own_frames
from ..scene.layer_values import neutral, with_siblings
from ..scene.reader import curves_of, strips_that_play
from ..scene.requirements import intended_slot
from ..scene.slot import Slot
from . import takes

LAYER_NAME = "Speech Accents"
LAYER_PROPERTY = ACCENTS_PROPERTY  # on the layer's action: how the armature's action blended before


class ShapeSlot(Slot):
    """Its `armature` is a mesh's set of shape keys."""

    def curve(self, channel: Channel) -> Any:
        if channel not in self.curves:
            self.curves[channel] = self._bag.fcurves.new(channel[0])
        return self.curves[channel]

    def set_value(self, channel: Channel, value: float) -> None:
        if self.is_live(channel):
            self.armature.path_resolve(channel[0].removesuffix(".value")).value = value

    def tag(self) -> None:
        self.action.update_tag()
        self.armature.update_tag()


class BoneSlot(Slot):
    def set_value(self, channel: Channel, value: float) -> None:
        if channel[0].endswith('"]') and self.is_live(channel):  # a custom property
            bone, _, name = channel[0].rpartition('["')
            holder, name = self.armature.path_resolve(bone), bpy.utils.unescape_identifier(name[:-2])
            if isinstance(holder[name], int | float):
                holder[name] = type(holder[name])(value)
                return
        super().set_value(channel, value)


class LayerSlot(BoneSlot):
    def look_below(self) -> None:
        self._blend, self._in_strips = "COMBINE", set()
        self._animated = set(with_siblings(set.union(*animated(self.armature))))

    def value(self, channel: Channel) -> float:
        """A strip starts from a channel's default, so it has to carry the pose of what nothing else animates."""
        return neutral(channel) if channel in self._animated else super().value(channel)


def playing_slot(holder: Any) -> Slot | None:
    data = holder.animation_data
    if not (data and data.action and data.action_slot):
        return None
    return (ShapeSlot if isinstance(holder, bpy.types.Key) else BoneSlot)(holder, data.action, data.action_slot)


def ensure_slot(holder: Any, name: str, undo: ExitStack) -> Slot:
    """`undo` gets the steps that take back whatever had to be made."""
    if holder.animation_data is None:
        undo.callback(holder.animation_data_clear)
    data = holder.animation_data_create()
    if data.action is None:
        data.action = bpy.data.actions.new(f"{name}Action")
        undo.callback(bpy.data.actions.remove, data.action)
    if data.action_slot is None:
        if (slot := intended_slot(data)) is None:
            slot = data.action.slots.new(holder.id_type, name)
            undo.callback(data.action.slots.remove, slot)
        data.action_slot = slot
        undo.callback(setattr, data, "action_slot", None)
    found = playing_slot(holder)
    assert found
    return found


def find_layer(armature: Any) -> tuple[Any, Any] | None:
    """Its track and strip."""
    tracks = armature.animation_data.nla_tracks if armature and armature.animation_data else ()
    pairs = ((track, strip) for track in tracks for strip in track.strips if strip.action and strip.action_slot)
    return next((pair for pair in pairs if LAYER_PROPERTY in pair[1].action), None)


def layer_slot(armature: Any) -> Slot | None:
    layer = find_layer(armature)
    return LayerSlot(armature, layer[1].action, layer[1].action_slot) if layer else None


def why_no_layer(armature: Any) -> str | None:
    data = armature.animation_data
    if data and data.use_tweak_mode:
        return "the armature is in NLA tweak mode"
    if data and (not data.use_nla or any(track.is_solo for track in data.nla_tracks)):
        return "the armature's NLA is switched off, or has a solo track"
    return None


def animated(armature: Any) -> tuple[set[Channel], set[Channel]]:
    """The channels of the active action, and those of the strips other than the layer."""
    data, layer = armature.animation_data, find_layer(armature)
    strips = [strip for strip in strips_that_play(data) if not (strip.mute or (layer and strip == layer[1]))]
    own, below = (
        {(curve.data_path, curve.array_index) for one in holders for curve in curves_of(one) if not curve.is_empty}
        for holders in ([data], strips)
    )
    return own, below


def ensure_layer(armature: Any, undo: ExitStack) -> Slot:
    """The action is set to Combine over it, unless that would change how it plays over other strips."""
    if armature.animation_data is None:
        undo.callback(armature.animation_data_clear)
    data = armature.animation_data_create()
    if (layer := find_layer(armature)) is None:
        action = bpy.data.actions.new(f"{armature.name} {LAYER_NAME}")
        undo.callback(bpy.data.actions.remove, action)
        action.slots.new("OBJECT", armature.name)
        action[LAYER_PROPERTY] = data.action_blend_type
        track = data.nla_tracks.new(prev=data.nla_tracks[-1] if data.nla_tracks else None)
        undo.callback(data.nla_tracks.remove, track)
        track.name = LAYER_NAME
        play_on_own_frames(track.strips.new(LAYER_NAME, 0, action), action)
    elif (shared := layer[1].action).users - shared.use_fake_user > 1 or not shared.is_editable:
        own = shared.copy()  # a duplicated character has its own lines
        undo.callback(bpy.data.actions.remove, own)
        undo.callback(play_on_own_frames, layer[1], shared)
        play_on_own_frames(layer[1], own)
    undo.callback(setattr, data, "action_blend_type", data.action_blend_type)
    show_layer(armature)
    slot = layer_slot(armature)
    assert slot
    return slot


def show_layer(armature: Any) -> None:
    """Combine the action over the layer, if there is one, and if the action then plays the same over other strips."""
    data = armature.animation_data
    replaces = find_layer(armature) and data.action_blend_type == "REPLACE" and data.action_influence == 1
    if replaces and not set.intersection(*animated(armature)):
        data.action_blend_type = "COMBINE"


def has_lines(armature: Any) -> bool:
    """Whether the armature's own action holds speech or expression, as of a jaw or of eye bones."""
    data = armature.animation_data
    return bool(data and data.action and takes.exists(data.action, data.action_slot_handle))


def settle_layer(armature: Any) -> None:
    """Fit the strip to its keys, or remove it if it has none."""
    if (layer := find_layer(armature)) is None or armature.animation_data.use_tweak_mode:
        return
    (track, strip), data = layer, armature.animation_data
    action = strip.action
    if curves_of(strip):
        play_on_own_frames(strip, action)
        return
    track.strips.remove(strip)
    if not track.strips:
        data.nla_tracks.remove(track)
    if action[LAYER_PROPERTY] == "REPLACE" and not set.intersection(*animated(armature)):
        data.action_blend_type = "REPLACE"
    if not action.users:
        bpy.data.actions.remove(action)
