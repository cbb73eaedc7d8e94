"""Bringing the body onto a motion: step the controls, look at what Blender makes of them, and repeat."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import limb_ik
from ...model_server.motion import rotations as rot
from ...model_server.motion.motion import Motion
from ...model_server.motion.rotation_modes import without_flips
from ...model_server.rigs.humanoid import Limb
from .build import Build
from .channels import LOCATION, ROTATION, SCALE, Channel
from .controls import OBJECT, Control, Slides
from .controls_goal import Goal
from .controls_step import Step, say_of
from .layout import Layout
from .misses import misses, require_landed
from .reader import Snapshot, is_live, record
from .stage import staged
from .table import table_of

# In leg lengths.
NO_SLIDE = 1e-4
SMALL_STEP = 0.004  # what is left after it is too little to look at again
SETBACK = 0.001
OFF_TARGET = 0.008
FLIPPED = 0.1

WIDEST_FOLD = np.radians(80)
EVEN_SCALE = 1e-3
MOST_TRIALS = 6
BATCH = 1000  # frames at a time, which bounds memory

Trial = Callable[[Snapshot, Array], Snapshot]  # what Blender shows on those frames, given these values


def land(
    armature: bpy.types.Object, build: Build, start: Snapshot, wanted: Motion, *, is_pose: bool, root_motion: bool
) -> tuple[Array, list[Channel]]:
    """The `landed_table`, and the channels in it that are needed."""
    values = landed_table(armature, build, start, wanted, is_pose=is_pose, root_motion=root_motion)
    return values, needed_channels(build, start, values, root_motion=root_motion)


def landed_table(
    armature: bpy.types.Object, build: Build, start: Snapshot, wanted: Motion, *, is_pose: bool, root_motion: bool
) -> Array:
    """The table of channels that lands the body on `wanted`."""
    controls = _controls(build, root_motion)
    values = None if root_motion else _land_plainly(build, start, wanted)
    if values is None:
        in_place = is_pose and is_live(armature)
        with _trying_in_place(armature, build, start) if in_place else trying_on_stage(armature, build.layout) as trial:
            batches = np.split(np.arange(len(wanted)), range(BATCH, len(wanted), BATCH))
            parts = [_land_by_trial(armature.name, build, controls, start[at], wanted[at], trial) for at in batches]
        values = np.concatenate(parts)
        idle = ~_needed(build, controls, start, values)
        values[:, idle] = start.values[:, idle]
    if len(values) > 1:
        for mode, rows in build.layout.by_mode(_turning(controls)).items():
            turned, present = (table[..., ROTATION].take(rows, 1) for table in (values, start.values))
            values[:, rows, ROTATION] = without_flips(turned, present, mode)
    return values


def needed_channels(build: Build, start: Snapshot, values: Array, *, root_motion: bool) -> list[Channel]:
    """The channels that the `landed_table` needs."""
    is_needed = _needed(build, _controls(build, root_motion), start, values).tolist()
    return [channel for channel, (row, place) in build.cells.items() if is_needed[row][place]]


def _controls(build: Build, root_motion: bool) -> Sequence[Control]:
    """A control that carries all of the hips' travel comes later, and so overrules the root's."""
    return (build.controls.root, *build.controls.body) if root_motion else build.controls.body


def _land_plainly(build: Build, start: Snapshot, wanted: Motion) -> Array | None:
    """The exact answer on a plain FK rig, unless uneven scale shears it, or it needs a bone to slide that cannot."""
    scales = start.values[:, :OBJECT, SCALE]
    if build.plain_team is None or np.count_nonzero(abs(scales - scales[..., :1]) > EVEN_SCALE):
        return None
    step, least_slide = Step(Goal(build.layout, build.joints, start, wanted)), NO_SLIDE * build.leg_length
    step.together(build.plain_team, least_slide)
    is_denied = np.count_nonzero((abs(step.shifts) > least_slide) > build.layout.free[:, LOCATION])
    return None if is_denied else step.values(build.plain_team.rows.tolist())


def _land_by_trial(
    name: str, build: Build, controls: Sequence[Control], start: Snapshot, wanted: Motion, trial: Trial
) -> Array:
    values, seen = _settle(build, controls, start, wanted, trial)
    if (unfolded := _unfolded(build, seen, wanted)) is not None:
        wanted = unfolded
        values, seen = _settle(build, controls, start, wanted, trial)
    if (nearer := _reaching_for_ends(build, seen, wanted)) is not None:
        values, seen = _settle(build, controls, seen, nearer, trial)
    require_landed(name, build, seen, wanted)
    return values


def _settle(
    build: Build, controls: Sequence[Control], start: Snapshot, wanted: Motion, trial: Trial
) -> tuple[Array, Snapshot]:
    """The values, and the last state that Blender has shown on the way to them. Frames drop out as they settle."""
    values, seen, unsettled = start.values.copy(), start, np.arange(len(wanted))
    for count in range(MOST_TRIALS):
        state = seen[unsettled]
        values[unsettled] = _stepped(build, controls, state, wanted[unsettled])
        stride = (np.abs(values[unsettled] - state.values) * build.levers).max(axis=(1, 2))
        unsettled = unsettled[stride > SMALL_STEP * build.joints.body.leg_length]
        if not len(unsettled):
            break
        state = seen[unsettled]
        tried = trial(state, values[unsettled])
        # A later step that trades a hand or foot for a knee that cannot land, as half in IK, is taken back.
        before, after = (misses(build, one, wanted[unsettled])[:, build.ends].max(axis=1) for one in (state, tried))
        gains = (after < before + SETBACK) | (count == 0)
        values[unsettled[~gains]] = state.values[~gains]
        unsettled = unsettled[gains]
        if not len(unsettled):
            break
        seen = seen.with_frames(unsettled, tried[gains])
    return values, seen


def _stepped(build: Build, controls: Sequence[Control], state: Snapshot, wanted: Motion) -> Array:
    step = Step(Goal(build.layout, build.joints, state, wanted))
    step.one_by_one(controls, build.controls.chained)
    return step.values(_turning(controls))


def _turning(controls: Sequence[Control]) -> list[int]:
    return sorted({control.row for control in controls if control.turns})


def _unfolded(build: Build, seen: Snapshot, wanted: Motion) -> Motion | None:
    """The motion with less fold in the IK limbs that failed under it. None if there are none.

    Blender's pole loses its hold once the upper bone stands square to the line from its head to the target.
    """
    body, failed = build.joints.body, misses(build, seen, wanted).max(axis=0) > FLIPPED
    chained = set(build.controls.chained.values())
    limbs = [one for one in _two_bone_limbs(build) if failed[one.middle] and body.skeleton.names[one.middle] in chained]
    if not limbs:
        return None
    top, middle, end = (
        wanted.positions[:, [getattr(one, part) for one in limbs]] for part in ("upper", "middle", "end")
    )
    upper, lower, distance = rot.length(middle - top), rot.length(end - middle), rot.length(end - top)
    shortest = upper * np.cos(WIDEST_FOLD) + np.sqrt(np.maximum(lower**2 - (upper * np.sin(WIDEST_FOLD)) ** 2, 0))
    if (distance >= shortest).all():
        return None
    return limb_ik.reach(wanted, limbs, top + rot.unit(end - top) * np.maximum(distance, shortest))


def _reaching_for_ends(build: Build, seen: Snapshot, wanted: Motion) -> Motion | None:
    """Where locks have kept the torso from following, the limbs make up for it. None if they need not."""
    joints, body = build.joints, build.joints.body
    off_target = misses(build, seen, wanted).max(axis=0) > OFF_TARGET
    limbs = [limb for limb in _two_bone_limbs(build) if off_target[limb.end]]
    if not limbs:
        return None
    shown = Motion.from_world(body.skeleton, wanted.times, joints.positions(seen), joints.rotations(seen))
    return limb_ik.reach(shown, limbs, wanted.positions[:, [limb.end for limb in limbs]])


def _two_bone_limbs(build: Build) -> list[Limb]:
    return [limb for limb in build.joints.limbs if build.joints.body.skeleton.parents[limb.end] == limb.middle]


def _needed(build: Build, controls: Sequence[Control], start: Snapshot, values: Array) -> Array:
    needed = np.zeros_like(build.layout.free)
    slid = np.abs(values[..., LOCATION] - start.values[..., LOCATION]).max(axis=0) > NO_SLIDE * build.leg_length
    heard = [control for control in controls if () in control.routes or say_of(control, build.layout, start).any()]
    needed[slid.any(axis=1), LOCATION] = True
    needed[[control.row for control in heard if control.slides is Slides.ALWAYS], LOCATION] = True
    needed[[control.row for control in heard if control.turns], ROTATION] = True
    return needed & build.layout.free


@contextmanager
def trying_on_stage(armature: bpy.types.Object, layout: Layout) -> Iterator[Trial]:
    def trial(state: Snapshot, values: Array) -> Snapshot:
        table = {channel: values[:, *cell] for channel, cell in layout.cells.items() if channel not in layout.driven}
        stage.animate(state.frames, state.settings | table)
        return replace(record(stage.play(state.frames), layout, state.frames), values=values)

    with staged(armature) as stage:
        yield trial


@contextmanager
def _trying_in_place(armature: bpy.types.Object, build: Build, start: Snapshot) -> Iterator[Trial]:
    """For one pose, since setting up a stage costs as much as many updates."""
    layout, table = build.layout, table_of(build.layout)

    def trial(state: Snapshot, values: Array) -> Snapshot:
        table.show(armature, values[0])
        bpy.context.view_layer.update()
        return replace(record([armature], layout, state.frames), values=values)

    try:
        yield trial
    finally:
        table.show(armature, start.values[0])
