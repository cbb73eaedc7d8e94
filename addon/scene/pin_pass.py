"""The pass that keeps pinned joints on their props: between key poses, or over an interval."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.creatures.creature import Body, Creature
from ...model_server.errors import PoiseError
from ...model_server.ground.creature_pins import on_pins
from ...model_server.ground.steady import steadied
from ...model_server.motion import rotations as rot
from ...model_server.motion.easing import ease
from ...model_server.motion.motion import Motion
from ...model_server.posing.solve import solve_pose
from ...model_server.rigs.humanoid import FORWARD
from ...model_server.steps import Steps, finish
from . import anchors
from .handles import AIM, TURN, Handle
from .held import Pin, held_at
from .keys import distinct, nearest
from .rig import Rig
from .shot import Shot
from .stage import staged
from .stance import Goals

ROWS_A_STEP = 15
REACHED, UNTOUCHED = 0.01, 0.002  # leg lengths


def follow(
    rig: Rig, motion: Motion, goals_at: Callable[[int], Goals | None], floor: float
) -> Steps[tuple[Motion, Array]]:
    """The motion with the whole body posed to each frame's goals, and the frames on which it falls short of them."""
    if creature := rig.creature:
        return _followed_at_once(creature, motion, [goals_at(row) for row in range(len(motion))])
    root, local, short = motion.root.copy(), motion.local.copy(), np.zeros(len(motion), dtype=bool)
    for row in range(len(motion)):
        if row % ROWS_A_STEP == 0:
            yield row / len(motion)
        if goals := goals_at(row):
            feet = {motion.skeleton.names[foot]: motion.positions[row, foot] for foot in rig.anatomy.feet}
            pose = solve_pose(
                rig.body,
                motion[[row]],
                feet | goals.points,
                floor=floor,
                rotations=goals.rotations,
                look_at=goals.look_at,
                keep_supports=False,  # they come and go from frame to frame
            )
            root[row], local[row] = pose.root[0], pose.local[0]
            misses = [pose.positions[0, motion.skeleton.index[role]] - point for role, point in goals.points.items()]
            short[row] = any(np.linalg.norm(miss) > REACHED * rig.anatomy.leg_length for miss in misses)
    return Motion(motion.skeleton, motion.times, root, local, motion.offsets), short


def _followed_at_once(body: Creature, motion: Motion, rows: list[Goals | None]) -> tuple[Motion, Array]:
    points, rotations, index = dict[int, Array](), dict[int, Array](), body.skeleton.index
    for row, goals in ((row, goals) for row, goals in enumerate(rows) if goals):
        turns = dict(goals.rotations)
        for role, target in goals.look_at.items():
            at, turn = motion.positions[row, index[role]], motion.rotations[row, index[role]]
            turns[role] = rot.between(turn @ FORWARD, target - at) @ turn
        for table, given, keyed in ((points, goals.points, motion.positions), (rotations, turns, motion.rotations)):
            for role, value in given.items():
                if (joint := index[role]) not in table:
                    table[joint] = keyed[:, joint].copy()
                table[joint][row] = value
    posed = on_pins(body, motion, points, rotations)
    kept = [*body.feet, *points]
    wanted = np.stack([points.get(joint, motion.positions[:, joint]) for joint in kept or [0]], axis=1)
    return posed, rot.length(posed.positions[:, kept or [0]] - wanted).max(axis=(1, 2)) > REACHED * body.leg_length


def pinned_joints(shot: Shot) -> dict[str, Array]:
    """For each joint that the slot's passes pin over an interval, flags for the shot's frames on which they do."""
    found: dict[str, Array] = {}
    for item in shot.record.passes:
        if item.tool == "pin" and (joint := item.settings["joint"]) in shot.rig.anatomy.skeleton.index:
            found[joint] = found.get(joint, False) | item.covers(shot.slot.from_scene(shot.frames))
    return found


class PinnedInterval:
    """One joint on one anchor over `frames`, of which the first and last few ease in and out."""

    def __init__(
        self, rig: Rig, frames: Array, motion: Motion, anchor: Any, settings: dict[str, Any], others: list[str]
    ) -> None:
        """The `others` are joints on pins of their own, which must stay as they are."""
        self._motion, self._others = motion, others
        self._role, self._turns = rig.role_of(settings["joint"]), settings["turn"]
        joint, (lead, lag) = rig.anatomy.skeleton.index[self._role], settings["ease"]
        matrices = _anchor_matrices(rig, frames, {"": anchor})[""]
        if not (np.isfinite(matrices).all() and np.abs(np.linalg.det(matrices)).min() > 0):
            raise PoiseError(f'"{anchor.name}" is scaled to nothing in this range. Give it a size, or leave that out.')
        points, rotations = motion.positions[:, joint], motion.rotations[:, joint]
        grab = int(nearest(frames, frames[0] + lead))
        pin = anchors.pin_to(anchor, rig.armature, points[grab], rotations[grab], matrices[grab])
        places, turns = anchors.place_of(pin._replace(point=settings["point"] or pin.point), matrices)
        self.shares = np.ones(len(frames))
        for gaps, span in ((frames - frames[0], lead), (frames[-1] - frames, lag)):
            self.shares *= ease(gaps / span) if span else 1
        self._points = points + self.shares[:, None] * (places - points)
        self._rotations = rot.slerp(rotations, turns, self.shares)

    def steadied(self, body: Body, posed: Motion) -> Motion:
        if isinstance(body, Creature):  # it was solved as a whole
            return posed
        held = [body.skeleton.index[role] for role in (self._role, *self._others)]
        return steadied(body, self._motion, posed, held, self.shares == 0)

    def goals(self, row: int) -> Goals | None:
        goals = Goals()
        for role in (other for other in self._others if other != self._role):
            joint = self._motion.skeleton.index[role]
            goals.points[role], goals.rotations[role] = (
                self._motion.positions[row, joint],
                self._motion.rotations[row, joint],
            )
        goals.points[self._role] = self._points[row]
        if self._turns:
            goals.rotations[self._role] = self._rotations[row]
        return goals if self.shares[row] else None


class PinnedPoses:
    """The pins of key poses, over `frames`, which include the key poses on each side of the range that is worked on."""

    def __init__(self, rig: Rig, frames: Array, poses: Array) -> None:
        first, last = poses.searchsorted(frames[0], side="right") - 1, poses.searchsorted(frames[-1])
        poses = poses[max(first, 0) : last + 1]
        self.rig, self.frames = rig, distinct(np.r_[frames, poses])
        self.sample = rig.read(self.frames)
        self.keys = nearest(self.frames, poses).tolist()
        self.held = {row: held_at(rig.armature, self.frames[row], self.sample.channels, row) for row in self.keys}
        found = {pin.label: anchors.anchor_of(pin) for held in self.held.values() for pin in held.pins.values()}
        self.matrices = _anchor_matrices(rig, self.frames, {label: one for label, one in found.items() if one})

    def goals(self, row: int) -> Goals | None:
        """Each of the two key poses around a frame pulls its pinned joints, by how near it is."""
        shifts, turns = dict[Handle, Array](), dict[Handle, Array]()
        for key, other, share in self._neighbours(row):
            for handle, pin in self.held[key].pins.items():
                if pin.label in self.matrices and handle.role in self.rig.anatomy.skeleton.index:
                    # Where a pin starts or ends, the joint leaves the prop, and only the key's correction fades out.
                    lasts = handle in self.held[other].pins and self.held[other].pins[handle].label == pin.label
                    shift, turn = self._miss(handle, pin, row if lasts else key)
                    shifts[handle] = shifts.get(handle, 0) + share * shift
                    if handle.kind != AIM and Handle(TURN, handle.role) in self.held[key].handles:
                        turns[handle] = turns.get(handle, 0) + share * turn
        goals = Goals()
        for handle, shift in shifts.items():
            point, rotation = self._place(handle, row)
            if handle.kind == AIM:
                goals.look_at[handle.role] = point + rotation @ FORWARD * self.rig.anatomy.leg_length + shift
            else:
                goals.points[handle.role] = point + shift
            if handle in turns:
                goals.rotations[handle.role] = rot.exp(turns[handle]) @ rotation
        return goals if shifts else None

    def steadied(self, body: Body, posed: Motion) -> Motion:
        if isinstance(body, Creature):  # it was solved as a whole
            return posed
        source, index = self.sample.motion, body.skeleton.index
        handles = {handle for held in self.held.values() for handle in held.pins if handle.role in index}
        placed = {index[handle.role] for handle in handles if handle.kind != AIM}
        ends, facing = {limb.end for limb in body.limbs}, {index[handle.role] for handle in handles} - placed
        if len(placed - ends) > 1:  # only the hips are left to carry those, and they can suit just one
            return posed
        held = [*(placed - ends), *sorted(placed & ends or body.feet), *sorted(facing)]
        untouched = rot.length(posed.positions - source.positions).max(axis=(1, 2)) < UNTOUCHED * body.leg_length
        return steadied(body, source, posed, held, untouched)

    def _neighbours(self, row: int) -> Iterator[tuple[int, int, float]]:
        place = int(np.clip(np.searchsorted(self.keys, row), 1, len(self.keys) - 1))
        before, after = self.keys[place - 1], self.keys[place]
        share = float(ease(np.interp(self.frames[row], self.frames[[before, after]], (0, 1))))
        yield from (item for item in ((before, after, 1 - share), (after, before, share)) if item[2] > 0)

    def _miss(self, handle: Handle, pin: Pin, row: int) -> tuple[Array, Array]:
        """The shift and the turn that bring a joint onto its pin. For a direction, the shift of a point ahead."""
        point, rotation = self._place(handle, row)
        wanted, turned = anchors.place_of(pin, self.matrices[pin.label][row])
        if handle.kind == AIM:
            return (rot.unit(wanted - point) - rotation @ FORWARD) * self.rig.anatomy.leg_length, np.zeros(3)
        return wanted - point, rot.log(turned @ rot.inverse(rotation))

    def _place(self, handle: Handle, row: int) -> tuple[Array, Array]:
        motion, joint = self.sample.motion, self.rig.anatomy.skeleton.index[handle.role]
        return motion.positions[row, joint], motion.rotations[row, joint]


class PinnedShot(PinnedPoses):
    """The same, followed at once."""

    def followed(self, floor: float) -> Motion:
        motion, _ = finish(follow(self.rig, self.sample.motion, self.goals, floor))
        return self.steadied(self.rig.anatomy, motion)


def _anchor_matrices(rig: Rig, frames: Array, found: dict[str, Any]) -> dict[str, Array]:
    """(frames, 4, 4) for each anchor, by its label."""
    if not found:
        return {}
    with staged(rig.armature) as stage:
        for owner in {anchor.id_data for anchor in found.values()}:
            stage.scene.collection.objects.link(owner)
        layer = stage.scene.view_layers[0]
        table = [[anchors.matrix_of(anchor, layer.depsgraph) for anchor in found.values()] for _ in stage.play(frames)]
    return dict(zip(found, np.swapaxes(table, 0, 1), strict=True))
