"""The rigid moves that take the body from a snapshot to a wanted motion, for controls to follow."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from ...model_server.motion.motion import Motion
from ...model_server.rigs.humanoid import Limb
from .controls import Control, Follows
from .joints import Joints
from .layout import Layout, orientations
from .reader import Snapshot

# The sine of a bend, over four. A straighter limb takes its plane from its hinge.
HINGE_VOTE = 0.005
# Bent backward by less than this, in the same measure, a limb counts as straight.
OVERSTRETCH = 0.065
FULL_REACH = 0.995
SAME_REACH = 1e-4


class Move(NamedTuple):
    """How a bone changes, in the armature's space."""

    turn: Array  # (..., 3, 3)
    shift: Array  # (..., 3) of its head

    def carrying(self, arm: Array) -> "Move":
        """The move of something that is fixed at `arm` from the head."""
        return Move(self.turn, self.shift + rot.apply(self.turn, arm) - arm)


class Goal:
    def __init__(self, layout: Layout, joints: Joints, snapshot: Snapshot, wanted: Motion) -> None:
        self.layout, self.joints, self.snapshot = layout, joints, snapshot
        self.from_world = snapshot.from_world
        self.present = joints.points(snapshot.pose), joints.turns(snapshot)
        positions = (wanted.positions - snapshot.world[:, None, :3, 3]) @ rot.inverse(self.from_world)
        self.wanted = positions, rot.compose(rot.inverse(snapshot.object_turn)[:, None], wanted.rotations)
        self.moves = Move(rot.compose(self.wanted[1], rot.inverse(self.present[1])), positions - self.present[0])

    def for_joints(self, joints: Array, rows: Array) -> Move:
        """The moves of the bones in `rows`, each fixed to its joint."""
        arms = self.snapshot.heads.take(rows, 1) - self.present[0].take(joints, 1)
        return Move(self.moves.turn.take(joints, 1), self.moves.shift.take(joints, 1)).carrying(arms)

    def for_planes(self, joints: list[int], rows: Array) -> Move:
        """The moves of the poles or swivels in `rows`, each fixed to the plane in which its joint's limb bends."""
        limbs = [self._limbs[joint] for joint in joints]
        chains = np.array([(limb.upper, limb.middle, limb.end) for limb in limbs])
        tops, hinges = chains[:, 0], np.array([limb.hinge for limb in limbs], dtype=float)
        positions, rotations = (np.array(pair) for pair in zip(self.present, self.wanted, strict=True))
        present, wanted = _plane(positions.take(chains, 2), rotations.take(tops, 2), hinges)
        arms = self.snapshot.heads.take(rows, 1) - self.present[0].take(tops, 1)
        return Move(wanted @ rot.inverse(present), self.moves.shift.take(tops, 1)).carrying(arms)

    def for_control(self, control: Control) -> Move:
        joint = self.joints.body.skeleton.index[control.role]
        if control.follows is Follows.JOINT:
            return self._with_joint(joint, control.row)
        if control.follows is Follows.PLANE:
            return Move(*(part[:, 0] for part in self.for_planes([joint], np.array([control.row]))))
        if control.follows is Follows.REACH:
            return self._with_end(self._limbs[joint], control)
        shift = self.moves.shift[:, joint]
        if control.follows is Follows.GROUND:
            shift = rot.apply(self.from_world, rot.apply(self.snapshot.world[:, :3, :3], shift) * (1, 1, 0))
        return Move(np.broadcast_to(rot.IDENTITY, (len(shift), 3, 3)), shift)

    @cached_property
    def _limbs(self) -> dict[int, Limb]:
        return {joint: limb for limb in self.joints.limbs for joint in (limb.middle, limb.end)}

    def _with_joint(self, joint: int, row: int) -> Move:
        arm = self.snapshot.heads[:, row] - self.present[0][:, joint]
        return Move(self.moves.turn[:, joint], self.moves.shift[:, joint]).carrying(arm)

    def _with_end(self, limb: Limb, control: Control) -> Move:
        """A handle that was pulled past the limb's reach comes back to its end, unless the reach stays as it is."""
        move = self._with_joint(limb.end, control.row)
        (present, full), (wanted, _) = _reach(limb, self.present[0]), _reach(limb, self.wanted[0])
        gauge, rest = self.joints.gauges[limb.end], self.layout.rest
        at_rest = rest[control.ik_target, :3, 3] - self._pulled_to(limb, control)
        carried = self.snapshot.turns[:, gauge] @ (at_rest @ orientations(rest[gauge]))
        slack = self.snapshot.heads[:, control.ik_target] - self.present[0][:, limb.end] - carried
        slack *= rot.length(present) > FULL_REACH * full
        stays = np.abs(rot.length(wanted) - rot.length(present)) < SAME_REACH * full
        kept = stays * rot.apply(rot.between(present, wanted), slack)
        return Move(move.turn, move.shift - rot.apply(move.turn, slack) + kept)

    def _pulled_to(self, limb: Limb, control: Control) -> Array:
        """Where a limb ends in the rest pose. On simple creature rigs, IK pulls it to a target that rests elsewhere."""
        targets = [link.target for link, _ in control.routes[0] if link.kind == "IK" and link.target]
        if self.joints.ik_limbs is None or not targets:
            return self.joints.points(self.layout.rest)[limb.end]
        return self.layout.rest[self.layout.index[targets[-1]], :3, 3]


def _reach(limb: Limb, positions: Array) -> tuple[Array, Array]:
    """From the top of a limb to its end, and how long that could be."""
    upper, middle, end = (positions[:, joint] for joint in (limb.upper, limb.middle, limb.end))
    return end - upper, rot.length(middle - upper) + rot.length(end - middle)


def limb_plane(limb: Limb, positions: Array, rotations: Array) -> Array:
    """Axes along one limb and across its bend."""
    chain = positions[:, [limb.upper, limb.middle, limb.end]]
    return _plane(chain, rotations[:, limb.upper], np.asarray(limb.hinge, dtype=float))


def _plane(positions: Array, turns: Array, hinges: Array) -> Array:
    """Axes along limbs and across their bends, from their joints (..., 3, 3) and their upper bones' rotations."""
    first, second = positions[..., 1, :] - positions[..., 0, :], positions[..., 2, :] - positions[..., 1, :]
    bend = rot.cross(first, second) / (rot.length(first) + rot.length(second)) ** 2
    # A mirrored object reflects its rotations, and with them the sense of a hinge.
    hinge = rot.apply(turns, hinges) * rot.dot(rot.cross(turns[..., 0], turns[..., 1]), turns[..., 2])
    counts = (rot.dot(bend, hinge) > 0) | (rot.length(bend) > OVERSTRETCH)
    return rot.from_axes(first + second, counts * bend + HINGE_VOTE * hinge)
