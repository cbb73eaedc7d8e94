"""Bringing the body onto a motion: step the controls, look at what Blender makes of them, and repeat."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from ...model_server.motion.motion import Motion
from .build import Build
from .channels import LOCATION, ROTATION, Channel
from .controls import Control, Slides
from .controls_goal import Goal
from .controls_step import Step, say_of
from .reader import Snapshot, is_live, record
from .stage import staged

# In leg lengths.
NO_SLIDE = 1e-4
LANDED = 1e-3
MISSED_END, MISSED_JOINT = 0.06, 0.25
MOST_STEPS = 5

Trial = Callable[[Array], Snapshot]


def land(
    armature: bpy.types.Object, build: Build, start: Snapshot, wanted: Motion, is_pose: bool, root_motion: bool
) -> tuple[Array, list[Channel]]:
    """The table of channels that lands the body on `wanted`, and the channels in it that are needed."""
    controls = dict(build.controls.body)
    if root_motion:
        controls.setdefault(build.controls.root.row, build.controls.root)
    values = None if root_motion else _land_plainly(build, start, wanted)
    if values is None:
        with (_trying_in_place if is_pose and is_live(armature) else _trying_on_stage)(armature, build, start) as trial:
            values = _land_by_trial(armature.name, build, controls, start, wanted, trial)
    return values, _needed(build, controls, start, values)


def _land_plainly(build: Build, start: Snapshot, wanted: Motion) -> Array | None:
    if build.plain_order is None:
        return None
    step = Step(build.layout, start, Goal(build.joints, start, wanted))
    step.all_at_once(*build.plain_order)
    denied = np.abs(step.shifts * ~build.layout.free[:, LOCATION]).max() * np.abs(build.scale).max()
    return step.values(build.plain_order[0].tolist()) if denied < NO_SLIDE * build.joints.body.leg_length else None


def _land_by_trial(
    name: str, build: Build, controls: Mapping[int, Control], start: Snapshot, wanted: Motion, trial: Trial
) -> Array:
    turning = [row for row, control in controls.items() if control.turns]
    state = start
    for _ in range(MOST_STEPS):
        step = Step(build.layout, state, Goal(build.joints, state, wanted))
        step.one_by_one(controls, build.controls.chained)
        values = step.values(turning)
        state = trial(values)
        miss = rot.length(build.joints.positions(state) - wanted.positions)[..., 0] / build.joints.body.leg_length
        if miss.max() < LANDED:
            break
    return values


def _needed(build: Build, controls: Mapping[int, Control], start: Snapshot, values: Array) -> list[Channel]:
    needed = np.zeros_like(build.layout.free)
    slid = np.abs(values - start.values)[..., LOCATION].max(axis=(0, 2)) * np.abs(build.scale).max()
    for row, control in controls.items():
        has_say = control.routes == ((),) or say_of(control, build.layout, start).any()
        needed[row, ROTATION] = control.turns and has_say
        always = control.slides is Slides.ALWAYS and has_say
        needed[row, LOCATION] = always or slid[row] > NO_SLIDE * build.joints.body.leg_length
    needed &= build.layout.free
    return [channel for channel in build.channel_roles if needed[build.layout.cells[channel]]]


@contextmanager
def _trying_on_stage(armature: bpy.types.Object, build: Build, start: Snapshot) -> Iterator[Trial]:
    layout = build.layout

    def trial(values: Array) -> Snapshot:
        table = {channel: values[:, *cell] for channel, cell in layout.cells.items() if channel not in layout.driven}
        stage.animate(start.frames, start.settings | table)
        return replace(record(stage.play(start.frames), layout, start.frames), values=values)

    with staged(armature) as stage:
        yield trial


@contextmanager
def _trying_in_place(armature: bpy.types.Object, build: Build, start: Snapshot) -> Iterator[Trial]:
    """For one pose, since setting up a stage costs as much as many updates."""
    layout, shown = build.layout, start.values[0].copy()
    channel_at = {cell: channel for channel, cell in layout.cells.items()}

    def show(values: Array) -> None:
        for row, place in np.argwhere(values != shown).tolist():
            path, index = channel_at[row, place]
            armature.path_resolve(path)[index] = values[row, place]
        shown[:] = values

    def trial(values: Array) -> Snapshot:
        show(values[0])
        bpy.context.view_layer.update()
        return replace(record([armature], layout, start.frames), values=values)

    try:
        yield trial
    finally:
        show(start.values[0])
