"""Speech on a jaw or on eye bones lies in the body's action, so it has to go along when the body gets a new one."""

from typing import Any

import numpy as np

from ...model_server.errors import PoiseError
from ..scene.channels import Channel
from ..scene.slot import Slot
from . import slots, takes


def speaking_slot(armature: Any) -> Slot | None:
    """The slot that it plays, if that holds lines."""
    return slots.playing_slot(armature) if slots.has_lines(armature) else None


def carry_lines(former: Slot | None) -> None:
    """Copy its lines, and the animator's keys beneath them, to the slot that its armature plays now."""
    if former is None or (slot := slots.playing_slot(former.armature)) is None:
        return
    try:
        memory = takes.load(former.action, former.handle)
    except PoiseError:  # the face's own tools say why
        return
    channels = [one for one in memory.tracks if former.has_keys(one)]
    if not any(slot.has_keys(one) for one in channels):
        for channel in channels:
            slot.write(channel, former.read(channel))
        takes.save(slot.action, slot.handle, memory)
        slot.tag()


def holds_only_carried(slot: Slot, former: Slot) -> bool:
    """Whether nothing is lost with the slot, since all its curves are lines that `former` has too."""
    spoken = spoken_in(slot)
    return all(one in spoken and np.array_equal(slot.read(one), former.read(one)) for one in slot.curves)


def spoken_in(slot: Slot) -> set[Channel]:
    try:
        return set(takes.load(slot.action, slot.handle).tracks)
    except PoiseError:
        return set()
