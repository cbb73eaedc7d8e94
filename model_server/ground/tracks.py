"""The way of one foot or hand over the ground: on its footholds, and clear of the edges between them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import grey_opening

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.contacts import runs
from ..motion.easing import ease
from .ends import BALL, HEEL, TIP, End
from .footholds import HALF_WIDTH, Foothold, tilt_of
from .site import Site
from .smoothing import FIXED, smoothed

# In leg lengths and seconds; pulls are those of `smoothed`.
LOOKS_A_SECOND = 120  # a swinging foot passes a whole tread between two frames
LIFT_OFF = 0.12  # until a foot that has left the ground wants all of its clearance
BRISKEST = 18.0  # the upward acceleration beyond which a foot rather waits before an edge
LONGEST_WAIT = 0.35
SLIDING = 0.04  # lower than this, a foot that does not step follows the ground
BUMPS = (-0.01, 0.03)  # how far the ground may leave a foothold's plane and still be what the foot stands on
LOOSE, FOLLOWING, SLIDING_PULL = 3.0, 9.0, 45.0
AROUND = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])


@dataclass(frozen=True, eq=False)
class Track:
    """An end turns about its ball, and moves by `shift` (frames, 3)."""

    end: End
    site: Site
    leg: float
    footholds: list[Foothold]
    rise: Array  # (frames,) how much higher the ground that bears it is than the source's
    tilt: Array  # (frames, 3) rotation vectors onto the slope
    pitch: Array  # (frames,) how much more the heel is raised
    pull: Array  # (frames,) how closely it follows the ground
    shift: Array

    @classmethod
    def over(cls, end: End, footholds: list[Foothold], site: Site, leg: float, climbs: bool) -> "Track":
        """On its footholds and straight from one to the next, whatever is in the way.

        A source that `climbs` the ground already needs only the corrections of its footholds.
        """
        times, ball, planted, roaming = end.times, end.points[:, BALL], end.planted, end.roaming
        adrift, window = roaming * ease(end.away / LONGEST_WAIT - 1), round(LONGEST_WAIT / np.diff(times).mean()) | 1
        slides = adrift * grey_opening(ease(2 - end.heights.min(axis=1) / (SLIDING * leg)), window, mode="nearest")
        probes = site.under(ball[:, None] + HALF_WIDTH * leg * AROUND)
        slopes = (probes[:, ::2] - probes[:, 1::2]) / (2 * HALF_WIDTH * leg)
        tilt = tilt_of(slopes) * adrift[:, None] * (rot.length(slopes) < 1)  # an edge is no slope
        rise = site.under(ball) - (ball[:, 2] - end.heights[:, BALL])
        shift = np.zeros((len(times), 3))
        for stance, hold in zip(end.stances, footholds, strict=True):
            tilt[stance], rise[stance] = hold.tilt, hold.place[2] - hold.source[2]
            shift[stance] = hold.place + (ball[stance] - hold.source) @ rot.exp(hold.tilt).T - ball[stance]
        known = planted.copy()
        if climbs and known.any():
            adrift, slides, tilt = np.zeros_like(adrift), np.zeros_like(slides), tilt * planted[:, None]
        else:
            known[[0, -1]] = True  # a step that the range cuts short heads for the ground that it is over there
        pull = np.where(planted, FIXED, LOOSE + FOLLOWING * (adrift + known) + SLIDING_PULL * slides)
        if planted.any():
            nearby = np.stack([np.interp(times, times[planted], axis) for axis in shift[planted].T], axis=1)
            shift = smoothed(times, nearby * (1 - adrift)[:, None], pull)
        rise += (1 - adrift) * (np.interp(times, times[known], rise[known]) - rise)
        return cls(end, site, leg, footholds, rise, smoothed(times, tilt, pull), np.zeros(len(times)), pull, shift)

    @cached_property
    def turns(self) -> Array:
        """(frames, 3, 3) added to the end's world rotation."""
        return rot.exp(self.tilt) @ rot.exp(self.end.across * self.pitch[:, None])

    @cached_property
    def toe_turns(self) -> Array:
        """Toes stay on the ground while the heel rises."""
        return rot.exp(self.tilt) @ rot.exp(self.end.across * (self.pitch * ease(self.end.away / LIFT_OFF))[:, None])

    def carried(self, points: Array) -> Array:
        """Where points (frames, 3) that are fixed to the end come to be."""
        ball = self.end.points[:, BALL]
        return ball + self.shift + rot.apply(self.turns, points - ball)

    def underside(self) -> Array:
        """(frames, 5, 3)."""
        ball = self.end.points[:, BALL, None]
        arms = rot.apply(self.turns[:, None], self.end.points - ball)
        arms[:, TIP] = rot.apply(self.toe_turns, self.end.points[:, TIP] - ball[:, 0])
        return ball + self.shift[:, None] + arms

    def standing(self, pitch: Array) -> "Track":
        """With the heel raised by `pitch`, and the lowest point of each stance exactly on the ground."""
        track = replace(self, pitch=pitch, shift=self.shift * (1, 1, 0))
        points, lift = track.underside()[:, :TIP], self.rise.copy()
        ground = self.site.under(points)
        for stance, hold in zip(self.end.stances, self.footholds, strict=True):
            plane = hold.height_at(points[stance])
            surface = plane + np.clip(ground[stance] - plane, *np.multiply(BUMPS, self.leg))
            lift[stance] = (surface - points[stance, :, 2]).max(axis=1)
            if not self.end.is_foot:
                lift[stance] += self.end.heights[stance, :TIP].min(axis=1)
        return track._lifted(smoothed(self.end.times, lift, self.pull))

    def waiting(self, clearance: float) -> "Track":
        """Held back where it would have to jump over an edge just after a stance, and sent ahead just before one."""
        times, needed = self._needed_lifts(clearance)
        lift, points = self._finer(self.shift[:, 2]), self._finer(self.underside())
        free = self._finer(self.end.planted) < 1
        # A landing is a lift-off played backward.
        shifts = [
            self._delays(order * times[::order], *(row[::order] for row in (free, points, lift, needed)))[::order]
            for order in (1, -1)
        ]
        return replace(self, shift=self.shift + (shifts[0] + shifts[1])[:: self._parts])

    def clearing(self, clearance: float, least: Array) -> "Track":
        """Lifted over what is in its way, and between stances by `least` (frames,) or more."""
        times, needed = self._needed_lifts(clearance)
        planted = self._finer(self.end.planted) == 1
        lift, lower = self._finer(self.shift[:, 2]), np.where(planted, -np.inf, np.maximum(needed, self._finer(least)))
        upper = np.full(len(times), np.inf)
        for start, stop in runs(~planted):
            # Rather graze an edge than jerk over it, and do not let a brisk start carry the foot higher than it needs.
            way = slice(start, stop)
            for stood in (place for place in (start - 1, stop) if 0 <= place < len(times)):
                brisk = self.leg * (1.5 * BRISKEST * (times[way] - times[stood]) ** 2 + BUMPS[1] / 3)
                lower[way] = np.minimum(lower[way], lift[stood] + brisk)
            upper[way] = max(lower[way].max(), lift[max(start - 1, 0) : stop + 1].max()) + clearance / 4
        pull = np.where(planted, FIXED, self._finer(np.where(self.end.planted, LOOSE, self.pull)))
        return self._lifted(smoothed(times, lift, pull, lower, upper)[:: self._parts])

    def _delays(self, times: Array, free: Array, points: Array, lift: Array, needed: Array) -> Array:
        """(times, 3) shifts that keep a foot that has just left behind any edge that it cannot yet be above."""
        most, directions = np.full(len(times), np.inf), np.zeros((len(times), 3))
        for start, stop in runs(free):
            if start:
                way = slice(start - 1, min(stop, times.searchsorted(times[start] + LONGEST_WAIT)))
                directions[start:stop] = ahead = rot.unit((points[way][-1, BALL] - points[start - 1, BALL]) * (1, 1, 0))
                front, clock = (points[way] @ ahead).max(axis=1), times[way] - times[start - 1]
                reachable = lift[start - 1] + self.leg * (BRISKEST * clock**2 / 2 + BUMPS[1])
                last = np.maximum(np.maximum.accumulate(needed[way]).searchsorted(reachable, side="right") - 1, 0)
                most[way] = np.where(last < np.arange(len(clock)), np.minimum(front[last] - front, 0), np.inf)
        return directions * smoothed(times, np.zeros(len(times)), np.where(free, FOLLOWING, FIXED), upper=most)[:, None]

    def _needed_lifts(self, clearance: float) -> tuple[Array, Array]:
        """At times between the frames too, the least upward shift that clears the ground."""
        end, points = self.end, self._finer(self.underside() - self.shift[:, None] * rot.UP)
        frames = np.arange(len(points)) // self._parts
        free = ease(self._finer(end.away) / LIFT_OFF)[:, None]
        along = rot.unit((points[:, BALL] - points[:, HEEL]) * (1, 1, 0))
        aside = rot.cross(rot.UP, along)[:, None] * HALF_WIDTH * self.leg * free[..., None]
        beyond = along[:, None] * np.array([-1, 0, 0, 0, 1])[:, None] * clearance * free[..., None]
        looks = np.stack([points, points + beyond + aside, points + beyond - aside], axis=1)
        ground = self.site.under(looks, frames).max(axis=1)
        # A point keeps a little of the height that it had, and rises further only where the ground is uneven.
        had = self._finer(end.heights)
        gaps = np.where(had < 0, had * (1 - free), np.minimum(had, clearance / 2) * free)
        gaps = np.maximum(gaps, np.minimum(np.ptp(ground, axis=1, keepdims=True) / 3, clearance) * free - (1 - free))
        return self._finer(end.times), (ground + gaps - points[..., 2]).max(axis=1)

    @cached_property
    def _parts(self) -> int:
        return int(np.ceil(LOOKS_A_SECOND * np.median(np.diff(self.end.times)) - 1e-6))

    def _finer(self, values: Array) -> Array:
        """Values for each frame, at `_parts` times as many."""
        values = values.astype(float)
        shares = (np.arange(self._parts) / self._parts).reshape(-1, *[1] * (values.ndim - 1))
        between = values[:-1, None] + shares * np.diff(values, axis=0)[:, None]
        return np.concatenate([between.reshape(-1, *values.shape[1:]), values[-1:]])

    def _lifted(self, lift: Array) -> "Track":
        return replace(self, shift=np.c_[self.shift[:, :2], lift])
