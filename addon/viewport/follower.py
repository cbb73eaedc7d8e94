"""Keeps a rig's controls on a pose that changes a little at a time.

Landing a control rig exactly takes several of its updates. A drag has only one for each step, the one that is
drawn. So each step starts from what Blender made of the last one, and turns all controls at once.
"""

from dataclasses import replace

import bpy

from ...model_server.motion import rotations as rot
from ...model_server.motion.motion import Motion
from ..scene.channels import LOCATION
from ..scene.controls import Control
from ..scene.controls_goal import Goal
from ..scene.controls_step import Step, say_of
from ..scene.controls_team import Team, is_simple
from ..scene.reader import Snapshot, column, is_live
from ..scene.rig import Rig, Sample
from ..scene.table import table_of


class Follower:
    def __init__(self, rig: Rig, start: Sample) -> None:
        self.rig, self.start, self.layout = rig, start, rig.build.layout
        self.table, controls = table_of(self.layout), _heard(rig, start.snapshot)
        is_quick = is_live(rig.armature) and all(is_simple(self.layout, control) for control in controls)
        self.team = Team(self.layout, rig.build.joints, controls, start.snapshot.influences[0]) if is_quick else None

    def approach(self, pose: Motion) -> bool:
        """Bring the body onto `pose`, or near it. Returns whether that was exact."""
        if self.team is None:
            self.restore()
            self.rig.show(self.start, pose)
            return True
        bpy.context.view_layer.update()  # it has nothing to do once the last step was drawn
        armature, rows = self.rig.armature, self.team.rows
        shown = replace(self.start.snapshot, pose=self.table.matrices(armature)[None].astype(float))
        step = Step(Goal(self.layout, self.rig.build.joints, shown, pose))
        step.together(self.team)
        # Blender turns matrices into each bone's rotation mode far sooner than `Step.values` could.
        posed, places = armature.pose.bones, self.table.places[rows]
        bases = column(posed, "matrix_basis", 16)[places].reshape(-1, 4, 4)  # transposed, as Blender also takes them
        bases[:, :3, :3] = bases[:, :3, :3] @ rot.inverse(step.turns[0, rows])
        bases[:, 3, :3] += step.shifts[0, rows] * self.layout.free[rows, LOCATION]
        for place, basis in zip(places.tolist(), bases.tolist(), strict=True):
            posed[place].matrix_basis = basis
        return False

    def restore(self) -> None:
        """Put every channel back exactly, even the locked ones, which a matrix does not spare."""
        self.table.show(self.rig.armature, self.start.snapshot.values[0])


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
