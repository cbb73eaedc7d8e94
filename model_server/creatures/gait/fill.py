"""Inbetweening for creatures: a route for the body, footfalls to suit its speed, and the legs and spine to match."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array
from ...inbetween.pace import NEAREST_KEY, timed
from ...motion import rotations as rot
from ...motion.direction import Direction, Timing
from ...motion.key_checks import require_fillable
from ...motion.motion import Motion
from ...steps import Steps, as_part, finish
from ..creature import Creature
from ..tails import EASING, with_tails_clear
from .course import Course
from .footing import Footing
from .key_stands import KeyStands
from .leaps import find_leaps, held_until_leaps, with_leaps
from .legwork import on_its_legs
from .route import Route, plan_route
from .sway import sway
from .timeline import SAME_TIME, Timeline
from .waves import undulation, wing_beats

CONTEXT = 4.0  # seconds of keys around the frames that can matter
SAME_POSE = 0.004  # leg lengths


@dataclass(frozen=True, eq=False)
class Filled:
    motion: Motion
    planted: Array  # (frames, legs)


def fill_gaps(
    creature: Creature, keys: Motion, times: Array, *, floor: float, direction: Direction | None = None
) -> Filled:
    """The motion at `times`, which are sorted and within the keys' span. It passes through each key."""
    return finish(fill_in_steps(creature, keys, times, floor=floor, direction=direction or Direction()))


def fill_in_steps(
    creature: Creature,
    keys: Motion,
    times: Array,
    *,
    floor: float,
    direction: Direction,
    gait: str | None = None,
    gravity: float = 0.0,
) -> Steps[Filled]:
    """The parts of the `direction`'s contacts are the names of paws. See `Footing` for the last two."""
    require_fillable(keys)
    first = max(int(keys.times.searchsorted(times[0] - CONTEXT)) - 1, 0)
    stop = int(keys.times.searchsorted(times[-1] + CONTEXT)) + 1
    rests = direction.rests[0] and first == 0, direction.rests[1] and stop >= len(keys)
    footing, keys = Footing(creature, gait, gravity), keys[first:stop]
    line = Timeline.of(times, keys.times, rests)
    line = replace(line, paced=timed(_with_neighbours(direction.timings, keys.times), line.key_times)(line.times))
    stands = KeyStands.of(footing, keys, floor, rests)
    leaps = find_leaps(footing, stands, line.key_times)
    route = plan_route(footing, stands, line, leaps)
    heights = route.levels + line.curve(stands.centres[:, 2] - route.levels[line.keys])
    heights, tilts = with_leaps(footing, leaps, line, heights)
    centres = np.c_[route.places, heights]
    yield 0.1
    motion = _posed(footing, replace(line, paced=held_until_leaps(leaps, line)), keys, route, centres)
    yield 0.3

    moves = np.abs(np.diff(keys.positions, axis=0)).max(axis=(1, 2)) > SAME_POSE * footing.unit
    turns = wing_beats(
        footing, line, motion, moves & (stands.airborne[1:] & stands.airborne[:-1] | (not footing.stands))
    )
    if not creature.legs and not creature.chains_of("wing"):
        turns += undulation(footing, line, route, motion)
    planted = np.zeros((len(motion), len(creature.legs)), dtype=bool)
    if footing.stands:
        course = Course.of(footing, stands, line, route, leaps)
        yield 0.4
        shifts, swaying = sway(course, heights, tilts)
        centres = centres + rot.apply(rot.about_z(route.headings), line.off_keys(shifts))
        turns += line.off_keys(swaying) * moves[line.gaps, None, None]
        plain, motion = motion, _turned(footing, motion, turns, route, centres)
        motion, planted = yield from as_part(on_its_legs(course, motion, direction.contacts), 0.5, 1)
        motion = with_tails_clear(creature, motion, route.levels, plain, line.freedom(EASING))
    else:
        motion = _turned(footing, motion, turns, route, centres)
    rows = line.times.searchsorted(times - SAME_TIME)
    return Filled(replace(_through_keys(motion, keys, line)[rows], times=times), planted[rows])


def _with_neighbours(timings: Sequence[Timing], keys: Array) -> list[Timing]:
    """A gap without a timing of its own takes up the speed of an eased gap at the key that they share."""
    more = []
    for start, end in zip(keys[:-1].tolist(), keys[1:].tolist(), strict=True) if timings else ():
        if not any(one.start < (start + end) / 2 < one.end for one in timings):
            ease_out = sum(one.ease_in for one in timings if abs(one.end - start) < NEAREST_KEY)
            ease_in = sum(one.ease_out for one in timings if abs(one.start - end) < NEAREST_KEY)
            more += [Timing(start, end, ease_out, ease_in)] * bool(ease_out or ease_in)
    return [*timings, *more]


def _posed(footing: Footing, line: Timeline, keys: Motion, route: Route, centres: Array) -> Motion:
    """The poses, interpolated as seen from the body, and carried along the route."""
    facing, local = rot.about_z(route.headings), keys.local.copy()
    local[:, 0] = rot.inverse(facing[line.keys]) @ local[:, 0]
    local = line.turns(local)
    local[:, 0] = facing @ local[:, 0]
    offsets = None if keys.offsets is None else line.curve(keys.offsets)
    return _centred(footing, Motion(keys.skeleton, line.times, centres, local, offsets), centres)


def _turned(footing: Footing, motion: Motion, turns: Array, route: Route, centres: Array) -> Motion:
    turns[:, 0] = rot.apply(rot.about_z(route.headings), turns[:, 0])
    return _centred(footing, replace(motion, local=rot.exp(turns) @ motion.local), centres)


def _centred(footing: Footing, motion: Motion, centres: Array) -> Motion:
    return replace(motion, root=motion.root + centres - footing.centres(motion))


def _through_keys(motion: Motion, keys: Motion, line: Timeline) -> Motion:
    """Rounding aside, the motion is at the keys already; this makes it exact."""
    root, local = motion.root.copy(), motion.local.copy()
    root[line.keys], local[line.keys] = keys.root, keys.local
    return replace(motion, root=root, local=local)
