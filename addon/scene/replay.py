"""Running passes. Every run starts from the animator's own curves, which is why nothing compounds."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import bpy
import numpy as np

from ...model_server.errors import PoiseError
from ...model_server.steps import Steps, as_part, finish
from . import falls
from .bodiless import Bodiless, rig_or_bodiless
from .channels import Channel
from .fitting import TOLERANCE as TOLERANCE
from .holds import return_to_source
from .layer_order import with_layer
from .layer_stage import take_change
from .mapping import remember
from .one_pass import HOLD_SPREAD as HOLD_SPREAD
from .one_pass import apply_pass, hold_poses, moves_keys
from .passes import in_place_of_rivals, shares_frames, with_pass
from .record import Pass, load_outline
from .requirements import Missing
from .rig import Rig
from .slot import Slot
from .spans import MAX_FRAMES as MAX_FRAMES
from .spans import frames_of_pass, makes_motion, require_within_limit, span_of
from .tools import TOOLS, NothingToDo
from .workspace import KEY_CLEARANCE as KEY_CLEARANCE
from .workspace import Workspace


@dataclass(frozen=True)
class Outcome:
    generated: int  # how many of the slot's keys are Poise's now
    notes: tuple[str, ...]  # what was left undone, and why


@dataclass(frozen=True)
class Request:
    """A pass as a caller asks for it, over frames of the scene."""

    armature: bpy.types.Object
    tool: str
    start: float
    end: float
    settings: dict[str, Any]
    layer: str = ""  # the additive layer for its result, if any
    influence: float | None = None  # of that layer; None leaves it


def rig_for(request: Request) -> Rig:
    return Rig.of(request.armature) if TOOLS[request.tool].needs_body else rig_or_bodiless(request.armature)


def run_pass(armature: bpy.types.Object, tool: str, start: float, end: float, settings: dict[str, Any]) -> Outcome:
    return finish(run_in_steps(Request(armature, tool, start, end, settings)))


def run_in_steps(request: Request) -> Steps[Outcome]:
    """Add a pass, or run it again, along with the slot's other passes."""
    rig = rig_for(request)
    if not (is_new := makes_motion(request.tool)):
        require_within_limit(rig, request.start, request.end)
    with (
        (Slot.making if is_new else Slot.editing)(request.armature) as slot,
        Workspace.open(slot, rig.channel_roles) as work,
    ):
        outcome = yield from replay_with(work, rig, request)
    if not isinstance(rig, Bodiless):
        remember(request.armature)
    return outcome


def replay_with(work: Workspace, rig: Rig, request: Request) -> Steps[Outcome]:
    """Take in the animator's edits, and replay the slot's passes with the requested one among them."""
    take_edits(work)
    first, last = sorted((work.slot.from_scene(request.start), work.slot.from_scene(request.end)))
    asked = Pass(request.tool, first, last, request.settings)
    span_of(work, asked)  # refuse it by its own range, which may widen below
    if TOOLS[asked.tool].is_whole:
        work.record.passes = in_place_of_rivals(work.record.passes, asked)
    passes, asked = with_pass(work.record.passes, asked, moves_keys)
    passes.sort(key=lambda item: TOOLS[item.tool].rank(item.settings))
    work.record.passes, asked = with_layer(passes, asked, request.layer, moves_keys)
    if request.influence is not None:
        work.layers.influences[asked.layer] = request.influence
    outcome = yield from replay(work, rig, asked)
    if asked.layer == request.layer:
        return outcome
    return replace(outcome, notes=(*outcome.notes, f'It builds on a layer, so it went on the layer "{asked.layer}".'))


def update(armature: bpy.types.Object) -> Outcome:
    return finish(update_in_steps(armature))


def update_in_steps(armature: bpy.types.Object) -> Steps[Outcome]:
    return revise(armature, lambda work, _rig: require_passes(work, "update"))


def revise(
    armature: bpy.types.Object, change: Callable[[Workspace, Rig], Steps[list[str] | None] | None]
) -> Steps[Outcome]:
    """Take in the animator's edits, let `change` alter their curves or the passes, and replay. All or nothing.

    Its steps may return notes.
    """
    rig = rig_or_bodiless(armature)
    with Slot.editing(armature) as slot, Workspace.open(slot, rig.channel_roles) as work:
        take_edits(work)
        share, notes = 0.0, None
        if steps := change(work, rig):
            share = 0.5
            notes = yield from as_part(steps, 0, share)
        outcome = yield from as_part(replay(work, rig), share, 1)
    return replace(outcome, notes=(*(notes or ()), *outcome.notes))


def revert(armature: bpy.types.Object) -> None:
    finish(revert_in_steps(armature))


def revert_in_steps(armature: bpy.types.Object) -> Steps[None]:
    with Slot.editing(armature) as slot, Workspace.open(slot, _body_if_replaced(slot)) as work:
        record = work.record
        if not record.unbaked:
            require_passes(work, "revert")
        yield 0.4
        return_to_source(work, [])
        yield 0.9
        for item in reversed(record.unbaked):
            for channel in item.curves:
                record.tracks[channel].source = item.restored(channel, record.tracks[channel].source)
                work.show_source(channel)
        record.passes, record.unbaked = [], []


def require_passes(work: Workspace, verb: str) -> None:
    if not work.record.passes:
        raise PoiseError(f'"{work.slot.action.name}" has no passes to {verb}. Run Inbetween or Physics first.')


def take_edits(work: Workspace) -> None:
    """Show the animator's own curves, with what they have changed since the last replay."""
    return_to_source(work, [item for item in work.record.passes if moves_keys(item)])


def _body_if_replaced(slot: Slot) -> list[Channel]:
    """Revert needs the rig only to tell edits of a fall from others, and goes on without if that cannot be read."""
    passes = load_outline(slot.action, slot.handle).passes
    with suppress(PoiseError):
        if any(map(falls.is_fall, passes)):
            return list(Rig.of(slot.armature).channel_roles)
    return []


def replay(
    work: Workspace, rig: Rig, asked: Pass | None = None, passes: Sequence[Pass] | None = None
) -> Steps[Outcome]:
    """Run the record's passes, or just `passes`, on the curves as they are. Only `asked` must have work to do."""
    passes = work.record.passes if passes is None else passes
    if layered := [item for item in passes if item.layer]:
        work.layers.require_room(work.body)
        work.layers.require_unedited({item.layer for item in layered})
    falls.forget_outside(work)
    run, done = _Replay(work, rig, asked), 0
    for _, group in groupby(passes, lambda item: (item.layer, item.merged)):
        stage = list(group)
        if stage[0].merged or (stage[0].layer and work.base is None):
            run.hold(stage if stage[0].merged else layered)
        if stage[0].layer and work.base is None:
            work.base = dict(work.curves)
        yield from as_part(run.stage(stage), done / len(passes), (done + len(stage)) / len(passes))
        done += len(stage)
    return Outcome(work.count_added(), tuple(dict.fromkeys(run.notes)))


class _Replay:
    def __init__(self, work: Workspace, rig: Rig, asked: Pass | None) -> None:
        self.work, self.rig, self.asked = work, rig, asked
        self.notes: list[str] = []
        self.reached = np.zeros(0)  # the frames whose held poses are dealt with

    def hold(self, passes: Sequence[Pass]) -> None:
        """Put held poses into the action itself, so that no influence weakens them."""
        for item in passes:
            with suppress(NothingToDo):
                frames = frames_of_pass(self.work, item)
                hold_poses(self.work, self.rig, item, frames, self.reached)
                self.reached = np.union1d(self.reached, frames)

    def stage(self, passes: Sequence[Pass]) -> Steps[None]:
        """Passes that share a layer, or that need none."""
        before, is_blended = dict(self.work.curves), bool(passes[0].layer or passes[0].merged)
        share = (0.7 if is_blended else 1) / len(passes)
        for done, item in enumerate(passes):
            yield from as_part(self._one(item, is_blended), done * share, (done + 1) * share)
        if is_blended:
            yield from as_part(take_change(self.work, before, passes), 0.7, 1)

    def _one(self, item: Pass, baked: bool) -> Steps[None]:
        """A result that is fitted later is `baked`, or two fits would add their errors."""
        work, settings = self.work, item.settings | {"every_frame": True} if baked else item.settings
        try:
            work.track(TOOLS[item.tool].more_channels(self.rig, item.settings))
            frames = frames_of_pass(work, item)
            self.notes += yield from apply_pass(work, self.rig, replace(item, settings=settings), frames, self.reached)
            self.reached = np.union1d(self.reached, frames)
        except NothingToDo as reason:
            if item is self.asked:
                raise
            self.notes.append(f"{item.tool.title()} was skipped: {reason}")
        except Missing as reason:
            # Running a tool again is the way out, so another pass that lacks the same object must not forbid it.
            if self.asked is None or item is self.asked:
                raise
            if is_replaced := item.tool == self.asked.tool and shares_frames(item, self.asked):
                work.record.passes = [other for other in work.record.passes if other is not item]
            self.notes.append(f"{item.tool.title()} was {'removed' if is_replaced else 'skipped'}: {reason}")
