"""The body that an armature shows: which bone is each joint, and how snapshots become motion."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...model_server.arrays import Array
from ...model_server.creatures.creature import Body
from ...model_server.motion import rotations as rot
from ...model_server.motion.motion import Motion
from ...model_server.rigs.humanoid import Limb, straighten
from .layout import Layout, orientations
from .reader import Snapshot


@dataclass(frozen=True, eq=False)
class Joints:
    body: Body
    bones: Array  # (joints,) the rows whose heads are the joints
    gauges: Array  # (joints,) the rows whose rotations are the joints'
    alignment: Array  # (joints, 3, 3) from the body's axes to each gauge's
    ground: Array  # (3,) under the hips at rest, in the armature's space
    arms: Array | None = None  # (joints, 3) in their bones' axes, if some joints lie off the heads
    ik_limbs: tuple[Limb, ...] | None = None  # if the rig bends others than the body's

    @classmethod
    def measure(cls, layout: Layout, bones: Mapping[str, str], gauges: Mapping[str, str], scale: Array) -> "Joints":
        """`scale` (3,) brings the armature's space to world size. It is negative in X for a mirrored object."""
        points = {role: layout.rest[layout.index[name], :3, 3] * scale for role, name in bones.items()}
        rest = straighten(points)
        roles = rest.body.skeleton.names
        rows = np.array([layout.index[bones[role]] for role in roles])
        gauge_rows = np.array([layout.index[gauges.get(role, bones[role])] for role in roles])
        alignment = rot.inverse(orientations(layout.rest[gauge_rows])) * np.sign(scale) @ rest.rotations
        ground = points["hips"] + (rest.floor - points["hips"] @ rest.up) * rest.up
        return cls(rest.body, rows, gauge_rows, alignment, ground / scale)

    @property
    def limbs(self) -> tuple[Limb, ...]:
        return self.body.limbs if self.ik_limbs is None else self.ik_limbs

    def points(self, matrices: Array) -> Array:
        """(..., joints, 3) in the armature's space, from a pose or the rest pose (..., bones, 4, 4)."""
        heads = matrices[..., :3, 3].take(self.bones, axis=-2)
        return heads if self.arms is None else heads + rot.apply(matrices[..., self.bones, :3, :3], self.arms)

    def positions(self, snapshot: Snapshot) -> Array:
        heads = self.points(snapshot.pose)
        return heads @ rot.inverse(snapshot.world[:, :3, :3]) + snapshot.world[:, None, :3, 3]

    def rotations(self, snapshot: Snapshot) -> Array:
        return rot.compose(snapshot.object_turn[:, None], self.turns(snapshot))

    def turns(self, snapshot: Snapshot) -> Array:
        """`rotations` in the armature's space."""
        return rot.compose(snapshot.turns.take(self.gauges, axis=1), self.alignment)

    def motion(self, snapshot: Snapshot, fps: float) -> Motion:
        times = snapshot.frames / fps
        return Motion.from_world(self.body.skeleton, times, self.positions(snapshot), self.rotations(snapshot))

    def ground_heights(self, snapshot: Snapshot) -> Array:
        return snapshot.world[:, 2, :3] @ self.ground + snapshot.world[:, 2, 3]
