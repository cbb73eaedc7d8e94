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
from ..scene.channels import LOCATION, set_channels
from ..scene.controls import COPIES_ROTATION, OBJECT, PARENTING, Control, Follows, Slides
from ..scene.controls_goal import Goal, Move, limb_plane
from ..scene.controls_step import Step, say_of
from ..scene.layout import Layout
from ..scene.reader import Snapshot, column, is_live, read_pose
from ..scene.rig import Rig, Sample

ANY_LIMB = Limb(0, 1, 2, (1.0, 0.0, 0.0))


class Follower:
    def __init__(self, rig: Rig, start: Sample) -> None:
        self.rig, self.start, self.layout = rig, start, rig.build.layout
        self.controls = _heard(rig, start.snapshot)
        self.rows = np.array([control.row for control in self.controls])
        self.joints = np.array([rig.body.skeleton.index[control.role] for control in self.controls])
        self.slides = np.array([control.slides is not Slides.NEVER for control in self.controls])
        self.turns = np.array([control.turns for control in self.controls])
        limbs = {limb.middle: limb for limb in (*rig.body.arms, *rig.body.legs)}
        planes = [place for place, control in enumerate(self.controls) if control.follows is Follows.PLANE]
        self.swivels = {place: limbs[self.joints[place]] for place in planes}
        hinges = np.array([limb.hinge for limb in self.swivels.values()], dtype=float).reshape(-1, 3)
        self.hinges = rot.between(np.array(ANY_LIMB.hinge), hinges)
        self.is_quick = is_live(rig.armature) and all(_is_simple(self.layout, one) for one in self.controls)
        self.shares = _Shares(self.layout, start.snapshot, self.controls).table() if self.is_quick else np.zeros(0)
        self.places = np.array([rig.armature.pose.bones.find(bone.name) for bone in self.layout.bones])

    def approach(self, pose: Motion) -> bool:
        """Bring the body onto `pose`, or near it. Returns whether that was exact."""
        if not self.is_quick:
            self.restore()
            self.rig.set_pose(self.rig.solve(self.start, pose))
            return True
        bpy.context.view_layer.update()  # it has nothing to do once the last step was drawn
        posed = self.rig.armature.pose.bones
        matrices = column(posed, "matrix", 16)[self.places].reshape(1, -1, 4, 4).swapaxes(2, 3)
        shown = replace(self.start.snapshot, pose=matrices.astype(float))
        turns, shifts = self._changes(Goal(self.layout, self.rig.build.joints, shown, pose))
        places = self.places[self.rows]
        bases = column(posed, "matrix_basis", 16)[places].reshape(-1, 4, 4)  # transposed, as Blender also takes them
        bases[:, :3, :3] = bases[:, :3, :3] @ rot.inverse(turns)
        bases[:, 3, :3] += shifts * self.layout.free[self.rows, LOCATION]
        for place, basis in zip(places.tolist(), bases.tolist(), strict=True):
            posed[place].matrix_basis = basis
        return False

    def restore(self) -> None:
        """Put every channel back exactly."""
        start, now = self.start.snapshot.values[0], read_pose(self.rig.armature, self.layout).values[0]
        cells = {channel: cell for channel, cell in self.layout.cells.items() if channel not in self.layout.driven}
        set_channels(self.rig.armature, {name: start[cell] for name, cell in cells.items() if now[cell] != start[cell]})

    def _changes(self, goal: Goal) -> tuple[Array, Array]:
        """Each control's turn and shift, in the axes of its channels."""
        turns, shifts = (moves[0] for moves in goal.for_joints(self.joints, self.rows))
        heads, step, slides = goal.snapshot.heads[0, self.rows], Step(goal), self.slides
        if self.swivels:
            turns[list(self.swivels)], shifts[list(self.swivels)] = self._with_planes(goal, heads[list(self.swivels)])
        arms = heads[slides, None] - heads
        gaps = shifts[slides] - np.einsum("sc,sci->si", self.shares[slides], shifts + rot.apply(turns, arms) - arms)
        carried, axes = rot.exp(self.shares @ rot.log(turns)), step.rotation_axes(self.rows)[0]
        slid = np.zeros_like(shifts)
        slid[slides] = rot.apply(np.linalg.pinv(carried[slides] @ step.location_axes(self.rows[slides])[0]), gaps)
        return np.where(self.turns[:, None, None], rot.inverse(carried @ axes) @ turns @ axes, rot.IDENTITY), slid

    def _with_planes(self, goal: Goal, heads: Array) -> Move:
        """The moves of the poles and swivels. Their limbs, present and wanted, go through as frames of one limb."""
        joints = np.array([(limb.upper, limb.middle, limb.end) for limb in self.swivels.values()])
        positions, rotations = (np.concatenate(pair)[:, joints] for pair in zip(goal.present, goal.wanted, strict=True))
        planes = limb_plane(
            ANY_LIMB, positions.reshape(-1, 3, 3), (rotations @ self.hinges[:, None]).reshape(-1, 3, 3, 3)
        )
        present, wanted = np.split(planes, 2)
        tops = positions[:, :, 0]
        return Move(wanted @ rot.inverse(present), tops[1] - tops[0]).carrying(heads - tops[0])


def _heard(rig: Rig, snapshot: Snapshot) -> list[Control]:
    """The controls that move the body now. A bone that is listed once to turn and once to slide does both."""
    merged: dict[int, Control] = {}
    for control in rig.build.controls.body:
        if say_of(control, rig.build.layout, snapshot).any():
            first = merged.get(control.row, control)
            merged[control.row] = replace(
                first, turns=first.turns or control.turns, slides=max(first.slides, control.slides)
            )
    return list(merged.values())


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
