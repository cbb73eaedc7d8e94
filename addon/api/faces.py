"""Lip sync, expressions, and the poses and sliders that they use. `face` is a mesh of the character or its armature."""

import math
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy

from ...model_server.errors import PoiseError
from ...model_server.face.cues import REST
from ...model_server.face.emotions import read_tag
from ...model_server.face.performance import Manner
from ...model_server.steps import Steps
from ..face import moods, performing, playback, slots
from ..face import poses as stored_poses
from ..face.audio import LONGEST_MINUTES, read_audio
from ..face.character import Character
from ..face.face_rig import KINDS, FaceRig
from ..face.gestures import GestureClip
from ..face.performing import Direction
from ..face.takes import Line
from ..scene import jobs
from ..scene.keys import LAST_FRAME
from ..scene.replay import Outcome
from ..scene.requirements import why_gone, why_read_only
from ..scene.world import frame_rate
from .arguments import flag, frame_range, number, within
from .pass_function import stepped

MOST = 3.0  # times the usual amount
Emotions = str | Mapping[str, float | Mapping[float, float]] | None


@stepped
def lip_sync(
    face: bpy.types.Object,
    audio: Any,
    *,
    start: float | None = None,
    mouth: str = "auto",
    intensity: float = 1.0,
    emotions: Emotions = None,
    blinks: float = 1.0,
    eyes: float = 1.0,
    brows: float = 1.0,
    head: float = 1.0,
    gestures: Iterable[bpy.types.Action | str] = (),
    gesture_rate: float = 0.5,
    poses: Mapping[str, Any] | None = None,
    seed: int = 0,
    add_sound: bool = False,
) -> Steps[Outcome]:
    """Make a face speak `audio`: a file's path, a sound, or a sound strip or its name.

    It begins at `start`; without one, where the strip lies, or at the scene's start. `blinks`, `eyes`, `brows` and
    `head` scale those parts, and 0 leaves one out. `emotions` is a tag such as "happy 0.5", or amounts by emotion,
    each a number or {frame: amount}; the sliders and the timeline's tags give the others. `poses` are as for
    `set_face_pose`, for this call only. With `add_sound`, a file also gets a sound strip, so that playback is heard.
    """
    character = _character(face)
    if not isinstance(mouth, str) or mouth.lower() not in KINDS:
        raise PoiseError(f"The mouth is {mouth!r}. Use one of: {', '.join(KINDS)}.")
    rig = FaceRig.of(character, mouth.lower(), _poses(character, poses))
    rig.require_mouth(character, mouth.lower())
    intensity = within("intensity", intensity, 0.1, 2)
    manner = _manner(seed, intensity=intensity, blinks=blinks, eyes=eyes, brows=brows, head=head)
    clips, rate = _gestures(character, gestures), within("gesture rate", gesture_rate, 0, 1)
    direction = Direction(manner, _emotions(emotions), clips, rate if clips else 0)
    recording = read_audio(audio, None if start is None else number("start frame", start))
    line = Line(recording.name, recording.start, recording.start + recording.frames, recording.strip)
    steps = performing.perform_line(character, rig, line, recording, direction)
    return _heard(steps, recording.path, line) if flag("add_sound", add_sound) and recording.path else steps


@stepped
def express(
    face: bpy.types.Object,
    start: float | None = None,
    end: float | None = None,
    *,
    emotions: Emotions = None,
    blinks: float = 1.0,
    eyes: float = 1.0,
    head: float = 1.0,
    poses: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Steps[Outcome]:
    """Emotions, blinks and eye darts without speech, as for a listener. Lip sync in the range takes precedence."""
    character, (first, last) = _character(face), frame_range(start, end)
    if last - first > 60 * LONGEST_MINUTES * frame_rate():
        raise PoiseError(f"The range lasts over {LONGEST_MINUTES} minutes. Choose a shorter one.")
    direction = Direction(_manner(seed, blinks=blinks, eyes=eyes, head=head), _emotions(emotions))
    rig = FaceRig.of(character, "auto", _poses(character, poses))
    return performing.perform_line(character, rig, Line("", first, last), None, direction)


@stepped
def clear_face(face: bpy.types.Object, start: float | None = None, end: float | None = None) -> Steps[Outcome]:
    """Remove each lip sync and expression that the range touches, or all. The animator's keys and edits stay."""
    first = -math.inf if start is None else number("start frame", start)
    return performing.clear_lines(_character(face), first, math.inf if end is None else number("end frame", end))


def keep_face(face: bpy.types.Object) -> None:
    """Forget which of the face's keys are generated. All stay, and count as the animator's."""
    jobs.require_idle()
    performing.forget_lines(_character(face))


def set_emotion(
    face: bpy.types.Object, emotion: str, amount: float = 1.0, *, key: bool = False, frame: float | None = None
) -> None:
    """Set an emotion's slider, adding all six if need be. `key` keys it now, and `frame` keys it there."""
    jobs.require_idle()
    character, name, value = _character(face), moods.emotion_named(emotion), within("amount", amount, 0, 1)
    at = bpy.context.scene.frame_current if frame is None else within("frame", frame, -LAST_FRAME, LAST_FRAME)
    is_keyed, owner, channel = flag("key", key) or frame is not None, character.owner, (moods.slider_path(name), 0)
    character.require_editable()
    if is_keyed:
        if reason := why_read_only(owner):
            raise PoiseError(reason)
        if (slot := slots.playing_slot(owner)) and slot.is_locked(channel):
            raise PoiseError(f"The curve of the slider for {name} is locked. Unlock it first.")
    moods.add_sliders(owner)
    owner[moods.slider(name)] = value
    if is_keyed:
        slot = slots.ensure_slot(owner, owner.name, ExitStack())
        owner.keyframe_insert(channel[0], frame=slot.from_scene(at), group="Emotions")
    owner.update_tag()


def set_face_pose(face: bpy.types.Object, cue: str, pose: Any = None) -> None:
    """Say how this character shows a viseme, an emotion, "blink", "brows" or a look; "sil" is its rest.

    `pose` is an action such as a pose asset, a shape key's name, or {name: value}. Without one, it is the shape
    keys and the selected bones as they stand.
    """
    character = _character(face)
    character.require_editable()
    stored_poses.save(character.owner, _poses(character, {cue: pose}))


def clear_face_pose(face: bpy.types.Object, cue: str | None = None) -> None:
    """Forget one assigned pose, or all."""
    character = _character(face)
    character.require_editable()
    kept = {} if cue is None else stored_poses.load(character.owner)
    if cue is not None:
        kept.pop(stored_poses.cue_named(cue), None)
    stored_poses.save(character.owner, kept)


def _heard(steps: Steps[Outcome], path: Path, line: Line) -> Steps[Outcome]:
    scene = bpy.context.scene
    done = yield from steps
    return Outcome(done.generated, (*done.notes, *playback.add_strip(scene, path, line)))


def _character(face: object) -> Character:
    character = Character.of(face)
    if reason := character.why_unusable():
        raise PoiseError(reason)
    return character


def _poses(character: Character, given: Mapping[str, Any] | None) -> dict[str, stored_poses.Pose]:
    if not isinstance(given, Mapping | None):
        raise PoiseError(f'The poses are {given!r}. Give them by name, as in {{"aa": "Mouth Open"}}.')
    poses = stored_poses.load(character.owner)
    for name, source in (given or {}).items():
        cue = stored_poses.cue_named(name)
        poses[cue] = stored_poses.read_pose(character, source)
        if source is None and not poses[cue] and cue not in (REST, "PP"):
            raise PoiseError(f'Nothing is posed for "{cue}". Raise a shape key, or pose and select bones.')
    return poses


def _manner(seed: object, **amounts: object) -> Manner:
    if not within("seed", seed, 0, 2**63).is_integer():
        raise PoiseError(f"The seed is {seed!r}. Give a whole number.")
    numbers = {name: int(value) if isinstance(value, bool) else value for name, value in amounts.items()}
    checked = {name: within(f"amount of {name}", value, 0, MOST) for name, value in numbers.items()}
    return Manner(**checked, seed=int(number("seed", seed)))


def _emotions(emotions: Emotions) -> moods.Asked:
    given: Any = read_tag(emotions, ()) if isinstance(emotions, str) else {} if emotions is None else emotions
    if not isinstance(given, Mapping):
        raise PoiseError(f'The emotions are {emotions!r}. Give a tag such as "happy 0.5", or {{"sad": 1}}.')
    # A tag says how the whole face is, as on the timeline.
    asked = {name: {0.0: 0.0} for name in moods.EMOTIONS} if isinstance(emotions, str) else {}
    for name, amounts in given.items():
        keys = amounts.items() if isinstance(amounts, Mapping) else [(0, amounts)]
        asked[moods.emotion_named(name)] = {number("frame", at): within("amount", one, 0, 1) for at, one in keys}
    return asked


def _gestures(character: Character, gestures: Any) -> list[GestureClip]:
    is_many = isinstance(gestures, Iterable) and not isinstance(gestures, str | bpy.types.ID)
    clips = []
    for given in gestures if is_many else () if gestures is None else [gestures]:
        action = bpy.data.actions.get(given) if isinstance(given, str) else given
        if not isinstance(action, bpy.types.Action):
            raise PoiseError(f"The gesture {given!r} is no action. Give actions, or their names.")
        if reason := why_gone(action, "action"):
            raise PoiseError(reason)
        if character.armature is None:
            raise PoiseError(f'Gestures need an armature, and "{character.owner.name}" has none. Leave them out.')
        character.require_editable()
        clips.append(GestureClip.of(action, character.armature))
    return clips
