"""The frames on which a shot is worked out, and smooth curves through values at its keys."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Array
from ...motion import rotations as rot
from ...motion.easing import ease

# In seconds.
DENSE = 0.055  # keys closer than this are motion already
SAME_TIME, LONGEST_STEP = 1e-7, 0.051
CARRY = 0.25  # for how long a gap carries on at the speed of dense motion beside it


@dataclass(frozen=True, eq=False)
class Timeline:
    times: Array  # (frames,)
    keys: Array  # (keys,) the frames that are keys; the first and last are
    rests: tuple[bool, bool]  # whether the body is at rest at the first and last key
    paced: Array  # (frames,) the time that the pose has reached, which is the true one at each key

    @classmethod
    def of(cls, times: Array, key_times: Array, rests: tuple[bool, bool]) -> "Timeline":
        """`times` and the keys, with no long step between them."""
        missing = times.searchsorted(key_times - SAME_TIME) == times.searchsorted(key_times + SAME_TIME)
        known = np.sort(np.r_[times, key_times[missing]])
        step = min(float(np.median(np.diff(times))), LONGEST_STEP) if len(times) > 1 else LONGEST_STEP
        pieces = np.ceil(np.diff(known) / step - 0.25).clip(1)
        grid = np.interp(np.arange(pieces.sum() + 1), np.r_[0, np.cumsum(pieces)], known)
        return cls(grid, grid.searchsorted(key_times - SAME_TIME), rests, grid)

    @cached_property
    def key_times(self) -> Array:
        return self.times[self.keys]

    @cached_property
    def durations(self) -> Array:
        return np.diff(self.key_times)

    @cached_property
    def gaps(self) -> Array:
        """(frames,) the gap that each is in, or starts."""
        return np.minimum(self.keys.searchsorted(np.arange(len(self.times)), side="right"), len(self.keys) - 1) - 1

    @cached_property
    def shares(self) -> Array:
        """(frames,) how far the pose is through its gap."""
        return (self.paced - self.key_times[self.gaps]) / self.durations[self.gaps]

    def at(self, values: Array, times: Array | float) -> Array:
        """`values` (frames, ...) at any times. The ends hold."""
        place = np.interp(times, self.times, self._places)
        before = np.minimum(np.asarray(place).astype(int), len(self.times) - 2)
        return values[before] + wide(place - before, values.ndim - 1) * (values[before + 1] - values[before])

    def rate(self, values: Array) -> Array:
        return np.gradient(values, self.times, axis=0)

    def slopes(self, changes: Array) -> Array:
        """(keys, ...) speeds at which a curve that makes these `changes` (gaps, ...) overshoots no key."""
        means = changes / wide(self.durations, changes.ndim - 1)
        before, after = means[:-1], means[1:]
        share = wide(1 + self.durations[1:] / (self.durations[:-1] + self.durations[1:]), changes.ndim - 1) / 3
        agree = before * after > 0
        inner = agree * before * after / np.where(agree, share * after + (1 - share) * before, 1)
        return np.concatenate([means[:1] * (not self.rests[0]), inner, means[-1:] * (not self.rests[1])])

    def curve(self, values: Array) -> Array:
        """(frames, ...) through `values` (keys, ...)."""
        return values[self.gaps] + self._since_key(np.diff(values, axis=0))

    def turns(self, rotations: Array) -> Array:
        """The same for rotations (keys, ..., 3, 3), the short way."""
        return rotations[self.gaps] @ rot.exp(self._since_key(rot.log(rot.inverse(rotations[:-1]) @ rotations[1:])))

    def nearness(self, reach: Array | float) -> tuple[Array, Array]:
        """(frames,) from 1 on the key before, and on the key after, to 0 at `reach` seconds or at the other key."""
        spans = np.minimum(reach, self.durations)[self.gaps]
        before, after = self.key_times[self.gaps], self.key_times[self.gaps + 1]
        return 1 - ease((self.times - before) / spans), 1 - ease((after - self.times) / spans)

    def freedom(self, reach: Array | float) -> Array:
        """(frames,) from 0 on the keys to 1 beyond their `reach`."""
        before, after = self.nearness(reach)
        return np.maximum(1 - before - after, 0)

    def around_keys(self, values: Array, reach: Array | float = np.inf) -> Array:
        """(frames, ...) `values` (keys, ...), each fading over `reach`, which may differ by gap."""
        before, after = (wide(weight, values.ndim - 1) for weight in self.nearness(reach))
        return before * values[self.gaps] + after * values[self.gaps + 1]

    def off_keys(self, values: Array, reach: Array | float = np.inf) -> Array:
        """`values` (frames, ...), bent to be zero on the keys."""
        return values - self.around_keys(values[self.keys], reach)

    @cached_property
    def _places(self) -> Array:
        return np.arange(len(self.times), dtype=float)

    def _since_key(self, changes: Array) -> Array:
        more, gaps = changes.ndim - 1, self.gaps
        slopes, share, span = self.slopes(changes), wide(self.shares, more), wide(self.durations[gaps], more)
        bend = (1 - share) * slopes[gaps] - share * slopes[gaps + 1]
        result = ease(share) * changes[gaps] + span * share * (1 - share) * bend
        dense = self.durations < DENSE
        for side, neighbour, elapsed in ((0, -1, share), (1, 1, 1 - share)):
            beside = np.clip(gaps + neighbour, 0, len(dense) - 1)
            rows = np.flatnonzero(dense[beside] & ~dense[gaps])
            extra = changes[beside[rows]] / wide(self.durations[beside[rows]], more) - slopes[gaps[rows] + side]
            result[rows] -= neighbour * extra * bump((elapsed * span)[rows], np.minimum(span[rows], CARRY))
        return result


def wide(values: Array | float, more: int) -> Array:
    """With that many further axes, to broadcast over."""
    return np.reshape(values, (*np.shape(values), *[1] * more))


def bump(elapsed: Array, reach: Array | float) -> Array:
    """Leaves zero at a slope of one, and is back at `reach`."""
    return elapsed * np.maximum(1 - elapsed / reach, 0) ** 3
