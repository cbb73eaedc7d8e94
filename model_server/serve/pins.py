"""What a request pins on single frames: rotations of some joints and places of others, on the caller's skeleton."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array
from ..inbetween.blending import bridged
from ..mmcp.character import Character
from ..mmcp.wire import read_points
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..rigs import roles

REACH = 0.4  # seconds over which a correction eases in and out


@dataclass(frozen=True, eq=False)
class Pins:
    character: Character
    times: Array
    loop: bool
    turns: dict[int, dict[int, Array]]  # frame -> joint -> local rotation
    points: dict[int, dict[int, Array]]  # frame -> joint -> place in the world

    @classmethod
    def of(cls, character: Character, times: Array, constraints: Sequence[Any], loop: bool) -> "Pins":
        """Where two pin the same thing, the later counts."""
        pins, wire, index = cls(character, times, loop, {}, {}), character.wire, character.skeleton.index
        for one in constraints:
            if one.type == "pose_keyframe":
                joints, turns = [index[name] for name in one.joint_rotations], pins.turns.setdefault(one.frame, {})
                if one.fill_mode == "rest":
                    turns |= dict.fromkeys(index.values(), rot.IDENTITY) | turns
                turns |= zip(joints, wire.read_turns(list(one.joint_rotations.values()), joints), strict=True)
                if one.root_position is not None:
                    pins.points.setdefault(one.frame, {})[0] = read_points([one.root_position])[0]
            elif one.type == "effector_target":
                joint = index[one.joint]
                for frame, point in zip(one.frames, read_points(one.positions), strict=True):
                    pins.points.setdefault(frame, {})[joint] = point
                if one.rotations is not None:
                    for frame, turn in zip(one.frames, wire.read_turns(one.rotations, [joint]), strict=True):
                        pins.turns.setdefault(frame, {})[joint] = turn
        return pins

    @cached_property
    def key_frames(self) -> list[int]:
        """Those with a whole pose in a given place, which the generator takes as they are."""
        needed = {self.character.joints[role] for role in roles.REQUIRED}
        return sorted(at for at, turns in self.turns.items() if needed <= turns.keys() and 0 in self.points.get(at, ()))

    @cached_property
    def loose_frames(self) -> list[int]:
        """Those on which the generator has to fill in the rest."""
        return sorted({*self.turns, *self.points} - set(self.key_frames))

    @cached_property
    def unmodelled(self) -> Array:
        """(frames, joints, 3, 3) for the joints that the model does not move: from pin to pin, or else at rest."""
        local = Motion.at_rest(self.character.skeleton, self.times).local
        for joint in self._unmodelled_joints:
            if frames := sorted(at for at, turns in self.turns.items() if joint in turns):
                turns = np.array([self.turns[at][joint] for at in frames])
                place = np.interp(np.arange(len(local)), frames, np.arange(len(frames)))
                local[:, joint] = rot.slerp(turns[place.astype(int)], turns[np.ceil(place).astype(int)], place % 1)
        return local

    @cached_property
    def _unmodelled_joints(self) -> list[int]:
        moved = {joint for role, joint in self.character.joints.items() if role not in roles.FINGER_ROLES}
        return [joint for joint in range(len(self.character.skeleton)) if joint not in moved]

    def keys(self) -> Motion | None:
        """On the body."""
        if not (frames := self.key_frames):
            return None
        root = np.array([self.points[at][0] for at in frames])
        sent = Motion(self.character.skeleton, self.times[frames], root, self.unmodelled[frames])
        return self.on_body(self.turned(sent, frames))

    def on_body(self, motion: Motion) -> Motion:
        return replace(self.character.to_body(motion), offsets=None)

    def on_skeleton(self, motion: Motion, frames: list[int] | slice) -> Motion:
        """From the body's motion on those frames."""
        sent, joints = self.character.from_body(motion, self.unmodelled[frames]), self._unmodelled_joints
        local = sent.local.copy()
        local[:, joints] = self.unmodelled[frames][:, joints]
        return replace(sent, local=local)

    def turned(self, motion: Motion, frames: list[int]) -> Motion:
        local = motion.local.copy()
        for row, at in enumerate(frames):
            for joint, turn in self.turns.get(at, {}).items():
                local[row, joint] = turn
        return replace(motion, local=local)

    def met_exactly(self, motion: Motion) -> Motion:
        """Takes out of motion on the skeleton what little is left between it and the pinned rotations and root."""
        root, local = motion.root, motion.local.copy()
        for joint in set().union(*self.turns.values()):
            frames = [at for at, turns in self.turns.items() if joint in turns]
            misses = rot.log(rot.inverse(local[frames, joint]) @ np.array([self.turns[at][joint] for at in frames]))
            local[:, joint] = local[:, joint] @ rot.exp(self.eased(frames, misses))
        if frames := [at for at, points in self.points.items() if 0 in points]:
            root = root + self.eased(frames, np.array([self.points[at][0] for at in frames]) - root[frames])
        return replace(motion, root=root, local=local)

    def eased(self, frames: list[int], changes: Array) -> Array:
        """`changes` on those frames, and dying away beside them. They are nothing on keys and at a loop's seam."""
        count = len(self.times)
        rows, known = np.zeros((count, changes[0].size)), np.zeros(count, dtype=bool)
        rows[frames], known[[*frames, *self.key_frames]] = changes.reshape(len(frames), -1), True
        if self.loop:
            rows[[0, -1]], known[[0, -1]] = rows[0 if known[0] else -1], True
        return bridged(rows, self.times, known, REACH).reshape(count, *changes.shape[1:])

    def worst_miss(self, motion: Motion) -> tuple[float, int, int]:
        """Of the pinned places: its distance, frame and joint."""
        misses = (
            (float(np.linalg.norm(motion.positions[at, joint] - point)), at, joint)
            for at, points in self.points.items()
            for joint, point in points.items()
        )
        return max(misses, default=(0.0, 0, 0))
