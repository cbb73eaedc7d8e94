"""What a pass that makes new motion must meet: the key poses in its range, and the motion before and after it."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ...model_server.arrays import Array
from ...model_server.inbetween.parts import PARTS, part_of
from .gaps import sources_of
from .key_poses import STANCE_PARTS, KeyPoses
from .keys import SAME_FRAME, distinct, is_among
from .shot import Shot
from .world import frame_rate

LEAD = 0.25  # seconds of the motion on either side


@dataclass(frozen=True, eq=False)
class Surroundings:
    """Sorted frames of the scene."""

    whole: Array  # the poses to pass through, with the leads
    partial: dict[str, Array]  # by part of the body
    holds_ends: tuple[bool, bool]

    @classmethod
    def of(cls, shot: Shot) -> "Surroundings":
        poses, ends = KeyPoses.of(shot.rig, shot.slot, sources_of(shot), shot.pinned), shot.frames[[0, -1]]
        # Inbetween needs its outer keys whole, but here a lone key on an arm holds only that arm.
        marked = [frame for frame, is_whole in poses.marks.poses.items() if is_whole]
        # Where a generated key was edited, the whole pose that was seen is held.
        held = Counter(frame for track in shot.tracks.values() for frame in track.held)
        edited = shot.slot.to_scene(np.array([frame for frame, count in held.items() if count == len(shot.tracks)]))
        stances = (poses.by_part.get(part, ()) for part in STANCE_PARTS)
        firm = distinct(np.concatenate([shot.slot.to_scene(np.array(marked)), shot.pinned, *stances]))
        whole = np.r_[poses.whole[is_among(poses.whole, firm)], edited[is_among(edited, shot.poses)]]
        beyond, lead = _beyond_by_part(shot), np.arange(round(LEAD * frame_rate()) + 1)
        before, after = _is_stance_keyed(beyond)
        leads = ends[0] - lead if before else (), ends[1] + lead if after else ()
        whole = distinct(np.concatenate([whole[is_among(whole, shot.frames)], *leads]))
        # A part that alone has keys outside is held at that end, so that its curves play as before out there.
        keyed = {part: distinct(np.r_[poses.by_part.get(part, ()), ends[sides]]) for part, sides in beyond.items()}
        partial = {part: at[is_among(at, shot.frames) & ~is_among(at, whole)] for part, at in keyed.items()}
        first, last = is_among(ends, whole).tolist()
        return cls(whole, {part: at for part, at in partial.items() if len(at)}, (first, last))


def keyed_beyond(shot: Shot) -> tuple[bool, bool]:
    """Whether hips or legs have keys before the shot's frames, and after them: the animator's, or an earlier pass's."""
    return _is_stance_keyed(_beyond_by_part(shot))


def _is_stance_keyed(beyond: dict[str, Array]) -> tuple[bool, bool]:
    before, after = np.any([beyond[part] for part in STANCE_PARTS], axis=0).tolist()
    return before, after


def _beyond_by_part(shot: Shot) -> dict[str, Array]:
    beyond = {part: np.zeros(2, dtype=bool) for part in PARTS}
    for channel in filter(shot.slot.has_keys, shot.tracks):
        first, last = np.sort(shot.slot.to_scene(np.array(shot.slot.curves[channel].range())))
        sides = first < shot.frames[0] - SAME_FRAME, last > shot.frames[-1] + SAME_FRAME
        beyond[part_of(shot.rig.channel_roles[channel])] |= sides
    return beyond
