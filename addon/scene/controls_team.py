"""Controls that can all be moved in one go, because each one's parent moves as a known mix of the others."""

from collections.abc import Sequence

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from .controls import COPIES_ROTATION, OBJECT, PARENTING, Control, Follows, Slides
from .controls_goal import Move
from .joints import Joints
from .layout import Layout


def is_simple(layout: Layout, control: Control) -> bool:
    """Whether a control is a bone that does as it is told, relative to its parent. Only those can be in a team."""
    if control.row == OBJECT or control.acts_on is not None or control.follows in (Follows.TRAVEL, Follows.GROUND):
        return False
    bone = layout.bones[control.row]
    is_free = layout.turns_freely[control.row] or not control.turns or control.follows is Follows.PLANE
    return bool(is_free and bone.inherits_rotation and all(link.kind not in PARENTING for link in bone.links))


class Team:
    """Exact for parenting. For constraints, which have these `influences`, it holds for small moves."""

    def __init__(self, layout: Layout, joints: Joints, controls: Sequence[Control], influences: Array) -> None:
        self.rows = np.array([control.row for control in controls])
        self.joints = np.array([joints.body.skeleton.index[control.role] for control in controls])
        self.turning = np.flatnonzero([control.turns for control in controls])
        self.slides = np.array([[control.slides is not Slides.NEVER] for control in controls], dtype=float)
        self.swivels = [place for place, control in enumerate(controls) if control.follows is Follows.PLANE]
        self.is_skeleton = np.array_equal(self.rows, joints.bones) and not self.swivels  # the joints' own bones
        mixes = _Mixes(layout, self.rows.tolist(), influences)
        self._shares = np.array([mixes.of_parent(control.row) for control in controls])
        self._is_blended = not (np.isin(self._shares, (0, 1)).all() and self._shares.sum(axis=1).max() <= 1)

    @classmethod
    def of_skeleton(cls, layout: Layout, joints: Joints) -> "Team":
        """The joints' own bones."""
        pairs = zip(joints.bones.tolist(), joints.body.skeleton.names, strict=True)
        return cls(layout, joints, [Control(row, role, slides=Slides.IF_NEEDED) for row, role in pairs], np.zeros(0))

    def carried(self, moves: Move, heads: Array) -> Move:
        """How the controls at `heads` would move with their parents alone, when the team makes these moves."""
        swings = moves.turn - rot.IDENTITY
        mixed = (self._shares @ swings.reshape(len(swings), -1, 9)).reshape(swings.shape)
        shift = self._shares @ (moves.shift - rot.apply(swings, heads)) + rot.apply(mixed, heads)
        return Move(rot.exp(self._shares @ rot.log(moves.turn)) if self._is_blended else mixed + rot.IDENTITY, shift)


class _Mixes:
    """Each bone's move as a weighted sum of the moves of the bones in `rows`."""

    def __init__(self, layout: Layout, rows: list[int], influences: Array) -> None:
        self.layout, self.influences = layout, influences
        self.known = dict(zip(rows, np.eye(len(rows)), strict=True)) | {OBJECT: np.zeros(len(rows))}

    def of_parent(self, row: int) -> Array:
        return self._of(int(self.layout.parents[row]))

    def _of(self, row: int) -> Array:
        if row not in self.known:
            self.known[row] = self.known[OBJECT]  # ends a cycle of dependencies
            shares = self.of_parent(row) * self.layout.bones[row].inherits_rotation
            for link in self.layout.bones[row].links:
                if link.target and link.kind in (*PARENTING, *COPIES_ROTATION):
                    target = self.layout.index[link.target]
                    replaced = self.of_parent(target) if link.local else shares
                    shares = shares + self.influences[self.layout.links[link]] * (self._of(target) - replaced)
            self.known[row] = shares
        return self.known[row]
