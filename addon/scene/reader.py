"""What Blender evaluates for an armature: matrices, channel values and constraint influences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotation_modes
from ...model_server.motion import rotations as rot
from . import channels
from .channels import Channel, Channels
from .layout import Layout, Link, orientations
from .stage import staged
from .table import table_of


@dataclass(frozen=True, eq=False)
class Snapshot:
    """An armature over some frames, in the rows of its `Layout`."""

    frames: Array
    world: Array  # (frames, 4, 4) the object's matrix
    pose: Array  # (frames, bones, 4, 4) in the armature's space
    values: Array  # (frames, bones + 1, COLUMNS) after the NLA and drivers
    influences: Array  # (frames, links)
    settings: Channels  # other animated properties, such as IK/FK switches

    def __getitem__(self, frames: Array) -> "Snapshot":
        settings = {channel: values[frames] for channel, values in self.settings.items()}
        tables = {name: getattr(self, name)[frames] for name in ("frames", "world", "pose", "values", "influences")}
        return Snapshot(**tables, settings=settings)

    def with_frames(self, frames: Array, other: "Snapshot") -> "Snapshot":
        """This snapshot, with the poses and values of `other` on some of its frames."""
        world, pose, values = self.world.copy(), self.pose.copy(), self.values.copy()
        world[frames], pose[frames], values[frames] = other.world, other.pose, other.values
        return replace(self, world=world, pose=pose, values=values)

    @cached_property
    def turns(self) -> Array:
        """(frames, bones, 3, 3) `pose` without scale or shear."""
        return orientations(self.pose)

    @property
    def object_turn(self) -> Array:
        """(frames, 3, 3) `world` without scale or shear. It reflects if the object is mirrored."""
        return self._placing[0]

    @property
    def from_world(self) -> Array:
        """(frames, 3, 3) from the world's directions to the armature's."""
        return self._placing[1]

    @property
    def flat_frames(self) -> list[int]:
        """Where the object is scaled to nothing along an axis."""
        return self._placing[2]

    @cached_property
    def _placing(self) -> tuple[Array, Array, list[int]]:
        return _known_placing(self.world.tobytes()) if len(self.world) == 1 else _placing(self.world)

    @property
    def heads(self) -> Array:
        return self.pose[..., :3, 3]


def _placing(world: Array) -> tuple[Array, Array, list[int]]:
    left, sizes, right = np.linalg.svd(world[:, :3, :3])
    inverse = rot.inverse(left / np.where(sizes > 0, sizes, np.inf)[:, None] @ right)
    return left @ right, inverse, np.flatnonzero(~world[:, :3, :3].any(axis=1).all(axis=1)).tolist()


@lru_cache(maxsize=32)
def _known_placing(world: bytes) -> tuple[Array, Array, list[int]]:
    return _placing(np.frombuffer(world).reshape(1, 4, 4))


def is_live(armature: bpy.types.Object) -> bool:
    """Whether the user's view layer keeps this armature's pose up to date."""
    return armature.visible_get() or (armature.hide_get() and not armature.hide_viewport)


def read_pose(armature: bpy.types.Object, layout: Layout) -> Snapshot:
    """The pose as it stands, with edits that are not keyed."""
    frames = np.array([bpy.context.scene.frame_current_final])
    if not is_live(armature):
        return read_frames(armature, layout, frames)
    bpy.context.view_layer.update()
    return record([armature], layout, frames)


def read_frames(armature: bpy.types.Object, layout: Layout, frames: Array) -> Snapshot:
    if layout.is_plain and _plays_one_action(armature):
        return from_curves(read_pose(armature, layout), curves_of(armature.animation_data), layout, frames)
    settings = [channel for channel in _animated_channels(armature) if _is_setting(armature, layout, channel)]
    with staged(armature) as stage:
        return record(stage.play(frames), layout, frames, settings)


def evaluated(curves: Iterable[bpy.types.FCurve], layout: Layout, frames: Array, others: Array) -> Array:
    """A table of channels from the curves that play, and from `others` for the rest."""
    values, times = np.broadcast_to(others, (len(frames), *others.shape[-2:])).copy(), frames.tolist()
    for curve in curves:
        cell = layout.cells.get((curve.data_path, curve.array_index))
        if cell and not (curve.mute or curve.is_empty):
            values[:, *cell] = np.fromiter(map(curve.evaluate, times), float, len(times))
    return values


def record(
    states: Iterable[bpy.types.Object], layout: Layout, frames: Array, settings: Sequence[Channel] = ()
) -> Snapshot:
    """`states` gives the evaluated armature for each of `frames`."""
    count, rows, table = len(frames), len(layout.bones), table_of(layout)
    world, pose = np.empty((count, 4, 4)), np.empty((count, rows, 4, 4))
    values = np.empty((count, rows + 1, channels.COLUMNS))
    influences, others = np.empty((count, len(layout.links))), np.empty((count, len(settings)))
    for frame, state in enumerate(states):
        world[frame] = [row[:] for row in state.matrix_world]
        pose[frame], values[frame] = table.matrices(state), table.values(state)
        if layout.links or settings:
            posed = state.pose.bones
            influences[frame] = [_influence(posed, link) for link in layout.links]
            others[frame] = [value_of(state, channel) for channel in settings]
    return Snapshot(frames, world, pose, values, influences, {one: others[:, at] for at, one in enumerate(settings)})


def _animated_channels(armature: bpy.types.Object) -> set[Channel]:
    """Every channel with a curve in the active action or in an NLA strip."""
    animation = armature.animation_data
    if animation is None:
        return set()
    holders = [animation, *(strip for track in animation.nla_tracks for strip in track.strips)]
    found = set()
    while holders:
        holder = holders.pop()
        holders += getattr(holder, "strips", ())  # of a meta strip
        found |= {(curve.data_path, curve.array_index) for curve in curves_of(holder)}
    return found


def curves_of(holder: Any) -> list[bpy.types.FCurve]:
    """The curves that animation data or an NLA strip plays."""
    return [curve for bag in _channel_bags(holder) for curve in bag.fcurves]


def find_curve(holder: Any, channel: Channel) -> bpy.types.FCurve | None:
    return next(filter(None, (bag.fcurves.find(channel[0], index=channel[1]) for bag in _channel_bags(holder))), None)


def _channel_bags(holder: Any) -> list[Any]:
    if holder is None or holder.action is None or holder.action_slot is None:
        return []
    bags = [strip.channelbag(holder.action_slot) for layer in holder.action.layers for strip in layer.strips]
    return [bag for bag in bags if bag]


def strips_that_play(animation: Any) -> list[bpy.types.NlaStrip]:
    tracks = animation.nla_tracks if animation and animation.use_nla else ()
    heard = [track for track in tracks if track.is_solo] or [track for track in tracks if not track.mute]
    return [strip for track in heard for strip in track.strips]


def _plays_one_action(armature: bpy.types.Object) -> bool:
    """Whether the object stands still, and the active action's curves are all that moves its bones."""
    animation = armature.animation_data
    if animation and (animation.use_tweak_mode or any(track.is_solo for track in animation.nla_tracks)):
        return False
    curves = [*curves_of(animation), *(animation.drivers if animation else ())]
    moves_object = any(not curve.data_path.startswith("pose.") for curve in curves)
    # Whether a muted group plays is left for Blender to say.
    mutes_group = any(group.mute for bag in _channel_bags(animation) for group in bag.groups)
    is_simple = not (moves_object or mutes_group or strips_that_play(animation) or _is_moved(armature))
    return is_simple and is_live(armature)


def _is_moved(thing: bpy.types.Object) -> bool:
    """Whether anything but its own animation may move an object."""
    parent = thing.parent
    by_parent = parent and (parent.animation_data or parent.type != "EMPTY" or _is_moved(parent))
    return bool(thing.constraints or thing.rigid_body or by_parent)


def from_curves(now: Snapshot, curves: Iterable[bpy.types.FCurve], layout: Layout, frames: Array) -> Snapshot:
    """Forward kinematics in numpy, which takes a third of the time of playing the frames."""
    values = evaluated(curves, layout, frames, now.values)
    pose = np.zeros((len(frames), len(layout.bones), 4, 4))
    for mode, rows in layout.by_mode(range(len(layout.bones))).items():
        turns = rotation_modes.to_matrices(values[..., channels.ROTATION].take(rows, 1), mode)
        pose[:, rows, :3, :3] = rot.compose(layout.offsets[rows, :3, :3], turns)
    pose[..., :3, :3] *= values[:, :-1, None, channels.SCALE]
    slides = values[:, :-1, channels.LOCATION] * [[not bone.is_connected] for bone in layout.bones]
    pose[..., :3, 3], pose[..., 3, 3] = layout.offsets[:, :3, 3] + rot.apply(layout.location_axes, slides), 1
    for level in layout.levels:
        pose[:, level] = pose.take(layout.parents[level], 1) @ pose.take(level, 1)
    return Snapshot(frames, now.world.repeat(len(frames), axis=0), pose, values, np.zeros((len(frames), 0)), {})


def column(posed: Any, name: str, width: int) -> Array:
    values = np.empty(len(posed) * width, dtype=np.float32)
    posed.foreach_get(name, values)
    return values.reshape(-1, width)


def _influence(posed: Any, link: Link) -> float:
    constraint = posed[link.owner].constraints[link.name]
    if constraint.mute or not constraint.is_valid:
        return 0.0
    return constraint.influence * (constraint.targets[link.slot].weight if link.kind == "ARMATURE" else 1.0)


def _is_setting(armature: bpy.types.Object, layout: Layout, channel: Channel) -> bool:
    """Whether a channel is a number outside the table that could still move the body."""
    owner, _, name = channel[0].rpartition(".")
    if layout.is_plain or channel in layout.cells or (owner and name in channels.TRANSFORMS):
        return False
    try:
        value_of(armature, channel)
    except (ValueError, TypeError, IndexError):  # a stale curve, or a menu
        return False
    return True


def value_of(state: bpy.types.Object, channel: Channel) -> float:
    value = state.path_resolve(channel[0])
    return float(value[channel[1]] if hasattr(value, "__len__") else value)
