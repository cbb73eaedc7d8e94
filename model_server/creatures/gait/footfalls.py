"""When each paw lifts and lands.

A walking gap joins the phases that its keys show by the whole number of strides that best suits the speed. In other
gaps, paws step at most once.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...arrays import Array
from ...motion import rotations as rot
from .footing import Footing
from .key_stands import KeyStands
from .leaps import FRONT_LEAD, Leap
from .patterns import Pattern
from .phases import INSIDE, UNEVENNESS, landings, shown_phases
from .timeline import DENSE, Timeline

LONGEST_RAISE, STEP_TIME, QUICKEST_STEP = 0.45, 0.36, 0.2  # seconds
RAISING = 0.6  # the share of a gap for which a paw is in the air if only one of its keys has it down
RUN_UP = 0.45  # leg lengths; before a leap or after it, a shorter way needs no step
FALLING_IN = 1.5  # strides
TRIALS = np.linspace(-1, 1, 41)


@dataclass(frozen=True, eq=False)
class Footfalls:
    changes: list[Array]  # for each leg, the times at which it lands and lifts in turn; infinite at the shot's ends
    phases: Array  # (frames, legs); only while `striding` do they mean anything
    striding: Array  # (frames,)
    flights: Array  # (leaps, 2) true times


@dataclass(eq=False)
class _Station:
    """A key, a take-off or a landing."""

    time: float
    down: Array  # (legs,)
    key: int | None = None
    is_shown: bool = False  # whether the phases are a key's own
    phases: Array | None = None  # (legs,) around zero where it is down, else around a half


@dataclass(frozen=True, eq=False)
class FootfallPlanner:
    footing: Footing
    stands: KeyStands
    line: Timeline
    pattern: Pattern
    homes: Array  # (frames, legs, 3) where each paw would be in the middle of a stance

    def plan(self, leaps: list[Leap]) -> Footfalls:
        line, stands = self.line, self.stands
        flights = np.interp(np.reshape([(leap.start, leap.end) for leap in leaps], (-1, 2)), line.paced, line.times)
        stations = self._key_stations()
        for leap, (start, end) in zip(leaps, flights, strict=True):
            stations += [self._edge(start, 1)] * (leap.before is not None) + [self._edge(end, -1)] * (
                leap.after is not None
            )
        stations.sort(key=lambda station: station.time)
        changes = [[-np.inf] * int(down) for down in stations[0].down]
        phases, striding = np.zeros(self.homes.shape[:2]), np.zeros(len(line.times), dtype=bool)
        for first, last in pairwise(stations):
            gap = int(line.key_times.searchsorted(first.time, side="right")) - 1
            middle, is_edge = (first.time + last.time) / 2, first.key is None or last.key is None
            if ((flights[:, 0] < middle) & (middle < flights[:, 1])).any():
                found = [
                    [first.time] * int(was) + [last.time] * int(now)
                    for was, now in zip(first.down, last.down, strict=True)
                ]
            elif stands.walks[gap] and line.durations[gap] >= DENSE and (not is_edge or self._runs_up(first, last)):
                rows = slice(line.times.searchsorted(first.time), line.times.searchsorted(last.time, side="right"))
                found, phases[rows] = self._strides(first, last, stands.held[gap] & (not is_edge), line.times[rows])
                striding[rows] = True
            else:
                found = self._at_edge(first, last) if is_edge else self._shuffle(gap)
            for known, more in zip(changes, found, strict=True):
                known.extend(more)
        ended = [np.array(known + [np.inf] * (len(known) % 2)) for known in changes]
        return Footfalls(ended, phases, striding, flights)

    def _key_stations(self) -> list[_Station]:
        phases, tells = shown_phases(self.footing, self.stands, self.line, self.pattern, self.homes)
        return [
            _Station(time, self.stands.down[key], key, tells[key], phases[key] if tells[key] else None)
            for key, time in enumerate(self.line.key_times.tolist())
        ]

    def _edge(self, time: float, way: int) -> _Station:
        """The hind paws are the last to leave the ground, and the front ones the first to meet it."""
        duty, cadence = (self.line.at(one, time) for one in (self.pattern.duties, self.pattern.cadences))
        aloft = np.minimum(self._leads(way) * cadence, 0.8 * (1 - duty))
        phases = way * (INSIDE * duty / 2 + aloft)
        down = np.abs(phases) < duty / 2
        return _Station(time, down, None, False, np.where(down, phases, phases % 1))

    def _leads(self, way: int) -> Array:
        """(legs,) for how long each is in the air already at take-off, or still on landing."""
        frontness = self.footing.frontness
        return FRONT_LEAD * (1 - self.footing.sprawl) * (frontness if way > 0 else frontness.max() - frontness)

    def _runs_up(self, first: _Station, last: _Station) -> bool:
        way = np.diff(self.line.at(self.homes, np.array([first.time, last.time])), axis=0)
        return bool(rot.length(way[..., :2]).mean() > RUN_UP * self.footing.unit)

    def _at_edge(self, first: _Station, last: _Station) -> list[list[float]]:
        """A jump from standing, or a landing that stops."""
        way = 1 if last.key is None else -1
        key, edge = (first, last)[::way]
        times = edge.time - way * np.minimum(self._leads(way), 0.8 * (last.time - first.time))
        edge.down = edge.down & key.down if way > 0 else edge.down
        return [
            [time] * int(stood != stands)
            for time, stood, stands in zip(times.tolist(), key.down, edge.down, strict=True)
        ]

    def _shuffle(self, gap: int) -> list[list[float]]:
        """Paws that must move take one step each, in the order of a walk, or in two groups if time is short."""
        stands, (start, end) = self.stands, self.line.key_times[gap : gap + 2]
        was, now, span = stands.down[gap], stands.down[gap + 1], end - start
        steps = was & now & ~stands.held[gap]
        is_upright = stands.upright[gap : gap + 2].all()
        raising = min(LONGEST_RAISE, RAISING * span) if is_upright else RAISING * span
        found = [[end - raising] * int(a > b) + [start + raising] * int(a < b) for a, b in zip(was, now, strict=True)]
        if not steps.any():
            return found
        ranks, is_right = self.footing.ranks[steps], self.footing.sides[steps] < 0
        one_by_one = span >= QUICKEST_STEP * steps.sum() and self.footing.ranks.max() < 2
        turns = np.unique(2 * is_right + ranks if one_by_one else (is_right + ranks) % 2, return_inverse=True)[1]
        turns *= bool(span >= QUICKEST_STEP and is_upright)
        count = turns.max() + 1
        slot = min(span / count, max(STEP_TIME, 0.6 * span / count))
        middles = (start + end) / 2 + slot * (turns - (count - 1) / 2)
        half = min(slot, STEP_TIME) / 2 if is_upright else RAISING * span / 2
        for leg, middle in zip(np.flatnonzero(steps), middles.tolist(), strict=True):
            found[leg] = [max(middle - half, start), min(middle + half, end)]
        return found

    def _strides(self, first: _Station, last: _Station, held: Array, frames: Array) -> tuple[list[list[float]], Array]:
        """The changes of each leg, and the phases on the `frames`. It settles the phases that a station left open."""
        times = np.r_[first.time, frames, last.time]
        pattern = self.pattern
        clock, duties, delays = (self.line.at(one, times) for one in (pattern.clock, pattern.duties, pattern.delays))
        if first.phases is None:
            first.phases = self._setting_off(first, last, held, duties[0], delays[0])
        endings = self._stopping(duties[-1], delays[-1]) if last.phases is None else last.phases[None]
        usual, shift = clock[-1] - clock[0], delays[-1] - delays[0]

        tried = (usual * np.exp(TRIALS * min(0.8, 1.5 / usual)))[:, None, None]
        counts, misfit = landings(endings - first.phases + shift, tried, held, last.down)
        best = np.unravel_index(
            (misfit + (np.log(tried[..., 0] / usual) / (2 * UNEVENNESS)) ** 2).argmin(), misfit.shape
        )
        last.phases, counts = endings[best[1]], counts[best].astype(int)
        strays = [_astray(one.phases + delays[row]) * (not one.is_shown) for one, row in ((first, 0), (last, -1))]
        if not (first.is_shown or last.is_shown) and usual > FALLING_IN:
            # A leg that is half a stride astray may count either way, but all must keep one pace in between.
            advance = last.phases - strays[1] - first.phases + strays[0] + shift
            pace = advance[0] + np.round(usual - advance[0])
            counts = np.where(held, 0, np.maximum(np.round(pace - advance), last.down)).astype(int)

        gone = ((clock - clock[0]) / usual)[:, None]
        phases = first.phases + (last.phases + counts - first.phases + shift) * gone - (delays - delays[0])
        # Standing, or in a jump, the legs are out of their gait's order. They soon fall into it.
        for astray, since in zip(strays, (gone, 1 - gone), strict=True):
            phases += astray * (np.maximum(1 - since * max(usual / FALLING_IN, 1), 0) - (1 - since))
        found = []
        for leg, phase in enumerate(phases.T):
            lifts = np.arange(1 - first.down[leg], counts[leg] + 1 - last.down[leg])
            lands = np.arange(1, counts[leg] + 1)
            crossings = [
                np.interp(marks, np.maximum.accumulate(phase + way * duties / 2), times)
                for marks, way in ((lifts, -1), (lands, 1))
            ]
            found.append(np.sort(np.concatenate(crossings)).tolist())
        return found, phases[1:-1]

    def _setting_off(self, first: _Station, last: _Station, held: Array, duty: float, delays: Array) -> Array:
        """From standing, the paw that is farthest behind lifts at once: a front one, if they are level."""
        here, there = self.line.at(self.homes, np.array([first.time, min(first.time + 0.5, last.time)]))
        behind = rot.dot(there - self.stands.paws[first.key], rot.unit(there - here))[:, 0] / self.footing.unit
        leader = (behind + 0.05 * self.footing.frontness + 0.01 * self.footing.sides - 9 * held).argmax()
        return _standing(INSIDE * duty / 2 + delays[leader] - delays, duty)

    def _stopping(self, duty: float, delays: Array) -> Array:
        """(choices, legs) with each paw as the last to land."""
        return -_standing(INSIDE * duty / 2 + delays - delays[:, None], duty)


def _astray(phases: Array) -> Array:
    """(legs,) each from the phase that is nearest to all. A mean of angles has none for two opposite pairs."""
    offsets = (phases - phases[:, None]) % 1
    offsets -= offsets.mean(axis=1, keepdims=True)
    return offsets[(offsets**2).sum(axis=1).argmin()]


def _standing(phases: Array, duty: float) -> Array:
    """The nearest phases at which every paw is down."""
    return np.clip((phases + 0.5) % 1 - 0.5, -INSIDE * duty / 2, INSIDE * duty / 2)
