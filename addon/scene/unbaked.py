"""What a record keeps of dense motion after Unbake: the detail between the key poses, and the keys that there were.

The detail follows the key poses. It stretches when they slide in time, and takes on changes to their values.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from ...model_server.arrays import Array
from .channels import Channel
from .keys import HANDLES, SAME_FRAME, eased, frames_of, in_order, is_same


@dataclass(frozen=True, eq=False)
class Dense:
    """One channel."""

    original: Array  # the whole curve's keys before
    sparse: Array  # and after
    values: Array  # the cleaned motion on each frame; one value if it is constant
    tolerance: Array  # for fitting it, likewise


@dataclass(eq=False)
class Unbaked:
    frames: Array  # of the action, when it was unbaked
    places: Array  # where those are now
    curves: dict[Channel, Dense]

    def covers(self, frames: Array) -> Array:
        return (frames >= self.places[0] - SAME_FRAME) & (frames <= self.places[-1] + SAME_FRAME)

    def through(self, channel: Channel, frames: Array, poses: Array, posed: Array) -> Array:
        """The motion on `frames`, bent so that it has the `posed` values on `poses`."""
        return self._at(channel, frames) + self._change(channel, frames, poses, posed)

    def tolerance(self, channel: Channel, frames: Array) -> Array:
        return self._sampled(self.curves[channel].tolerance, frames)

    def restored(self, channel: Channel, source: Array) -> Array:
        """The original keys, with what the animator has done since to their keys in `source`."""
        dense = self.curves[channel]
        if is_same(source, dense.sparse):
            return dense.original.copy()
        if not len(source):
            return source
        times, inside = frames_of(dense.original), self.covers(frames_of(source))
        keys = dense.original[(times >= self.frames[0] - SAME_FRAME) & (times <= self.frames[-1] + SAME_FRAME)].copy()
        if not (len(keys) and inside.any()):
            return source
        for name in ("co", *HANDLES):
            times = keys[name][:, 0] + np.interp(keys[name][:, 0], self.frames, self.places - self.frames)
            keys[name][:, 0] = times
            keys[name][:, 1] += self._change(channel, times, frames_of(source[inside]), source["co"][inside, 1])
        keys = in_order(source[~inside], keys)
        keys["origin"] = np.arange(len(keys))
        return keys

    def _at(self, channel: Channel, frames: Array) -> Array:
        return self._sampled(self.curves[channel].values, frames)

    def _sampled(self, values: Array, frames: Array) -> Array:
        return np.interp(frames, self.places, np.broadcast_to(values, self.places.shape))

    def _change(self, channel: Channel, frames: Array, poses: Array, posed: Array) -> Array:
        return eased(frames, poses, posed - self._at(channel, poses))


def to_bytes(items: Sequence[Unbaked], channels: Sequence[Channel]) -> bytes:
    """Arrays in numpy's format. A curve is named by its place among the record's `channels`."""
    if not items:
        return b""
    arrays, file = dict[str, Array](), io.BytesIO()
    for number, item in enumerate(items):
        rows = [row for row, channel in enumerate(channels) if channel in item.curves]
        arrays |= {f"{number}.frames": item.frames, f"{number}.places": item.places, f"{number}.rows": np.array(rows)}
        for row in rows:
            arrays |= {f"{number}.{row}.{name}": part for name, part in vars(item.curves[channels[row]]).items()}
    np.savez(file, count=len(items), **arrays)
    return file.getvalue()


def from_bytes(data: bytes, channels: Sequence[Channel]) -> list[Unbaked]:
    if not data:
        return []
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:

        def item(number: int) -> Unbaked:
            curves = {
                channels[row]: Dense(*(arrays[f"{number}.{row}.{part.name}"] for part in fields(Dense)))
                for row in arrays[f"{number}.rows"]
            }
            return Unbaked(arrays[f"{number}.frames"], arrays[f"{number}.places"], curves)

        return [item(number) for number in range(arrays["count"])]
