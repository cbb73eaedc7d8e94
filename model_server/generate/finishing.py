"""From a draft to motion on the character: exact keys, feet on the floor and locked, and a loop that closes."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..inbetween import features
from ..inbetween.blending import from_nearest, through
from ..inbetween.decode import Decoder
from ..inbetween.fill import FRAMES_A_STEP, SAME_TIME, Filled, grid_with_keys, through_keys
from ..inbetween.foot_lock import lock_feet
from ..inbetween.pace import timed
from ..inbetween.stances import Stances
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from ..steps import Steps, as_part, in_parts
from . import frames as layout
from .aims import Aims, Draft
from .brief import Brief
from .grounding import above_floor, lift_skimming_feet, planted_hands, settle, with_supports

LOOP_MARGIN, TREADMILL_BLUR = 1.5, 0.5  # seconds


@dataclass(frozen=True, eq=False)
class _Decoder(Decoder):
    """Here keys are far apart or absent. They carry only what a pose cannot hold, such as bent toes."""

    key_times: Array

    def _from_key(self, times: Array) -> Array:
        return from_nearest(times, self.key_times)

    def _swing_arms(self, *_: Array) -> None:
        pass


def finished(body: Humanoid, brief: Brief, aims: Aims, draft: Draft, times: Array) -> Steps[Filled]:
    """The motion at `times`."""
    grid, is_key = grid_with_keys(times, aims.key_times)
    pace = timed(brief.direction.timings, aims.key_times) if len(aims.key_times) > 1 else None
    if brief.loop:  # with the laps beside it, so that the curve through its frames has no corner at the seam
        draft = _Laps(draft, np.zeros(len(draft.times), dtype=bool)).around(draft)
    draft = aims.posed(aims.placed(replace(draft.at(pace(grid) if pace else grid), times=grid)))
    lap = _Laps(draft, is_key) if brief.loop else None
    wide, wide_keys = (lap.around(draft), lap.is_key) if lap else (draft, is_key)
    poses = layout.placed_on(wide.track, wide.poses)
    stances = Stances.sampled(
        wide.times, with_supports(body, poses, wide.times, wide.contacts), brief.direction.contacts
    )
    settle(body, poses, wide.times, wide_keys, stances)
    lock_feet(body, poses, wide.times, wide_keys, stances)
    lift_skimming_feet(body, poses, wide.times, wide_keys, stances)
    if lap:
        poses = lap.closed(poses)
    yield 0.2

    keys = _carriers(body, brief.keys, grid, brief.loop)
    key_poses, firmness = features.encode_poses(body, keys, brief.floor), stances.firmness(wide.times)
    decoder = _Decoder(
        body, keys, key_poses, brief.floor, poses, wide.times, wide.times, firmness, wide.times[wide_keys]
    )
    parts = yield from as_part(in_parts(len(wide.times), FRAMES_A_STEP, decoder.motion), 0.2, 0.9)
    motion = planted_hands(
        body, above_floor(body, Motion.joined(parts), brief.floor, wide_keys), brief.floor, wide_keys
    )
    if lap:
        motion = lap.sealed(motion[lap.own])
    if brief.in_place:
        motion = replace(motion, root=motion.root - np.pad(_travel(aims, draft), ((0, 0), (0, 1))) * body.leg_length)
    if brief.keys is not None:
        motion = through_keys(motion, brief.keys)
    return Filled(motion[grid.searchsorted(times - SAME_TIME)], stances.planted(times))


def _carriers(body: Humanoid, keys: Motion | None, grid: Array, loop: bool) -> Motion:
    """At least two poses."""
    if keys is None:
        return Motion.at_rest(body.skeleton, grid[[0, -1]])
    if loop:
        own = keys[keys.times < grid[-1] - SAME_TIME] if len(keys) > 1 else keys
        return Motion.joined([replace(own, times=own.times + lap * np.ptp(grid)) for lap in range(-2, 3)])
    return keys if len(keys) > 1 else Motion.joined([keys, replace(keys, times=keys.times + 1)])


def _travel(aims: Aims, draft: Draft) -> Array:
    """(frames, 2) what to take off so that the body stays in place. A loop's is steady, like a game's own travel."""
    times, places = draft.times, draft.track[:, :2]
    if aims.loop:
        travel = (times - times[0])[:, None] / np.ptp(times) * (places[-1] - places[0])
    else:
        even = np.linspace(times[0], times[-1], len(times))
        steady = layout.smoothed(layout.resampled(places, times, even), TREADMILL_BLUR * len(times) / np.ptp(times))
        travel = layout.resampled(steady, even, times) - aims.origin[:2]
    if not len(knots := aims.key_times):
        return travel
    misses = aims.key_shifts(draft.at(knots)) - layout.resampled(travel, times, knots)
    return travel + through(knots, misses, np.clip(times, knots[0], knots[-1]))


class _Laps:
    """One lap of a loop with some of the laps before and after, so that its seam is treated like any other frame."""

    def __init__(self, draft: Draft, is_key: Array) -> None:
        self.draft, count = draft, len(draft.times) - 1
        margin = int(np.ceil(LOOP_MARGIN * count / np.ptp(draft.times)))
        self.laps, self.rows = np.divmod(np.arange(-margin, count + margin + 1), count)
        self.own = slice(margin, margin + count + 1)
        self.is_key = is_key[self.rows] | ((self.rows == 0) & is_key[-1])
        self.turn = draft.track[-1, 2] - draft.track[0, 2]

    def around(self, draft: Draft) -> Draft:
        start, end, track = draft.track[0], draft.track[-1], draft.track[self.rows]
        for lap in range(1, np.abs(self.laps).max() + 1):
            later, earlier = self.laps >= lap, self.laps <= -lap
            track[later] = end + layout.turned(track[later] - start, np.array(self.turn))
            track[earlier] = start + layout.turned(track[earlier] - end, np.array(-self.turn))
        times = draft.times[self.rows] + self.laps * np.ptp(draft.times)
        return Draft(times, draft.poses[self.rows], draft.contacts[self.rows], track)

    def closed(self, poses: Array) -> Array:
        """World poses over all laps, each exactly like the others."""
        times, seen = self.draft.times, layout.seen_from(self.draft.track, poses[self.own])
        if not self.is_key[self.own.start]:
            keys = np.flatnonzero(self.is_key[self.own])
            share = np.interp(times, (times[keys[-1] if len(keys) else 0], times[-1]), (0, 1))
            seen += share[:, None, None] * (seen[0] - seen[-1])
        wide = self.around(replace(self.draft, poses=seen))
        return layout.placed_on(wide.track, wide.poses)

    def sealed(self, motion: Motion) -> Motion:
        """Rounding aside, it ends as it starts already; this makes it exact."""
        local = motion.local.copy()
        local[-1, 1:] = local[0, 1:]
        return replace(motion, local=local)
