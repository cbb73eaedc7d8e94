"""From a recording, or from silence, to takes on a character. All is written, or nothing."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.face.cues import FULL_LOOK, LOOKS, SPOKEN
from ...model_server.face.emotions import EMOTIONS
from ...model_server.face.gestures import schedule
from ...model_server.face.performance import MARGIN, Manner, Performance, perform
from ...model_server.face.speech import listen
from ...model_server.face.wiring import drive
from ...model_server.steps import Steps, as_part
from ..scene.channels import Channel, Channels, bone_path, columns_of
from ..scene.keys import LAST_FRAME
from ..scene.reader import find_curve, value_of
from ..scene.replay import Outcome
from ..scene.world import frame_rate
from . import slots, takes
from .audio import Recording
from .bones import WIDEST_JAW, FaceBones, find_head
from .character import Character
from .face_rig import JAW, FaceRig
from .gestures import GestureClip, placed
from .moods import Asked, emotions_at
from .poses import is_shape
from .takes import Line
from .writer import LAYER, UNSEEN, Writer, visible

ROOM = 10_000  # frames kept from Blender's last, for margins and gestures


@dataclass(frozen=True)
class Direction:
    manner: Manner
    emotions: Asked
    gestures: Sequence[GestureClip] = ()
    gesture_rate: float = 0.0


def perform_line(
    character: Character, rig: FaceRig, line: Line, recording: Recording | None, direction: Direction
) -> Steps[Outcome]:
    if max(abs(line.start), abs(line.end)) > LAST_FRAME - ROOM:
        raise PoiseError(f"The frames {line.start:g} to {line.end:g} are beyond Blender's. Choose another start.")
    speech, fps = None, frame_rate()
    if recording:
        speech = yield from as_part(listen(recording.samples, recording.rate, f'"{recording.name}"'), 0, 0.5)
    frames = np.arange(np.floor(line.start - MARGIN * fps), np.ceil(line.end + MARGIN * fps) + 1)
    emotions = emotions_at(character, frames, direction.emotions)
    acted = perform(speech, (frames - line.start) / fps, (line.end - line.start) / fps, emotions, direction.manner)
    yield 0.55
    with ExitStack() as undo:
        writer = Writer(character, undo)
        _place_face(writer, rig, acted, frames)
        _place_body(writer, acted, frames, line, direction)
        if lacking := [one for one in EMOTIONS if acted.cues[one].any() and not rig.shows(one)]:
            writer.notes.append(f"The face has no shape for {', '.join(lacking)}; assign one under Face > Poses.")
        if not any(added for _, added in writer.placed.values()):
            reason = " ".join(writer.notes) or "Set an emotion, or assign poses under Face > Poses."
            raise PoiseError(f'Nothing of "{character.owner.name}" would move. {reason}')
        return (yield from as_part(writer.commit(line.replaces, line), 0.55, 1))


def clear_lines(character: Character, first: float, last: float) -> Steps[Outcome]:
    def goes(line: Line) -> bool:
        return line.start <= last and line.end >= first

    with ExitStack() as undo:
        writer = Writer(character, undo)
        if not any(goes(take.line) for sheet in writer.sheets.values() for take in sheet.memory.takes):
            raise PoiseError(f'"{character.owner.name}" has no lip sync or expression from Poise to clear there.')
        return (yield from writer.commit(goes, None))


def forget_lines(character: Character) -> None:
    """Every key and the layer stay, as the animator's."""
    found = [*map(slots.playing_slot, character.holders), slots.layer_slot(character.armature)]
    for slot in (slot for slot in found if slot and slot.action.is_editable):
        takes.erase(slot.action, slot.handle)
        slot.action.pop(slots.LAYER_PROPERTY, None)


def _place_face(writer: Writer, rig: FaceRig, acted: Performance, frames: Array) -> None:
    totals, by_holder = drive(rig.wires, acted), defaultdict[Any, Channels](dict)
    turns = _turn_bones(writer, totals.pop(JAW, None), None if rig.can_look else acted, frames)
    for (holder, channel), row in [*totals.items(), *(((writer.character.armature, one), row) for one, row in turns)]:
        if is_shape(channel):
            row = np.minimum(row, holder.path_resolve(channel[0].removesuffix(".value")).slider_max)
        by_holder[holder][channel] = by_holder[holder].get(channel, 0) + row
    speaking = {wire.target for wire in rig.wires if wire.cue in SPOKEN}
    for holder, added in by_holder.items():
        starts = {channel: value for (owner, channel), value in rig.starts.items() if owner == holder}
        # A mouth shape that was left open must come to rest, even if this line never uses it.
        unkeyed = (one for one in starts if (holder, one) in speaking and not find_curve(holder.animation_data, one))
        left_open = [one for one in unkeyed if abs(value_of(holder, one) - starts[one]) > UNSEEN]
        if added := visible(added, left_open if acted.speaking.any() else ()):
            writer.sheet(holder).starts |= starts
            writer.place(holder, frames, added)


def _turn_bones(
    writer: Writer, opening: Array | None, looking: Performance | None, frames: Array
) -> list[tuple[Channel, Array]]:
    """What the jaw bone's opening, and the eye bones' looks, add."""
    armature, still = writer.character.armature, np.zeros(len(frames))
    if armature is None or (opening is None and not (looking and armature.is_editable)):
        return []
    bones = FaceBones.of(armature)
    turns = [] if opening is None else [(bones.jaw, np.transpose([still, -WIDEST_JAW * opening, still]))]
    if looking:
        left, right, up, down = (looking.cues[name] for name in LOOKS)
        turns += [(eye, FULL_LOOK * np.transpose([left - right, up - down, still])) for eye in bones.eyes]

    def under(channel: Channel) -> Array:
        return writer.sheet(armature).under(channel, frames)

    return [item for bone, angles in turns if angles.any() for item in bones.turn(bone, angles, under).items()]


def _place_body(writer: Writer, acted: Performance, frames: Array, line: Line, direction: Direction) -> None:
    armature = writer.character.armature
    head = find_head(armature) if armature and armature.is_editable and acted.head.any() else None
    timings = [clip.timing for clip in direction.gestures]
    beats = schedule(acted.prosody.accents, timings, direction.gesture_rate, direction.manner.seed)
    if not (head or beats):
        return
    if reason := slots.why_no_layer(armature):
        writer.notes.append(f"The head and the body got no accents, because {reason}.")
        return
    turned = columns_of(f"{bone_path(head.name)}.", head.rotation_mode) if head else ()
    gestured = (one for clip in direction.gestures for one in clip.values)
    writer.stand([*(one for one in turned if ".rotation_" in one[0]), *gestured])
    rest, (own, below) = writer.sheet(LAYER).rest, slots.animated(armature)
    changes = [clip.added(rest, below - own) for clip in direction.gestures]
    parts = [(float(round(line.start + beat.start * frame_rate())), changes[beat.gesture]) for beat in beats]
    parts.append((frames[0], writer.placed.get(LAYER, (frames, {}))[1]))
    if head and any(path == head.path_from_id("rotation_axis_angle") for path, _ in own | below):
        writer.notes.append("The head got no accents, which cannot be added to keys of an axis and an angle.")
    elif head:
        nods = FaceBones.of(armature).turn(head, acted.head, lambda one: np.full(len(frames), rest(one)))
        parts.append((frames[0], nods))
    ends = [at for start, part in parts for row in part.values() for at in (start, start + len(row) - 1)]
    longer = np.arange(min([frames[0], *ends]), max([frames[-1], *ends]) + 1)
    writer.place(LAYER, longer, visible(placed(parts, longer)))
