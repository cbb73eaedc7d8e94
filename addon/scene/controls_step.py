"""One step toward a goal: the channel values that make each control follow it.

A control's channels are relative to whatever carries it, so the step predicts how that moves too.
For parenting the prediction is exact; for constraints it is near enough that a second step settles.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotation_modes
from ...model_server.motion import rotations as rot
from .channels import LOCATION, ROTATION, SCALE
from .controls import COPIES_LOCATION, COPIES_ROTATION, OBJECT, PARENTING, TRACKS, Control, Route, Slides
from .controls_goal import Goal, Move
from .controls_team import Team
from .layout import Layout, Link, of_parents, orientations
from .reader import Snapshot

# A control with less say than this over its joint is left alone.
NO_SAY = 1e-3
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


def say_of(control: Control, layout: Layout, snapshot: Snapshot) -> Array:
    """(frames,) whether the control turns its joint, which an IK/FK switch decides."""

    if () in control.routes:
        return np.ones(len(snapshot.frames), dtype=bool)

    def weight(route: Route) -> Array:
        influences = snapshot.influences[:, [layout.links[link] for link, _ in route]]
        return np.where([is_on for _, is_on in route], influences, 1 - influences).prod(axis=1)

    return np.max([weight(route) for route in control.routes], axis=0) > NO_SAY


class Step:
    """Collects each row's change of rotation and location, in the axes of its channels."""

    def __init__(self, goal: Goal) -> None:
        self.layout, self.snapshot, self.goal = goal.layout, goal.snapshot, goal
        self.shifts = np.zeros((*goal.snapshot.values.shape[:2], 3))
        self.turns = self.layout.identities.repeat(len(self.shifts), 0)

    def all_at_once(self, leaders: Array, least_slide: float) -> None:
        """`together` for a plain rig's own bones. Their `Build.leaders` follow from the layout."""
        self.together(Team.of_skeleton(self.layout, self.goal.joints), least_slide)

    def together(self, team: Team, least_slide: float = 0.0) -> None:
        """Every control in one go, trusting that each of the others gets where it should."""
        rows, wanted = team.rows, self.goal.moves if team.is_skeleton else self.goal.for_joints(team.joints, team.rows)
        if swivels := team.swivels:
            planes = self.goal.for_planes(team.joints[swivels].tolist(), rows[swivels])
            wanted.turn[:, swivels], wanted.shift[:, swivels] = planes
        carried = team.carried(wanted, self.snapshot.heads.take(rows, 1))
        self.turns[:, rows[team.turning]] = _turn(carried, wanted, self.rotation_axes(rows)).take(team.turning, 1)
        gaps = (wanted.shift - carried.shift) * team.slides
        slid = np.add.reduce(abs(gaps) > least_slide, (0, 2)).nonzero()[0]
        axes = carried.turn.take(slid, 1) @ self.location_axes(rows[slid])
        self.shifts[:, rows[slid]] = _in_axes(axes, gaps.take(slid, 1))

    def one_by_one(self, controls: Sequence[Control], chained: Mapping[int, str]) -> None:
        """Parents first, each control making up for what locks and constraints deny those above it."""
        walk = _Walk(self, controls, chained)
        for row, own in walk.controls.items():
            if any(walk.says[control].any() for control in own):
                walk.move(row)

    def values(self, turning: Sequence[int]) -> Array:
        """The table of channels after the step. Only the rows in `turning` can have turned."""
        values = self.snapshot.values.copy()
        values[..., LOCATION] += self.shifts * self.layout.free[:, LOCATION]
        for mode, rows, is_free in _by_mode(self.layout, tuple(turning)):
            present = values[..., ROTATION].take(rows, 1)
            turned = rotation_modes.turned(present, self.turns.take(rows, 1), mode)
            values[:, rows, ROTATION] = turned if is_free is None else np.where(is_free, turned, present)
        return values

    def rotation_axes(self, rows: Array) -> Array:
        parents = of_parents(self.snapshot.turns, self.layout.parents[rows])
        return rot.compose(parents, self.layout.offset_turns.take(rows, 0))

    def location_axes(self, rows: Array) -> Array:
        parents = of_parents(self.snapshot.pose, self.layout.parents[rows])
        return parents[..., :3, :3] @ self.layout.location_axes.take(rows, 0)


@lru_cache(maxsize=32)
def _by_mode(layout: Layout, rows: tuple[int, ...]) -> list[tuple[str, Array, Array | None]]:
    """For each rotation mode, its rows and which of their channels are free; None if all are."""
    groups = [(mode, np.array(own), layout.free[own, ROTATION]) for mode, own in layout.by_mode(rows).items()]
    return [(mode, own, None if free.all() else free) for mode, own, free in groups]


def _turn(carried: Move, wanted: Move, axes: Array) -> Array:
    """The change of a bone's rotation that makes it turn as wanted, not as carried."""
    return rot.compose(rot.inverse(rot.compose(carried.turn, axes)), rot.compose(wanted.turn, axes))


def _shift(carried: Move, wanted: Move, axes: Array) -> Array:
    return _in_axes(carried.turn @ axes, wanted.shift - carried.shift)


def _in_axes(axes: Array, vectors: Array) -> Array:
    """Coordinates along the columns of `axes`; zero where a bone is scaled to nothing."""
    duals = rot.cross(rot.inverse(axes.take(_NEXT, -1)), rot.inverse(axes.take(_LAST, -1)))
    volume = rot.dot(duals[..., 0, :], axes[..., 0])
    volume[volume == 0] = np.inf
    return rot.apply(duals, vectors) / volume


class _Walk:
    """Predicts each bone's move from those of the bones that it depends on."""

    def __init__(self, step: Step, controls: Sequence[Control], chained: Mapping[int, str]) -> None:
        self.step, self.layout, self.snapshot, self.chained = step, step.layout, step.snapshot, chained
        self.controls: dict[int, list[Control]] = {}
        for control in controls:
            self.controls.setdefault(control.row if control.acts_on is None else control.acts_on, []).append(control)
        self.says = {control: say_of(control, self.layout, self.snapshot) for control in controls}
        count = len(self.snapshot.frames)
        self.still = Move(np.broadcast_to(rot.IDENTITY, (count, 3, 3)), np.zeros((count, 3)))
        self.moves: dict[int, Move] = {}
        self.is_on = self.snapshot.influences.any(axis=0).tolist()
        self.is_full = (self.snapshot.influences == 1).all(axis=0).tolist()
        self.heads = self.snapshot.heads
        rows = np.arange(len(self.layout.bones))
        self.rotation_axes, self.location_axes = step.rotation_axes(rows), step.location_axes(rows)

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
        basis = rotation_modes.to_matrices(values[:, ROTATION], mode) * values[:, None, SCALE]
        wanted = self.step.goal.for_control(self.controls[OBJECT][-1]).shift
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
        controls = [control for control in self.controls.get(row, []) if self.says[control].any()]
        if controls:
            move = self._drive(controls, row, move, is_adopted=any(link.kind in PARENTING for link in links))
        for link in links:
            if link.target and all(control.row != self.layout.index[link.target] for control in controls):
                move = self._constrain(row, move, link)
        return self._with_ik(row, move)

    def _carried(self, carrier: int, row: int) -> Move:
        move, heads = self.move(carrier), self.heads
        return move if carrier == OBJECT or move is self.still else move.carrying(heads[:, row] - heads[:, carrier])

    def _drive(self, controls: Sequence[Control], row: int, carried: Move, *, is_adopted: bool) -> Move:
        """Note the changes of a bone's controls, and return the move that it really makes."""
        step, (space, axes) = self.step, self._spaces(row, is_adopted=is_adopted)
        for control in controls:
            own, say, wanted = control.row, self.says[control], step.goal.for_control(control)
            if control.turns:
                step.turns[say, own] = self._within_locks(own, _turn(carried, wanted, space))[say]
            if control.slides is not Slides.NEVER:
                step.shifts[say, own] = _shift(carried, wanted, axes)[say] * self.layout.free[own, LOCATION]
        return self._with_channels(controls[0].row, carried, space, axes)

    def _with_channels(self, row: int, carried: Move, space: Array, axes: Array) -> Move:
        """The move of a bone that takes the changes to the channels in `row`."""
        turn = carried.turn @ space @ self.step.turns[:, row] @ rot.inverse(space)
        return Move(turn, carried.shift + rot.apply(carried.turn @ axes, self.step.shifts[:, row]))

    def _spaces(self, row: int, *, is_adopted: bool = False) -> tuple[Array, Array]:
        """The axes of rotation and location, of a bone that may not inherit rotation or have a Child Of."""
        space, axes = self.rotation_axes[:, row], self.location_axes[:, row]
        if not self.layout.bones[row].inherits_rotation:
            space = np.broadcast_to(orientations(self.layout.rest[row]), space.shape)
        if not is_adopted:
            return space, axes
        own = rotation_modes.to_matrices(self.snapshot.values[:, row, ROTATION], self.layout.modes[row])
        adoption = self.snapshot.turns[:, row] @ rot.inverse(space @ own)
        return adoption @ space, adoption @ axes

    def _within_locks(self, row: int, turn: Array) -> Array:
        if self.layout.turns_freely[row]:
            return turn
        present, mode = self.snapshot.values[:, row, ROTATION], self.layout.modes[row]
        wanted = rotation_modes.turned(present, turn, mode)
        allowed = rotation_modes.to_matrices(np.where(self.layout.free[row, ROTATION], wanted, present), mode)
        return allowed @ rot.inverse(rotation_modes.to_matrices(present, mode))

    def _constrain(self, row: int, move: Move, link: Link) -> Move:
        """Constraints that are not modelled here count as a fixed offset."""
        target = self.layout.index[link.target]
        if link.kind in (*TRACKS, "STRETCH_TO"):
            aim = self.heads[:, target] - self.heads[:, row]
            swing = rot.between(rot.apply(move.turn, aim), aim + self.move(target).shift - move.shift)
            return self._blend(move, Move(swing @ move.turn, move.shift), link)
        if link.kind not in (*COPIES_LOCATION, *COPIES_ROTATION) or (link.adds and not link.local):
            return move
        if link.local:
            self.move(target)
            copied = self._with_channels(target, move, *self._spaces(row))
        else:
            copied = self._carried(target, row)
        turn = copied.turn if link.kind in COPIES_ROTATION else move.turn
        return self._blend(move, Move(turn, copied.shift if link.kind in COPIES_LOCATION else move.shift), link)

    def _with_ik(self, row: int, move: Move) -> Move:
        """IK is trusted to turn its chain as the joints turn."""
        if row not in self.chained:
            return move
        turn = self.step.goal.moves.turn[:, self.step.goal.joints.body.skeleton.index[self.chained[row]]]
        for link in self.layout.chains[row]:
            move = self._blend(move, Move(turn, move.shift), link)
        return move

    def _blend(self, move: Move, other: Move, link: Link) -> Move:
        place = self.layout.links[link]
        if self.is_full[place] or not self.is_on[place]:
            return other if self.is_on[place] else move
        share = self.snapshot.influences[:, place]
        return Move(rot.slerp(move.turn, other.turn, share), move.shift + share[:, None] * (other.shift - move.shift))
