"""Edits to the result of a pass that lies on top of the motion, such as ground adaptation.

Such a pass may move a pose by metres. So an edit enters the source less what the pass had added there, and
what the animator saw is met by bending the pass's result, not its input.
"""

import numpy as np

from ...model_server.arrays import Array
from .channels import Channel, Channels
from .curves import Values
from .edits import Edits
from .keys import SAME_FRAME, distinct, eased, frames_of, is_among, nearest, shift
from .record import Track
from .slot import owner_of
from .workspace import Workspace


def added_at(track: Track, frames: Array) -> Array:
    if not len(track.added):
        return np.zeros(len(frames))
    times, values = track.added.T.astype(float)
    return np.interp(frames, times, values) * ((frames > times[0] - SAME_FRAME) & (frames < times[-1] + SAME_FRAME))


def note_added(work: Workspace, frames: Array, changes: Values) -> None:
    for channel, change in changes.items():
        track = work.record.tracks[channel]
        times = distinct(np.r_[track.added[:, 0], frames])
        track.added = np.c_[times, added_at(track, times) + np.interp(times, frames, change, 0, 0)].astype(np.float32)


def take_off(work: Workspace, edits: Edits, posed: Channels) -> dict[Channel, dict[float, float]]:
    """Take what was added out of the edited keys on the `posed` frames, and return what the animator saw there.

    An edit to the body holds all of it. Any other holds its bone.
    """
    tracks, body = work.record.tracks, set(work.body)
    spans = np.array([track.added[[0, -1], 0] for track in tracks.values() if len(track.added)]).reshape(-1, 2, 1)
    by_part: dict[str | None, Array] = {}
    for channel, frames in posed.items():
        covered = ((frames > spans[:, 0] - SAME_FRAME) & (frames < spans[:, 1] + SAME_FRAME)).any(axis=0)
        part = None if channel in body else owner_of(channel[0])
        by_part[part] = distinct(np.r_[by_part.get(part, []), frames[covered]])
    shown = {}
    for part, frames in by_part.items():
        members = [one for one in tracks if (None if one in body else owner_of(one[0])) == part]
        seen = work.seen(list(filter(work.slot.is_live, members)), frames) if len(frames) else {}
        for channel, values in seen.items():
            shown[channel] = dict(zip(frames.tolist(), values.tolist(), strict=True))
            if channel in posed and len(tracks[channel].added):
                keys, under = edits.sources[channel], values - added_at(tracks[channel], frames)
                times, moves = frames_of(keys), np.zeros(keys["co"].shape, dtype=np.float32)
                edited = is_among(times, frames) & is_among(times, posed[channel])
                moves[edited, 1] = under[nearest(frames, times[edited])] - keys["co"][edited, 1]
                shift(keys, moves)
                if work.slot.is_cyclic(channel) and len(turn := frames_of(tracks[channel].source)):
                    # A key beyond the turn would change the source's period, so there the edit is only shown.
                    edits.sources[channel] = keys = keys[~edited | ((times >= turn[0]) & (times <= turn[-1]))]
                    keys["origin"] = np.arange(len(keys))
    return shown


def through_shown(shown: dict[float, float], frames: Array, values: Array, spread: float) -> Array:
    """A channel's values over `frames`, bent within `spread` frames to pass through those that the animator saw."""
    at, seen = np.array(sorted(shown.items())).reshape(-1, 2).T
    at, seen = at[is_among(at, frames)], seen[is_among(at, frames)]
    if not len(at):
        return values
    free = np.r_[at - spread, at + spread]
    knots = np.union1d(at, free[~is_among(free, at, 0.99 * spread)])
    changes = np.zeros(len(knots))
    changes[nearest(knots, at)] = seen - values[nearest(frames, at)]
    return values + eased(frames, knots, changes)
