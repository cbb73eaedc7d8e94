"""The way over the ground: a curve from key to key, the speed along it, and where the body faces."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...motion import rotations as rot
from ...motion.easing import ease
from .footing import Footing
from .key_stands import KeyStands
from .leaps import PUSH, Leap
from .timeline import Timeline

# In leg lengths and seconds.
STEERED = 1.5  # over a longer gap, the creature faces the way that it goes
LONGEST_BACKING = 5.0
SPEEDING_UP, TURNING = 1.1, 1.3
AMBLE = 0.7  # the fastest that a pose which stands square is passed
LEAP_SPEED = 4.0
WIDEST_ANGLE = np.radians(55)  # between a gap's curve and its chord
SAME_WAY = np.radians(12)
SAMPLES = np.linspace(0, 1, 25)


@dataclass(frozen=True, eq=False)
class Route:
    places: Array  # (frames, 2) of the body's centre
    headings: Array  # (frames,) without jumps
    distances: Array  # (frames,) gone so far
    levels: Array  # (frames,) the height of the ground

    def carried(self, points: Array) -> Array:
        """(frames, points, 3) in the world, from points on the ground as seen from the body."""
        return np.c_[self.places, self.levels][:, None] + points @ rot.inverse(rot.about_z(self.headings))


def plan_route(footing: Footing, stands: KeyStands, line: Timeline, leaps: list[Leap]) -> Route:
    chords, gaps = np.diff(stands.centres[:, :2], axis=0), line.gaps
    spans = rot.length(chords)[:, 0]
    bearings = np.arctan2(chords[:, 0], -chords[:, 1])
    facings = rot.wrapped(np.stack([stands.headings[:-1], stands.headings[1:]], axis=1) - bearings[:, None])
    backs = (np.abs(facings).min(axis=1) > 2) & (spans < LONGEST_BACKING * footing.unit)
    facings = rot.wrapped(facings + np.pi * backs[:, None])
    steers = (spans > STEERED * footing.unit) & (line.durations > PUSH) & (stands.walks | (not footing.stands))
    slopes = np.tan(_angles(chords, bearings, facings, steers, line.durations))

    # Each curve is a cubic across its chord, so it never loops.
    stretch = np.hypot(1, _across(slopes[:, None], SAMPLES)[1])
    along = np.c_[np.zeros(len(spans)), np.cumsum(stretch[:, 1:] + stretch[:, :-1], axis=1)]
    lengths = spans * along[:, -1] / (2 * len(SAMPLES) - 2)
    marks = np.r_[0, np.cumsum(lengths)]
    distances = _distances(footing, stands, line, leaps, marks, chords)
    shares = np.clip((distances - marks[gaps]) / np.maximum(lengths[gaps], rot.TINY), 0, 1)
    rows = np.arange(len(spans))[:, None]
    shares = np.interp(2 * gaps + shares, (2 * rows + along / along[:, -1:]).ravel(), np.tile(SAMPLES, len(spans)))
    offset, slope = _across(slopes[gaps], shares)
    places = stands.centres[gaps, :2] + chords[gaps] * shares[:, None] + chords[gaps, ::-1] * (-1, 1) * offset[:, None]

    turns = np.zeros(len(gaps))
    for nearness, left in zip(line.nearness(TURNING), (facings - np.arctan(slopes)).T, strict=True):
        turns += nearness * left[gaps]
    steered = (bearings - np.pi * backs)[gaps] + np.arctan(slope) + turns
    headings = np.unwrap(np.where(steers[gaps], steered, line.curve(stands.headings)))
    return Route(places, headings, distances, _levels(stands, line, leaps, shares))


def _across(slopes: Array, shares: Array) -> tuple[Array, Array]:
    """A curve's distance to the left of its chord, in lengths of that, and its slope."""
    first, last = slopes[..., 0], slopes[..., 1]
    offset = shares * (1 - shares) * (first * (1 - shares) - last * shares)
    return offset, first * (1 - shares) * (1 - 3 * shares) - last * shares * (2 - 3 * shares)


def _angles(chords: Array, bearings: Array, facings: Array, steers: Array, durations: Array) -> Array:
    """(gaps, 2) from each chord to the way that the body goes at its ends."""
    velocities = chords / durations[:, None]
    passing = velocities[:-1] * durations[1:, None] + velocities[1:] * durations[:-1, None]
    ways = np.r_[bearings[0], np.arctan2(passing[:, 0], -passing[:, 1]), bearings[-1]]
    angles = rot.wrapped(np.stack([ways[:-1], ways[1:]], axis=1) - bearings[:, None])
    angles *= np.clip(3 * np.cos(angles), 0, 1)  # where it turns back, it stops
    # A trunk sways as it walks, so a small angle says nothing about the way.
    is_told = steers[:, None] & ((np.abs(facings - angles) > SAME_WAY) | (durations > TURNING)[:, None])
    return np.clip(np.where(is_told, facings, angles), -WIDEST_ANGLE, WIDEST_ANGLE)


def _distances(
    footing: Footing, stands: KeyStands, line: Timeline, leaps: list[Leap], marks: Array, chords: Array
) -> Array:
    """How far the body has gone on each frame. It cruises, and changes speed near the keys."""
    speeds, means = line.slopes(np.diff(marks)), np.diff(marks) / line.durations
    speeds[1:-1] *= np.clip(1 + rot.dot(rot.unit(chords[:-1]), rot.unit(chords[1:]))[:, 0], 0, 1)
    if footing.stands:
        inner = slice(1, -1)
        speeds[inner] = np.where(stands.square[inner], np.minimum(speeds[inner], AMBLE * footing.unit), speeds[inner])
    knots = [np.stack([line.key_times, marks, speeds], axis=1)]
    for leap in leaps:
        knots += _leap_knots(footing, leap, knots[0], means)
    times, marks, speeds = np.concatenate(knots)[np.concatenate(knots)[:, 0].argsort()].T

    durations, ways = np.diff(times), np.diff(marks)
    ramps = np.minimum(durations / 2, SPEEDING_UP)
    first, last = (np.minimum(one, ways / ramps) for one in (speeds[:-1], speeds[1:]))
    cruise = (ways - (first + last) * ramps / 2) / (durations - ramps)
    at = np.clip(times.searchsorted(line.paced, side="right") - 1, 0, len(durations) - 1)
    elapsed, ramp = line.paced - times[at], ramps[at]

    def gained(seconds: Array) -> Array:
        share = np.clip(seconds / ramp, 0, 1)
        return ramp * (share - share**3 + share**4 / 2)

    leaving, arriving = gained(elapsed), ramp / 2 - gained(durations[at] - elapsed)
    return marks[at] + cruise[at] * elapsed + (first - cruise)[at] * leaving + (last - cruise)[at] * arriving


def _leap_knots(footing: Footing, leap: Leap, keys: Array, means: Array) -> list[Array]:
    """Time, distance and speed at take-off and landing. In the air the speed is steady, and a short way is all leap.

    It also sets the speed of the `keys` in the air.
    """
    if leap.before is not None and leap.after == leap.before + 1:
        way, flight = keys[leap.after, 1] - keys[leap.before, 1], leap.end - leap.start
        speed = min(way / (flight + PUSH / 2), max(means[leap.before], LEAP_SPEED * footing.unit))
        middle = keys[leap.before, 1] + way / 2
        return [
            np.array([[leap.start, middle - speed * flight / 2, speed], [leap.end, middle + speed * flight / 2, speed]])
        ]
    edges = [
        (ground, ground + step, time)
        for ground, step, time in ((leap.before, 1, leap.start), (leap.after, -1, leap.end))
        if ground is not None
    ]
    speeds = []
    for ground, air, time in edges:
        way, flight, room = abs(keys[air, 1] - keys[ground, 1]), abs(keys[air, 0] - time), abs(keys[ground, 0] - time)
        is_running = keys[ground, 2] > AMBLE * footing.unit
        fastest = max(means[min(ground, air)], 0 if is_running else LEAP_SPEED * footing.unit)
        speeds.append(min(way / (flight + min(room, PUSH) / 3), fastest))
    if len(edges) == 2 and edges[0][1] == edges[1][1]:
        speeds = [min(speed, 1.2 * min(speeds)) for speed in speeds]
    knots = []
    for (_, air, time), speed in zip(edges, speeds, strict=True):
        keys[air, 2] = speed
        knots.append(np.array([[time, keys[air, 1] + speed * (time - keys[air, 0]), speed]]))
    return knots


def _levels(stands: KeyStands, line: Timeline, leaps: list[Leap], shares: Array) -> Array:
    """A ramp from one key's level to the next, or a ledge under a leap."""
    levels = stands.levels[line.gaps] + np.diff(stands.levels)[line.gaps] * shares
    for leap in leaps:
        if leap.before is not None and leap.after is not None:
            rows, (first, last) = slice(*line.keys[[leap.before, leap.after]]), stands.levels[[leap.before, leap.after]]
            levels[rows] = first + (last - first) * ease((line.paced[rows] - leap.start) / (leap.end - leap.start))
    return levels
