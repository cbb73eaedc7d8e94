"""The search as the shot plays: which frame of the library shows when, and where that takes the character."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..steps import Steps
from .features import LOOK_AHEAD, STRETCH, STRETCHES
from .ground import Track, heading_along, spin
from .library import Library
from .pacing import Plan

# In seconds, body sizes and radians.
SEARCH_EVERY = 0.1
LEAST_BETWEEN_CUTS = 0.3
CUT_COST = 2.5  # that a cut must save
STUTTER = 0.6  # a cut may not go back within its clip by less than this
CATCH_UP = 1.5
RATES, RATE_TIME = (0.7, 1.35), 0.3
NEAREST_AIM, MOST_STEERING, MOST_TURN = 0.8, 2.8, 1.2  # the last a stretch
MOVING = 0.4  # or half of a slower body's usual speed
FRAMES_A_STEP = 200
_TIMES = STRETCH * np.arange(STRETCHES + 1)


@dataclass(frozen=True)
class Cut:
    """On `frame` the library jumps. Both pairs are cursors for that frame and the next."""

    frame: int
    old: tuple[float, float]
    new: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Start:
    place: complex
    heading: float
    pose: Array | None = None  # its features, if it is given
    stands: bool = False
    lot: float = 0.0  # from 0 to 1: which of the frames that suit about equally it begins with otherwise
    calm: float = 0.0  # seconds before the first cut, whose blend would reach back to the first frame


@dataclass(frozen=True, eq=False)
class Run:
    cursors: Array
    cuts: list[Cut]
    track: Track
    steered: Array  # (frames,) how much of the heading is not the clips' own turning
    progress: Array  # (frames,) along the route
    searches: list[tuple[Array, float]] = field(default_factory=list)  # each query, and the cost that it had to beat


def follow(library: Library, plan: Plan, start: Start) -> Steps[Run]:
    follower, states = _Follower(library, plan, start), []
    for frame in range(len(plan.schedule)):
        if frame % FRAMES_A_STEP == 0:
            yield frame / len(plan.schedule)
        follower.choose(frame)
        states.append((follower.cursor, follower.place, follower.heading, follower.steered, follower.progress))
        follower.move()
    cursors, places, headings, steered, progress = map(np.array, zip(*states, strict=True))
    return Run(cursors, follower.cuts, Track(places, headings), steered, progress, follower.searches)


class _Follower:
    def __init__(self, library: Library, plan: Plan, start: Start) -> None:
        self.library, self.plan, self.size, self.fps = library, plan, library.mover.size, library.fps
        self.place, self.heading, self.steered, self.progress, self.rate = start.place, start.heading, 0.0, 0.0, 1.0
        self._moving = min(MOVING, *(one.usual_speed / 2 or MOVING for one in set(plan.repertoires)))
        self.cuts: list[Cut] = []
        self.searches: list[tuple[Array, float]] = []
        self._next_search = round(max(LEAST_BETWEEN_CUTS, start.calm) * self.fps)
        last_step = plan.schedule[-1] - plan.schedule[-2]
        self._schedule = np.r_[plan.schedule, plan.schedule[-1] + last_step * (not plan.stops) * 2 * self.fps]
        self._frames = np.r_[np.arange(len(plan.schedule)), len(plan.schedule) - 1 + 2 * self.fps]

        repertoire, speeds = plan.repertoires[0], self._speeds(0)
        if start.pose is None:
            rows = repertoire.openings(self._future(speeds * (not start.stands)), margin=0.3 if start.lot else 0.0)
            self.cursor = float(rows[int(start.lot * (len(rows) - 1))])
        else:
            self.cursor = float(repertoire.search(repertoire.query(start.pose, self._future(speeds)))[0])
        self.rate = self._wanted_rate(speeds)

    def choose(self, frame: int) -> None:
        """Set the rate of play, and cut to a better frame if there is one."""
        library, speeds, repertoires = self.library, self._speeds(frame), self.plan.repertoires
        self.rate += (self._wanted_rate(speeds) - self.rate) * min(1 / (RATE_TIME * self.fps), 1)
        repertoire, row = repertoires[frame], round(self.cursor)
        must = library.frames_left(self.cursor) < 2 * RATES[1] or repertoire is not repertoires[max(frame - 1, 0)]
        if frame < self._next_search and not must:
            return
        self._next_search = frame + round(SEARCH_EVERY * self.fps)
        query = repertoire.query(library.frames.pose[row], self._future(speeds))
        bound = np.inf if must else repertoire.cost(row, query) - CUT_COST
        if bound <= 0:
            return
        self.searches.append((query, bound))
        found = repertoire.search(query, round(STUTTER * self.fps) + 2 if must else 1, bound)
        gaps = (found - row) / self.fps
        fresh = found[(library.clip_of[found] != library.clip_of[row]) | (gaps < -STUTTER) | (gaps > 2 * SEARCH_EVERY)]
        if len(fresh) or must:
            old, self.cursor = self.cursor, float(fresh[0] if len(fresh) else found[0])
            self.cuts.append(Cut(frame, *((one, library.advanced(one, self.rate)) for one in (old, self.cursor))))
            self._next_search = frame + round(LEAST_BETWEEN_CUTS * self.fps)

    def move(self) -> None:
        frames, row = self.library.frames, int(self.cursor)
        step, steering = frames.steps[row] * self.rate, self._steering(row)
        self.place += step * spin(self.heading)
        self.heading += frames.turns[row] * self.rate + steering
        self.steered += steering
        self.cursor = self.library.advanced(self.cursor, self.rate)
        # Some progress is certain, or a character that cuts a hairpin would wait for ever to reach its tip.
        reach = self.size + abs(frames.ahead[row])
        self.progress = self.plan.route.nearest(self.place, self.progress + 0.3 * abs(step), reach)

    def _speeds(self, frame: int) -> Array:
        """(STRETCHES,) in body sizes a second: the schedule's, and what makes up for being late or early."""
        due = np.interp(frame + _TIMES * self.fps, self._frames, self._schedule)
        wanted = due - (due[0] - self.progress) * np.exp(-_TIMES / CATCH_UP)
        return np.clip(np.diff(wanted) / STRETCH, 0, self.plan.fastest[frame]) / self.size

    def _future(self, speeds: Array) -> Array:
        """As in `Frames.future`. The character makes for the route, and then faces along it."""
        route, ends = self.plan.route, self.progress + self.size * STRETCH * speeds.cumsum()
        behind = np.r_[self.place, route.at(ends[1:] - self.size / 2)]
        future, heading = np.zeros((3, STRETCHES)), self.heading
        for stretch, aim in enumerate(heading_along(route.at(ends + self.size / 2) - behind).tolist()):
            turn = np.clip(rot.wrapped(aim - heading), -MOST_TURN, MOST_TURN) * min(speeds[stretch] / self._moving, 1)
            future[:, stretch], heading = (speeds[stretch], 0, turn), heading + turn
        return future

    def _wanted_rate(self, speeds: Array) -> float:
        own = float(self.library.frames.future[int(self.cursor), 0, :2].mean())
        if own < self._moving / 2:
            return 1.0
        return float(np.clip(speeds[:2].mean() / own, *RATES))

    def _steering(self, row: int) -> float:
        """Pure pursuit: the turn in one frame that bends the clip's own way onto the route."""
        ahead = self.library.frames.ahead[row]
        reach = max(abs(ahead), NEAREST_AIM * self.size)
        to_route = (self.plan.route.at(self.progress + reach) - self.place) * spin(-self.heading)
        speed = abs(ahead) / LOOK_AHEAD * self.rate
        error = float(np.angle(to_route * ahead.conjugate())) * min(speed / (self._moving * self.size), 1)
        return float(np.clip(2 * error * speed / reach, -MOST_STEERING, MOST_STEERING)) / self.fps
