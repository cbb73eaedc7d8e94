"""Samples from a file, a sound or a sound strip, decoded by Blender, and where they play in the scene."""

import os
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ..scene.requirements import why_gone
from ..scene.world import frame_rate

LONGEST_MINUTES = 30
# Newer Blenders give a strip's times these new names.
_RENAMED = {
    "frame_start": "content_start",
    "frame_final_start": "left_handle",
    "frame_final_end": "right_handle",
    "animation_offset_start": "content_trim_start",
}


@dataclass(frozen=True, eq=False)
class Recording:
    name: str
    samples: Array  # (samples, channels)
    rate: float
    start: float  # the scene's frame of the first sample
    frames: float  # how long it plays
    strip: str = ""
    path: Path | None = None  # if it was given as a file


def sound_strips(scene: Any) -> list[Any]:
    return [strip for strip in getattr(scene.sequence_editor, "strips_all", ()) if strip.type == "SOUND"]


def strip_times(strip: Any) -> list[float]:
    """Its sound's first frame, its left and right ends, and the frames that are trimmed off the sound's start."""
    return [getattr(strip, new if hasattr(strip, new) else old) for old, new in _RENAMED.items()]


def read_audio(audio: Any, start: float | None) -> Recording:
    """A strip plays where it lies unless `start` is given; anything else from `start`, or from the scene's start."""
    scene = bpy.context.scene
    if reason := why_gone(audio, "sound"):
        raise PoiseError(reason)
    if isinstance(audio, str) and not os.path.isfile(bpy.path.abspath(audio)):
        audio = next((strip for strip in sound_strips(scene) if strip.name == audio), audio)
    if isinstance(audio, bpy.types.Strip):
        recording = _of_strip(audio)
        return recording if start is None else replace(recording, start=start)
    path = None
    if isinstance(audio, bpy.types.Sound):
        name, (samples, rate) = audio.name, _of_sound(audio)
    elif isinstance(audio, str | os.PathLike) and audio:
        path = Path(os.path.expanduser(bpy.path.abspath(os.fsdecode(audio))))
        name, (samples, rate) = path.name, decoded(path, path.name)
    else:
        raise PoiseError(f"The audio is {audio!r}. Give the path of a sound file, or a sound strip.")
    _require_short(name, len(samples) / rate)
    first = scene.frame_start if start is None else start
    return Recording(name, samples, rate, first, len(samples) / rate * frame_rate(), path=path)


def _of_strip(strip: Any) -> Recording:
    if strip.type != "SOUND" or strip.sound is None:
        raise PoiseError(f'The strip "{strip.name}" has no sound. Choose a sound strip.')
    (samples, rate), fps = _of_sound(strip.sound), frame_rate()
    origin, left, right, trimmed = strip_times(strip)
    speed = _speed(strip, len(samples) / rate * fps, trimmed)
    origin += strip.sound_offset * fps - trimmed
    first, stop = (min(max(round((frame - origin) * speed / fps * rate), 0), len(samples)) for frame in (left, right))
    _require_short(strip.name, (stop - first) / rate)
    frames_a_sample = fps / rate / speed
    start, frames = origin + first * frames_a_sample, (stop - first) * frames_a_sample
    return Recording(strip.name, samples[first:stop], rate, start, frames, strip.name)


def _speed(strip: Any, whole_frames: float, trimmed: float) -> float:
    keys = [key.timeline_frame for key in strip.retiming_keys]
    if len(keys) < 2 or (len(keys) == 2 and abs(keys[1] - keys[0] - (whole_frames - trimmed)) < 2):
        return 1.0
    if len(keys) > 2 or trimmed or strip.sound_offset:
        raise PoiseError(
            f'The strip "{strip.name}" is retimed in parts, or retimed and offset. '
            "Write it to a file with Render > Render Audio, and choose that."
        )
    return whole_frames / max(keys[1] - keys[0], 1)


def _of_sound(sound: Any) -> tuple[Array, float]:
    if not sound.packed_file:
        return decoded(Path(bpy.path.abspath(sound.filepath, library=sound.library)), sound.name)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "packed")).write_bytes(sound.packed_file.data)
        return decoded(path, sound.name)


def decoded(path: Path, name: str) -> tuple[Array, float]:
    """Samples (samples, channels) and their rate."""
    import aud  # it exists only once bpy is loaded

    if not os.path.isfile(path):
        raise PoiseError(f'There is no file "{path}". Choose a sound file, or a sound strip.')
    if not path.stat().st_size:
        raise PoiseError(f'"{name}" is empty. Choose a recording of speech.')
    try:
        sound = aud.Sound(str(path))
        rate, samples = sound.specs[0], sound.data()
    except (aud.error, ValueError, RuntimeError) as error:
        raise PoiseError(f'"{name}" is damaged, or has no sound that Blender reads. Export it again as WAV.') from error
    return samples, float(rate)


def _require_short(name: str, seconds: float) -> None:
    if seconds > 60 * LONGEST_MINUTES:
        raise PoiseError(f'"{name}" lasts over {LONGEST_MINUTES} minutes. Cut it into shorter strips.')
