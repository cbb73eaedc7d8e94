"""A video's pictures, upright and with their true times. It needs the extra `video`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np

from ..arrays import Array
from ..errors import PoiseError

LONGEST_SIDE = 1920  # pixels
SHORTEST_STEP = 1 / 75  # seconds; slow-motion footage is thinned
USUAL_RATE = 30
MOST_MISSING = 0.5  # seconds by which a whole video may end before its stated length


class Video:
    """Use it in a `with` block."""

    def __init__(self, path: Path, start: float = 0.0, end: float | None = None) -> None:
        self.path, self.start, self.end = path, start, math.inf if end is None else end
        try:
            self._file = path.open("rb")
        except OSError as error:
            raise PoiseError(f"{path} cannot be opened ({error.strerror}). Choose a video file.") from error
        try:
            # An open file and no protocols: neither its name nor a playlist in it can lead anywhere else.
            self._container = av.open(self._file, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore")
            self._stream = self._container.streams.video[0]
        except (av.FFmpegError, IndexError, OSError, ValueError) as error:
            self._file.close()
            raise self._damaged("holds no video that can be read") from error
        self.length = (self._container.duration or 0) / av.time_base  # seconds; zero if unknown
        self._reached = 0.0  # by any stream, since the sound may outlast the pictures

    def __enter__(self) -> "Video":
        return self

    def __exit__(self, *_error: object) -> None:
        self._container.close()
        self._file.close()

    def share_done(self, time: float) -> float:
        span = min(self.length or time + 10, self.end) - self.start
        return min(max((time - self.start) / max(span, SHORTEST_STEP), 0), 1)

    def pictures(self) -> Iterator[tuple[float, Array]]:
        """Seconds from the first frame, and (height, width, 3) RGB bytes."""
        last, size = -math.inf, None
        for time, frame in self._frames():
            if time > self.end:
                break
            if time >= self.start - 1e-6 and time - last >= SHORTEST_STEP:
                last, size = time, size or self._size(frame)
                picture = frame.to_ndarray(width=size[0], height=size[1], format="rgb24")
                yield time, np.ascontiguousarray(np.rot90(picture, round(frame.rotation / 90)))
        if size is None:
            raise PoiseError(f"{self.path} has no picture from {self.start:g} s on. Choose an earlier start.")

    def _frames(self) -> Iterator[tuple[float, Any]]:
        first, time, step = None, 0.0, 1 / float(self._stream.guessed_rate or USUAL_RATE)
        try:
            for count, frame in enumerate(self._decoded()):
                stamp = count * step if frame.time is None else frame.time
                first = stamp if first is None else first
                time = stamp - first
                if frame.is_corrupt and time >= self.start:
                    raise self._damaged_at(time)
                yield time, frame
        except (av.FFmpegError, ValueError) as error:
            raise self._damaged_at(time) from error
        if first is None or max(time, self._reached) < self.length - MOST_MISSING:
            raise self._damaged_at(time)

    def _decoded(self) -> Iterator[Any]:
        for packet in self._container.demux():
            if packet.pts is not None and packet.time_base:
                self._reached = max(self._reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
            if packet.stream.index == self._stream.index:
                yield from packet.decode()

    def _size(self, frame: Any) -> tuple[int, int]:
        width = frame.width * float(self._stream.sample_aspect_ratio or 1)
        scale = min(LONGEST_SIDE / max(width, frame.height), 1)
        return max(round(width * scale), 2), max(round(frame.height * scale), 2)

    def _damaged_at(self, time: float) -> PoiseError:
        if time - self.start < 1:
            return self._damaged("is damaged or cut short")
        return self._damaged(f"is damaged or cut short at {time:.1f} s", ", or end the capture before that")

    def _damaged(self, how: str, other_way: str = "") -> PoiseError:
        return PoiseError(f"{self.path} {how}. Copy or export it again, as MP4, MOV or WebM{other_way}.")
