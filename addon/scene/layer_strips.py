"""The NLA tracks that hold results as additive layers.

They lie right under the active action, which is set to Combine. So the animator goes on editing their own keys
without tweak mode, and each layer's strip has the usual influence. The action of a layer names it in a property.
"""

import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from .channels import Channel, Channels
from .keys import read_keys, write_keys
from .layer_values import combined, neutral, with_siblings
from .layers import strip_influence
from .reader import curves_of, strips_that_play
from .record import Record
from .requirements import why_gone
from .slot import Slot

PROPERTY = "poise_layer"
ACCENTS_PROPERTY = "poise_face_layer"  # marks the action of a speech's nods and gestures
VERSION = 1
BLENDING = {"action_blend_type": "COMBINE", "action_influence": 1.0, "action_extrapolation": "HOLD"}


def find(armature: Any, record: Record) -> dict[str, tuple[Any, Any]]:
    """The track and strip of each of the record's layers that the armature has."""
    data = None if why_gone(armature, "armature") else armature.animation_data
    tracks = data.nla_tracks if data and record.layers else ()
    found = {_stamp(strip).get("id"): (track, strip) for track in tracks for strip in track.strips}
    return {name: found[identity] for name, identity in record.layers.items() if identity in found}


class Layers:
    """A slot's layers during a replay: those in the NLA, and those that will replace them."""

    def __init__(self, slot: Slot, record: Record) -> None:
        self._slot, self._record = slot, record
        self._muted = {name for name, (track, strip) in self._found().items() if track.mute or strip.mute}
        self.curves: dict[str, dict[Channel, Array]] = {}  # the new keys of each layer, in the order that they apply
        self.influences: dict[str, float] = {}  # those that the caller has asked for

    @contextmanager
    def hushed(self) -> Iterator[None]:
        """Mute the layers and the speech accents, so that tools see the action alone."""
        heard = [name for name, track in self._tracks().items() if not track.mute]
        self._mute(heard, True)
        try:
            yield
        finally:
            self._mute(heard, False)

    def influence(self, name: str, frames: Array) -> Array:
        """What it will be after the replay."""
        if name in self.influences and name not in self._muted:
            return np.full(len(frames), self.influences[name])
        return self._present_influence(name, frames)

    def shown(self, channels: Iterable[Channel], frames: Array) -> Channels:
        """The action's values with the layers of the NLA, as the animator has seen them."""
        values = {channel: self._slot.evaluate(channel, frames) for channel in with_siblings(channels)}
        for name, (_, strip) in self._found().items():
            curves = {(curve.data_path, curve.array_index): curve for curve in curves_of(strip)}
            change = {
                one: np.array([curves[one].evaluate(at) if one in curves else neutral(one) for at in frames.tolist()])
                for one in with_siblings(curves.keys() & values.keys())
            }
            values |= combined(values, change, self._present_influence(name, frames))
        return values

    def require_room(self, body: Iterable[Channel]) -> None:
        """Refuse unless the action can be combined over layers and still play the same."""
        armature, own = self._slot.armature, {*body, *self._slot.curves}
        data = armature.animation_data
        if data.use_tweak_mode:
            raise PoiseError("Layers go under the active action, which is now a strip in tweak mode. Leave tweak mode.")
        if not data.use_nla:
            raise PoiseError(f'The NLA of "{armature.name}" is switched off, so no layer would play. Switch it on.')
        for strip in (strip for strip in strips_that_play(data) if not strip.mute):
            shares = any((curve.data_path, curve.array_index) in own for curve in curves_of(strip))
            if data.action_influence < 1 or (shares and data.action_blend_type != "COMBINE"):
                raise PoiseError(
                    f'A layer would change how the action plays over the strip "{strip.name}". '
                    "Mute that strip, or set the action's blending to Combine at full influence."
                )

    def require_unedited(self, names: Iterable[str]) -> None:
        for name in self._found().keys() & names:
            strip = self._found()[name][1]
            if _stamp(strip).get("version", VERSION) > VERSION:
                raise PoiseError(f'The layer "{name}" was made by a newer Poise. Update the add-on.')
            if _is_edited(strip):
                raise PoiseError(
                    f'The keys of the layer "{name}" were edited, and this would replace them. '
                    "Press Keep Result to make the layer yours, or remove the layer."
                )

    def write(self) -> None:
        """Make the armature play the new layers, and no others of this record."""
        data, record, found = self._slot.armature.animation_data, self._record, self._found()
        for name in found.keys() - self.curves.keys():
            _remove(data, *found.pop(name))
        record.layers = {name: record.layers.get(name) or uuid.uuid4().hex for name in self.curves}
        self._set_blending(data)
        # A later change multiplies from the left, so its track is the lower one. Tracks cannot be moved, only made.
        upward, tracks = list(self.curves)[::-1], list(data.nla_tracks)
        in_order = [found.get(name, (None,))[0] for name in upward] == tracks[len(tracks) - len(upward) :]
        for name in upward:
            track, strip = found.get(name, (None, None))
            action = _filled(self._slot, name, strip.action if strip else None, self.curves[name])
            if not (in_order or (track and len(track.strips) > 1)):
                strip = _on_new_track(data, name, action, track, strip)
            play_on_own_frames(strip, action)
            if name in self.influences:
                _set_influence(strip, self.influences[name])
            action[PROPERTY] = {"version": VERSION, "id": record.layers[name], "checksum": _checksum(strip)}

    def _set_blending(self, data: Any) -> None:
        record = self._record
        if self.curves and not record.blending:
            record.blending = {name: getattr(data, name) for name in BLENDING}
        for name in BLENDING if record.blending else ():
            setattr(data, name, (BLENDING if self.curves else record.blending)[name])
        if record.blending and "" in self._tracks():  # speech accents have come since, and must still play
            data.action_blend_type = "COMBINE"
        if not self.curves:
            record.blending = {}

    def _found(self) -> dict[str, tuple[Any, Any]]:
        return find(self._slot.armature, self._record)

    def _present_influence(self, name: str, frames: Array) -> Array:
        if name in self._muted or name not in self._found():
            return np.full(len(frames), float(name not in self._muted))
        return strip_influence(self._found()[name][1], frames)

    def _tracks(self) -> dict[str, Any]:
        """The layers' tracks by name, and that of the speech accents under the empty name."""
        armature = self._slot.armature
        data = None if why_gone(armature, "armature") else armature.animation_data
        strips = ((track, strip) for track in getattr(data, "nla_tracks", ()) for strip in track.strips if strip.action)
        accents = next((track for track, strip in strips if ACCENTS_PROPERTY in strip.action), None)
        return ({"": accents} if accents else {}) | {name: track for name, (track, _) in self._found().items()}

    def _mute(self, names: list[str], mute: bool) -> None:
        tracks = [track for name, track in self._tracks().items() if name in names]
        for track in tracks:
            track.mute = mute
        if tracks:
            self._slot.look_below()


def _set_influence(strip: Any, influence: float) -> None:
    strip.use_animated_influence = True
    strip.fcurves.find("influence").keyframe_points.clear()  # Blender adds a key, which would overrule the slider
    strip.influence = influence


def _stamp(strip: Any) -> Any:
    stamp = strip.action.get(PROPERTY) if strip.action else None
    return stamp if hasattr(stamp, "keys") else {}


def _checksum(strip: Any) -> str:
    curves = [read_keys(curve) for curve in curves_of(strip)]
    return f"{zlib.crc32(b''.join(keys[name].tobytes() for keys in curves for name in ('co', 'interpolation'))):08x}"


def _is_edited(strip: Any) -> bool:
    return _stamp(strip).get("checksum") != _checksum(strip)


def _remove(data: Any, track: Any, strip: Any) -> None:
    action = strip.action
    if _is_edited(strip):  # it holds the animator's work
        strip.mute = True
        del action[PROPERTY]
        return
    track.strips.remove(strip)
    if not track.strips:
        data.nla_tracks.remove(track)
    if not action.users:
        bpy.data.actions.remove(action)


def _filled(base: Slot, name: str, action: Any, curves: Mapping[Channel, Array]) -> Any:
    """The layer's action with these curves, or a new one if others use it too."""
    if action is None or action.users - action.use_fake_user > 1 or not action.is_editable:
        action = bpy.data.actions.new(f"{base.action.name} {name}")
        action.slots.new("OBJECT", base.armature.name)
    slot = Slot(base.armature, action, action.slots[0])
    for channel in slot.curves.keys() - curves.keys():
        slot.remove(channel)
    for channel, keys in curves.items():
        slot.write(channel, keys)
    slot.tag()
    return action


def _on_new_track(data: Any, name: str, action: Any, old_track: Any, old: Any) -> Any:
    track = data.nla_tracks.new(prev=data.nla_tracks[-1] if data.nla_tracks else None)
    strip = track.strips.new(name, 0, action)
    _set_influence(strip, old.influence if old else 1.0)
    if old:
        name, track.mute, strip.mute = old_track.name, old_track.mute, old.mute
        if curve := old.fcurves.find("influence"):
            write_keys(strip.fcurves.find("influence"), read_keys(curve))
        data.nla_tracks.remove(old_track)
    track.name = strip.name = name
    return strip


def play_on_own_frames(strip: Any, action: Any) -> None:
    """On the action's own frames, holding its ends."""
    strip.action = action
    strip.action_slot = action.slots[0]
    strip.blend_type, strip.extrapolation, strip.use_reverse = "COMBINE", "HOLD", False
    first, last = action.frame_range
    strip.repeat = strip.scale = 1.0
    strip.action_frame_start = min(first, strip.action_frame_start)  # it may not pass the end
    strip.action_frame_end = max(last, first + 1)
    strip.action_frame_start = first
    strip.frame_start_ui = first
