"""Jumps: when the creature leaves the ground and lands, and how its body rises and tips meanwhile."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicHermiteSpline, CubicSpline, PchipInterpolator

from ...arrays import Array
from ...motion import rotations as rot
from ...motion.contacts import runs
from ...motion.easing import ease
from .footing import Footing
from .key_stands import KeyStands
from .timeline import DENSE, Timeline

# In leg lengths and seconds.
PUSH = 0.4  # the time of a crouch and its thrust, or of a landing
DEEPEST_CROUCH = 0.28
LONGEST_JUMP = 1.8  # longer than this in the air, it flies
LEDGE, STEEP, CLEARANCE = 0.3, 0.22, 0.2  # a change of level that is jumped: its least height and slope
MOST_TILT = np.radians(22)
FRONT_LEAD = 0.11  # by how much the front paws leave and land before the hind


@dataclass(frozen=True, eq=False)
class Leap:
    """Times are the paced ones. A leap that the shot starts or ends in has no key before or after."""

    before: int | None  # the last key on the ground
    after: int | None
    start: float
    end: float
    knots: Array  # (points, 2) times and heights of the body's centre, from take-off to landing
    tilts: tuple[float, float]  # nose up at take-off, and nose down on landing

    def path(self) -> CubicSpline | PchipInterpolator:
        is_thrown = self.end - self.start < LONGEST_JUMP and len(self.knots) < 6
        return (CubicSpline if is_thrown else PchipInterpolator)(*self.knots.T)


def find_leaps(footing: Footing, stands: KeyStands, times: Array) -> list[Leap]:
    """`times` are the keys'."""
    leaps = [_through_keys(footing, stands, times, first, stop) for first, stop in runs(stands.airborne)]
    climbs, ways = np.abs(np.diff(stands.levels)), rot.length(np.diff(stands.centres[:, :2], axis=0))[:, 0]
    grounded = stands.upright & ~stands.airborne
    ledges = (climbs > np.maximum(LEDGE * footing.unit, STEEP * ways)) & grounded[1:] & grounded[:-1]
    leaps += [_onto_ledge(footing, stands, times, int(gap)) for gap in np.flatnonzero(ledges & (np.diff(times) > PUSH))]
    return sorted((leap for leap in leaps if leap.end > leap.start), key=lambda leap: leap.start)


def with_leaps(footing: Footing, leaps: list[Leap], line: Timeline, heights: Array) -> tuple[Array, Array]:
    """The heights of the body's centre with each crouch, flight and landing, and how far its nose is tilted up."""
    heights, tilts, key_heights, paced = heights.copy(), np.zeros(len(heights)), heights[line.keys], line.paced
    for leap in leaps:
        path, flying = leap.path(), slice(*paced.searchsorted((leap.start, leap.end)))
        heights[flying] = path(paced[flying])
        for key, edge, inner, way in ((leap.before, 0, 1, 1), (leap.after, -1, -2, -1)):
            if key is None:
                continue
            time, height = leap.knots[edge]
            # Mirrored in time, a landing is a take-off.
            speed, room = way * float(path(time, 1)), abs(time - line.key_times[key])
            push = min(PUSH, room, max(DEEPEST_CROUCH * footing.headroom / (0.15 * max(speed, 1e-9)), DENSE))
            rows = np.arange(*np.sort([line.keys[key], paced.searchsorted(time)]))
            elapsed = np.maximum(way * (paced[rows] - time), -push)
            heights[rows] = CubicHermiteSpline((-push, 0), (key_heights[key], height), (0, speed))(elapsed)
            settle = abs(leap.knots[inner, 0] - time)
            rows = np.arange(*paced.searchsorted((time - max(push, settle), time + max(push, settle))))
            elapsed = way * (paced[rows] - time)
            tilts[rows] += way * leap.tilts[edge] * ease(1 + elapsed / (0.9 * push)) * ease(1 - elapsed / settle)
    return heights, tilts


def held_until_leaps(leaps: list[Leap], line: Timeline) -> Array:
    """Paced times for the pose, which takes on the shape of a key in the air only as the creature jumps."""
    paced = line.paced.copy()
    for leap in leaps:
        if leap.before is None or leap.after is None or leap.after > leap.before + 1:
            for key, gap, time in ((leap.before, 0, leap.start - PUSH / 3), (leap.after, -1, leap.end + PUSH / 3)):
                if key is not None:
                    rows, ends = slice(*line.keys[key + gap : key + gap + 2]), line.key_times[key + gap : key + gap + 2]
                    window = (ends[0], min(time, ends[1])) if gap else (max(time, ends[0]), ends[1])
                    paced[rows] = np.interp(paced[rows], window, ends)
    return paced


def _through_keys(footing: Footing, stands: KeyStands, times: Array, first: int, stop: int) -> Leap:
    knots = np.stack([times[first:stop], stands.centres[first:stop, 2]], axis=1)
    apex, ends, tilts, keys = knots[:, 1].max(), [], [], []
    for ground, air, way in ((first - 1, first, -1), (stop, stop - 1, 1)):
        room = abs(times[ground] - times[air]) if 0 <= ground < len(times) else 0
        is_open = room < DENSE or not stands.upright[ground]
        keys.append(None if is_open else ground)
        if is_open:
            ends.append(np.zeros((0, 2)))
            tilts.append(0.0)
            continue
        is_planted = stands.down[ground].all()
        tilts.append(_tilt(footing, apex - stands.levels[ground]) * min(room / PUSH, 1) * (1 if is_planted else 0.4))
        height = min(_launch_height(footing, stands.levels[ground], tilts[-1]), stands.centres[air, 2])
        flight = _fall_time(footing, apex - height) - _fall_time(footing, apex - stands.centres[air, 2])
        flight = float(np.clip(flight, min(0.1, 0.4 * room), room - min(PUSH, room * (0.45 if is_planted else 0.15))))
        ends.append(np.array([[times[air] + way * flight, height]]))
    knots = np.concatenate([ends[0], knots, ends[1]])
    return Leap(keys[0], keys[1], knots[0, 0], knots[-1, 0], knots, (tilts[0], tilts[1]))


def _onto_ledge(footing: Footing, stands: KeyStands, times: Array, gap: int) -> Leap:
    levels, (first, last) = stands.levels[gap : gap + 2], times[gap : gap + 2]
    apex = levels.max() + footing.height + CLEARANCE * footing.unit + 0.2 * footing.wheelbase
    tilts = _tilt(footing, apex - levels[0]), _tilt(footing, apex - levels[1])
    start, end = (_launch_height(footing, level, tilt) for level, tilt in zip(levels, tilts, strict=True))
    falls = np.array([-_fall_time(footing, apex - start), 0, _fall_time(footing, apex - end)])
    falls *= min(1, 0.6 * (last - first) / np.ptp(falls))
    knots = np.stack([(first + last) / 2 + falls - falls[[0, -1]].mean(), (start, apex, end)], axis=1)
    return Leap(gap, gap + 1, knots[0, 0], knots[-1, 0], knots, tilts)


def _tilt(footing: Footing, apex: float) -> float:
    share = np.clip((apex - footing.height) / (0.7 * footing.unit), 0, 1)
    return float(MOST_TILT * share * bool(footing.wheelbase) * (1 - footing.sprawl))


def _launch_height(footing: Footing, level: float, tilt: float) -> float:
    """With the legs that push last at their standing length."""
    return float(level + footing.height + np.sin(tilt) * footing.wheelbase / 2)


def _fall_time(footing: Footing, drop: float) -> float:
    return float(np.sqrt(2 * max(drop, 0) / footing.gravity))
