"""From a video file to the landmarks of one person. It needs the extra `video`."""

from contextlib import closing
from pathlib import Path

import numpy as np

from ..errors import PoiseError
from ..steps import Steps
from .background import Background
from .following import Follower
from .frames import Video
from .landmarks import COUNT, LONGEST, Landmarks
from .mediapipe_finder import MediaPipeFinder

_NOBODY = np.full((COUNT, 2), np.nan), np.full((COUNT, 3), np.nan), np.zeros(COUNT)


def watch(path: Path, *, start: float = 0.0, end: float | None = None, person: int | None = None) -> Steps[Landmarks]:
    """`start` and `end` are seconds into the video, and `person` counts from 1 at the left of the picture."""
    rows, background = [], Background()
    with Video(path, start, end) as video, closing(MediaPipeFinder()) as finder:
        if min(video.length, video.end) - start > LONGEST:
            raise PoiseError(f"{path} lasts over an hour. Choose a part of it with a start and an end.")
        follower = Follower(finder, person)
        for time, picture in video.pictures():
            seen = follower.see(time, picture)
            parts = (seen.pixels, seen.points, seen.visibility) if seen else _NOBODY
            rows.append((time, *parts, background.shift(picture, seen.pixels if seen else None)))
            yield video.share_done(time)
    follower.require_somebody(path)
    notes: tuple[str, ...] = ()
    if follower.most_people > 1 and not person:
        notes = (f"The video starts with {follower.most_people} people, and Poise followed the most prominent.",)
    times, pixels, points, visibility, shifts = map(np.array, zip(*rows, strict=True))
    return Landmarks(times, pixels, points, visibility, shifts, (picture.shape[1], picture.shape[0]), notes)
