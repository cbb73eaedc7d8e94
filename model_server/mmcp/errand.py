"""A brief as a server is to see it: from where the motion starts, in leg lengths, whatever the model's skeleton."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..generate import frames as layout
from ..generate import travel
from ..generate.aims import APART, Aims
from ..generate.brief import Brief
from ..generate.clock import Clock
from ..generate.generate import CONTEXT, aims_of
from ..generate.telling import beat_of_frames
from ..inbetween.features import encode_poses
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid

# In leg lengths a second. A request times its path, so the prompt's parts need a pace before there is any motion.
PACES = {"run": 3.2, "skip": 2.0, "walk": 1.3, "crawl": 0.5}


@dataclass(frozen=True)
class Wording:
    """What the animator typed. A larger model knows more words than Poise's, so it gets them as they are."""

    texts: Sequence[tuple[float, str]]  # each with the time at which it starts
    style: str = ""
    reference: Array | None = None  # from `reference_poses`


def reference_poses(body: Humanoid, motion: Motion, floor: float) -> Array:
    """At the generator's rate, and seen from where they start."""
    times = np.arange(motion.times[0], motion.times[-1] + 1e-6, 1 / layout.RATE)
    poses = layout.resampled(encode_poses(body, motion, floor), motion.times, times)
    return layout.seen_from(layout.own_track(poses, times)[0], poses)


@dataclass(frozen=True, eq=False)
class Errand:
    body: Humanoid
    brief: Brief
    wording: Wording
    aims: Aims
    ends: Array  # of the range
    span: Array  # the first and last time to ask for, which takes in the keys that lead in and out
    clock: Clock
    path: Array | None  # a track at the clock's times

    @classmethod
    def of(cls, body: Humanoid, times: Array, brief: Brief, wording: Wording) -> "Errand":
        ends, reach = times[[0, -1]], 1e-6 if brief.loop else CONTEXT
        if (keys := brief.keys) is not None:
            keys = keys[(keys.times > ends[0] - reach) & (keys.times < ends[1] + reach)]
            if not (np.isfinite(keys.positions).all() and np.isfinite(keys.local).all()):
                raise PoiseError("A key pose holds a value that is not finite. Correct it in the Graph Editor.")
            brief = replace(brief, keys=keys if len(keys) else None)
        aims = aims_of(body, brief)
        span = np.sort(np.r_[ends, aims.key_times])[[0, -1]]
        clock, course = Clock.over(span[0], span[1], loop=brief.loop), None
        if brief.route and brief.strengths.path:
            course = travel.course_of(brief, clock, aims, ends, body.leg_length, _usual_velocity(brief, clock))
        return cls(body, brief, wording, aims, ends, span, clock, course.track if course else None)

    @cached_property
    def anchor(self) -> Array:
        """The place and heading that the server takes for its origin. Models are at their best near that."""
        if self.path is not None:
            return self.path[0]
        return self.aims.key_track[0] if len(self.aims.key_times) and not self.walks_in else self.aims.origin

    @property
    def walks_in(self) -> bool:
        """Whether it has a way to go from where it stands to its first key."""
        aims = self.aims
        if self.path is not None or aims.in_place or not len(aims.key_times) or aims.key_times[0] <= self.span[0]:
            return False
        return bool(np.hypot(*(aims.key_track[0] - aims.origin)[:2]) > APART)

    @property
    def has_facing(self) -> bool:
        route = self.brief.route
        return route is not None and not (route.turn is None and route.direction is None and route.target is None)

    def path_at(self, times: Array) -> Array:
        """Seen from the anchor."""
        assert self.path is not None
        return layout.turned(layout.resampled(self.path, self.clock.times, times) - self.anchor, -self.anchor[2])

    @cached_property
    def digest(self) -> str:
        """Of its length, keys and path. Moving all of them together changes nothing."""
        moments = np.r_[self.span[1], [time for time, _ in self.wording.texts], self.aims.key_times] - self.span[0]
        path = np.zeros(0) if self.path is None else self.path_at(self.clock.times)
        parts = moments, layout.seen_from(self.anchor, self.aims.key_poses), path
        # The offset keeps round numbers, which are common, away from the edges of the bins.
        bins = [np.floor(part * 1000 + 0.382).astype(int).tolist() for part in parts]
        return hashlib.sha256(json.dumps(bins).encode()).hexdigest()[:16]


def _usual_velocity(brief: Brief, clock: Clock) -> Array | None:
    if len(brief.beats) < 2:
        return None
    wishes = [one or {"walk"} for one in brief.concepts_by_beat()]
    paces = np.array([max(PACES.get(name, 0) for name in one) for one in wishes], dtype=float)
    return paces[beat_of_frames(brief, clock.times), None] * (0, -1, 0)
