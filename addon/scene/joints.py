"""The body that an armature shows: which bone is each joint, and how snapshots become motion."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from ...model_server.motion.motion import Motion
from ...model_server.rigs.humanoid import Humanoid, straighten
from .layout import Layout, orientations
from .reader import Snapshot


@dataclass(frozen=True, eq=False)
class Joints:
    body: Humanoid
    bones: Array  # (joints,) the rows whose heads are the joints
    gauges: Array  # (joints,) the rows whose rotations are the joints'
    alignment: Array  # (joints, 3, 3) from the body's axes to each gauge's
    ground: Array  # (3,) under the hips at rest, in the armature's space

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

    def positions(self, snapshot: Snapshot) -> Array:
        heads = snapshot.heads.take(self.bones, axis=1)
        return heads @ rot.inverse(snapshot.world[:, :3, :3]) + snapshot.world[:, None, :3, 3]

    def rotations(self, snapshot: Snapshot) -> Array:
        return snapshot.object_turn[:, None] @ snapshot.turns.take(self.gauges, axis=1) @ self.alignment

    def motion(self, snapshot: Snapshot, fps: float) -> Motion:
        times = snapshot.frames / fps
        return Motion.from_world(self.body.skeleton, times, self.positions(snapshot), self.rotations(snapshot))

    def ground_heights(self, snapshot: Snapshot) -> Array:
        return snapshot.world[:, 2, :3] @ self.ground + snapshot.world[:, 2, 3]
