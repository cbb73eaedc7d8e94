"""Where emotions come from: keyable sliders on the character, markers on the timeline, and the caller."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.face.emotions import EMOTIONS, read_tag, tagged
from ..scene.keys import eased
from ..scene.reader import find_curve
from ..scene.world import frame_rate
from .character import Character

Asked = Mapping[str, Mapping[float, float]]  # emotion -> frame -> amount


def slider(emotion: str) -> str:
    """A custom property, so that its keys are ordinary ones with or without the add-on."""
    return f"poise_{emotion}"


def slider_path(emotion: str) -> str:
    return f'["{slider(emotion)}"]'


def emotion_named(name: object) -> str:
    if isinstance(name, str) and name.lower() in EMOTIONS:
        return name.lower()
    raise PoiseError(f"There is no emotion {name!r}. Use one of: {', '.join(EMOTIONS)}.")


def add_sliders(owner: Any) -> None:
    for emotion in (one for one in EMOTIONS if not isinstance(owner.get(slider(one)), float)):
        owner[slider(emotion)] = 0.0
        about = f"How {emotion} the face is. Key it, then run Lip Sync or Express"
        owner.id_properties_ui(slider(emotion)).update(min=0.0, max=1.0, subtype="FACTOR", description=about)
        owner.property_overridable_library_set(slider_path(emotion), True)


def emotions_at(character: Character, frames: Array, asked: Asked) -> Array:
    """(frames, emotions): the greater of slider and tags, unless the caller gives that emotion."""
    fps, markers = frame_rate(), bpy.context.scene.timeline_markers
    tags = ((marker.frame / fps, read_tag(marker.name, character.names)) for marker in markers)
    amounts = tagged([(time, tag) for time, tag in tags if tag is not None], frames / fps)
    for column, emotion in enumerate(EMOTIONS):
        if keys := asked.get(emotion):
            amounts[:, column] = eased(frames, *np.transpose(sorted(keys.items())))
        else:
            amounts[:, column] = np.maximum(amounts[:, column], _slider_values(character.owner, emotion, frames))
    return np.nan_to_num(amounts)


def _slider_values(owner: Any, emotion: str, frames: Array) -> Array:
    value, data = owner.get(slider(emotion)), owner.animation_data
    if not isinstance(value, int | float):
        return np.zeros(len(frames))
    curve = find_curve(data, (slider_path(emotion), 0))
    if curve is None or curve.mute or curve.is_empty:
        return np.full(len(frames), value)
    return np.array([curve.evaluate(data.nla_tweak_strip_time_to_scene(at, invert=True)) for at in frames.tolist()])
