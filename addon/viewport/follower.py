"""Keeps a rig's controls on a pose that changes a little at a time.

Landing a control rig exactly takes several of its updates. A drag has only one for each step, the one that is
drawn. So each step starts from what Blender made of the last one, and turns all controls at once.
"""

from dataclasses import replace

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from ...model_server.motion.motion import Motion
from ...model_server.rigs.humanoid import Limb
from ..scene.channels import Channels, set_channels
from ..scene.controls import COPIES_ROTATION, OBJECT, PARENTING, Control, Follows, Slides
from ..scene.controls_goal import Goal, Move, _plane
from ..scene.controls_step import Step, say_of
from ..scene.layout import Layout
from ..scene.reader import Snapshot, column, is_live, read_pose
from ..scene.rig import Rig, Sample

ANY_LIMB = Limb(0, 1, 2, (1.0, 0.0, 0.0))


class Follower:
    def __init__(self, rig: Rig, start: Sample) -> None:
        self.rig, self.start, self.layout = rig, start, rig.build.layout
        self.controls = [one for one in rig.build.controls.body if say_of(one, self.layout, start.snapshot).any()]
        self.rows = np.array([control.row for control in self.controls])
        self.joints = np.array([rig.body.skeleton.index[control.role] for control in self.controls])
        self.slides = np.array([control.slides is not Slides.NEVER for control in self.controls])
        limbs = {limb.middle: limb for limb in (*rig.body.arms, *rig.body.legs)}
        planes = [place for place, control in enumerate(self.controls) if control.follows is Follows.PLANE]
        self.swivels = {place: limbs[self.joints[place]] for place in planes}
        hinges = np.array([limb.hinge for limb in self.swivels.values()], dtype=float).reshape(-1, 3)
        self.hinges = rot.between(np.array(ANY_LIMB.hinge), hinges)
        self.is_quick = is_live(rig.armature) and all(_is_simple(self.layout, one) for one in self.controls)
        self.shares = _Shares(self.layout, start.snapshot, self.controls).table() if self.is_quick else np.zeros(0)
        self.places = np.array([rig.armature.pose.bones.find(bone.name) for bone in self.layout.bones])
        self.channel_at = {cell: channel for channel, cell in self.layout.cells.items()}
        self.values = start.snapshot.values  # as the rig has them now

    def approach(self, pose: Motion) -> bool:
        """Bring the body onto `pose`, or near it. Returns whether that was exact."""
        if not self.is_quick:
            self.restore()
            self.show(self.rig.solve(self.start, pose))
            return True
        bpy.context.view_layer.update()  # it has nothing to do once the last step was drawn
        matrices = column(self.rig.armature.pose.bones, "matrix", 16)[self.places].reshape(1, -1, 4, 4)
        shown = replace(self.start.snapshot, pose=matrices.swapaxes(2, 3).astype(float), values=self.values)
        self._set(self._step(Goal(self.layout, self.rig.build.joints, shown, pose)))
        return False

    def show(self, channels: Channels) -> None:
        self.rig.set_pose(channels)
        self.values = read_pose(self.rig.armature, self.layout).values

    def restore(self) -> None:
        self._set(self.start.snapshot.values)

    def _set(self, values: Array) -> None:
        changed = np.argwhere(values[0] != self.values[0]).tolist()
        set_channels(self.rig.armature, {self.channel_at[row, place]: values[0, row, place] for row, place in changed})
        self.values = values

    def _step(self, goal: Goal) -> Array:
        turns, shifts = (moves[0] for moves in goal.for_joints(self.joints, self.rows))
        heads, step = goal.snapshot.heads[0, self.rows], Step(goal)
        if self.swivels:
            turns[list(self.swivels)], shifts[list(self.swivels)] = self._with_planes(goal, heads[list(self.swivels)])
        arms = heads[self.slides, None] - heads
        carried_shifts = np.einsum("sc,sci->si", self.shares[self.slides], shifts + rot.apply(turns, arms) - arms)
        carried = rot.exp(self.shares @ rot.log(turns))
        axes = step.rotation_axes(self.rows)[0]
        step.turns[0, self.rows] = rot.inverse(carried @ axes) @ turns @ axes
        sliding = carried[self.slides] @ step.location_axes(self.rows[self.slides])[0]
        step.shifts[0, self.rows[self.slides]] = rot.apply(
            np.linalg.pinv(sliding), shifts[self.slides] - carried_shifts
        )
        return step.values([control.row for control in self.controls if control.turns])

    def _with_planes(self, goal: Goal, heads: Array) -> Move:
        """The moves of the poles and swivels. Their limbs, present and wanted, go through as frames of one limb."""
        joints = np.array([(limb.upper, limb.middle, limb.end) for limb in self.swivels.values()])
        positions, rotations = (np.concatenate(pair)[:, joints] for pair in zip(goal.present, goal.wanted, strict=True))
        planes = _plane(ANY_LIMB, positions.reshape(-1, 3, 3), (rotations @ self.hinges[:, None]).reshape(-1, 3, 3, 3))
        present, wanted = np.split(planes, 2)
        tops = positions[:, :, 0]
        return Move(wanted @ rot.inverse(present), tops[1] - tops[0]).carrying(heads - tops[0])


def _is_simple(layout: Layout, control: Control) -> bool:
    """Whether a control is a bone that does as it is told, relative to its parent."""
    if control.row == OBJECT or control.acts_on is not None or control.follows in (Follows.TRAVEL, Follows.GROUND):
        return False
    bone = layout.bones[control.row]
    is_free = layout.turns_freely[control.row] or not control.turns or control.follows is Follows.PLANE
    return bool(is_free and bone.inherits_rotation and all(link.kind not in PARENTING for link in bone.links))


class _Shares:
    """For small moves, each bone's move is a weighted sum of the controls' moves."""

    def __init__(self, layout: Layout, snapshot: Snapshot, controls: list[Control]) -> None:
        self.layout, self.influences, self.controls = layout, snapshot.influences[0], controls
        self.known = dict(zip((control.row for control in controls), np.eye(len(controls)), strict=True))
        self.known[OBJECT] = np.zeros(len(controls))

    def table(self) -> Array:
        """(controls, controls): the weights for each control's parent."""
        return np.array([self._of_parent(control.row) for control in self.controls])

    def _of_parent(self, row: int) -> Array:
        return self._of(int(self.layout.parents[row]))

    def _of(self, row: int) -> Array:
        if row not in self.known:
            self.known[row] = self.known[OBJECT]  # ends a cycle of dependencies
            shares = self._of_parent(row) * self.layout.bones[row].inherits_rotation
            for link in self.layout.bones[row].links:
                if link.target and link.kind in (*PARENTING, *COPIES_ROTATION):
                    target = self.layout.index[link.target]
                    replaced = self._of_parent(target) if link.local else shares
                    shares = shares + self.influences[self.layout.links[link]] * (self._of(target) - replaced)
            self.known[row] = shares
        return self.known[row]
