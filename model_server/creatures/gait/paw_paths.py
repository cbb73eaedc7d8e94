"""A paw's way through the shot: still in each stance, on an arc in each step, and with the body in a jump."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.interpolate import PchipInterpolator

from ...arrays import Array
from ...motion import rotations as rot
from ...motion.easing import ease
from ...rigs.humanoid import FORWARD
from .footfalls import Footfalls
from .footing import Footing
from .key_stands import KeyStands
from .patterns import Pattern
from .route import Route
from .stances import Stance, footprint
from .timeline import SAME_TIME, Timeline, bump

# In leg lengths, seconds and radians.
STEP_LENGTHS, STEP_HEIGHTS = (0, 0.1, 0.5, 1.2, 3), (0, 0.05, 0.1, 0.155, 0.4)
CURLS = (0, 0.15, 0.7, 1.15, 1.5)  # how far the paw tips down, by the same lengths
HEEL_TIME, MOST_CURLED = 0.16, 0.42  # how long before it lifts the heel rises, and the share of the swing
LETTING_GO = 0.28  # the time in which a paw that leaves the ground takes up the body's motion


@dataclass(frozen=True, eq=False)
class PawPath:
    """Over the frames."""

    points: Array
    planted: Array
    yaws: Array
    curls: Array
    toes: Array  # the share of the curl that the toe undoes, to stay flat on the ground
    lifts: Array  # the height of its arc, in leg lengths
    loose: Array  # from 0 to 1, how far it just goes with the leg


@dataclass(frozen=True, eq=False)
class PawPlanner:
    footing: Footing
    stands: KeyStands
    line: Timeline
    route: Route
    pattern: Pattern
    footfalls: Footfalls
    leg: int
    homes: Array  # (frames, 3)
    plain: Array  # (frames, 3) its path if the poses are only interpolated
    key_yaws: Array  # (keys,)

    def path(self, stances: list[Stance]) -> PawPath:
        line, count = self.line, len(self.line.times)
        blank = (np.zeros(count) for _ in range(4))
        path = PawPath(self.plain.copy(), np.zeros(count, dtype=bool), self.route.headings.copy(), *blank)
        for stance in stances:
            rows = stance.rows(line)
            path.points[rows], path.yaws[rows] = self._placed(stance, line.times[rows])
            path.planted[rows] = True
        for before, after in pairwise([None, *stances, None]):
            start, end = line.times[0] if before is None else before.end, line.times[-1] if after is None else after.start
            if end > start:
                rows = np.arange(*line.times.searchsorted((start, end + SAME_TIME)))
                swing = self._step if self._is_step(before, after, start, end) else self._loose
                if len(rows := rows[~path.planted[rows]]):
                    swing(path, before, after, rows)
        return path

    def _placed(self, stance: Stance, times: Array) -> tuple[Array, Array]:
        line, keys = self.line, stance.keys(self.line)
        points = footprint(stance, line, self.stands.paws[:, self.leg], self.homes, times)
        if not len(keys):
            return points, np.full(len(times), line.at(self.route.headings, (stance.start + stance.end) / 2))
        return points, np.interp(times, line.key_times[keys], self.key_yaws[keys])

    def _is_step(self, before: Stance | None, after: Stance | None, start: float, end: float) -> bool:
        line, flights = self.line, self.footfalls.flights
        keys = np.arange(*line.key_times.searchsorted((start + SAME_TIME, end - SAME_TIME)))
        gaps = np.arange(*line.key_times.searchsorted((start + SAME_TIME, end - SAME_TIME)) - (1, 0))
        if ((flights[:, 0] < end) & (flights[:, 1] > start)).any() or not len(gaps):
            return False
        if before and after and not len(keys):
            return bool(self.stands.upright[gaps[0] : gaps[0] + 2].all())
        return bool(self.stands.walks[gaps].all() and (before or after))

    def _end(self, stance: Stance | None, way: int) -> tuple[float, Array, float]:
        """Time, place and yaw at which a step leaves (-1) or meets (1) the ground, which may be outside the shot."""
        if stance is not None:
            time = stance.end if way < 0 else stance.start
            points, yaws = self._placed(stance, np.array([time]))
            return time, points[0], float(yaws[0])
        edge = 0 if way < 0 else -1
        duty, cadence = self.pattern.duties[edge], self.pattern.cadences[edge]
        phase = way * self.footfalls.phases[edge, self.leg] % 1 if self.footfalls.striding[edge] else 0.5
        left = max(1 - duty / 2 - phase, 0.05) / cadence
        inner = edge - way
        velocity = (self.homes[edge] - self.homes[inner]) / (self.line.times[edge] - self.line.times[inner])
        place = self.homes[edge] + way * velocity * (left + duty / cadence / 2)
        return self.line.times[edge] + way * left, place, self.route.headings[edge]

    def _step(self, path: PawPath, before: Stance | None, after: Stance | None, rows: Array) -> None:
        line, unit = self.line, self.footing.unit
        (start, origin, first_yaw), (end, goal, last_yaw) = self._end(before, -1), self._end(after, 1)
        shares, length = (line.times[rows] - start) / (end - start), float(np.linalg.norm(goal - origin)) / unit
        arc = np.sin(np.pi * np.clip(shares, 0, 1) ** 0.9).clip(0) ** 1.4
        path.lifts[rows] = np.interp(length, STEP_LENGTHS, STEP_HEIGHTS) * (1 + 0.4 * self.footing.sprawl) * arc
        points = origin + ease(shares)[:, None] * (goal - origin) + unit * path.lifts[rows, None] * rot.UP
        is_key = np.isin(rows, line.keys)
        if is_key.any():
            missed = self.stands.paws[line.keys.searchsorted(rows[is_key]), self.leg] - points[is_key]
            knots = np.r_[-1, 0, shares[is_key], 1, 2]
            points += PchipInterpolator(knots, np.pad(missed, ((2, 2), (0, 0))))(shares)
        ground = np.minimum(origin[2], goal[2]) + 0.3 * unit * path.lifts[rows] * ~is_key
        points[:, 2] = np.where(is_key, points[:, 2], np.maximum(points[:, 2], ground))
        path.points[rows], path.yaws[rows] = points, first_yaw + ease(shares) * (last_yaw - first_yaw)

        forward = rot.unit(goal - origin) @ rot.about_z(first_yaw) @ FORWARD
        curl = np.interp(length, STEP_LENGTHS, CURLS) * (1 - self.footing.sprawl) * max(0.65 + 0.35 * forward, 0)
        curl *= 0.7 + 0.3 * self.footing.frontness[self.leg]
        ramp = 0 if before is None else min(HEEL_TIME, 0.5 * (before.end - before.start))
        rows = np.arange(line.times.searchsorted(start - ramp), rows[-1] + 1)
        shares, early = (line.times[rows] - start) / (end - start), ramp / (end - start)
        path.curls[rows] = curl * ease((shares + early) / (MOST_CURLED + early)) * ease((1 - shares) / (1 - MOST_CURLED))
        path.toes[rows] = 1 - ease(shares / MOST_CURLED)

    def _loose(self, path: PawPath, before: Stance | None, after: Stance | None, rows: Array) -> None:
        """The interpolated leg, bent to leave its footprint and to meet the next."""
        line, times, keys = self.line, self.line.times[rows], self.line.key_times
        path.loose[rows] = 1
        for stance, way in ((before, 1), (after, -1)):
            if stance is None:
                continue
            time, place, yaw = self._end(stance, -way)
            ahead = way * (np.r_[keys, (after.start if after else np.inf) if way > 0 else before.end if before else -np.inf] - time)
            room = ahead[ahead > SAME_TIME].min()
            reach, elapsed = min(room, LETTING_GO), way * (times - time)
            here, soon = line.at(self.plain, np.array([time, time + way * 0.01]))
            fading = 1 - ease(elapsed / min(room, 2 * LETTING_GO))
            moved = fading[:, None] * (place - here) - bump(elapsed, reach)[:, None] * (soon - here) / 0.01 * (1, 1, 0.5)
            path.points[rows] += moved
            # It lifts clear before it travels.
            travel = rot.length(path.points[rows, :2] - place[:2])[:, 0]
            clear = place[2] + np.minimum(0.5 * travel, 0.05 * self.footing.unit) * ease(2 * (1 - elapsed / room))
            near = (elapsed < room - SAME_TIME) & (place[2] < self.route.levels[rows] + 0.1 * self.footing.unit)
            path.points[rows, 2] = np.where(near, np.maximum(path.points[rows, 2], clear), path.points[rows, 2])
            path.loose[rows] *= ease(elapsed / reach)
            path.yaws[rows] += (1 - ease(elapsed / reach)) * (yaw - path.yaws[rows])
        floor = np.minimum(self.route.levels[rows], line.around_keys(self.stands.paws[:, self.leg, 2])[rows])
        path.points[rows, 2] = np.maximum(path.points[rows, 2], floor)
