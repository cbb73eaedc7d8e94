"""The active action as one layer of an NLA stack: what it must hold for the stack to give some values."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from ...model_server.motion.rotation_modes import CONJUGATE, QUATERNION, multiply, power
from . import channels
from .channels import ROTATION
from .layout import Layout
from .reader import curves_of, evaluated, record, strips_that_play
from .stage import Stage, staged

NO_INFLUENCE = 1e-3
SAME_VALUE = 1e-4


@dataclass(frozen=True, eq=False)
class Blend:
    """Blender's formulas for laying an action over what is below it. Tables are (frames, rows, COLUMNS)."""

    mode: str
    influence: Array  # (frames, 1, 1)
    below: Array
    rest: Array
    products: Array  # the rows whose quaternions multiply

    @property
    def neutral(self) -> Array:
        """What an action holds in a channel that it leaves alone."""
        plain = {"REPLACE": self.below, "COMBINE": self.rest, "MULTIPLY": np.ones(1)}.get(self.mode, np.zeros(1))
        return np.broadcast_to(plain, self.below.shape)

    def forward(self, own: Array) -> Array:
        mixed = self.below + self._gain * (own - self.neutral)
        turn = power(rot.unit(own[:, self.products, ROTATION]), self.influence)
        mixed[:, self.products, ROTATION] = multiply(rot.unit(self.below[:, self.products, ROTATION]), turn)
        return mixed

    def backward(self, mixed: Array, present: Array) -> Array:
        """The inverse of `forward`. The `present` values stay where the action has no say."""
        has_say = np.abs(self._gain) >= NO_INFLUENCE
        own = self.neutral + (mixed - self.below) / np.where(has_say, self._gain, 1)
        turn = multiply(self.below[:, self.products, ROTATION] * CONJUGATE, mixed[:, self.products, ROTATION])
        turn = power(rot.unit(turn), 1 / np.maximum(self.influence, NO_INFLUENCE))
        own[:, self.products, ROTATION] = turn * rot.length(present[:, self.products, ROTATION])
        return np.where(has_say, own, present)

    @property
    def _gain(self) -> Array:
        return self.influence * {"SUBTRACT": -1.0, "MULTIPLY": self.below}.get(self.mode, 1.0)


@dataclass(frozen=True, eq=False)
class Layer:
    blend: Blend
    own: Array  # the action's values
    above: Array  # what the tracks above add in tweak mode; a factor for quaternions
    turns: Array  # the rows that have quaternions
    obstacle: str | None  # why keys in the action would not show

    def to_action(self, shown: Array) -> Array:
        mixed = shown - self.above
        mixed[:, self.turns, ROTATION] = multiply(
            shown[:, self.turns, ROTATION], self.above[:, self.turns, ROTATION] * CONJUGATE
        )
        return self.blend.backward(mixed, self.own)

    def to_shown(self, own: Array) -> Array:
        mixed = self.blend.forward(own)
        shown = mixed + self.above
        shown[:, self.turns, ROTATION] = multiply(mixed[:, self.turns, ROTATION], self.above[:, self.turns, ROTATION])
        return shown


def why_unheard(armature: bpy.types.Object) -> str | None:
    """Why the active action does not play at all, if so."""
    animation = armature.animation_data
    if animation is None or animation.use_tweak_mode or not animation.use_nla:
        return None
    if solo := next((track for track in animation.nla_tracks if track.is_solo), None):
        return f'The NLA track "{solo.name}" is soloed, so the active action does not play. Switch its star off.'
    if strips_that_play(animation) and animation.action_influence < NO_INFLUENCE:
        return "The active action has no influence. Raise it in the NLA editor's sidebar."
    return None


def layer_of(armature: bpy.types.Object, layout: Layout, frames: Array) -> Layer | None:
    """None when the active action's values show as they are, or not at all."""
    animation = armature.animation_data
    if not strips_that_play(animation) or why_unheard(armature):
        return None
    track, strip = _tweaked(animation)
    if strip is None:
        mode, influence = animation.action_blend_type, np.full(len(frames), animation.action_influence)
    else:
        mode, influence = strip.blend_type, strip_influence(strip, frames)
    higher = [one for upper in animation.nla_tracks[track + 1 :] if not upper.mute for one in upper.strips]
    if mode == "REPLACE" and influence.min() == 1 and not higher:
        return None

    rest = channels.rest_values(layout.modes)
    turns = np.flatnonzero([kind == QUATERNION for kind in layout.modes])
    with staged(armature) as stage:
        whole = _played(stage, layout, frames, rest) if higher else None
        _silence_from(stage.stand_in.animation_data, track)
        below = _played(stage, layout, frames, rest)
    blend = Blend(mode, influence[:, None, None], below, rest, turns if mode == "COMBINE" else turns[:0])
    times = np.array([animation.nla_tweak_strip_time_to_scene(frame, invert=True) for frame in frames.tolist()])
    own = evaluated(curves_of(animation), layout, times, blend.neutral)
    mixed = blend.forward(own)
    above = _added(mixed, mixed if whole is None else whole, turns)
    covers = np.abs(above - _added(mixed, mixed, turns))[..., : ROTATION.stop].max() > SAME_VALUE
    return Layer(blend, own, above, turns, _obstacle(strip, influence, higher if covers else []))


def _tweaked(animation: Any) -> tuple[int, Any]:
    """The strip in tweak mode and its track's place; without one, the place above all tracks."""
    tracks = animation.nla_tracks if animation.use_tweak_mode else ()
    found = [(at, one) for at, track in enumerate(tracks) for one in track.strips if one.action == animation.action]
    return max(found, key=lambda pair: pair[1].active, default=(len(animation.nla_tracks), None))


def strip_influence(strip: Any, frames: Array) -> Array:
    if strip.use_animated_influence:
        curve = strip.fcurves.find("influence")
        is_keyed = curve and not (curve.is_empty or curve.mute)
        return np.clip([curve.evaluate(frame) if is_keyed else strip.influence for frame in frames.tolist()], 0, 1)
    fades = [(frames - strip.frame_start, strip.blend_in), (strip.frame_end - frames, strip.blend_out)]
    return np.min([np.clip(gap / span, 0, 1) if span else np.ones(len(frames)) for gap, span in fades], axis=0)


def _silence_from(animation: Any, track: int) -> None:
    animation.use_tweak_mode = False
    animation.action = None
    for upper in animation.nla_tracks[track:]:
        animation.nla_tracks.remove(upper)


def _played(stage: Stage, layout: Layout, frames: Array, rest: Array) -> Array:
    """The stack's values. It starts from rest, as it will for any channel that gets a key."""
    channels.set_channels(stage.stand_in, {channel: rest[cell] for channel, cell in layout.cells.items()})
    return record(stage.play(frames), layout, frames).values


def _added(mixed: Array, whole: Array, turns: Array) -> Array:
    added = whole - mixed
    added[:, turns, ROTATION] = rot.unit(multiply(mixed[:, turns, ROTATION] * CONJUGATE, whole[:, turns, ROTATION]))
    return added


def _obstacle(strip: Any, influence: Array, higher: list[Any]) -> str | None:
    if influence.max() < NO_INFLUENCE:
        return f'The strip "{strip.name}" has no influence on these frames. Raise it in the NLA editor\'s sidebar.'
    if cover := next((one for one in higher if one.blend_type != "COMBINE" and not one.mute), None):
        return f'The strip "{cover.name}" plays over the one in tweak mode. Mute it, or tweak the lower stack only.'
    return None
