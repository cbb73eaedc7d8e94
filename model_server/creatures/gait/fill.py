"""Inbetweening for creatures: a route for the body, footfalls to suit its speed, and the legs and spine to match."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array, all_finite
from ...errors import PoiseError
from ...inbetween.pace import NEAREST_KEY, timed
from ...motion import rotations as rot
from ...motion.direction import Direction, Timing
from ...motion.motion import Motion
from ...steps import Steps, as_part, finish, in_parts
from ..creature import Creature
from .footfalls import FootfallPlanner, Footfalls
from .footing import Footing
from .key_stands import KeyStands
from .leaps import find_leaps, held_until_leaps, with_leaps
from .leg_ik import straight_lengths
from .legwork import lowered_to_reach, shaped_legs
from .patterns import Pattern
from .paw_paths import PawPath, PawPlanner
from .paws import paw_points, place_paws
from .phases import keyed_pattern, stance_middles
from .route import Route, plan_route
from .stances import Stance, footprint, with_edit, within_reach
from .sway import sway
from .timeline import SAME_TIME, Timeline
from .waves import undulation, wing_beats

CONTEXT = 4.0  # seconds of keys around the frames that can matter
FRAMES_A_STEP = 2000
# How far a planted paw may get from its hip, in lengths of the leg, and from below it, in sweeps.
OVERREACH, OVERSTEP = (1.08, 0.98), 0.62
DIP_REACH = 0.12  # seconds from a key within which the body is less free to dip


@dataclass(frozen=True, eq=False)
class Filled:
    motion: Motion
    planted: Array  # (frames, legs)


def fill_gaps(
    creature: Creature, keys: Motion, times: Array, *, floor: float, direction: Direction | None = None
) -> Filled:
    """The motion at `times`, which are sorted and within the keys' span. It passes through each key."""
    return finish(fill_in_steps(creature, keys, times, floor=floor, direction=direction or Direction()))


def fill_in_steps(creature: Creature, keys: Motion, times: Array, *, floor: float, direction: Direction) -> Steps[Filled]:
    """The parts of the `direction`'s contacts are the names of paws."""
    if len(keys) < 2:
        raise PoiseError("Inbetweening needs two key poses. Key another pose on a different frame.")
    if not (all_finite(keys.positions) and all_finite(keys.local)):
        raise PoiseError("A key pose holds a value that is not a finite number. Correct it in the Graph Editor.")
    first = max(int(keys.times.searchsorted(times[0] - CONTEXT)) - 1, 0)
    stop = int(keys.times.searchsorted(times[-1] + CONTEXT)) + 1
    rests = direction.rests[0] and first == 0, direction.rests[1] and stop >= len(keys)
    footing, keys = Footing(creature), keys[first:stop]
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

    moves = np.abs(np.diff(keys.positions, axis=0)).max(axis=(1, 2)) > 0.004 * footing.unit
    flying = moves & ((stands.airborne[1:] & stands.airborne[:-1]) | (not creature.stands))
    turns = wing_beats(footing, line, motion, flying)
    if not creature.legs and not creature.chains_of("wing"):
        turns += undulation(footing, line, route, motion)
    if creature.stands:
        homes = route.carried(stance_middles(footing, stands))
        pattern = keyed_pattern(footing, stands, line, homes)
        footfalls = FootfallPlanner(footing, stands, line, pattern, homes).plan(leaps)
        yield 0.4
        shifts, swaying = sway(footing, line, route, pattern, footfalls, heights, tilts)
        centres = centres + rot.apply(rot.about_z(route.headings), line.off_keys(shifts))
        turns += line.off_keys(swaying * moves[line.gaps, None, None])
    motion, planted = _turned(footing, motion, turns, route, centres), np.zeros((len(motion), len(creature.legs)), bool)
    yield 0.5

    if creature.stands:
        paths = _paw_paths(footing, stands, line, route, pattern, footfalls, homes, motion, direction)
        yield 0.6
        points, planted = (np.stack([getattr(path, name) for path in paths], axis=1) for name in ("points", "planted"))
        motion = shaped_legs(footing, line, motion, paths, stands.walks)
        freedom = np.maximum(1 - sum(line.nearness(DIP_REACH)), 0)
        motion = shaped = lowered_to_reach(footing, motion, points, planted, freedom)
        yield 0.7
        parts = in_parts(len(motion), FRAMES_A_STEP, lambda at: place_paws(creature, shaped[at], points[at], soft=True))
        motion = Motion.joined((yield from as_part(parts, 0.7, 1)))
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


def _paw_paths(
    footing: Footing,
    stands: KeyStands,
    line: Timeline,
    route: Route,
    pattern: Pattern,
    footfalls: Footfalls,
    homes: Array,
    motion: Motion,
    direction: Direction,
) -> list[PawPath]:
    creature, plain = footing.creature, paw_points(footing.creature, motion)
    reaches = straight_lengths(motion, creature.legs) + rot.length(creature.soles[:, 1])[:, 0]
    reaches *= np.interp(footing.sprawl, (0, 1), OVERREACH)
    oversteps = np.where(footfalls.striding, OVERSTEP * pattern.sweeps, np.inf)
    headings = route.headings[line.keys, None]
    yaws = (rot.heading(motion.rotations[line.keys][:, creature.feet]) - headings + np.pi) % (2 * np.pi) - np.pi
    paths = []
    for leg, changes in enumerate(footfalls.changes):
        stances = [Stance(*ends) for ends in np.clip(changes, *line.times[[0, -1]]).reshape(-1, 2).tolist()]
        for edit in direction.contacts:
            if edit.part == creature.skeleton.names[creature.feet[leg]]:
                stances = with_edit(stances, edit, line)
        limits = (motion.positions[:, footing.hips[leg]], reaches[:, leg]), (homes[:, leg, :2], oversteps)
        for place, stance in enumerate(stances):
            points = footprint(stance, line, stands.paws[:, leg], homes[:, leg], line.times[stance.rows(line)])
            stances[place] = within_reach(stance, line, points, limits)
        key_yaws = headings[:, 0] + yaws[:, leg]
        planner = PawPlanner(footing, stands, line, route, pattern, footfalls, leg, homes[:, leg], plain[:, leg], key_yaws)
        paths.append(planner.path(stances))
    return paths


def _through_keys(motion: Motion, keys: Motion, line: Timeline) -> Motion:
    """Rounding aside, the motion is at the keys already; this makes it exact."""
    root, local = motion.root.copy(), motion.local.copy()
    root[line.keys], local[line.keys] = keys.root, keys.local
    return replace(motion, root=root, local=local)
