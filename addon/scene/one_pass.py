"""One pass of a replay: its tool is given the shot, and what that changes is keyed."""

from dataclasses import replace
from itertools import dropwhile

import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.inbetween.parts import PARTS
from ...model_server.steps import Steps, as_part
from . import falls
from .bodiless import Bodiless
from .channels import Channel, Channels
from .curves import Limits, Values
from .fitting import TOLERANCE, Writing
from .holds import apply_holds
from .key_poses import gap_ends
from .keys import SAME_FRAME, frames_of, is_among
from .on_top import note_added, through_shown
from .record import Pass
from .rig import Rig
from .shot import Result
from .slot import describe
from .spans import span_of
from .tools import TOOLS, Shot
from .workspace import Workspace
from .world import frame_rate

OTHER_TOLERANCE = 1e-3  # of a channel outside the body, until a tool tells it
HOLD_SPREAD = 0.25  # seconds


def moves_keys(item: Pass) -> bool:
    if item.tool not in TOOLS:
        raise PoiseError(f'This Poise has no "{item.tool}" pass to replay. Update the add-on, or press Revert.')
    return TOOLS[item.tool].moves_keys


def hold_poses(
    work: Workspace, rig: Rig, item: Pass, frames: Array, reached: Array
) -> tuple[dict[Channel, float], Array]:
    """Bend the curves through the held poses. Returns the pass's tolerances, and which of `frames` are poses."""
    tolerances = dict.fromkeys(work.curves, OTHER_TOLERANCE)
    if TOOLS[item.tool].needs_body or not isinstance(rig, Bodiless):
        tolerances |= rig.tolerances(item.settings.get("tolerance") or TOLERANCE * rig.anatomy.leg_length)
    is_pose = is_among(frames, work.key_poses())
    is_pose[[0, -1]] = True
    spread = HOLD_SPREAD * frame_rate() if moves_keys(item) else SAME_FRAME
    done = dict.fromkeys(work.record.tracks, reached) | _left_free(work, rig, reached)
    apply_holds(work, frames, frames[is_pose], done, tolerances, spread)
    return tolerances, is_pose


def _left_free(work: Workspace, rig: Rig, reached: Array) -> dict[Channel, Array]:
    """`reached` and the partial keys, for the parts that no pass fills: a key on one part must not tie down those."""
    passes = [item for item in work.record.passes if item.tool == "inbetween"]
    filled = {part for item in passes for part in item.settings.get("parts") or PARTS}
    if not passes or len(filled) == len(PARTS):
        return {}
    frames = np.union1d(reached, np.setdiff1d(work.key_poses(), gap_ends(work, rig)))
    return {channel: frames for channel, role in rig.channel_roles.items() if rig.part_of(role) not in filled}


def apply_pass(work: Workspace, rig: Rig, item: Pass, frames: Array, reached: Array) -> Steps[list[str]]:
    """Run one pass over `frames`. Earlier ones have dealt with the held poses on the `reached` frames."""
    slot, tool, poses, pinned = work.slot, TOOLS[item.tool], work.key_poses(), np.array(work.record.pinned)
    rig_tolerances, is_pose = hold_poses(work, rig, item, frames, reached)

    def in_scene(times: Array) -> Array:
        return np.sort(slot.to_scene(times))

    playing, repeats = (in_scene(times[slot.plays(times)]) for times in (poses, work.repeated_poses()))
    tracks = {channel: work.record.tracks[channel] for channel in work.body}
    span = in_scene(np.array(span_of(work, item)))
    rows, fallen = _falls_to_meet(work, item, frames)
    shot = Shot(
        rig,
        in_scene(frames),
        playing,
        repeats,
        in_scene(pinned),
        item.settings,
        span,
        slot,
        tracks,
        work.record,
        (slot.to_scene(frames[rows]), fallen),
    )
    result = yield from as_part(tool.run(shot), 0, 0.7)
    tolerances: Limits = rig_tolerances | dict(result.tolerances)
    order = slice(None, None, -1 if slot.is_reversed else 1)
    is_pose &= ~is_among(frames, np.sort(slot.from_scene(result.partial)))
    distance = None if tool.moves_keys or item.settings.get("every_frame") else item.settings.get("tolerance")
    fixed = is_among(frames, pinned) if tool.moves_keys else is_pose.copy()
    edited = {channel: work.record.tracks[channel].shown if tool.on_top else {} for channel in result.wanted}
    for channel in fallen.keys() & edited.keys():
        edited[channel] = edited[channel] | dict(zip(frames[rows].tolist(), fallen[channel].tolist(), strict=True))
    if tool.on_top or tool.returns:
        fixed[:] = False
        result = _through_edits(edited, result, frames, order)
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
    keyed = {one: at | is_among(frames, np.sort([*edited[one]])) if edited[one] else at for one, at in keyed.items()}
    new = writable.keys() - slot.curves.keys()
    writing = Writing(work, frames, writable, keyed, keep_added=tool.moves_keys, is_loop=result.is_loop)
    yield 0.7
    yield from as_part(writing.within(rig, distance, tolerances) if distance else writing.fitted(tolerances), 0.7, 1)
    if tool.returns:
        falls.mark(work, writable, frames[rows])
    if len(work.repeated_poses()) and _spans(frames, poses):
        work.loop(new)
    return [*result.notes, *note]


def _falls_to_meet(work: Workspace, item: Pass, frames: Array) -> tuple[Array, Channels]:
    """The edited poses of a fall, for the pass that made it and for those that lie on top of that."""
    tool, passes = TOOLS[item.tool], work.record.passes
    since = list(dropwhile(lambda one: not falls.is_fall(one), passes))
    if tool.returns or (tool.on_top and any((one.tool, one.start) == (item.tool, item.start) for one in since)):
        return falls.poses_to_meet(work, item, frames)
    return np.zeros(0, dtype=int), {}


def _through_edits(edited: dict[Channel, dict[float, float]], result: Result, frames: Array, order: slice) -> Result:
    wanted = {
        channel: through_shown(edited[channel], frames, row[order], HOLD_SPREAD * frame_rate())[order]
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
