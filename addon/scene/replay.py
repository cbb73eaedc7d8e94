"""Running passes. Every run starts from the animator's own curves, which is why nothing compounds."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.steps import Steps, as_part, finish
from .bodiless import Bodiless, rig_or_bodiless
from .channels import Channel
from .curves import Limits, Values
from .fitting import Writing
from .holds import apply_holds, return_to_source
from .keys import SAME_FRAME, frames_of, is_among
from .layer_order import with_layer
from .layer_stage import take_change
from .mapping import remember
from .on_top import note_added, through_shown
from .passes import in_place_of_rivals, with_pass
from .record import Pass
from .rig import Rig
from .shot import Result
from .slot import Slot, describe
from .tools import TOOLS, NothingToDo, Shot
from .workspace import Workspace
from .world import frame_rate

# How far one fitted channel may move the body, in leg lengths, unless a pass has its own tolerance.
TOLERANCE = 0.0015
OTHER_TOLERANCE = 1e-3  # of a channel outside the body, until a tool tells it
MAX_FRAMES = 25_000
HOLD_SPREAD = 0.25  # seconds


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
    require_within_limit(rig, request.start, request.end)
    with Slot.editing(request.armature) as slot, Workspace.open(slot, rig.channel_roles) as work:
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
    passes.sort(key=lambda item: TOOLS[item.tool].runs_last(item.settings))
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


def revise(armature: bpy.types.Object, change: Callable[[Workspace, Rig], Steps[None] | None]) -> Steps[Outcome]:
    """Take in the animator's edits, let `change` alter their curves or the passes, and replay. All or nothing."""
    rig = rig_or_bodiless(armature)
    with Slot.editing(armature) as slot, Workspace.open(slot, rig.channel_roles) as work:
        take_edits(work)
        share = 0.0
        if steps := change(work, rig):
            share = 0.5
            yield from as_part(steps, 0, share)
        return (yield from as_part(replay(work, rig), share, 1))


def revert(armature: bpy.types.Object) -> None:
    with Slot.editing(armature) as slot, Workspace.open(slot) as work:
        record = work.record
        if not record.unbaked:
            require_passes(work, "revert")
        return_to_source(work, [])
        for item in reversed(record.unbaked):
            for channel in item.curves:
                record.tracks[channel].source = item.restored(channel, record.tracks[channel].source)
                work.show_source(channel)
        record.passes, record.unbaked = [], []


def require_passes(work: Workspace, verb: str) -> None:
    if not work.record.passes:
        raise PoiseError(f'"{work.slot.action.name}" has no passes to {verb}. Run Inbetween or Physics first.')


def moves_keys(item: Pass) -> bool:
    if item.tool not in TOOLS:
        raise PoiseError(f'This Poise has no "{item.tool}" pass to replay. Update the add-on, or press Revert.')
    return TOOLS[item.tool].moves_keys


def take_edits(work: Workspace) -> None:
    """Show the animator's own curves, with what they have changed since the last replay."""
    return_to_source(work, [item for item in work.record.passes if moves_keys(item)])


def replay(
    work: Workspace, rig: Rig, asked: Pass | None = None, passes: Sequence[Pass] | None = None
) -> Steps[Outcome]:
    """Run the record's passes, or just `passes`, on the curves as they are. Only `asked` must have work to do."""
    passes = work.record.passes if passes is None else passes
    if layered := [item for item in passes if item.layer]:
        work.layers.require_room(work.body)
        work.layers.require_unedited({item.layer for item in layered})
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
                frames = _frames(self.work, item)
                _hold(self.work, self.rig, item, frames, self.reached)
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
            frames = _frames(work, item)
            self.notes += yield from _run(work, self.rig, replace(item, settings=settings), frames, self.reached)
            self.reached = np.union1d(self.reached, frames)
        except NothingToDo as reason:
            if item is self.asked:
                raise
            self.notes.append(f"{item.tool.title()} was skipped: {reason}")


def span_of(work: Workspace, item: Pass) -> tuple[float, float]:
    """The part of a pass's range that lies between the first and last key pose, in frames of the action."""
    poses, slot = work.key_poses(), work.slot
    if not TOOLS[item.tool].needs_poses:
        poses = np.array([item.start, item.end])
    if len(poses) < 2:
        found = "only one key pose" if len(poses) else "no keys on the body's bones"
        raise NothingToDo(f'"{slot.armature.name}" has {found}. Key at least two poses on different frames.')
    start, end = max(item.start, poses[0], slot.playable[0]), min(item.end, poses[-1], slot.playable[1])
    if end - start <= SAME_FRAME:
        asked, keyed = (np.sort(slot.to_scene(np.array(pair))) for pair in ((item.start, item.end), poses[[0, -1]]))
        raise NothingToDo(
            f"The range {asked[0]:g} to {asked[1]:g} holds no motion: the key poses run from {keyed[0]:g} to "
            f"{keyed[1]:g}. Choose a range among them."
        )
    _require_short(abs(slot.to_scene(end) - slot.to_scene(start)))
    return start, end


def require_within_limit(rig: Rig, start: float, end: float) -> None:
    """Refuse too many frames of the scene before any keys are read, which would take long."""
    if end - start > MAX_FRAMES:
        with Slot.editing(rig.armature) as slot:
            keyed = [one for one in rig.channel_roles if slot.has_keys(one) and not slot.is_muted(one)]
            ends = slot.to_scene(np.clip([slot.curves[channel].range() for channel in keyed], *slot.playable))
        _require_short(np.ptp(np.clip(ends, start, end)) if keyed else 0)


def _require_short(length: float) -> None:
    if length > MAX_FRAMES:
        raise PoiseError(f"The range has {length:,.0f} frames, and the limit is {MAX_FRAMES:,}. Work on it in parts.")


def _frames(work: Workspace, item: Pass) -> Array:
    return work.frames_between(*np.clip(span_of(work, item), *work.window))


def _hold(work: Workspace, rig: Rig, item: Pass, frames: Array, reached: Array) -> tuple[dict[Channel, float], Array]:
    """Bend the curves through the held poses. Returns the pass's tolerances, and which of `frames` are poses."""
    tolerances = dict.fromkeys(work.curves, OTHER_TOLERANCE)
    if TOOLS[item.tool].needs_body or not isinstance(rig, Bodiless):
        tolerances |= rig.tolerances(item.settings.get("tolerance") or TOLERANCE * rig.body.leg_length)
    is_pose = is_among(frames, work.key_poses())
    is_pose[[0, -1]] = True
    spread = HOLD_SPREAD * frame_rate() if moves_keys(item) else SAME_FRAME
    apply_holds(work, frames, frames[is_pose], reached, tolerances, spread)
    return tolerances, is_pose


def _run(work: Workspace, rig: Rig, item: Pass, frames: Array, reached: Array) -> Steps[list[str]]:
    """Run one pass over `frames`. Earlier ones have dealt with the held poses on the `reached` frames."""
    slot, tool, poses, pinned = work.slot, TOOLS[item.tool], work.key_poses(), np.array(work.record.pinned)
    rig_tolerances, is_pose = _hold(work, rig, item, frames, reached)

    def in_scene(times: Array) -> Array:
        return np.sort(slot.to_scene(times))

    playing, repeats = (in_scene(times[slot.plays(times)]) for times in (poses, work.repeated_poses()))
    tracks = {channel: work.record.tracks[channel] for channel in work.body}
    span = in_scene(np.array(span_of(work, item)))
    shot = Shot(
        rig, in_scene(frames), playing, repeats, in_scene(pinned), item.settings, span, slot, tracks, work.record
    )
    result = yield from as_part(tool.run(shot), 0, 0.7)
    tolerances: Limits = rig_tolerances | dict(result.tolerances)
    order = slice(None, None, -1 if slot.is_reversed else 1)
    is_pose &= ~is_among(frames, np.sort(slot.from_scene(result.partial)))
    distance = None if tool.moves_keys or item.settings.get("every_frame") else item.settings.get("tolerance")
    fixed = is_among(frames, pinned) if tool.moves_keys else is_pose.copy()
    if tool.on_top:
        fixed[:] = False
        result = _through_edits(work, result, frames, order)
    fixed[[0, -1]] |= result.holds_ends[order]
    changed = _changed(result.wanted, result.present, order, fixed, tolerances, 0.1 if distance else 1)
    blocked = [channel for channel in changed if not _can_write(work, channel, frames, tool.unrolls)]
    note = _blocked_note(blocked)
    if blocked and len(blocked) == len(changed):
        raise PoiseError(f"{note[0]} That leaves nothing to key.")
    writable = {channel: values for channel, values in changed.items() if channel not in blocked}
    forced = (
        is_pose | is_among(frames, np.sort(slot.from_scene(result.keyed))) | item.settings.get("every_frame", False)
    )
    keyed = {name: forced | result.accents[name][order] if name in result.accents else forced for name in writable}
    if tool.on_top:
        influence = work.layers.influence(item.layer, frames) if item.layer else 1
        note_added(work, frames, {one: influence * (row - result.present[one][order]) for one, row in writable.items()})
        keyed = {one: at | is_among(frames, np.sort([*work.record.tracks[one].shown])) for one, at in keyed.items()}
    new = writable.keys() - slot.curves.keys()
    writing = Writing(work, frames, writable, keyed, keep_added=tool.moves_keys, is_loop=result.is_loop)
    yield 0.7
    yield from as_part(writing.within(rig, distance, tolerances) if distance else writing.fitted(tolerances), 0.7, 1)
    if len(work.repeated_poses()) and _spans(frames, poses):
        work.loop(new)
    return [*result.notes, *note]


def _through_edits(work: Workspace, result: Result, frames: Array, order: slice) -> Result:
    wanted = {
        channel: through_shown(work.record.tracks[channel], frames, row[order], HOLD_SPREAD * frame_rate())[order]
        for channel, row in result.wanted.items()
    }
    return replace(result, wanted=wanted)


def _changed(wanted: Values, present: Values, order: slice, fixed: Array, tolerances: Limits, share: float) -> Values:
    """The channels that do not play as wanted already, in the action's order, and exact on the fixed frames."""
    changed = {}
    for channel, row in wanted.items():
        now = present[channel][order]
        values = np.where(fixed, now, row[order])
        if not (np.abs(values - now) <= share * tolerances[channel]).all():
            changed[channel] = values
    return changed


def _can_write(work: Workspace, channel: Channel, frames: Array, unrolls: bool) -> bool:
    if work.slot.is_cyclic(channel):  # a key beyond its ends would change its period
        times = frames_of(work.curves[channel])
        if unrolls and len(times) and frames[0] <= times[-1] and times[0] <= frames[-1]:
            return work.slot.is_writable(channel)
        if not (_spans(times, frames) if len(times) else _spans(frames, work.key_poses())):
            return False
    return work.slot.is_writable(channel)


def _spans(outer: Array, inner: Array) -> bool:
    return bool(outer[0] <= inner[0] + SAME_FRAME and outer[-1] >= inner[-1] - SAME_FRAME)


def _blocked_note(blocked: list[Channel]) -> list[str]:
    if not blocked:
        return []
    others = f" and {len(blocked) - 1} more" if len(blocked) > 1 else ""
    return [
        f"Poise cannot key {describe(blocked[0])}{others}: locked, muted, ruled by a curve modifier, or animated only "
        "by an NLA strip below. Change that, and run it again."
    ]
