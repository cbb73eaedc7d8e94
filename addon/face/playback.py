"""A sound strip for a line, so that the animator hears what the face says."""

import os
from pathlib import Path
from typing import Any

import bpy

from .audio import sound_strips, strip_times
from .takes import Line

LAST_CHANNEL = 128


def add_strip(scene: Any, path: Path, line: Line) -> list[str]:
    """A strip of the same file that the line mostly covers moves there instead. Gives notes."""
    strips, start = sound_strips(scene), round(line.start)
    for strip in (strip for strip in strips if strip.sound and _is_file(strip.sound, path)):
        origin, left, right, _ = strip_times(strip)
        if 2 * (min(right, line.end) - max(left, line.start)) > right - left:
            setattr(strip, "content_start" if hasattr(strip, "content_start") else "frame_start", start)
            return [] if left == origin else [f'The strip "{strip.name}" is trimmed, so not all of the line is heard.']
    editor = scene.sequence_editor_create()
    channel = min(max((strip.channel for strip in editor.strips), default=0) + 1, LAST_CHANNEL)
    try:
        editor.strips.new_sound(line.name, str(path), channel, start)
    except RuntimeError:
        return [f'Blender made no sound strip of "{line.name}". Add it in the Video Sequencer to hear it.']
    return []


def _is_file(sound: Any, path: Path) -> bool:
    return os.path.realpath(bpy.path.abspath(sound.filepath, library=sound.library)) == os.path.realpath(path)
