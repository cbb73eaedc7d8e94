"""Bending a draft so that it follows the path and passes through the keys. Lengths are in leg lengths."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..inbetween.blending import bridged, through
from ..inbetween.features import PELVIS, POINTS
from ..motion import rotations as rot
from . import frames as layout
from .straight import along, corrected, without_veer

PATH_BLUR = 0.4  # seconds; sway and stagger that are quicker than this stay
KEY_REACH = 0.5  # seconds over which a key bends the pose
APART = 0.2
RESTING_EFFORT = 0.05  # leg lengths a second, which share out a miss where the body stands


@dataclass(frozen=True, eq=False)
class Draft:
    times: Array
    poses: Array  # (frames, VECTORS, 3) seen from the track
    contacts: Array  # (frames, foot) from 0 to 1
    track: Array  # (frames, 3)

    @classmethod
    def of(cls, times: Array, frames: Array, start: Array | float = 0.0) -> "Draft":
        frames = frames.astype(float)
        track = layout.travelled(frames[:, layout.VELOCITY], start)
        return cls(times, layout.poses_in(frames), frames[:, layout.CONTACTS], track)

    def at(self, times: Array) -> "Draft":
        return Draft(
            times, *(layout.resampled(part, self.times, times) for part in (self.poses, self.contacts, self.track))
        )

    def frames(self) -> Array:
        return np.c_[self.poses.reshape(len(self.times), -1), self.contacts, layout.velocity_along(self.track)]

    def own_track(self) -> Array:
        return layout.own_track_along(self.track, self.poses)


@dataclass(frozen=True, eq=False)
class Aims:
    key_times: Array
    key_poses: Array  # in the world
    key_track: Array  # their own
    origin: Array  # (3,) where the track starts if nothing else tells
    path: Array | None = None  # a track, at the draft's times
    path_strength: float = 1.0
    loop: bool = False
    in_place: bool = False  # then a key is wherever the draft has got to
    ways: Array | None = None  # (frames, 2) which way to go as seen from the body, or zero; if there is no path

    def steered(self, draft: Draft) -> Draft:
        """`draft` is evenly timed."""
        track, times = draft.track, draft.times
        if self.path is not None:
            for columns in (slice(2, 3), slice(0, 2)):
                miss = layout.smoothed((self.path - track)[:, columns], PATH_BLUR * layout.RATE)
                track = corrected(track, miss[0] + min(self.path_strength, 1) * (miss - miss[0]))
        elif self.loop:
            track = corrected(track, np.interp(times, times[[0, -1]], (0, track[0, 2] - track[-1, 2]))[:, None])
        if self.ways is not None and not self.loop:
            track = without_veer(track, self.ways)
        draft = self.placed(replace(draft, track=track))
        return draft if self.ways is None or not self.loop else self._straight_lap(draft, self.ways.sum(axis=0))

    def _straight_lap(self, draft: Draft, way: Array) -> Draft:
        """A game repeats a lap many times, so the least slant would carry the character off its line."""
        heading = self.key_track[0, 2] if len(self.key_times) else self.origin[2]
        track = along(draft.track, rot.unit(way), heading, may_turn=not len(self.key_times))
        return self.placed(replace(draft, track=track))

    def placed(self, draft: Draft) -> Draft:
        """With a track that meets the keys. What is missing goes where the body moves, and so hides it."""
        if not len(self.key_times):
            return draft
        for columns in (slice(2, 3), slice(0, 2))[: 1 if self.in_place else 2]:
            miss = (self.key_track - draft.at(self.key_times).own_track())[:, columns]
            moves = rot.length(np.diff(draft.track * (1, 1, 0.3), axis=0))[:, 0]
            effort = np.r_[0, np.cumsum(moves + RESTING_EFFORT * np.diff(draft.times))]
            knots = np.interp(self.key_times, draft.times, effort)
            if self._keeps_origin and knots[0] > 0:
                knots, miss = np.r_[0, knots], np.r_[0 * miss[:1], miss]
            if columns.start:
                miss = np.unwrap(miss, axis=0)
            draft = replace(draft, track=corrected(draft.track, _straight(knots, miss, effort)))
        return draft

    @property
    def _keeps_origin(self) -> bool:
        """A character that merely waits on its first key has no place of its own to start from."""
        return self.path is None and not self.in_place and np.hypot(*(self.key_track[0] - self.origin)[:2]) > APART

    def posed(self, draft: Draft) -> Draft:
        """With the keys' poses on the frames nearest to them."""
        if not len(self.key_times):
            return draft
        times, there = draft.times, draft.at(self.key_times)
        rows = np.rint(np.interp(self.key_times, times, np.arange(len(times)))).astype(int)
        misses, known = np.zeros(draft.poses.shape), np.zeros(len(times), dtype=bool)
        misses[rows], known[rows] = layout.seen_from(there.track, self.keys_on(there)) - there.poses, True
        misses, own = misses.reshape(len(times), -1), slice(None)
        if self.loop:  # a key reaches around the seam
            misses[0], known[0] = misses[0 if known[0] else -1], known[0] | known[-1]
            lap, own = len(times) - 1, slice(len(times) - 1, 2 * len(times) - 1)
            misses, known = np.tile(misses[:lap], (3, 1)), np.tile(known[:lap], 3)
            times = (times[:lap] + np.ptp(times) * np.arange(-1, 2)[:, None]).ravel()
        return replace(
            draft, poses=draft.poses + bridged(misses, times, known, KEY_REACH)[own].reshape(draft.poses.shape)
        )

    def key_shifts(self, there: Draft) -> Array:
        """(keys, 2) how far the draft at the keys' times has travelled away from them."""
        return (there.own_track()[:, :2] - self.key_poses[:, PELVIS, :2]) * self.in_place

    def keys_on(self, there: Draft) -> Array:
        poses = self.key_poses.copy()
        poses[:, POINTS, :2] += self.key_shifts(there)[:, None]
        return poses


def _straight(knots: Array, values: Array, places: Array) -> Array:
    """Level outside the knots. Between two it is nearly straight, so that it changes the speed evenly."""
    lines = np.stack([np.interp(places, knots, column) for column in values.T], axis=1)
    return (lines + through(knots, values, np.clip(places, knots[0], knots[-1]))) / 2
