"""Motion from a video."""

import os
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path

import bpy
import numpy as np

from ...model_server.errors import PoiseError
from ...model_server.steps import Steps, as_part
from ...model_server.video.landmarks import SUFFIX, load_landmarks
from ...model_server.video.performance import facing_forward, perform
from ..scene.capture_action import play_as_new_action
from ..scene.capture_process import landmarks_of
from ..scene.keys import LAST_FRAME
from ..scene.notes import frames_text
from ..scene.requirements import require_free_for_new_action, why_gone
from ..scene.rig import Rig
from ..scene.spans import MAX_FRAMES
from ..scene.world import frame_rate
from .arguments import flag, require_posable, within
from .pass_function import stepped

LENSES = (10.0, 600.0)  # millimetres
WATCHING = 0.85  # the share of the work that is MediaPipe's


@dataclass(frozen=True)
class Captured:
    action: bpy.types.Action
    start: int
    end: int
    notes: tuple[str, ...]  # what is only a guess, and why


@stepped
def capture(
    armature: bpy.types.Object,
    video: str | os.PathLike[str] | bpy.types.MovieClip,
    *,
    start: int | None = None,
    video_start: float = 0.0,
    video_end: float | None = None,
    person: int | None = None,
    lens: float | None = None,
    smoothing: float = 0.5,
    physics: bool = True,
    flat_floor: bool = False,
    face_forward: bool = False,
    root_motion: bool = False,
) -> Steps[Captured]:
    """Turn a video of a person, or a file from `poise landmarks`, into a new action that `armature` then plays.

    The part from `video_start` to `video_end`, in seconds, begins on the frame `start`. `person` counts from 1 at the
    left of the picture; without it, the most prominent is followed. `lens` is the focal length in millimetres, for
    35 mm film. `smoothing` runs from 0 to 1, and `physics` makes jumps and landings possible ones. The character's
    front view matches the video, unless it is to `face_forward` at the start. `root_motion` puts the travel on the
    root bone, and `flat_floor` keeps the feet on one level even if they seem to climb.
    """
    _require_target(armature)
    path, fps = _existing(video), frame_rate()
    first = round(
        within("start frame", bpy.context.scene.frame_start if start is None else start, -LAST_FRAME, LAST_FRAME)
    )
    since = within("start in the video", video_start, 0)
    until = None if video_end is None else within("end in the video", video_end, 0)
    if until is not None and until <= since:
        raise PoiseError(f"The part from {since:g} to {until:g} s is empty. Choose an end after the start.")
    if person is not None and (isinstance(person, bool) or not isinstance(person, Integral) or person < 1):
        raise PoiseError(f"The person is {person!r}. Count from 1 at the left of the picture, or give None.")
    lens = None if lens is None else within("lens", lens, *LENSES)
    smoothing, physics = within("smoothing", smoothing, 0, 1), flag("physics", physics)
    flat_floor = flag("flat_floor", flat_floor)
    face_forward, root_motion = flag("face_forward", face_forward), flag("root_motion", root_motion)

    if path.suffix.lower() != SUFFIX:
        landmarks = yield from as_part(landmarks_of(path, since, until, person), 0, WATCHING)
    elif person is None:
        landmarks = load_landmarks(path)
        landmarks = landmarks[(landmarks.times >= since) & (landmarks.times <= (until or np.inf))]
    else:
        raise PoiseError(f'"{path.name}" holds one person already. Leave the person out, or choose the video itself.')
    if (length := landmarks.times.max(initial=since) - since) * fps > min(MAX_FRAMES, LAST_FRAME - first):
        raise PoiseError(
            f"{length:.0f} s of video are {length * fps:,.0f} frames. The limit is {MAX_FRAMES:,}, within Blender's "
            "timeline. Choose a part of the video."
        )
    performing = perform(landmarks, fps, lens=lens, smoothing=smoothing, physics=physics, flat_floor=flat_floor)
    done = yield from as_part(performing, WATCHING, 0.93)
    motion = facing_forward(done.motion) if face_forward else done.motion
    frames = first + round((motion.times[0] - since) * fps) + np.arange(len(motion), dtype=float)
    writing = play_as_new_action(armature, path.stem, frames, done.body, motion, root_motion=root_motion)
    action = yield from as_part(writing, 0.93, 1)
    hidden = [f"The person is hidden in {frames_text(frames, done.unseen)}, so key those by hand."] * bool(
        done.unseen.any()
    )
    return Captured(action, int(frames[0]), int(frames[-1]), (*done.notes, *hidden))


def _require_target(armature: bpy.types.Object) -> None:
    require_posable(armature)
    require_free_for_new_action(armature)
    _ = Rig.of(armature, fingers=True).body  # refuses what is no humanoid, before the long wait


def _existing(video: object) -> Path:
    if reason := why_gone(video, "video"):
        raise PoiseError(reason)
    if isinstance(video, bpy.types.MovieClip):
        video = bpy.path.abspath(video.filepath, library=video.library)
    if not isinstance(video, str | os.PathLike) or not os.fspath(video):
        raise PoiseError(f"The video is {video!r}. Give the path of a video file.")
    path = os.path.abspath(os.path.expanduser(bpy.path.abspath(os.fsdecode(video))))
    if not os.path.isfile(path):
        raise PoiseError(f'There is no file "{path}". Choose a video.')
    return Path(path)
