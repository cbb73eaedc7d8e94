"""Changing the marks of an action slot, and its result with them. Frames are the scene's."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.creatures.gait.paws import planted_paws
from ...model_server.errors import PoiseError
from ...model_server.motion.contacts import planted_feet, runs
from ...model_server.motion.direction import Contact, Timing
from ...model_server.steps import Steps, finish
from . import marks as stored
from . import record, replay
from .key_poses import KeyPoses, own_keys
from .keys import SAME_FRAME, is_among, nearest
from .marks import Marks
from .replay import Outcome
from .rig import Rig
from .slot import Slot
from .spans import MAX_FRAMES
from .stepwise import Reading

LAST_FRAME = 1_048_574  # that Blender can go to


def set_timing(armature: bpy.types.Object, frame: float, *amounts: float) -> Steps[Outcome]:
    def change(poses: KeyPoses, in_action: Callable[[Marks], Marks]) -> Marks:
        (timing,) = in_action(Marks([Timing(*gap_at(poses, frame), *amounts)])).timings
        return poses.marks.with_timing(timing)

    return _remarked(armature, change)


def planted_part(rig: Rig, name: str) -> str:
    """The foot, hand or paw at the end of the limb that a role or a bone is in."""
    role = rig.role_of(name)
    if creature := rig.creature:
        paws = {leg.name: creature.skeleton.names[leg.end] for leg in creature.legs if creature.stands}
        if (limb := creature.part_of(creature.skeleton.index[role])) in paws:
            return paws[limb]
        way_out = f"Name one of: {', '.join(paws.values())}." if paws else "This creature stands on no legs."
        raise PoiseError(f"{name!r} cannot be planted. {way_out}")
    if (limb := rig.part_of(role))[:3] not in ("arm", "leg"):
        raise PoiseError(f"{name!r} cannot be planted. Name a foot or a hand, such as foot.L or hand.R.")
    return limb.replace("arm", "hand").replace("leg", "foot")


def set_contacts(armature: bpy.types.Object, contacts: Sequence[Contact], *, keep: bool) -> Steps[Outcome]:
    def change(poses: KeyPoses, in_action: Callable[[Marks], Marks]) -> Marks:
        first, last = _ends(poses)
        if keep and (contacts[-1].end <= first or contacts[-1].start >= last):
            raise PoiseError(f"The contact is outside the key poses, which run from {first:g} to {last:g}. Move it.")
        marks = poses.marks
        for contact in contacts:
            marks = marks.with_contact(in_action(Marks(contacts=[contact])).contacts[0], keep=keep)
        return marks

    return _remarked(armature, change)


def mark_pose(armature: bpy.types.Object, frame: float, whole: bool | None) -> Steps[Outcome]:
    def change(poses: KeyPoses, in_action: Callable[[Marks], Marks]) -> Marks:
        if not is_among(np.array(frame), np.union1d(poses.whole, poses.partial)):
            raise PoiseError(f"Frame {frame:g} has none of your keys on the body. Key a bone there first.")
        if whole is False and is_among(np.array(frame), _ends(poses)):
            raise PoiseError("The first and the last key are always whole poses. Choose a frame between them.")
        (place,) = in_action(Marks(poses={frame: True})).poses
        return poses.marks.with_pose(place, whole)

    return _remarked(armature, change)


def clear(armature: bpy.types.Object) -> Steps[Outcome]:
    with Slot.editing(armature) as slot:
        return (yield from _saved(slot, Marks()))


def gap_at(poses: KeyPoses, frame: float) -> tuple[float, float]:
    """The whole poses around a frame. On a pose, the gap that it starts."""
    first, last = _ends(poses)
    if not first - SAME_FRAME <= frame <= last + SAME_FRAME:
        raise PoiseError(f"Frame {frame:g} is in no gap. Choose one between the key poses, from {first:g} to {last:g}.")
    after = min(int(poses.whole.searchsorted(frame + SAME_FRAME)), len(poses.whole) - 1)
    return float(poses.whole[after - 1]), float(poses.whole[after])


def find_contacts(armature: bpy.types.Object, start: float, end: float) -> list[Contact]:
    return finish(contacts_in_steps(armature, start, end))


def contacts_in_steps(armature: bpy.types.Object, start: float, end: float) -> Steps[list[Contact]]:
    if end - start > MAX_FRAMES:
        raise PoiseError(f"The range has over {MAX_FRAMES:,} frames, which is the limit. Choose a shorter one.")
    if max(-start, end) > LAST_FRAME:
        raise PoiseError(f"The range is {start:g} to {end:g}. Choose frames within {LAST_FRAME:,} of zero.")
    rig, frames = Rig.of(armature, read_only=True), np.arange(np.floor(start), np.ceil(end) + 1)
    motion = (yield from Reading.of(rig, frames)).motion
    parts = [motion.skeleton.names[foot] for foot in rig.anatomy.feet]
    planted = planted_paws(rig.creature, motion) if rig.creature else planted_feet(rig.body, motion)
    return [
        Contact(part, float(frames[first]), float(frames[stop - 1]))
        for part, down in zip(parts, planted.T, strict=True)
        for first, stop in runs(down)
        if stop - first > 1
    ]


def _ends(poses: KeyPoses) -> Array:
    if len(poses.whole) < 2:
        raise PoiseError("There is no gap yet. Key at least two poses on different frames.")
    return poses.whole[[0, -1]]


def _remarked(
    armature: bpy.types.Object, change: Callable[[KeyPoses, Callable[[Marks], Marks]], Marks]
) -> Steps[Outcome]:
    """`change` gets the key poses, and a function that brings marks from the scene's frames to the action's."""
    rig = Rig.of(armature)
    with Slot.editing(armature) as slot:
        sources, pinned = own_keys(rig, slot)
        anchors = stored.anchors_of(sources)
        keyed = np.array([frame for frame, _ in anchors])

        def place(frame: float) -> float:
            own = np.array(slot.from_scene(frame))
            return float(keyed[nearest(keyed, own)] if is_among(own, keyed) else own)

        marks = change(KeyPoses.of(rig, slot, sources, pinned).as_filled(slot), lambda marks: marks.mapped(place))
        return (yield from _saved(slot, replace(marks, anchors=anchors)))


def _saved(slot: Slot, marks: Marks) -> Steps[Outcome]:
    with stored.changed_to(slot.action, slot.handle, marks):
        if any(item.tool == "inbetween" for item in record.load_outline(slot.action, slot.handle).passes):
            return (yield from replay.update_in_steps(slot.armature))
    return Outcome(0, ())
