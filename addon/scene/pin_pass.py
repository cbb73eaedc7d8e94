"""The pass that keeps pinned joints on their props between key poses."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from ...model_server.motion.motion import Motion
from ...model_server.posing.solve import solve_pose
from ...model_server.rigs.humanoid import FORWARD
from . import anchors
from .handles import AIM, TURN, Handle
from .held import Held, Pin, held_at
from .keys import distinct, nearest
from .rig import Rig
from .stage import staged
from .stance import Goals


class PinnedShot:
    """A motion over `frames`, which include the key poses on each side of the range that is worked on."""

    def __init__(self, rig: Rig, frames: Array, poses: Array) -> None:
        first, last = poses.searchsorted(frames[0], side="right") - 1, poses.searchsorted(frames[-1])
        poses = poses[max(first, 0) : last + 1]
        self.rig, self.frames = rig, distinct(np.r_[frames, poses])
        self.sample = rig.read(self.frames)
        self.keys = nearest(self.frames, poses).tolist()
        self.held = {row: held_at(rig.armature, self.frames[row], self.sample.channels, row) for row in self.keys}
        self.matrices = _anchor_matrices(rig, self.frames, self.held.values())

    def followed(self, floor: float) -> Motion:
        motion = self.sample.motion
        root, local = motion.root.copy(), motion.local.copy()
        for row in range(len(motion)):
            if goals := self._goals(row):
                feet = {motion.skeleton.names[foot]: motion.positions[row, foot] for foot in self.rig.body.feet}
                pose = solve_pose(
                    self.rig.body,
                    motion[[row]],
                    feet | goals.points,
                    floor=floor,
                    rotations=goals.rotations,
                    look_at=goals.look_at,
                )
                root[row], local[row] = pose.root[0], pose.local[0]
        return Motion(motion.skeleton, motion.times, root, local, motion.offsets)

    def _goals(self, row: int) -> Goals | None:
        """Each of the two key poses around a frame pulls its pinned joints, by how near it is."""
        shifts, turns = dict[Handle, Array](), dict[Handle, Array]()
        for key, other, share in self._neighbours(row):
            for handle, pin in self.held[key].pins.items():
                if pin.label in self.matrices and handle.role in self.rig.body.skeleton.index:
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
                goals.look_at[handle.role] = point + rotation @ FORWARD * self.rig.body.leg_length + shift
            else:
                goals.points[handle.role] = point + shift
            if handle in turns:
                goals.rotations[handle.role] = rot.exp(turns[handle]) @ rotation
        return goals if shifts else None

    def _neighbours(self, row: int) -> Iterator[tuple[int, int, float]]:
        place = int(np.clip(np.searchsorted(self.keys, row), 1, len(self.keys) - 1))
        before, after = self.keys[place - 1], self.keys[place]
        share = float(np.interp(self.frames[row], self.frames[[before, after]], (0, 1)))
        share *= share * (3 - 2 * share)
        yield from (item for item in ((before, after, 1 - share), (after, before, share)) if item[2] > 0)

    def _miss(self, handle: Handle, pin: Pin, row: int) -> tuple[Array, Array]:
        """The shift and the turn that bring a joint onto its pin. For a direction, the shift of a point ahead."""
        point, rotation = self._place(handle, row)
        wanted, turned = anchors.place_of(pin, self.matrices[pin.label][row])
        if handle.kind == AIM:
            return (rot.unit(wanted - point) - rotation @ FORWARD) * self.rig.body.leg_length, np.zeros(3)
        return wanted - point, rot.log(turned @ rot.inverse(rotation))

    def _place(self, handle: Handle, row: int) -> tuple[Array, Array]:
        motion, joint = self.sample.motion, self.rig.body.skeleton.index[handle.role]
        return motion.positions[row, joint], motion.rotations[row, joint]


def _anchor_matrices(rig: Rig, frames: Array, helds: Iterable[Held]) -> dict[str, Array]:
    """(frames, 4, 4) for each anchor that still exists, by its label."""
    found: dict[str, Any] = {pin.label: anchors.anchor_of(pin) for held in helds for pin in held.pins.values()}
    found = {label: anchor for label, anchor in found.items() if anchor}
    if not found:
        return {}
    with staged(rig.armature) as stage:
        for owner in {anchor.id_data for anchor in found.values()}:
            stage.scene.collection.objects.link(owner)
        layer = stage.scene.view_layers[0]
        table = [[anchors.matrix_of(anchor, layer.depsgraph) for anchor in found.values()] for _ in stage.play(frames)]
    return dict(zip(found, np.swapaxes(table, 0, 1), strict=True))
