"""An armature as the tools see it: a body to read, and controls to write."""

from collections.abc import Iterable
from dataclasses import dataclass

import bpy
import numpy as np

from ...model_server.arrays import Array, all_finite
from ...model_server.creatures import anatomy_roles
from ...model_server.creatures.creature import Body, Creature
from ...model_server.errors import PoiseError
from ...model_server.inbetween.parts import part_of
from ...model_server.motion.contacts import lowest_points, sole_points
from ...model_server.motion.motion import Motion
from ...model_server.one_thread import one_thread
from ...model_server.rigs import roles
from ...model_server.rigs.humanoid import Humanoid
from ...model_server.rigs.mapping_file import StoredMap
from .build import Build, build_of
from .channels import Channel, Channels, set_channels
from .landing import landed_table, needed_channels
from .layers import Layer, layer_of, why_unheard
from .mapping import current
from .reader import Snapshot, find_curve, read_frames, read_pose
from .requirements import why_linked, why_not_posable
from .table import table_of
from .world import frame_rate

LEVEL = 1e-3  # leg lengths


@dataclass(frozen=True, eq=False)
class Sample:
    """What Blender evaluates for a rig over some frames."""

    motion: Motion  # in world space; times are frames over fps
    floor: float  # world height of the rest pose's soles
    channels: Channels  # the values of `Rig.channel_roles`, as they belong in the active action
    snapshot: Snapshot
    layer: Layer | None
    is_pose: bool  # the pose as it stands, not frames of the animation


@dataclass(frozen=True, eq=False)
class Rig:
    armature: bpy.types.Object
    build: Build

    @classmethod
    def of(cls, armature: bpy.types.Object, *, fingers: bool = False, read_only: bool = False) -> "Rig":
        """The rig as it is built now. With `read_only`, one that cannot be written will do."""
        if reason := why_not_posable(armature):
            raise PoiseError(reason)
        if not read_only and (reason := why_linked(armature)):
            raise PoiseError(reason)
        if armature.data.pose_position == "REST":
            raise PoiseError(f'"{armature.name}" shows its Rest Position. Choose Pose Position in its Data tab.')
        return cls(armature, build_of(armature, fingers=fingers))

    @property
    def anatomy(self) -> Body:
        return self.build.joints.body

    @property
    def creature(self) -> Creature | None:
        return body if isinstance(body := self.anatomy, Creature) else None

    @property
    def body(self) -> Humanoid:
        """For the tools that need a humanoid. A creature is refused."""
        if isinstance(body := self.build.joints.body, Creature):
            raise PoiseError(
                f'"{self.armature.name}" is a creature, and this works only on a humanoid. '
                "If it is one, choose Humanoid in the Rig panel."
            )
        return body

    def with_bones(self, names: Iterable[str]) -> "Rig":
        """A creature, with those of these bones or `bone:` roles that have no role taken in as further joints."""
        if self.creature is None:
            return self
        bones = {name.removeprefix(anatomy_roles.EXTRA) for name in names if name not in self.anatomy.skeleton.index}
        bones -= {*self.build.bone_roles, *self.mapping.rig_map.bones.values()}
        # A bone that carries the body, or is part of its machinery, is no joint of its own.
        extras = tuple(
            sorted(name for name in bones - self.build.layout.index.keys() if name in self.armature.data.bones)
        )
        return Rig(self.armature, build_of(self.armature, fingers=False, extras=extras)) if extras else self

    @property
    def mapping(self) -> StoredMap:
        return self.build.mapping or current(self.armature)

    @property
    def channel_roles(self) -> dict[Channel, str]:
        """Every channel that may move the body, and the role that it moves."""
        return self.build.channel_roles

    def role_of(self, name: str) -> str:
        """The role that a role, a joint's name such as "wrist.L", a bone or a control stands for."""
        aliases = anatomy_roles.ALIASES if self.creature else roles.ALIASES
        role = aliases.get(name, name) if isinstance(name, str) else None
        if role in self.anatomy.skeleton.index:
            return role
        for bone in (role, name):
            if isinstance(bone, str) and bone in self.build.bone_roles:
                return self.build.bone_roles[bone]
        raise PoiseError(
            f'"{self.armature.name}" has no joint {name!r}. '
            f"Use the name of a mapped bone, or one of: {', '.join(self.anatomy.skeleton.names)}."
        )

    def part_of(self, role: str) -> str:
        """Which of the parts that can be keyed on their own a role is in."""
        return anatomy_roles.keyed_part(role) if self.mapping.is_creature else part_of(role)

    def read(self, frames: Array | None) -> Sample:
        """The rig at scene frames, which may be fractional; with None, the pose as it stands."""
        layout, joints = self.build.layout, self.build.joints
        if frames is None:
            snapshot = read_pose(self.armature, layout)
        else:
            snapshot = read_frames(self.armature, layout, np.asarray(frames, dtype=float))
        if not (all_finite(snapshot.pose) and all_finite(snapshot.world)):
            raise PoiseError(f'"{self.armature.name}" has a channel that is not a finite number. Correct its keys.')
        motion = joints.motion(snapshot, frame_rate())
        layer = layer_of(self.armature, layout, snapshot.frames)
        channels = self._as_channels(snapshot.values, layer)
        return Sample(motion, self._floor(snapshot, motion), channels, snapshot, layer, frames is None)

    def solve(self, sample: Sample, motion: Motion, *, root_motion: bool = False) -> Channels:
        """The values that land the body on `motion`, for the channels that it needs. The scene does not change.

        With `root_motion`, the root bone takes the hips' new travel over the ground; without one, the object does.
        """
        values = self._landed(sample, motion, root_motion)
        needed = needed_channels(self.build, sample.snapshot, values, root_motion=root_motion)
        channels = self._as_channels(values, sample.layer)
        return {channel: channels[channel] for channel in needed}

    @one_thread()
    def show(self, sample: Sample, pose: Motion) -> None:
        """`set_pose` of `solve`, without naming each channel on the way."""
        table_of(self.build.layout).show(self.armature, self._landed(sample, pose, False)[0])

    def _as_channels(self, shown: Array, layer: Layer | None) -> Channels:
        """What the active action must hold to show a table of values."""
        columns = (layer.to_action(shown) if layer else shown).transpose(1, 2, 0)
        return dict(zip(self.build.cells, columns[self.build.cell_index], strict=True))

    def _landed(self, sample: Sample, motion: Motion, root_motion: bool) -> Array:
        unheard = None if sample.is_pose else why_unheard(self.armature)
        if reason := sample.layer.obstacle if sample.layer else unheard:
            raise PoiseError(reason)
        if not all_finite(motion.positions):
            raise PoiseError(f'The motion for "{self.armature.name}" is not finite. Check its keys and targets.')
        if flat := sample.snapshot.flat_frames:
            frame = sample.snapshot.frames[flat[0]]
            raise PoiseError(f'"{self.armature.name}" is scaled to nothing at frame {frame:g}. Leave that frame out.')
        return landed_table(
            self.armature, self.build, sample.snapshot, motion, is_pose=sample.is_pose, root_motion=root_motion
        )

    def tolerances(self, distance: float) -> dict[Channel, float]:
        """The error in each channel that moves the body by about `distance` in the world."""
        return {channel: distance / float(self.build.levers[cell]) for channel, cell in self.build.cells.items()}

    def set_pose(self, channels: Channels) -> None:
        """Apply one frame of values, as an edit that is not keyed."""
        layout, pose = self.build.layout, {channel: float(values[0]) for channel, values in channels.items()}
        if layer := layer_of(self.armature, layout, np.array([bpy.context.scene.frame_current_final])):
            own = layer.own.copy()
            for channel, value in pose.items():
                own[0, *layout.cells[channel]] = value
            shown = layer.to_shown(own)[0]
            pose = {channel: shown[layout.cells[channel]] for channel in pose}
        set_channels(self.armature, pose)

    def _floor(self, snapshot: Snapshot, motion: Motion) -> float:
        """An object that is keyed up and down stands for the hips, so then only the feet tell the floor."""
        heights = self.build.joints.ground_heights(snapshot)
        if (root := self._still_root()) is not None:
            ground = np.linalg.solve(self.build.layout.rest[root], np.r_[self.build.joints.ground, 1])
            heights = (snapshot.world @ snapshot.pose[:, root] @ ground)[:, 2]
        body = self.anatomy
        if not (np.ptp(heights) > LEVEL * body.leg_length if len(heights) > 1 else self._varies(("location", 2))):
            return float(heights[0])
        return float((sole_points(body, motion)[..., 2] if body.feet else lowest_points(body, motion)).min())

    def _still_root(self) -> int | None:
        """A creature's root bone, unless it is animated. Imported creatures may stand only once it is posed."""
        name = self.mapping.rig_map.bones.get(roles.ROOT) if self.creature else None
        if name is None:
            return None
        row = self.build.layout.index[name]
        return None if any(self._varies(one) for one, cell in self.build.cells.items() if cell[0] == row) else row

    def _varies(self, channel: Channel) -> bool:
        curve = find_curve(self.armature.animation_data, channel)
        return curve is not None and len({key.co.y for key in curve.keyframe_points}) > 1
