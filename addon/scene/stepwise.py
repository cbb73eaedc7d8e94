"""Reading and solving a shot a few frames at a time, so that a heavy rig still shows progress."""

from collections.abc import Sequence
from dataclasses import dataclass

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion.motion import Motion
from ...model_server.steps import Steps, as_part, in_parts
from .channels import Channels
from .layout import Layout
from .reader import Snapshot, read_frames
from .rig import Rig, Sample
from .winding import wound

PLAIN_FRAMES, RIGGED_FRAMES = 1000, 40


def frames_a_step(layout: Layout) -> int:
    return PLAIN_FRAMES if layout.is_plain else RIGGED_FRAMES


def joined(parts: Sequence[Snapshot]) -> Snapshot:
    names = ("frames", "world", "pose", "values", "influences")
    tables = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
    settings = {channel: np.concatenate([part.settings[channel] for part in parts]) for channel in parts[0].settings}
    return Snapshot(**tables, settings=settings)


def snapshot_in_steps(armature: bpy.types.Object, layout: Layout, frames: Array) -> Steps[Snapshot]:
    parts = in_parts(len(frames), frames_a_step(layout), lambda part: read_frames(armature, layout, frames[part]))
    return joined((yield from parts))


@dataclass(frozen=True, eq=False)
class Reading:
    rig: Rig
    samples: list[Sample]
    motion: Motion
    floor: float  # as in a `Sample`

    @classmethod
    def of(cls, rig: Rig, frames: Array) -> Steps["Reading"]:
        size = frames_a_step(rig.build.layout)
        samples = yield from in_parts(len(frames), size, lambda part: rig.read(frames[part]))
        if len(samples) == 1:
            return cls(rig, samples, samples[0].motion, samples[0].floor)
        names = ("times", "positions", "rotations")
        parts = (np.concatenate([getattr(one.motion, name) for one in samples]) for name in names)
        return cls(rig, samples, Motion.from_world(rig.anatomy.skeleton, *parts), min(one.floor for one in samples))

    def solved(self, motion: Motion, *, root_motion: bool = False) -> Steps[tuple[Channels, Channels]]:
        """The channels that land the body on `motion`, and the same channels as they are."""
        if len(self.samples) == 1:
            return self.rig.solve(self.samples[0], motion, root_motion=root_motion), self.samples[0].channels
        size = len(self.samples[0].motion)
        parts = yield from in_parts(
            len(motion),
            size,
            lambda part: self.rig.solve(self.samples[part.start // size], motion[part], root_motion=root_motion),
        )
        needed = dict.fromkeys(channel for part in parts for channel in part)
        filled = [sample.channels | part for sample, part in zip(self.samples, parts, strict=True)]
        wanted, present = (
            {channel: np.concatenate([table[channel] for table in tables]) for channel in needed}
            for tables in (filled, [sample.channels for sample in self.samples])
        )
        return wanted, present


def solved_from_rest(rig: Rig, frames: Array, motion: Motion, *, root_motion: bool) -> Steps[Channels]:
    """The channels that land a rig without animation on `motion`."""
    reading = yield from as_part(Reading.of(rig, frames), 0, 0.2)
    wanted, _ = yield from as_part(reading.solved(motion, root_motion=root_motion), 0.2, 1)
    # Each part was solved from the rest pose, and may spell a rotation in another way than the one before.
    return wound(rig.build.layout, wanted, wanted, frames == frames[0], np.zeros(len(frames) - 1))
