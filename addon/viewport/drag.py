"""One drag of one handle. Every step is solved from the pose at the start, so going back restores it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.creatures.posing_anatomy import clearances
from ...model_server.errors import PoiseError
from ...model_server.motion import rotations as rot
from ...model_server.motion.motion import Motion
from ...model_server.posing.anatomy import FLESH
from ...model_server.posing.fingers import fingertips, reach_fingertips
from ...model_server.posing.supports import lowest_ankle
from ..scene import anchors
from ..scene.channels import Channels
from ..scene.handles import AIM, POINT, TIP, TURN, Handle, is_paw
from ..scene.hands import finger_channels
from ..scene.held import Held
from ..scene.stance import HORIZON, Goals, Stance
from .follower import Follower
from .markers import Marker, body_markers, stalk, tip_markers

STILL = np.zeros(3)
# What stays while a part is turned, so that only its own limb or neck gives. For other parts, the hips stay.
FRAME = ("hips", "chest", "hand.L", "hand.R", "foot.L", "foot.R")
STEADY = {"head": FRAME} | dict.fromkeys(("hand", "foot", "toe"), (*FRAME, "head"))
CATCH = 0.15  # leg lengths; a point that is dragged deeper than this into a box goes through its top


def start_drag(armature: bpy.types.Object, handle: Handle) -> "Drag":
    """It changes nothing yet."""
    return (TipDrag if handle.kind == TIP else BodyDrag)(armature, handle)


def _steady(stance: Stance, role: str) -> Sequence[str]:
    if stance.rig.creature is None:
        return STEADY.get(role.partition(".")[0], ["hips"])
    if role in ("hips", "chest"):
        return [role]
    return ["hips", "chest", *([role] if is_paw(role) else [])]


class Drag(ABC):
    origin: Array  # where the handle was at the start
    axes: Array  # (3, 3) the joint's, at the start

    def __init__(self, stance: Stance, handle: Handle, held: Held) -> None:
        self.stance, self.handle, self.held = stance, handle, held
        self.pose, self.target = stance.sample.motion, self.origin
        self._follower = Follower(stance.rig, stance.sample)
        self.is_settled = True

    def step(self, shift: Array = STILL, rotation: Array = STILL) -> None:
        """Show the pose for this move from the start. `rotation` is axis times angle. Both are in the world."""
        self.target = self.origin + shift
        self.pose = self._solve(shift, rot.exp(rotation))
        self.is_settled = self._follower.approach(self.pose)

    def settle(self) -> Channels:
        """Steps are quick, and may leave a control rig a little off. This lands it exactly."""
        self._follower.restore()
        channels = self._channels()
        self.stance.rig.set_pose(channels)
        self.is_settled = True
        return channels

    def cancel(self) -> None:
        self._follower.restore()

    def finish(self, *, key: bool) -> None:
        """Keep the pose, and hold the handle. A refusal restores the pose at the start."""
        try:
            self._keep(self.settle(), key)
        except PoiseError:
            self.cancel()
            raise

    @abstractmethod
    def markers(self) -> list[Marker]: ...

    @abstractmethod
    def _solve(self, shift: Array, turn: Array) -> Motion: ...

    @abstractmethod
    def _channels(self) -> Channels: ...

    @abstractmethod
    def _keep(self, channels: Channels, key: bool) -> None: ...


class BodyDrag(Drag):
    def __init__(self, armature: bpy.types.Object, handle: Handle) -> None:
        stance, (kind, role) = Stance.of(armature), handle
        if kind not in (POINT, AIM, TURN) or not stance.has(role):
            raise PoiseError(f'"{armature.name}" has no handle "{handle.name}". Use one such as "point:hand.L".')
        self.joint, self.axes = stance.place(role)
        self.origin = self.joint + (kind == AIM) * stalk(stance.rig.anatomy, self.axes)
        replaced = [] if kind == POINT else [Handle(AIM, role), Handle(TURN, role)]
        super().__init__(stance, handle, stance.held.releasing(replaced).holding([handle]))
        self.goals = stance.goals(self.held)
        if kind != POINT:
            for steady in filter(stance.has, _steady(stance, role)):
                self.goals.points.setdefault(steady, stance.place(steady)[0])

    def markers(self) -> list[Marker]:
        return body_markers(self.stance, self.pose, self.held, pins={})

    def _solve(self, shift: Array, turn: Array) -> Motion:
        (kind, role), moved = self.handle, Goals()
        if kind == TURN:
            moved.rotations[role] = turn @ self.axes
        elif kind == AIM:
            moved.look_at[role] = (
                self.joint + rot.unit(self.target - self.joint) * HORIZON * self.stance.rig.anatomy.leg_length
            )
        else:
            point = self.origin + shift
            moved.points[role] = np.maximum(point, (-np.inf, -np.inf, self._lowest(point)))
        return self.stance.solved(self.goals.overruled_by(moved))

    def _lowest(self, point: Array) -> float:
        """The floor stops a point, unless that was under it already. So does the top of a box or a table."""
        role = self.handle.role
        if creature := self.stance.rig.creature:
            return float(min(self.origin[2], self.stance.floor + clearances(creature)[creature.skeleton.index[role]]))
        body = self.stance.rig.body
        joint = body.skeleton.index[role]
        level, at_start = self.stance.ground(np.array([point, self.origin]), CATCH).tolist()
        is_beside = level > max(at_start, self.stance.floor)  # then its height at the start says nothing
        if joint in body.feet and (turn := self.goals.rotations.get(role)) is not None:
            if is_beside:
                return level - float((body.soles[body.feet.index(joint)] @ turn[2]).min())
            return lowest_ankle(body, self.stance.sample.motion, joint, turn, level)
        resting = body.skeleton.rest[joint, 2]
        clearance = resting if role.startswith(("foot", "toe")) else FLESH * body.leg_length
        return float(min(np.inf if is_beside else self.origin[2], level + clearance))

    def _channels(self) -> Channels:
        return self.stance.channels_for(self.pose)

    def _keep(self, channels: Channels, key: bool) -> None:
        """A pinned joint that was moved or turned stays pinned, at its new place on the prop."""
        held, point = self.held, Handle(POINT, self.handle.role)
        if point in held.pins and (anchor := anchors.anchor_of(held.pins[point])):
            place = self.stance.place(point.role, self.pose)
            held = held.pinning(point, anchors.pin_to(anchor, self.stance.rig.armature, *place))
        self.stance.apply(channels, key=key, held=held)


class TipDrag(Drag):
    """Only the fingers of one hand move. Their held tips stay, and the others follow."""

    def __init__(self, armature: bpy.types.Object, handle: Handle) -> None:
        stance, self.side = Stance.of(armature, fingers=True), handle.role[-1:]
        tips = fingertips(stance.rig.body, stance.sample.motion)
        if handle.role not in tips:
            raise PoiseError(f'"{armature.name}" has no fingertip "{handle.role}". Assign its bones in the Rig panel.')
        self.origin, self.axes = tips[handle.role], stance.place(f"hand.{self.side}")[1]
        super().__init__(stance, handle, Stance.of(armature).held.holding([handle]))
        self.tips = {role: tips[role] for role in self.held.roles(TIP) if role in tips and role[-1] == self.side}

    def markers(self) -> list[Marker]:
        return tip_markers(self.stance, self.pose, self.held)

    def _solve(self, shift: Array, turn: Array) -> Motion:
        return reach_fingertips(
            self.stance.rig.body, self.stance.sample.motion, self.tips | {self.handle.role: self.target}
        )

    def _channels(self) -> Channels:
        return finger_channels(self.stance, self.pose, self.side)

    def _keep(self, channels: Channels, key: bool) -> None:
        self.stance.apply(channels, key=key)
        Stance.of(self.stance.rig.armature).hold(self.held)
