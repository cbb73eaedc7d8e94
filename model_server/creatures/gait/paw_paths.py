"""A paw's way through the shot: still in each stance, on an arc in each step, and with the body in a jump."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.interpolate import PchipInterpolator

from ...arrays import Array
from ...motion import rotations as rot
from ...motion.direction import Contact
from ...motion.easing import ease
from ...motion.motion import Motion
from ...rigs.humanoid import FORWARD
from ...steps import Steps
from .course import Course
from .leg_ik import straight_lengths
from .paws import paw_points
from .stances import Stance, footprint, with_edit, within_reach
from .timeline import SAME_TIME, bump

# In leg lengths, seconds and radians.
STEP_LENGTHS, STEP_HEIGHTS = (0, 0.1, 0.5, 1.2, 3), (0, 0.05, 0.1, 0.155, 0.4)
CURLS = (0, 0.15, 0.7, 1.15, 1.5)  # how far the paw tips down, by the same lengths
HEEL_TIME, MOST_CURLED = 0.16, 0.42  # how long before it lifts the heel rises, and the share of the swing
# How far a planted paw may get from its hip, in lengths of an upright and a sprawled leg; and from below it, in sweeps.
OVERREACH, OVERSTEP = (1.08, 0.98), 0.62
KEY_HOLD = 0.06  # a key may have a paw lower than it would swing, for this long on each side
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


def plan_paws(course: Course, motion: Motion, edits: Sequence[Contact]) -> Steps[list[PawPath]]:
    """`motion` has the body in its place, and the legs as they are if only interpolated."""
    footing, line, creature = course.footing, course.line, course.footing.creature
    reaches = straight_lengths(motion, creature.legs) + rot.length(creature.soles[:, 1])[:, 0]
    reaches *= np.interp(footing.sprawl, (0, 1), OVERREACH)
    oversteps = np.where(course.footfalls.striding, OVERSTEP * course.pattern.sweeps, np.inf)
    plain, headings = paw_points(creature, motion), course.route.headings[line.keys, None]
    yaws = headings + rot.heading(rot.about_z(-headings) @ motion.rotations[line.keys][:, creature.feet])
    paths = []
    for leg, changes in enumerate(course.footfalls.changes):
        yield leg / len(creature.legs)
        stances = [Stance(*ends) for ends in np.clip(changes, *line.times[[0, -1]]).reshape(-1, 2).tolist()]
        for edit in edits:
            if edit.part == creature.skeleton.names[creature.feet[leg]]:
                stances = with_edit(stances, edit, line)
        homes = course.homes[:, leg]
        limits = (motion.positions[:, footing.hips[leg]], reaches[:, leg]), (homes[:, :2], oversteps)
        for place, stance in enumerate(stances):
            points = footprint(stance, line, course.stands.paws[:, leg], homes, line.times[stance.rows(line)])
            stances[place] = within_reach(stance, line, points, limits)
        paths.append(_PawPlanner(course, leg, plain[:, leg], yaws[:, leg]).path(stances))
    return paths


@dataclass(frozen=True, eq=False)
class _PawPlanner:
    course: Course
    leg: int
    plain: Array  # (frames, 3) its path if the poses are only interpolated
    key_yaws: Array  # (keys,)

    def path(self, stances: list[Stance]) -> PawPath:
        line, count = self.course.line, len(self.course.line.times)
        blank = (np.zeros(count) for _ in range(4))
        path = PawPath(self.plain.copy(), np.zeros(count, dtype=bool), self.course.route.headings.copy(), *blank)
        for stance in stances:
            down = stance.rows(line)
            path.points[down], path.yaws[down] = self._placed(stance, line.times[down])
            path.planted[down] = True
        for before, after in pairwise([None, *stances, None]):
            start, end = (
                line.times[0] if before is None else before.end,
                line.times[-1] if after is None else after.start,
            )
            if end > start:
                rows = np.arange(*line.times.searchsorted((start, end + SAME_TIME)))
                swing = self._step if self._is_step(before, after, start, end) else self._loose
                if len(rows := rows[~path.planted[rows]]):
                    swing(path, before, after, rows)
        return path

    @cached_property
    def _freedom(self) -> Array:
        return self.course.line.freedom(KEY_HOLD)

    def _placed(self, stance: Stance, times: Array) -> tuple[Array, Array]:
        line, keys = self.course.line, stance.keys(self.course.line)
        points = footprint(stance, line, self.course.stands.paws[:, self.leg], self.course.homes[:, self.leg], times)
        if not len(keys):
            return points, np.full(len(times), line.at(self.course.route.headings, (stance.start + stance.end) / 2))
        return points, np.interp(times, line.key_times[keys], self.key_yaws[keys])

    def _is_step(self, before: Stance | None, after: Stance | None, start: float, end: float) -> bool:
        line, flights = self.course.line, self.course.footfalls.flights
        keys = np.arange(*line.key_times.searchsorted((start + SAME_TIME, end - SAME_TIME)))
        gaps = np.arange(*line.key_times.searchsorted((start + SAME_TIME, end - SAME_TIME)) - (1, 0))
        if ((flights[:, 0] < end) & (flights[:, 1] > start)).any() or not len(gaps):
            return False
        if before and after and not len(keys):
            return bool(self.course.stands.upright[gaps[0] : gaps[0] + 2].all())
        return bool(self.course.stands.walks[gaps].all() and (before or after))

    def _end(self, stance: Stance | None, way: int) -> tuple[float, Array, float]:
        """Time, place and yaw at which a step leaves (-1) or meets (1) the ground, which may be outside the shot."""
        if stance is not None:
            time = stance.end if way < 0 else stance.start
            points, yaws = self._placed(stance, np.array([time]))
            return time, points[0], float(yaws[0])
        edge = 0 if way < 0 else -1
        duty, cadence = self.course.pattern.duties[edge], self.course.pattern.cadences[edge]
        phase = way * self.course.footfalls.phases[edge, self.leg] % 1 if self.course.footfalls.striding[edge] else 0.5
        left = max(1 - duty / 2 - phase, 0.05) / cadence
        inner, homes = edge - way, self.course.homes[:, self.leg]
        velocity = (homes[edge] - homes[inner]) / (self.course.line.times[edge] - self.course.line.times[inner])
        place = homes[edge] + way * velocity * (left + duty / cadence / 2)
        return self.course.line.times[edge] + way * left, place, self.course.route.headings[edge]

    def _step(self, path: PawPath, before: Stance | None, after: Stance | None, rows: Array) -> None:
        line, unit = self.course.line, self.course.footing.unit
        (start, origin, first_yaw), (end, goal, last_yaw) = self._end(before, -1), self._end(after, 1)
        shares, length = (line.times[rows] - start) / (end - start), float(np.linalg.norm(goal - origin)) / unit
        arc = np.sin(np.pi * np.clip(shares, 0, 1) ** 0.9).clip(0) ** 1.4
        path.lifts[rows] = np.interp(length, STEP_LENGTHS, STEP_HEIGHTS) * (1 + 0.4 * self.course.footing.sprawl) * arc
        points = origin + ease(shares)[:, None] * (goal - origin) + unit * path.lifts[rows, None] * rot.UP
        is_key = np.isin(rows, line.keys)
        if is_key.any():
            missed = self.course.stands.paws[line.keys.searchsorted(rows[is_key]), self.leg] - points[is_key]
            knots = np.r_[-1, 0, shares[is_key], 1, 2]
            points += PchipInterpolator(knots, np.pad(missed, ((2, 2), (0, 0))))(shares)
        lowest = np.minimum(origin[2], goal[2]) + 0.3 * unit * path.lifts[rows]
        points[:, 2] += np.maximum(lowest - points[:, 2], 0) * self._freedom[rows]
        path.points[rows], path.yaws[rows] = points, first_yaw + ease(shares) * (last_yaw - first_yaw)

        forward = rot.unit(goal - origin) @ rot.about_z(first_yaw) @ FORWARD
        curl = np.interp(length, STEP_LENGTHS, CURLS) * (1 - self.course.footing.sprawl) * max(0.65 + 0.35 * forward, 0)
        curl *= 0.7 + 0.3 * self.course.footing.frontness[self.leg]
        ramp = 0 if before is None else min(HEEL_TIME, 0.5 * (before.end - before.start))
        rows = np.arange(line.times.searchsorted(start - ramp), rows[-1] + 1)
        shares, early = (line.times[rows] - start) / (end - start), ramp / (end - start)
        path.curls[rows] = (
            curl * ease((shares + early) / (MOST_CURLED + early)) * ease((1 - shares) / (1 - MOST_CURLED))
        )
        path.toes[rows] = 1 - ease(shares / MOST_CURLED)

    def _loose(self, path: PawPath, before: Stance | None, after: Stance | None, rows: Array) -> None:
        """The interpolated leg, bent to leave its footprint and to meet the next."""
        line, times, keys = self.course.line, self.course.line.times[rows], self.course.line.key_times
        path.loose[rows] = 1
        for stance, way in ((before, 1), (after, -1)):
            if stance is None:
                continue
            time, place, yaw = self._end(stance, -way)
            ahead = way * (np.r_[keys, [one.start if way > 0 else one.end for one in (before, after) if one]] - time)
            room = ahead[ahead > SAME_TIME].min(initial=np.inf)
            reach, elapsed = min(room, LETTING_GO), way * (times - time)
            here, soon = line.at(self.plain, np.array([time, time + way * 0.01]))
            fading = 1 - ease(elapsed / min(room, 2 * LETTING_GO))
            moved = fading[:, None] * (place - here) - bump(elapsed, reach)[:, None] * (soon - here) / 0.01 * (
                1,
                1,
                0.5,
            )
            path.points[rows] += moved
            # It lifts clear before it travels.
            travel = rot.length(path.points[rows, :2] - place[:2])[:, 0]
            clear = place[2] + np.minimum(0.5 * travel, 0.05 * self.course.footing.unit) * ease(
                2 * (1 - elapsed / room)
            )
            near = (elapsed < room) & (place[2] < self.course.route.levels[rows] + 0.1 * self.course.footing.unit)
            path.points[rows, 2] += near * np.maximum(clear - path.points[rows, 2], 0) * self._freedom[rows]
            path.loose[rows] *= ease(elapsed / reach)
            path.yaws[rows] += (1 - ease(elapsed / reach)) * (yaw - path.yaws[rows])
        floor = np.minimum(
            self.course.route.levels[rows], line.around_keys(self.course.stands.paws[:, self.leg, 2])[rows]
        )
        path.points[rows, 2] = np.maximum(path.points[rows, 2], floor)
