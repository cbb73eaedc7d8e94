"""A brief as the network is told it: concepts and cues for each token of a clock."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..inbetween.features import PART_OF_VECTOR, PARTS, VECTORS, encode_poses
from ..motion.direction import FEET
from ..rigs.humanoid import Humanoid
from . import cues
from . import frames as layout
from .aims import Aims
from .brief import Brief
from .clock import Clock
from .codec import PATCH
from .model import Model
from .sampler import Conditions

# Which of the cues' parts a partial key holds. A key on the head alone would also freeze the trunk, so it has none.
CUED_PARTS = {"hips": 0, "spine": 1, "arm.L": 2, "arm.R": 3, "leg.L": 4, "leg.R": 5}


@dataclass(frozen=True, eq=False)
class Course:
    """A track to keep to, in the frames that are flagged."""

    track: Array
    applies: Array
    is_path: bool  # and not merely a steady way to go where nothing else tells


def beat_of_frames(brief: Brief, times: Array) -> Array:
    return np.maximum(np.searchsorted([beat.start for beat in brief.beats], times + 1e-6) - 1, 0)


def conditions_of(
    model: Model, body: Humanoid, brief: Brief, clock: Clock, aims: Aims, course: Course | None
) -> Conditions:
    tags = np.array([model.tags(beat.concepts) for beat in brief.beats] or [model.tags(())])
    prompt = tags[beat_of_frames(brief, clock.times[PATCH // 2 : clock.count : PATCH])]
    code = None if brief.manner is None else model.denoiser.code_of(brief.manner)

    def told(with_keys: bool, with_path: bool) -> Array:
        rows = np.zeros((clock.tokens, cues.CUES), dtype=np.float32)
        follows = np.zeros(len(clock.times), dtype=bool)
        if course and (with_path or not course.is_path):
            follows = course.applies
            rows[:, cues.TRAVEL] = _travel(clock, course.track, follows, np.zeros_like(follows))
        if with_keys:
            rows[:, cues.KEYS] = _keys(model, body, brief, clock, aims)
            if len(aims.key_times) > 1 and not aims.in_place:
                track = np.stack([np.interp(clock.times, aims.key_times, column) for column in aims.key_track.T], axis=1)
                between = (clock.times > aims.key_times[0]) & (clock.times < aims.key_times[-1]) & ~follows
                rows[:, cues.TRAVEL] += _travel(clock, track, np.zeros_like(follows), between)
        rows[:, cues.FOOTFALLS] = _footfalls(brief, clock)
        return rows

    has_keys = bool(len(aims.key_times) or brief.partial_keys)
    return Conditions(prompt, model.tags(brief.style), code, told, has_keys, bool(course and course.is_path))


def _travel(clock: Clock, track: Array, on_path: Array, between_keys: Array) -> Array:
    return cues.travel_cues(*(rows[None, : clock.count] for rows in (track, on_path, between_keys)))[0]


def _keys(model: Model, body: Humanoid, brief: Brief, clock: Clock, aims: Aims) -> Array:
    poses, is_key = np.zeros((clock.count, VECTORS, 3)), np.zeros((clock.count, PARTS), dtype=bool)
    late = np.zeros(clock.count)  # how long after its frame a key is

    def enter(times: Array, seen: Array, parts: list[int]) -> None:
        rows = clock.rows(times)
        late[rows % clock.count] = (times - clock.times[rows]) / clock.step / layout.RATE
        vectors = np.flatnonzero(np.isin(PART_OF_VECTOR, parts))
        poses[np.ix_(rows % clock.count, vectors)], is_key[np.ix_(rows % clock.count, parts)] = seen[:, vectors], True

    for part, keys in brief.partial_keys.items():
        if part in CUED_PARTS:
            world = encode_poses(body, keys, brief.floor)
            enter(keys.times, layout.seen_from(layout.own_track(world, keys.times), world), [CUED_PARTS[part]])
    enter(aims.key_times, layout.seen_from(aims.key_track, aims.key_poses), list(range(PARTS)))
    laps = 3 if clock.loop else 1
    times = np.arange(laps * clock.count) / layout.RATE + np.tile(late, laps)
    told = cues.key_cues(np.tile(poses, (1, laps, 1, 1)), np.tile(is_key, (1, laps, 1)), model.codec.centre, times)
    return told[0, laps // 2 * clock.tokens :][: clock.tokens]


def _footfalls(brief: Brief, clock: Clock) -> Array:
    times, planted = clock.times[: clock.count], np.full((clock.count, 2), np.nan)
    for edit in brief.direction.contacts:
        if edit.part in FEET:
            planted[(times >= edit.start) & (times <= edit.end), FEET.index(edit.part)] = edit.planted
    return cues.footfall_cues(np.nan_to_num(planted)[None], ~np.isnan(planted)[None])[0]
