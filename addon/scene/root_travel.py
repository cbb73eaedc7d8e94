"""Root motion as a game engine wants it: the root goes steadily, and the sway of each step stays on the hips."""

from dataclasses import replace

import numpy as np

from ...model_server.arrays import Array
from ...model_server.generate.root_sway import sway_of
from ...model_server.motion.motion import Motion
from ...model_server.steps import Steps, as_part
from .channels import LOCATION, Channels
from .landing import landed_table, trying_on_stage
from .rig import Rig, Sample
from .stepwise import Reading


def solved_with_root(
    reading: Reading, motion: Motion, is_held: Array, *, root_motion: bool
) -> Steps[tuple[Channels, Channels]]:
    """As `Reading.solved`. On held frames the root takes all of the change, so keys there stay as they are."""
    if not root_motion or len(motion) < 3:
        return (yield from reading.solved(motion, root_motion=root_motion))
    rig, samples, tables = reading.rig, list[Sample](), []
    places = motion.root - sway_of(motion, rig.anatomy.leg_length, reading.motion.root[0], is_held)
    for sample in reading.samples:
        done = len(samples) * len(reading.samples[0].motion)
        yield 0.4 * done / len(motion)
        samples.append(moved := _carried_to(rig, sample, places[done : done + len(sample.motion)]))
        tables.append(sample.layer.to_action(moved.snapshot.values) if sample.layer else moved.snapshot.values)
    wanted, present = yield from as_part(replace(reading, samples=samples).solved(motion), 0.4, 1)
    table = np.concatenate(tables)
    root = rig.build.controls.root.row % table.shape[1]  # the object's row is the last
    for channel, (row, column) in rig.build.cells.items():
        if row == root and column < LOCATION.stop and channel not in wanted:
            wanted[channel] = table[:, row, column]
            present[channel] = np.concatenate([sample.channels[channel] for sample in samples])
    return wanted, present


def _carried_to(rig: Rig, sample: Sample, places: Array) -> Sample:
    """With the root moved so that the hips are over these places."""
    start, root = sample.snapshot, rig.build.controls.root.row
    goal = replace(sample.motion, root=np.c_[places[:, :2], sample.motion.root[:, 2]])
    values = start.values.copy()
    landed = landed_table(rig.armature, rig.build, start, goal, is_pose=False, root_motion=True)
    values[:, root, LOCATION] = landed[:, root, LOCATION]
    with trying_on_stage(rig.armature, rig.build.layout) as trial:
        return replace(sample, snapshot=trial(start, values))
