"""The bones that a library animates and that are no part of the body: fingers, ears, a jaw, a weapon."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.matching.poses import ACROSS, NO_PARTNER, Poses
from ...model_server.motion import rotation_modes as modes
from ...model_server.motion import rotations as rot
from .channels import LOCATION, ROTATION, SCALE, Channel, Channels
from .joints import Joints
from .layout import Layout, of_parents, orientations
from .reader import Snapshot
from .rig import Rig

SAME_PLACE = 0.02  # leg lengths between a bone and its partner's mirror image


@dataclass(frozen=True, eq=False)
class Riders:
    """They keep the library's own values. A loose one, which hangs from no part of the body, goes with the hips."""

    rig: Rig
    layout: Layout  # of the body and the riders
    rows: list[int]

    @classmethod
    def of(cls, rig: Rig, names: Iterable[str]) -> "Riders":
        body = rig.build.layout
        extra = {name for name in names if name in rig.armature.pose.bones and name not in body.index}
        layout = Layout.around(rig.armature, [*body.index, *extra]) if extra else body
        return cls(rig, layout, sorted(layout.index[name] for name in extra))

    @cached_property
    def joints(self) -> Joints:
        """The body's, in the rows of this layout."""
        joints = self.rig.build.joints
        return replace(joints, bones=self._body_rows[joints.bones], gauges=self._body_rows[joints.gauges])

    @cached_property
    def channels(self) -> dict[Channel, tuple[int, int]]:
        layout, rows = self.layout, set(self.rows)
        return {
            channel: (row, column)
            for channel, (row, column) in layout.cells.items()
            if row in rows and (layout.free[row, column] or (column >= SCALE.start and channel not in layout.driven))
        }

    @cached_property
    def loose(self) -> list[int]:
        """Places among `rows`."""
        controls = [control.row for control in self.rig.build.controls.body if control.row >= 0]
        moving = {*self.rows, *self.joints.bones.tolist(), *self.joints.gauges.tolist(), *self._body_rows[controls]}
        lineages = (self.layout.lineage(row) for row in self.rows)
        return [
            place
            for place, line in enumerate(lineages)
            if moving.isdisjoint(line[1:]) and not any(self.layout.bones[row].links for row in line)
        ]

    @cached_property
    def partners(self) -> Array:
        """Places among `rows`: of the bone that rests where each one's mirror image would. Names break ties."""
        bones, layout = self.rig.armature.data.bones, self.layout
        names = [layout.bones[row].name for row in self.rows]
        ends = np.reshape([(bones[name].head_local, bones[name].tail_local) for name in names], (-1, 2, 3))
        ends = (ends - layout.rest[self.joints.bones[0], :3, 3]) @ self._body_axes / self.rig.build.leg_length
        # Importers make up the tails of bones, so those count for little.
        gaps = rot.length(ends[:, None] * ACROSS - ends)[..., 0] @ (1, 0.01)
        gaps -= SAME_PLACE * np.equal.outer([bpy.utils.flip_name(name) for name in names], names).astype(float)
        nearest = gaps.argmin(axis=1) if names else np.zeros(0, dtype=int)
        places = np.arange(len(names))
        return np.where((nearest[nearest] == places) & (gaps[places, nearest] < SAME_PLACE), nearest, NO_PARTNER)

    def poses(self, snapshot: Snapshot) -> Poses:
        values = snapshot.values[:, self.rows]
        turns = np.empty((*values.shape[:2], 3, 3))
        for mode, places in self._by_mode.items():
            turns[:, places] = modes.to_matrices(values[:, places, ROTATION], mode)
        slides = values[..., LOCATION].copy()
        if self.loose:
            own = np.linalg.inv(self._carriers(snapshot)) @ snapshot.pose[:, self._loose_rows]
            turns[:, self.loose], slides[:, self.loose] = orientations(own), own[..., :3, 3]
        axes = self._axes
        return Poses(axes @ turns @ rot.inverse(axes), rot.apply(self._slide_axes, slides), values[..., SCALE])

    def solved(self, poses: Poses, snapshot: Snapshot) -> Channels:
        """The values that show `poses`. In `snapshot` the body is where it will be, if any rider is loose."""
        layout, axes, values = self.layout, self._axes, snapshot.values.copy()
        turns, slides = rot.inverse(axes) @ poses.turns @ axes, rot.apply(rot.inverse(self._slide_axes), poses.shifts)
        if rows := self._loose_rows:
            own = np.tile(np.eye(4), (len(poses), len(rows), 1, 1))
            own[..., :3, :3], own[..., :3, 3] = turns[:, self.loose], slides[:, self.loose]
            local = np.linalg.inv(of_parents(snapshot.pose, layout.parents)[:, rows]) @ self._carriers(snapshot) @ own
            turns[:, self.loose] = rot.inverse(layout.offset_turns[rows]) @ orientations(local)
            moved = local[..., :3, 3] - layout.offsets[rows, :3, 3]
            slides[:, self.loose] = rot.apply(np.linalg.inv(layout.location_axes[rows]), moved)
        for mode, places in self._by_mode.items():
            rows = [self.rows[place] for place in places]
            present = values[:, rows, ROTATION]
            turned = modes.turned(present, turns[:, places] @ rot.inverse(modes.to_matrices(present, mode)), mode)
            values[:, rows, ROTATION] = modes.without_flips(turned, present, mode)
        values[:, self.rows, LOCATION], values[:, self.rows, SCALE] = slides, poses.scales
        return {channel: values[:, *cell] for channel, cell in self.channels.items()}

    def _carriers(self, snapshot: Snapshot) -> Array:
        """(frames, loose, 4, 4) where each would rest if it were a child of the hips."""
        hips, rest = self.joints.bones[0], self.layout.rest
        return (snapshot.pose[:, hips] @ np.linalg.inv(rest[hips]))[:, None] @ rest[self._loose_rows]

    @cached_property
    def _loose_rows(self) -> list[int]:
        return [self.rows[place] for place in self.loose]

    @cached_property
    def _body_rows(self) -> Array:
        return np.array([self.layout.index[name] for name in self.rig.build.layout.index])

    @cached_property
    def _by_mode(self) -> dict[str, list[int]]:
        groups = self.layout.by_mode(self.rows)
        return {mode: [self.rows.index(row) for row in rows] for mode, rows in groups.items()}

    @cached_property
    def _body_axes(self) -> Array:
        """In the armature's space, at rest."""
        return orientations(self.layout.rest[self.joints.gauges[0]]) @ self.joints.alignment[0]

    @cached_property
    def _axes(self) -> Array:
        """(riders, 3, 3) from each bone's axes to the body's."""
        return self._body_axes.T @ orientations(self.layout.rest[self.rows])

    @cached_property
    def _slide_axes(self) -> Array:
        layout = self.layout
        axes = (
            self._body_axes.T @ (of_parents(layout.rest, layout.parents)[:, :3, :3] @ layout.location_axes)[self.rows]
        )
        axes[self.loose] = self._axes[self.loose]
        return axes
