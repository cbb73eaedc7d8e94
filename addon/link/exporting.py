"""The one way from a character in the scene to the bytes of an engine's file."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...model_server.errors import PoiseError
from ...model_server.link import glb, root_motion
from ...model_server.link.clip import Clip, Tracks, tracks_of
from ...model_server.link.engines import ENGINES, Preset
from ...model_server.steps import Steps, as_part
from ..scene.requirements import why_not_posable
from . import fbx
from .deform import DeformSkeleton
from .model import Model, model_of
from .sampling import read_clip, read_shapes
from .skins import skins_of

MOST_FRAMES = 25_000
VISIBLE_STRETCH = 0.05


@dataclass(frozen=True, eq=False)
class Packed:
    data: bytes
    model: Model  # for the next time
    notes: tuple[str, ...]


def pack(armature: Any, start: float, end: float, preset: Preset, known: Model | None = None) -> Steps[Packed]:
    """Between steps, the scene holds nothing of the work."""
    if reason := why_not_posable(armature):
        raise PoiseError(reason)
    if armature.data.pose_position == "REST":
        raise PoiseError(f'"{armature.name}" shows its Rest Position. Choose Pose Position in its Data tab.')
    if end - start >= MOST_FRAMES:
        raise PoiseError(f"The range is longer than {MOST_FRAMES:,} frames. Choose a shorter one.")
    frames = start + np.arange(max(int(np.ceil(end - start)), 1) + 1.0)
    skins = skins_of(armature)
    if editing := [skin.thing.name for skin in skins if skin.thing.data.is_editmode]:
        raise PoiseError(f'"{editing[0]}" is in Edit Mode. Switch to Object Mode or Pose Mode.')
    skeleton = DeformSkeleton.of(armature, [skin.carrier for skin in skins if skin.carrier])
    skins = skins if preset.meshes else []
    yield 0.02
    clip, base = yield from as_part(read_clip(armature, skeleton, frames), 0.02, 0.6)
    faces = {}
    for number, skin in enumerate(skins):
        if skin.keys:
            share = 0.6 + 0.1 * number / len(skins)
            faces[number] = yield from as_part(read_shapes(skin.keys, frames), share, share + 0.1 / len(skins))
    yield 0.7
    clip = _with_root_motion(clip, skeleton.hips, preset).converted(preset.axes, preset.units)
    clip = clip if skeleton.has_own_root else clip.with_plain_root()
    base[:3, :3] = preset.units * preset.axes @ base[:3, :3]
    tracks = yield from as_part(tracks_of(clip), 0.7, 0.8)
    model = model_of(armature, skins, clip, base, preset, known)
    yield 0.9
    shapes = {model.meshes[number]: values for number, values in faces.items()}
    animated = glb.animated if preset.format == "glb" else fbx.animated
    return Packed(animated(model.data, armature.name, tracks, shapes, model.renamed), model, _notes(tracks))


def _with_root_motion(clip: Clip, hips: int, preset: Preset) -> Clip:
    if preset.root_motion == "in_place":
        return root_motion.in_place(clip, hips)
    is_wanted = ENGINES[preset.engine].wants_travel_on_root and not root_motion.root_travels(clip)
    if preset.root_motion == "extract" or (preset.root_motion == "auto" and is_wanted):
        return root_motion.extracted(clip, hips)
    return clip


def _notes(tracks: Tracks) -> tuple[str, ...]:
    name, share = max(tracks.evened.items(), key=lambda item: item[1], default=("", 0.0))
    if share < VISIBLE_STRETCH:
        return ()
    return (f'"{name}" stretches by {share:.0%}. In the engine its joints are in place, but its skin differs.',)
