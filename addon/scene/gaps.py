"""The key poses that a run of Inbetween passes through, and what goes on before and after them."""

from dataclasses import dataclass, replace

import numpy as np

from ...model_server.arrays import Array
from ...model_server.creatures.gait.treadmill import treadmill as creature_treadmill
from ...model_server.errors import PoiseError
from ...model_server.inbetween import cycles
from ...model_server.inbetween.ends import under_way
from ...model_server.motion.direction import Direction
from ...model_server.motion.motion import Motion
from ...model_server.steps import Steps
from .channels import Channel
from .key_poses import KeyPoses
from .keys import SAME_FRAME, distinct, is_among
from .plain import is_moving
from .rig import Rig
from .shot import NothingToDo, Shot, floor_of
from .stepwise import Reading
from .world import frame_rate

CONTEXT_POSES = 12  # on each side of the range
SLOWEST_MOTION = 0.1  # leg lengths a second; curves that start or end more slowly are at rest


class NoGaps(NothingToDo):
    def __init__(self, first: float, last: float) -> None:
        super().__init__(f"Every frame from {first:g} to {last:g} is a key pose. Delete some keys to leave gaps.")
        self.first, self.last = first, last


@dataclass(frozen=True, eq=False)
class Gaps:
    """Frames are the scene's."""

    poses: KeyPoses
    frames: Array  # the shot's, widened to whole gaps
    is_key: Array  # which of them are whole poses, or ends of the pass
    keys: Motion  # those poses, and their context
    floor: float
    direction: Direction
    treadmill: Array  # the velocity at which a cycle in place would travel
    is_loop: bool  # whether the curves over the frames repeat as they are

    @property
    def times(self) -> Array:
        return self.frames / frame_rate()


def sources_of(shot: Shot) -> dict[Channel, Array]:
    return {channel: track.source for channel, track in shot.tracks.items()}


def is_dense(poses: Array) -> bool:
    return bool(np.diff(poses).max() <= 1 + SAME_FRAME)


def find_gaps(shot: Shot) -> Steps[Gaps]:
    poses = KeyPoses.of(shot.rig, shot.slot, sources_of(shot), shot.pinned)
    if not shot.settings.get("partial_keys"):
        poses = replace(poses, whole=shot.poses, partial=np.zeros(0))
    stops = np.union1d(poses.whole[~is_among(poses.whole, shot.span)], shot.span)
    inside = _between(stops, *shot.span)
    if is_dense(inside) and (len(inside) > 2 or len(shot.frames) == 2):
        raise NoGaps(*shot.span)
    frames = _whole_gaps(shot.frames, inside, poses.partial)

    ends = shot.settings.get("ends", "moving")
    loop = _loop(shot, poses, ends)
    if loop is not None:
        stops = _between(stops, *loop)
    else:
        stops = inside if ends == "rest" else stops
        first, last = stops.searchsorted(frames[[0, -1]] - SAME_FRAME)
        stops = stops[max(first - CONTEXT_POSES, 0) : last + CONTEXT_POSES + 1]
    reading = yield from Reading.of(shot.rig, stops)
    keys, floor = reading.motion, floor_of(shot, reading)

    if loop is None and ends == "auto" and _spans_all(stops, poses) and _walks_in_place(shot.rig, keys):
        loop = stops[[0, -1]]
    rests, treadmill, is_loop = (False, False), np.zeros(3), False
    if loop is None:
        runs_on = under_way(shot.rig.anatomy, keys) if ends == "auto" else (False, False)
        starts, stops_dead = (_is_at_rest(shot, poses, frame, ends) for frame in stops[[0, -1]])
        rests = starts and not runs_on[0], stops_dead and not runs_on[1]
    else:
        treadmill = _treadmill(shot.rig, keys)
        is_loop = bool(is_among(loop, shot.frames[[0, -1]]).all()) and not cycles.changes_heading(keys)
        keys = cycles.repeated(keys, CONTEXT_POSES)
    marks = poses.marks.mapped(lambda frame: shot.slot.to_scene(frame) / frame_rate())
    timings = marks.timings if loop is None else cycles.repeated_timings(marks.timings, *(loop / frame_rate()))
    direction = Direction(timings, marks.contacts, rests)
    is_key = is_among(frames, stops)
    frames[is_key] = stops[is_among(stops, frames)]  # to the last digit
    return Gaps(poses, frames, is_key, keys, floor, direction, treadmill, is_loop)


def _walks_in_place(rig: Rig, keys: Motion) -> bool:
    if rig.creature:
        return cycles.is_closed(rig.creature, keys) and bool(_treadmill(rig, keys).any())
    return cycles.walks_in_place(rig.body, keys)


def _treadmill(rig: Rig, keys: Motion) -> Array:
    return creature_treadmill(rig.creature, keys) if rig.creature else cycles.treadmill(rig.body, keys)


def _between(frames: Array, first: float, last: float) -> Array:
    return frames[(frames >= first - SAME_FRAME) & (frames <= last + SAME_FRAME)]


def _whole_gaps(frames: Array, stops: Array, partial: Array) -> Array:
    first = stops[stops.searchsorted(frames[0] + SAME_FRAME) - 1]
    last = stops[stops.searchsorted(frames[-1] - SAME_FRAME)]
    more = distinct(np.r_[first, last, np.arange(np.ceil(first), last), _between(partial, first, last)])
    return np.sort(np.r_[frames, more[(more < frames[0] - SAME_FRAME) | (more > frames[-1] + SAME_FRAME)]])


def _loop(shot: Shot, poses: KeyPoses, ends: str) -> Array | None:
    """The first and last frame of the cycle that the animator has asked for, or that their action says it is."""
    if len(shot.repeats) and ends != "rest":
        return poses.whole[[0, -1]]
    if ends != "cycle" and not (ends == "auto" and shot.slot.action.use_cyclic):
        return None
    whole = poses.whole[[0, -1]]
    for loop in (shot.span, whole) if ends == "cycle" else (whole,):
        if cycles.is_closed(shot.rig.anatomy, shot.rig.read(loop).motion):
            return loop
    if ends == "cycle":
        raise PoiseError(
            f"A cycle must end on the pose that it starts with, but frames {shot.span[0]:g} and {shot.span[1]:g} "
            "differ. Copy the first pose to the last frame; it may stand anywhere."
        )
    return None


def _spans_all(frames: Array, poses: KeyPoses) -> bool:
    return bool(is_among(poses.whole[[0, -1]], frames[[0, -1]]).all())


def _is_at_rest(shot: Shot, poses: KeyPoses, frame: float, ends: str) -> bool:
    if ends != "auto":
        return ends == "rest" and bool(is_among(np.array(frame), shot.span))
    if not is_among(np.array(frame), poses.whole[[0, -1]]):
        return False
    slowest = shot.rig.tolerances(SLOWEST_MOTION * shot.rig.anatomy.leg_length / frame_rate())
    at_start = (frame < poses.whole[-1] - SAME_FRAME) != shot.slot.is_reversed
    return not is_moving(sources_of(shot), shot.slot.from_scene(frame), slowest, at_start=at_start)
