"""A character as it stands, what is held on it, and the steps from there to a new pose."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import bpy

from ...model_server.arrays import Array
from ...model_server.creatures.posing import pose_creature
from ...model_server.errors import PoiseError
from ...model_server.ground.solids import ground_under
from ...model_server.motion.contacts import find_floor
from ...model_server.motion.motion import Motion
from ...model_server.posing.solve import solve_pose
from ...model_server.rigs.humanoid import FORWARD
from ...model_server.rigs.torso_bulk import TorsoBulk
from . import anchors, world
from .bulk import bulk_of
from .channels import Channels
from .handles import AIM, POINT, TURN, Handle
from .held import Held, held_at, roles_ever_held, store, stored_text
from .learned import own_prior
from .mapping import remember
from .pose_keys import is_keyed, key_whole_pose
from .requirements import why_read_only
from .rig import Rig, Sample
from .solids import Scenery

# A held direction is a point this many leg lengths ahead, so that it hardly changes as the body moves.
HORIZON = 200.0


@dataclass
class Goals:
    """By role, in the world. Rotations are from the T-pose."""

    points: dict[str, Array] = field(default_factory=dict)
    rotations: dict[str, Array] = field(default_factory=dict)
    look_at: dict[str, Array] = field(default_factory=dict)
    balance: bool = False

    def overruled_by(self, other: "Goals") -> "Goals":
        """A joint takes a rotation or a point to face, never both."""
        facing = {*other.rotations, *other.look_at}
        return Goals(
            self.points | other.points,
            {role: turn for role, turn in self.rotations.items() if role not in facing} | other.rotations,
            {role: point for role, point in self.look_at.items() if role not in facing} | other.look_at,
            self.balance or other.balance,
        )


@dataclass(frozen=True, eq=False)
class Stance:
    rig: Rig
    sample: Sample
    chosen_floor: world.Floor

    @classmethod
    def of(
        cls, armature: bpy.types.Object, floor: object = None, *, fingers: bool = False, bones: Iterable[str] = ()
    ) -> "Stance":
        """Held sets go by the body's pose alone, so a stance with `fingers` cannot tell or store them.

        A creature takes in `bones` that have no role, and those that were ever held.
        """
        rig = Rig.of(armature, fingers=fingers)
        if rig.creature:
            rig = rig.with_bones([*bones, *roles_ever_held(armature)])
        return cls(rig, rig.read(None), world.choose_floor(floor))

    @cached_property
    def floor(self) -> float:
        sample = self.sample
        if self.chosen_floor is None:  # one pose cannot tell a raised floor from a jump
            return min(sample.floor, find_floor(self.rig.anatomy, sample.motion, sample.floor))
        return world.floor_height(self.chosen_floor, sample.motion.root[0])

    @cached_property
    def scenery(self) -> Scenery:
        return Scenery(self.rig, self.floor)

    def ground(self, points: Array, sunk: float = 0.0) -> Array:
        """(n,) the level of the floor or the set under points (n, 3), which may be `sunk` leg lengths into it."""
        return ground_under(self.scenery.around(points), self.floor, points, sunk * self.rig.anatomy.leg_length)

    @cached_property
    def bulk(self) -> TorsoBulk | None:
        return bulk_of(self.rig)

    @cached_property
    def held(self) -> Held:
        armature = self.rig.armature
        return held_at(armature, self.frame, self.sample.channels) if stored_text(armature) else Held()

    @property
    def frame(self) -> float:
        return float(self.sample.snapshot.frames[0])

    def has(self, role: str) -> bool:
        return role in self.rig.anatomy.skeleton.index

    def place(self, role: str, pose: Motion | None = None) -> tuple[Array, Array]:
        """A joint's world position and rotation, now or in another pose."""
        pose, joint = self.sample.motion if pose is None else pose, self.rig.anatomy.skeleton.index[role]
        return pose.positions[0, joint], pose.rotations[0, joint]

    def pinned(self, held: Held) -> Goals:
        """Where the pins are now. One whose anchor has gone counts for nothing."""
        goals = Goals()
        for (kind, role), pin in held.pins.items():
            if self.has(role) and (anchor := anchors.anchor_of(pin)):
                point, rotation = anchors.place_of(pin, anchors.matrix_of(anchor))
                (goals.look_at if kind == AIM else goals.points)[role] = point
                if kind == POINT and Handle(TURN, role) in held.handles:
                    goals.rotations[role] = rotation
        return goals

    def goals(self, held: Held) -> Goals:
        """Held handles stay as they are, and pinned ones go to their pins."""
        points, turns, aims = (
            {role: self.place(role) for role in held.roles(kind) if self.has(role)} for kind in (POINT, TURN, AIM)
        )
        ahead = HORIZON * self.rig.anatomy.leg_length * FORWARD
        staying = Goals(
            {role: point for role, (point, _) in points.items()},
            {role: rotation for role, (_, rotation) in turns.items()},
            {role: point + rotation @ ahead for role, (point, rotation) in aims.items() if role not in turns},
            held.balance,
        )
        return staying.overruled_by(self.pinned(held))

    def solved(self, goals: Goals, *, keep_pose: bool = True) -> Motion:
        """Without any goal, the hips stay."""
        is_empty = not (goals.points or goals.rotations or goals.look_at)
        points: Mapping[str, Array] = {"hips": self.place("hips")[0]} if is_empty else goals.points
        options: dict[str, Any] = {"rotations": goals.rotations, "look_at": goals.look_at, "balance": goals.balance}
        options |= {"floor": self.floor, "keep_pose": keep_pose}
        if creature := self.rig.creature:
            prior = own_prior(self.rig.armature, creature, self.rig.mapping.rig_map.bones)
            return pose_creature(creature, self.sample.motion, points, prior=prior, **options)
        return solve_pose(self.rig.body, self.sample.motion, points, bulk=self.bulk, ground=self.ground, **options)

    def channels_for(self, pose: Motion) -> Channels:
        return self.rig.solve(self.sample, pose)

    def apply(self, channels: Channels, *, key: bool, held: Held | None = None) -> None:
        """Set these channels, key them on request, and store `held` for the result."""
        armature = self.rig.armature
        if key and (reason := why_read_only(armature)):
            raise PoiseError(reason)
        if key:
            key_whole_pose(armature, self.frame, self.sample.channels, channels)
        self.rig.set_pose(channels)
        if held is not None:
            store(armature, self.frame, self.sample.channels | channels, held)
        remember(armature, self.rig.mapping)

    def show(self, pose: Motion) -> None:
        """Take this pose, with no keys and no change to what is held."""
        self.rig.show(self.sample, pose)
        remember(self.rig.armature, self.rig.mapping)

    def hold(self, held: Held) -> None:
        """Store another held set for the pose as it is."""
        store(self.rig.armature, self.frame, self.sample.channels, held)


def is_auto_keying(armature: bpy.types.Object) -> bool:
    scene = bpy.context.scene
    tools = scene.tool_settings
    if not tools.use_keyframe_insert_auto or why_read_only(armature):
        return False
    return tools.auto_keying_mode != "REPLACE_KEYS" or is_keyed(armature, scene.frame_current_final)
