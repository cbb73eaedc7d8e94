"""The sheets of one character, and which of them each channel of a line goes into."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.steps import Steps, as_part
from ..scene import record
from ..scene.channels import Channel, Channels
from ..scene.layer_values import with_siblings
from ..scene.notes import LISTED
from ..scene.replay import Outcome
from ..scene.requirements import why_read_only
from ..scene.slot import owner_of
from . import slots, standing, takes
from .character import Character
from .poses import is_shape
from .sheet import Sheet
from .takes import Line

UNSEEN_SHAPE, UNSEEN = 0.02, 1e-5
LAYER = "layer"  # stands for the layer of accents, among the holders of curves


class Writer:
    """`undo` gets the steps that take every change back, until `commit` has finished."""

    def __init__(self, character: Character, undo: ExitStack) -> None:
        self.character, self._undo = character, undo
        self.sheets: dict[Any, Sheet] = {}
        self.placed: dict[Any, tuple[Array, Channels]] = {}  # frames of the scene, and what is added on them
        self.notes: list[str] = []
        for holder in character.holders:
            data = holder.animation_data
            if data and data.action and takes.exists(data.action, data.action_slot_handle):
                self.sheet(holder)
        if slots.find_layer(character.armature) and not slots.why_no_layer(character.armature):
            self.sheet(LAYER)

    def sheet(self, holder: Any) -> Sheet:
        if holder not in self.sheets:
            if holder == LAYER:
                slot = slots.ensure_layer(self.character.armature, self._undo)
            elif reason := why_read_only(holder):
                raise PoiseError(reason)
            else:
                name = next((one.name for one in self.character.meshes if one.data.shape_keys == holder), holder.name)
                slot = slots.ensure_slot(holder, name, self._undo)
            if any((one.slot.action, one.slot.handle) == (slot.action, slot.handle) for one in self.sheets.values()):
                raise PoiseError(f'Two meshes share one slot of the action "{slot.action.name}". Give each its own.')
            self.sheets[holder] = Sheet(slot, self._undo)
        return self.sheets[holder]

    def stand(self, channels: Iterable[Channel]) -> None:
        """Make the layer, with an action over it that holds the unkeyed pose of these channels."""
        layer, armature = self.sheet(LAYER), self.character.armature
        own, below = slots.animated(armature)
        taken = {*with_siblings(own | below), *layer.memory.tracks, *self.placed.get(armature, ((), ()))[1]}
        posed = standing.posed(armature, (one for one in channels if one not in taken))
        # Even an empty action tells the body's tools that the character is not animated by strips alone.
        is_combined = armature.animation_data.action_blend_type == "COMBINE"
        if (posed or not below) and is_combined and not why_read_only(armature):
            standing.hold(self.sheet(armature).slot, posed, self._undo)
            layer.slot.look_below()

    def place(self, holder: Any, frames: Array, added: Channels) -> None:
        """Give a sheet the channels that it can take. Bones that are spoken for go on the layer instead."""
        sheet, armature = self.sheet(holder), self.character.armature
        crowded = {channel for channel in added if sheet.is_crowded(channel, frames)}
        if holder == LAYER and armature.animation_data.action_blend_type == "REPLACE":
            if hidden := added.keys() & slots.animated(armature)[0]:
                self.notes.append(f"The action hides the accents of {_listed(hidden)}; set its blending to Combine.")
        elif holder == armature and not slots.why_no_layer(armature):
            taken = record.load(sheet.slot.action, sheet.slot.handle).tracks.keys() | slots.animated(armature)[1]
            bones = {owner_of(path) for path, _ in crowded | (taken & added.keys())}
            if moved := {one: row for one, row in added.items() if owner_of(one[0]) in bones}:
                self.place(LAYER, frames, moved)
                added, crowded = {one: row for one, row in added.items() if one not in moved}, set()
        if barred := {channel for channel in added if not sheet.is_writable(channel)}:
            self.notes.append(f"No keys went on {_listed(barred)}: locked, muted, looped, or under NLA strips.")
        if crowded - barred:
            self.notes.append(f"Your keys on {_listed(crowded - barred)} stay, and leave little room; delete some.")
        self.placed[holder] = frames, {channel: row for channel, row in added.items() if channel not in barred}

    def commit(self, goes: Callable[[Line], bool], line: Line | None) -> Steps[Outcome]:
        for done, (holder, sheet) in enumerate(self.sheets.items()):
            frames, added = self.placed.get(holder, (np.zeros(0), {}))
            new = sheet.take(line, frames, added) if line and added else None
            yield from as_part(sheet.revise(goes, new), done / len(self.sheets), (done + 1) / len(self.sheets))
        self._undo.pop_all()
        accented = self._accented()
        for sheet in self.sheets.values():
            sheet.save()
        if freed := accented - self._accented():
            self._release(freed)
        generated = sum(sheet.count_generated() for sheet in self.sheets.values())
        slots.settle_layer(self.character.armature)
        bpy.context.view_layer.update()
        return Outcome(generated, tuple(dict.fromkeys(self.notes)))

    def _accented(self) -> set[Channel]:
        return set(self.sheets[LAYER].memory.tracks if LAYER in self.sheets else ())

    def _release(self, channels: set[Channel]) -> None:
        armature = self.character.armature
        if not why_read_only(armature) and (slot := slots.playing_slot(armature)):
            standing.release(slot, channels)


def visible(added: Mapping[Channel, Array], also: Iterable[Channel] = ()) -> Channels:
    """The channels that move enough to be seen, with the rest of their quaternions."""
    seen = [one for one, row in added.items() if np.abs(row).max() > (UNSEEN_SHAPE if is_shape(one) else UNSEEN)]
    still = np.zeros(len(next(iter(added.values()), ())))
    return {one: added.get(one, still) for one in with_siblings([*seen, *also])}


def _listed(channels: Iterable[Channel]) -> str:
    """The names of their shape keys or bones."""
    names = sorted({(owner_of(path) or path).partition("[")[2].rpartition("]")[0] for path, _ in channels})
    return ", ".join(names[:LISTED]) + " and others" * (len(names) > LISTED)
