"""What a pass that makes new motion must meet: the key poses in its range, and the motion before and after it."""

from dataclasses import dataclass

import numpy as np

from ...model_server.arrays import Array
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
    def of(cls, shot: Shot, *, leads: bool = True) -> "Surroundings":
        poses, (start, end) = KeyPoses.of(shot.rig, shot.slot, sources_of(shot), shot.pinned), shot.frames[[0, -1]]
        # Inbetween needs its outer keys whole, but here a lone key on an arm holds only that arm.
        marked = shot.slot.to_scene(np.array([frame for frame, is_whole in poses.marks.poses.items() if is_whole]))
        firm = distinct(np.concatenate([marked, shot.pinned, *(poses.by_part.get(part, ()) for part in STANCE_PARTS)]))
        whole = poses.whole[is_among(poses.whole, firm) & is_among(poses.whole, shot.frames)]
        before, after = keyed_beyond(shot) if leads else (False, False)
        lead = np.arange(round(LEAD * frame_rate()) + 1)
        whole = distinct(np.concatenate([whole, start - lead if before else (), end + lead if after else ()]))
        partial = {part: at[is_among(at, shot.frames) & ~is_among(at, whole)] for part, at in poses.by_part.items()}
        first, last = is_among(shot.frames[[0, -1]], whole).tolist()
        return cls(whole, {part: at for part, at in partial.items() if len(at)}, (first, last))


def keyed_beyond(shot: Shot) -> tuple[bool, bool]:
    """Whether the body has keys before the shot's frames, and after them: the animator's, or an earlier pass's."""
    curves = [shot.slot.curves[channel] for channel in shot.tracks if shot.slot.has_keys(channel)]
    ends = shot.slot.to_scene(np.array([curve.range() for curve in curves]).ravel())
    return bool((ends < shot.frames[0] - SAME_FRAME).any()), bool((ends > shot.frames[-1] + SAME_FRAME).any())
