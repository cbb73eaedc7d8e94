"""One step toward a goal: the channel values that make each control follow it.

A control's channels are relative to whatever carries it, so the step predicts how that moves too.
For parenting the prediction is exact; for constraints it is near enough that a second step settles.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotation_modes
from ...model_server.motion import rotations as rot
from .channels import LOCATION, ROTATION
from .controls import COPIES_LOCATION, COPIES_ROTATION, OBJECT, TRACKS, Control, Route, Slides
from .controls_goal import Goal, Move
from .layout import PARENTING, Layout, Link, orientations, with_identity
from .reader import Snapshot

# A control with less say than this over its joint is left alone.
NO_SAY = 1e-3


def say_of(control: Control, layout: Layout, snapshot: Snapshot) -> Array:
    """(frames,) whether the control turns its joint, which an IK/FK switch decides."""

    def weight(route: Route) -> Array:
        shares = (snapshot.influences[:, layout.links[link]] - (not is_on) for link, is_on in route)
        return np.abs(np.prod([np.ones(len(snapshot.frames)), *shares], axis=0))

    return np.max([weight(route) for route in control.routes], axis=0) > NO_SAY


class Step:
    """Collects each row's change of rotation and location, in the axes of its channels."""

    def __init__(self, layout: Layout, snapshot: Snapshot, goal: Goal) -> None:
        self.layout, self.snapshot, self.goal = layout, snapshot, goal
        self.turns = np.tile(rot.IDENTITY, (*snapshot.values.shape[:2], 1, 1))
        self.shifts = np.zeros((*snapshot.values.shape[:2], 3))

    def all_at_once(self, rows: Array, joints: Array, leaders: Array) -> None:
        """For a plain rig, trusting that every control gets where it should.

        `rows` follow `joints`. `leaders` are the joints that carry their parents, or -1.
        """
        carried = self.goal.for_joints(leaders, rows)
        carried.turn[:, leaders < 0], carried.shift[:, leaders < 0] = rot.IDENTITY, 0
        self.turns[:, rows], self.shifts[:, rows] = _change(
            carried, self.goal.for_joints(joints, rows), *self.spaces(rows)
        )

    def one_by_one(self, controls: Mapping[int, Control], chained: Mapping[int, str]) -> None:
        """Parents first, each control making up for what locks and constraints deny those above it."""
        walk = _Walk(self, controls, chained)
        for control in controls.values():
            walk.move(control.row if control.acts_on is None else control.acts_on)

    def values(self, turning: Sequence[int]) -> Array:
        """The table of channels after the step. Only the rows in `turning` can have turned."""
        present, modes = self.snapshot.values, self.layout.modes
        values = present.copy()
        values[..., LOCATION] += self.shifts
        for mode in {modes[row] for row in turning}:
            rows = [row for row in turning if modes[row] == mode]
            values[:, rows, ROTATION] = rotation_modes.turned(present[:, rows, ROTATION], self.turns[:, rows], mode)
        return np.where(self.layout.free, values, present)

    def spaces(self, rows: Array | int) -> tuple[Array, Array]:
        """The axes in which the rows' rotation and location channels act."""
        parents = self.layout.parents[rows]
        turns, axes = self._carriers
        return turns[:, parents] @ self.layout.offset_turns[rows], axes[:, parents] @ self.layout.location_axes[rows]

    @cached_property
    def _carriers(self) -> tuple[Array, Array]:
        return with_identity(self.snapshot.turns), with_identity(self.snapshot.pose[..., :3, :3])


def _change(carried: Move, wanted: Move, space: Array, axes: Array) -> tuple[Array, Array]:
    """The turn and the shift of a bone's channels that make it move as wanted, not as carried."""
    back = rot.inverse(carried.turn)
    gap = rot.apply(back, wanted.shift - carried.shift)
    return rot.inverse(space) @ back @ wanted.turn @ space, _in_axes(axes, gap)


def _in_axes(axes: Array, vectors: Array) -> Array:
    """Coordinates along the columns of `axes`; zero where a bone is scaled to nothing."""
    duals = rot.cross(rot.inverse(axes)[..., [1, 2, 0], :], rot.inverse(axes)[..., [2, 0, 1], :])
    volume = rot.dot(duals[..., 0, :], axes[..., 0])
    return rot.apply(duals, vectors) / np.where(volume == 0, np.inf, volume)


class _Walk:
    """Predicts each bone's move from those of the bones that it depends on."""

    def __init__(self, step: Step, controls: Mapping[int, Control], chained: Mapping[int, str]) -> None:
        self.step, self.layout, self.snapshot, self.chained = step, step.layout, step.snapshot, chained
        self.controls = {row if one.acts_on is None else one.acts_on: one for row, one in controls.items()}
        count = len(self.snapshot.frames)
        self.still = Move(np.broadcast_to(rot.IDENTITY, (count, 3, 3)), np.zeros((count, 3)))
        self.moves: dict[int, Move] = {}
        self.is_on = self.snapshot.influences.any(axis=0)

    def move(self, row: int) -> Move:
        if row not in self.moves:
            self.moves[row] = self.still  # ends a cycle of dependencies
            self.moves[row] = self._predict(row) if row != OBJECT else self._move_object()
        return self.moves[row]

    def _move_object(self) -> Move:
        """The object's travel, as a move of everything in the armature."""
        if OBJECT not in self.controls:
            return self.still
        values, mode = self.snapshot.values[:, OBJECT], self.layout.modes[OBJECT]
        basis = rotation_modes.to_matrices(values[:, ROTATION], mode) * values[:, None, 7:]
        wanted = self.step.goal.for_control(self.controls[OBJECT]).shift
        self.step.shifts[:, OBJECT] = rot.apply(basis, wanted) * self.layout.free[OBJECT, LOCATION]
        return Move(self.still.turn, _in_axes(basis, self.step.shifts[:, OBJECT]))

    def _predict(self, row: int) -> Move:
        bone = self.layout.bones[row]
        links = [link for link in bone.links if self.is_on[self.layout.links[link]]]
        move = self._carried(int(self.layout.parents[row]), row)
        if not bone.inherits_rotation:
            move = Move(self.still.turn, move.shift)
        for link in links:
            if link.kind in PARENTING and link.target:
                move = self._blend(move, self._carried(self.layout.index[link.target], row), link)
        control = self.controls.get(row)
        if control:
            move = self._drive(control, row, move, is_adopted=any(link.kind in PARENTING for link in links))
        for link in links:
            if link.target and not (control and control.row == self.layout.index[link.target]):
                move = self._constrain(row, move, link)
        return self._with_ik(row, move)

    def _carried(self, carrier: int, row: int) -> Move:
        move, heads = self.move(carrier), self.snapshot.heads
        return move if carrier == OBJECT or move is self.still else move.carrying(heads[:, row] - heads[:, carrier])

    def _drive(self, control: Control, row: int, carried: Move, *, is_adopted: bool) -> Move:
        """Note the control's change, and return the move that it really makes."""
        step, layout, own = self.step, self.layout, control.row
        say = say_of(control, layout, self.snapshot)
        present = self.snapshot.values[:, own, ROTATION]
        space, axes = step.spaces(row)
        if not layout.bones[row].inherits_rotation:
            space = np.broadcast_to(orientations(layout.rest[row]), space.shape)
        if is_adopted:
            extra = self.snapshot.turns[:, row] @ rot.inverse(space @ rotation_modes.to_matrices(present, layout.modes[own]))
            space, axes = extra @ space, extra @ axes
        turn, shift = _change(carried, step.goal.for_control(control), space, axes)
        if control.turns:
            step.turns[say, own] = self._within_locks(own, turn)[say]
        if control.slides is not Slides.NEVER:
            slides = say[:, None] | (control.slides is Slides.IF_NEEDED)
            step.shifts[:, own] = shift * layout.free[own, LOCATION] * slides
        return Move(
            carried.turn @ space @ step.turns[:, own] @ rot.inverse(space),
            carried.shift + rot.apply(carried.turn @ axes, step.shifts[:, own]),
        )

    def _within_locks(self, row: int, turn: Array) -> Array:
        if self.layout.turns_freely[row]:
            return turn
        present, mode = self.snapshot.values[:, [row], ROTATION], self.layout.modes[row]
        allowed = rotation_modes.turned_within(present, turn[:, None], mode, self.layout.free[row, ROTATION])
        return (rotation_modes.to_matrices(allowed, mode) @ rot.inverse(rotation_modes.to_matrices(present, mode)))[:, 0]

    def _constrain(self, row: int, move: Move, link: Link) -> Move:
        """Constraints that are not modelled here count as a fixed offset."""
        target = self.layout.index[link.target]
        if link.local and link.kind in COPIES_ROTATION:
            self.move(target)
            space = self.step.spaces(row)[0]
            turn = move.turn @ space @ self.step.turns[:, target] @ rot.inverse(space)
            return self._blend(move, Move(turn, move.shift), link)
        if link.kind in (*TRACKS, "STRETCH_TO"):
            aim = self.snapshot.heads[:, target] - self.snapshot.heads[:, row]
            swing = rot.between(rot.apply(move.turn, aim), aim + self.move(target).shift - move.shift)
            return self._blend(move, Move(swing @ move.turn, move.shift), link)
        if link.local or link.kind not in (*COPIES_LOCATION, *COPIES_ROTATION):
            return move
        copied = self._carried(target, row)
        turn = copied.turn if link.kind in COPIES_ROTATION else move.turn
        return self._blend(move, Move(turn, copied.shift if link.kind in COPIES_LOCATION else move.shift), link)

    def _with_ik(self, row: int, move: Move) -> Move:
        """IK is trusted to turn its chain as the joints turn."""
        if row not in self.chained:
            return move
        turn = self.step.goal.moves.turn[:, self.step.goal.joints.body.skeleton.index[self.chained[row]]]
        for link in self.layout.links:
            if self.layout.bones[row].name in link.chain:
                move = self._blend(move, Move(turn, move.shift), link)
        return move

    def _blend(self, move: Move, other: Move, link: Link) -> Move:
        share = self.snapshot.influences[:, self.layout.links[link]]
        if share.min() == 1 or share.max() == 0:
            return other if share[0] else move
        return Move(rot.slerp(move.turn, other.turn, share), move.shift + share[:, None] * (other.shift - move.shift))
