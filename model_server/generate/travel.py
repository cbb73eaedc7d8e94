"""Where and how fast generated motion goes.

Captured walks turn every few steps, at the edge of the stage. So travel is always given a course: the path if there
is one, and else a straight line at the speed that a first rough sample chose.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from ..inbetween.features import ANKLES
from . import frames as layout
from .aims import Aims
from .brief import Brief
from .clock import Clock
from .concepts import CONCEPTS, TRAVELLING
from .route import track_along
from .telling import Course, beat_of_frames
from .waypoints import track_through

PACE_BLUR, GETTING_GOING = 0.3, 0.7  # seconds
# In leg lengths and seconds.
STROLL, STANDING_STRIDE, OWN_STYLE_TRAVELS = 0.4, 0.3, 0.35
TURNS = {"backward": np.pi, "sideways": np.pi / 2}


def needs_rough_sample(brief: Brief, aims: Aims, times: Array) -> bool:
    if brief.route:
        return len(brief.beats) > 1 and brief.route.times is None
    may_travel = any("jump" in one or _travels(one) is not False for one in brief.concepts_by_beat())
    return may_travel and bool(_is_free(aims, times).any())


def course_of(brief: Brief, clock: Clock, aims: Aims, span: Array, leg: float, rough: Array | None) -> Course | None:
    """`rough` (frames, 3) is the velocity of a sample that had no course. `span` holds the ends asked for."""
    times, beats, wishes = clock.times, beat_of_frames(brief, clock.times), brief.concepts_by_beat()
    turns = np.array([sum(TURNS.get(name, 0.0) for name in one) for one in wishes])[beats]
    speeds, travels = np.ones(len(times)), np.ones(len(times), dtype=bool)
    for beat, concepts in enumerate(wishes if rough is not None else ()):
        if rough is not None and (rows := beats == beat).any():
            own, goes = np.hypot(*rough[rows, :2].T), _travels(concepts)
            travels[rows] = goes = np.median(own) > OWN_STYLE_TRAVELS if goes is None else goes
            speeds[rows] = max(np.percentile(own, 75), STROLL) if goes else 0.02 + own.mean() / 2
            if "jump" in concepts and not goes:  # it keeps its heading, and the speed of a run-up
                run_up = speeds[beats == beat - 1][-1:] * travels[beats == beat - 1][-1:]
                travels[rows], speeds[rows] = True, run_up.max(initial=0.02)
    speeds = gaussian_filter1d(speeds, PACE_BLUR * layout.RATE, mode="nearest") * _from_rest(aims, times, clock.loop)
    if brief.route and brief.route.times is not None:
        goes_on = np.array([_travels(one) is not False for one in wishes])[beats]
        heading = aims.key_track[0, 2] if len(aims.key_times) else aims.origin[2]
        return Course(track_through(brief.route.scaled(1 / leg), times, goes_on, turns, heading), travels, True)
    if brief.route:
        return _on_route(brief, clock, aims, span, leg, speeds, turns)
    if rough is None:
        return None
    velocity = layout.turned(speeds[:, None] * (0, -1, 0), -turns)
    return Course(layout.travelled(velocity), travels & _is_free(aims, times), False)


def _travels(concepts: frozenset[str]) -> bool | None:
    """None where only a sample can tell: a user's own style, or a reference alone."""
    if concepts & TRAVELLING:
        return "turning" not in concepts
    return False if concepts and concepts <= set(CONCEPTS) else None


def _is_free(aims: Aims, times: Array) -> Array:
    """The frames that lie between no two keys."""
    if len(aims.key_times) < 2 or aims.in_place:
        return np.ones(len(times), dtype=bool)
    return (times < aims.key_times[0] - 1e-6) | (times > aims.key_times[-1] + PACE_BLUR)


def _from_rest(aims: Aims, times: Array, loop: bool) -> Array:
    """From 0 to 1: a body gathers speed after a standing pose at either end of the keys, and slows before one."""
    shares = np.ones(len(times))
    for end in {0, len(aims.key_times) - 1} if len(aims.key_times) and not loop else ():
        feet = layout.seen_from(aims.key_track[end], aims.key_poses[end])[ANKLES]
        is_outer = min(aims.key_times[end] - times[0], times[-1] - aims.key_times[end]) < GETTING_GOING
        is_alone = (np.abs(aims.key_times - aims.key_times[end]) < 0.2).sum() == 1
        if is_outer and is_alone and np.ptp(feet[:, 1]) < STANDING_STRIDE and feet[:, 2].max() < 0.05:
            shares = np.minimum(shares, 0.01 + np.abs(times - aims.key_times[end]) / GETTING_GOING)
    return shares


def _on_route(brief: Brief, clock: Clock, aims: Aims, span: Array, leg: float, speeds: Array, turns: Array) -> Course:
    assert brief.route
    first, last = clock.rows(span)
    own, times = slice(first, max(last, first + 1) + 1), clock.times
    inside = (aims.key_times > span[0] - 1e-6) & (aims.key_times < span[1] + 1e-6)
    track = track_along(
        brief.route.scaled(1 / leg),
        times[own],
        speeds[own],
        turns[own],
        aims.key_times[inside],
        aims.key_track[inside, :2],
        loop=clock.loop,
    )
    # Before and after, it goes on as it was going.
    track = np.pad(track, ((own.start, len(times) - own.stop), (0, 0)), "reflect", reflect_type="odd")
    return Course(track, np.ones(len(times), dtype=bool), True)
