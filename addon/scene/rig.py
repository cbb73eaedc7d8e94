"""An armature as the tools see it: a body to read, and controls to write."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.motion.motion import Motion
from ...model_server.rigs import roles
from ...model_server.rigs.humanoid import Humanoid
from .build import Build, build_of
from .channels import Channel, Channels
from .landing import land
from .reader import Snapshot, read_frames, read_pose


@dataclass(frozen=True, eq=False)
class Sample:
    """What Blender evaluates for a rig over some frames."""

    motion: Motion  # in world space; times are frames over fps
    floor: float  # world height of the rest pose's soles
    channels: Channels  # the values of `Rig.channel_roles`, as they belong in the active action
    snapshot: Snapshot
    is_pose: bool  # the pose as it stands, not frames of the animation


@dataclass(frozen=True, eq=False)
class Rig:
    armature: bpy.types.Object
    build: Build

    @classmethod
    def of(cls, armature: bpy.types.Object, *, fingers: bool = False, read_only: bool = False) -> "Rig":
        """The rig as it is built now. With `read_only`, one that cannot be written will do."""
        return cls(armature, build_of(armature, fingers=fingers))

    @property
    def body(self) -> Humanoid:
        return self.build.joints.body

    @property
    def channel_roles(self) -> dict[Channel, str]:
        """Every channel that may move the body, and the role that it moves."""
        return self.build.channel_roles

    def role_of(self, name: str) -> str:
        """The role that a role, a joint's name such as "wrist.L", a bone or a control stands for."""
        role = roles.ALIASES.get(name, name) if isinstance(name, str) else None
        if role in self.body.skeleton.index:
            return role
        if role in self.build.bone_roles:
            return self.build.bone_roles[role]
        raise PoiseError(
            f'"{self.armature.name}" has no joint {name!r}. '
            f"Use the name of a mapped bone, or one of: {', '.join(self.body.skeleton.names)}."
        )

    def read(self, frames: Array | None) -> Sample:
        """The rig at scene frames, which may be fractional; with None, the pose as it stands."""
        layout, joints, render = self.build.layout, self.build.joints, bpy.context.scene.render
        if frames is None:
            snapshot = read_pose(self.armature, layout)
        else:
            snapshot = read_frames(self.armature, layout, np.asarray(frames, dtype=float))
        motion = joints.motion(snapshot, render.fps / render.fps_base)
        floor = float(joints.ground_heights(snapshot).min())
        return Sample(motion, floor, self._channels(snapshot.values, self.channel_roles), snapshot, frames is None)

    def solve(self, sample: Sample, motion: Motion, *, root_motion: bool = False) -> Channels:
        """The values that land the body on `motion`, for the channels that it needs. The scene does not change."""
        values, needed = land(self.armature, self.build, sample.snapshot, motion, sample.is_pose, root_motion)
        return self._channels(values, needed)

    def tolerances(self, distance: float) -> dict[Channel, float]:
        """The error in each channel that moves the body by about `distance` in the world."""
        return {channel: distance / lever for channel, lever in self.build.levers.items()}

    def set_pose(self, channels: Channels) -> None:
        """Apply one frame of values, as an edit that is not keyed."""
        vectors = {path: self.armature.path_resolve(path) for path in {path for path, _ in channels}}
        for (path, index), values in channels.items():
            vectors[path][index] = values[0]

    def _channels(self, values: Array, wanted: Any) -> Channels:
        cells = self.build.layout.cells
        return {channel: values[:, *cells[channel]] for channel in wanted}
