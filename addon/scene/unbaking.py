"""Turning dense curves into the animator's key poses. The Unbake pass then fits the motion between those."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.motion.contacts import planted_feet
from ...model_server.motion.motion import Motion
from ...model_server.motion.rotation_modes import without_flips
from ...model_server.steps import Steps, as_part
from ...model_server.unbake import cleaning
from ...model_server.unbake.poses import choose_poses
from ..face.takes import spoken_channels
from .channels import TRANSFORMS, Channel, Channels, properties
from .keys import AUTO_CLAMPED, HANDLE_TYPES, KEYFRAME, SAME_FRAME, frames_of, in_order, is_among, nearest
from .one_pass import moves_keys
from .passes import with_pass
from .record import Pass
from .rig import Rig
from .slot import describe
from .spans import span_of
from .splice import cut, splice
from .stepwise import Reading
from .unbaked import Dense, Unbaked
from .workspace import Workspace

TOLERANCE = 0.03  # leg lengths
DENSE = 0.25  # keys a frame
PLANTED_SHARE = 0.04  # of the tolerance: a planted foot shows the error of every curve above it as a wobble
CONSTANT_SHARE = 0.01
SUBTLE = 0.05  # the share of their own range that small motions, as of a face, are fitted to
MOST_LISTED = 8


class NotDense(PoiseError):
    """The motion has few keys already."""


@dataclass(frozen=True)
class Options:
    tolerance: float | None
    spacing: float  # seconds
    keys: Sequence[float] | None  # the key poses, as frames of the scene
    smoothing: float
    plant_feet: bool


def unbake(work: Workspace, rig: Rig, start: float, end: float, options: Options) -> Steps[list[str]]:
    """Make key poses the source over these frames of the scene, and add the pass that fills in. Returns notes."""
    slot, record = work.slot, work.record
    distance = options.tolerance or TOLERANCE * rig.anatomy.leg_length
    first, last = sorted((slot.from_scene(start), slot.from_scene(end)))
    first, last = span_of(work, Pass("unbake", first, last, {}))
    sources = _show_dense(work, first, last)
    keyed = _dense_channels(work, first, last)
    frames = work.frames_between(first, last)
    required = _required_poses(work, frames, options.keys)

    ends = _continues(work, keyed, first, last)
    motion, values, mended = yield from as_part(_cleaned(work, rig, frames, options, ends), 0, 0.6)
    tolerances, shares = rig.tolerances(distance), _tolerance_shares(work, rig, motion)
    values = {one: row for one, row in values.items() if one in keyed or np.ptp(row) > PLANTED_SHARE * tolerances[one]}
    values = {channel: row for channel, row in values.items() if slot.is_writable(channel)}
    for channel in (channel for channel in keyed if channel not in values):
        values[channel] = slot.evaluate(channel, frames)
        yield 0.6
    values = _unwound(work, values)
    if options.keys is None:
        chosen = yield from as_part(
            choose_poses(rig.anatomy, motion, options.spacing, _in_order(work, required)), 0.6, 0.9
        )
        required[_in_order(work, np.arange(len(frames)))[chosen]] = True

    unbaked = Unbaked(frames, frames.copy(), {})
    work.show({channel: keys for channel, keys in sources.items() if keys is not work.curves[channel]})
    for channel, source in sources.items():
        record.tracks[channel].source = source
    for channel, row in values.items():
        tolerance = tolerances.get(channel) or _other_tolerance(rig, channel, row, distance)
        row = row.astype(np.float32)[: 1 if np.ptp(row) <= CONSTANT_SHARE * tolerance else None]
        original = record.tracks[channel].source
        record.tracks[channel].source = sparse = _key_poses(work, channel, frames, required, row)
        unbaked.curves[channel] = Dense(
            original, sparse, row, (tolerance * shares.get(channel, np.ones(1))).astype(np.float32)
        )
        yield 0.9 + 0.1 * len(unbaked.curves) / len(values)
    for track in record.tracks.values():
        track.held = {at: value for at, value in track.held.items() if at in record.pinned or not first < at < last}
    record.unbaked.append(unbaked)
    passes, _ = with_pass(record.passes, Pass("unbake", first, last, {"tolerance": distance}), moves_keys)
    record.passes = sorted(passes, key=lambda item: item.tool != "unbake")
    return [_glitch_note(mended)] if len(mended) else []


def _glitch_note(frames: Array) -> str:
    listed = ", ".join(f"{frame:g}" for frame in frames[:MOST_LISTED])
    more = f" and {len(frames) - MOST_LISTED} more" if len(frames) > MOST_LISTED else ""
    return (
        f"Unbake mended a one-frame jump at frame{'s' * (len(frames) > 1)} {listed}{more}. "
        "If that was meant, run it again with Smoothing at 0."
    )


def _show_dense(work: Workspace, first: float, last: float) -> dict[Channel, Array]:
    """Show the curves as they were before earlier unbaking. Returns the sources without the runs that this replaces."""
    record = work.record
    dense = {channel: track.source for channel, track in record.tracks.items()}
    sources, kept = dict(dense), list[Unbaked]()
    for item in reversed(record.unbaked):
        start, end = item.places[[0, -1]]
        is_built_on = any(later.places[0] < end and later.places[-1] > start for later in kept)
        if start >= first - SAME_FRAME and end <= last + SAME_FRAME and not is_built_on:
            sources |= {channel: item.restored(channel, sources[channel]) for channel in item.curves}
        else:
            kept.insert(0, item)
        dense |= {channel: item.restored(channel, dense[channel]) for channel in item.curves}
    record.unbaked = kept
    work.show({channel: keys for channel, keys in dense.items() if keys is not record.tracks[channel].source})
    return sources


def _dense_channels(work: Workspace, first: float, last: float) -> list[Channel]:
    """The body's curves that have keys in the range, and any other transform that has many."""
    slot = work.slot

    def count(keys: Array) -> int:
        return int(((frames_of(keys) > first + SAME_FRAME) & (frames_of(keys) < last - SAME_FRAME)).sum())

    many = max(DENSE * (last - first), 1)
    body = {channel: count(work.curves[channel]) for channel in work.body}
    if max(body.values()) < many:
        raise NotDense(
            f'"{slot.armature.name}" has few keys in this range already. Unbake is for motion with a key on most '
            "frames; to thin out the result of a pass, press Keep Result first."
        )
    if blocked := [channel for channel, keys in body.items() if keys and not slot.is_writable(channel)]:
        raise PoiseError(f"The curve {describe(blocked[0])} is locked, or ruled by a modifier. Change that first.")
    taken = {*body, *spoken_channels(slot.action, slot.handle)}
    others = [one for one in slot.curves if one not in taken and one[0].endswith(TRANSFORMS) and slot.is_live(one)]
    others = [one for one in others if slot.is_writable(one) and count(work.curves.get(one, slot.read(one))) >= many]
    work.track(others)
    return [*(channel for channel, keys in body.items() if keys), *others]


def _required_poses(work: Workspace, frames: Array, keys: Sequence[float] | None) -> Array:
    wanted = work.slot.from_scene(np.array(keys or [], dtype=float))
    if not (found := is_among(wanted, frames)).all():
        first, last = np.sort(work.slot.to_scene(frames[[0, -1]]))
        stray = work.slot.to_scene(wanted[~found][0])
        raise PoiseError(
            f"The key pose at {stray:g} is not one of the frames from {first:g} to {last:g}. Leave it out."
        )
    required = is_among(frames, np.sort(np.r_[wanted, work.record.pinned]))
    required[[0, -1]] = True
    return required


def _continues(work: Workspace, channels: Iterable[Channel], first: float, last: float) -> tuple[bool, bool]:
    """Whether motion goes on before and after the range, so that cleaning must leave its ends."""
    loops, poses = any(map(work.slot.is_cyclic, channels)), work.key_poses()
    before, after = loops or poses[0] < first - SAME_FRAME, loops or poses[-1] > last + SAME_FRAME
    return (bool(after), bool(before)) if work.slot.is_reversed else (bool(before), bool(after))


def _in_order(work: Workspace, rows: Array) -> Array:
    """From the action's order to the scene's, or back."""
    return rows[::-1] if work.slot.is_reversed else rows


def _cleaned(
    work: Workspace, rig: Rig, frames: Array, options: Options, ends: tuple[bool, bool]
) -> Steps[tuple[Motion, Channels, Array]]:
    """The cleaned motion, the channels that it needs in the action's order, and the scene's frames with glitches."""
    frames = _in_order(work, work.slot.to_scene(frames))
    reading = yield from as_part(Reading.of(rig, frames), 0, 0.4)
    mended, glitches = reading.motion, np.zeros(0, dtype=int)
    if not (options.smoothing or options.plant_feet):
        return mended, {}, frames[glitches]
    yield 0.4
    if options.smoothing:
        mended, glitches = cleaning.without_glitches(rig.anatomy, mended)
    motion = cleaning.without_jitter(rig.anatomy, mended, options.smoothing)
    yield 0.45
    motion = cleaning.without_slide(rig.anatomy, motion) if options.plant_feet else motion
    yield 0.5
    motion = cleaning.faded(mended, motion, ends)
    wanted, _ = yield from as_part(reading.solved(motion), 0.55, 1)
    return motion, {channel: _in_order(work, row) for channel, row in wanted.items()}, frames[glitches]


def _unwound(work: Workspace, values: Mapping[Channel, Array]) -> Channels:
    """Exporters flip quaternions and wrap angles, which only a key on every frame hides."""
    unwound = dict(values)
    for path in {path for path, _ in values if "rotation" in path.rpartition(".")[2]}:
        owner, _, name = path.rpartition(".")
        mode = (work.slot.armature.path_resolve(owner) if owner else work.slot.armature).rotation_mode
        used, columns = properties(mode)[1]
        group = [(path, index) for index in range(columns.stop - columns.start)]
        if name == used and all(channel in values for channel in group):
            table = np.zeros((len(values[group[0]]), 1, 4))
            table[:, 0, : len(group)] = np.stack([values[channel] for channel in group], axis=1)
            table = without_flips(table, np.broadcast_to(table[:1], table.shape), mode)
            unwound |= zip(group, table[:, 0].T, strict=False)
    return unwound


def _tolerance_shares(work: Workspace, rig: Rig, motion: Motion) -> Channels:
    """On each frame, for the channels that carry a foot."""
    skeleton, planted = rig.anatomy.skeleton, _in_order(work, planted_feet(rig.anatomy, motion))
    carries = planted @ skeleton.ancestry[rig.anatomy.feet] > 0
    joints = {channel: skeleton.index[role] for channel, role in rig.channel_roles.items()}
    return {one: np.where(carries[:, at], PLANTED_SHARE, 1) for one, at in joints.items() if carries[:, at].any()}


def _other_tolerance(rig: Rig, channel: Channel, values: Array, distance: float) -> float:
    """For a bone outside the body, as if it were a leg long."""
    share = distance / rig.anatomy.leg_length
    widest = share * (rig.build.leg_length if channel[0].endswith("location") else 0.5)
    return float(np.clip(SUBTLE * np.ptp(values), SUBTLE * widest, widest))


def _key_poses(work: Workspace, channel: Channel, frames: Array, is_pose: Array, values: Array) -> Array:
    """Show the channel with keys such as an animator sets on the poses, and none between. A constant keeps its ends."""
    rows = np.flatnonzero(is_pose) if len(values) > 1 else np.array([0, -1])
    keys = cut(work.curves[channel], frames[[0, -1]], partial(work.slot.evaluate, channel))
    ends = is_among(frames_of(keys), frames[[0, -1]])
    keys = splice(keys, ends, frames[rows], values[rows], np.zeros(len(rows)))
    first, last = nearest(frames_of(keys), frames[[0, -1]])
    inner = keys[first : last + 1].copy()
    inner["type"] = KEYFRAME
    for name in HANDLE_TYPES:
        inner[name][int(first > 0) : len(inner) - int(last < len(keys) - 1)] = AUTO_CLAMPED
    settled = in_order(keys[:first], inner, keys[last + 1 :])
    work.slot.write(channel, settled, settle=True)
    sparse = in_order(keys[:first], settled[first : last + 1], keys[last + 1 :])
    sparse["origin"] = np.arange(len(sparse))
    work.show({channel: sparse})
    return sparse
