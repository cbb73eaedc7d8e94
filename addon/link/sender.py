"""Keeps a folder's files up to date with the linked characters."""

import os
import time
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy

from ...model_server.errors import PoiseError
from ...model_server.link import files, godot
from ...model_server.link.engines import Preset
from ...model_server.steps import Steps, as_part
from ..previews.signature import signature_in_steps
from ..scene.requirements import why_not_posable
from ..scene.world import frame_rate
from .exporting import Packed, pack
from .sampling import metres_a_unit
from .skins import skins_of


@dataclass
class Delivery:
    """What became of one character."""

    stamp: object = None  # of all that `packed` was made from; None if that has to be made again
    sources: set[int] = field(default_factory=set)  # the session uids of its meshes' data-blocks
    packed: Packed | None = None
    is_written: bool = False  # or else a file that was locked is tried again, with the same bytes
    path: Path | None = None
    sent_at: str = ""
    problem: str = ""


class Sender:
    """It keeps no reference to Blender's data, except within the steps of `send`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.deliveries: dict[int, Delivery] = {}  # by the armature's session uid
        self.was_blocked = False  # whether the last round met a file that it could not write

    def notice(self, updated: Container[int] | None = None) -> None:
        """Meshes, materials or shape keys with these session uids have changed; with None, any may have."""
        for delivery in self.deliveries.values():
            if updated is None or any(source in updated for source in delivery.sources):
                delivery.stamp = None

    def send(self, armatures: Sequence[Any], preset: Preset) -> Steps[None]:
        """One round over the characters. One that is refused does not hold up the others."""
        self.deliveries = {one.session_uid: self.deliveries.get(one.session_uid) or Delivery() for one in armatures}
        self.was_blocked = False
        stems = files.file_stems(one.name for one in armatures)
        for done, (armature, stem) in enumerate(zip(armatures, stems, strict=True)):
            delivery, path = self.deliveries[armature.session_uid], self.folder / f"{stem}.{preset.format}"
            try:
                steps = _deliver(armature, path, preset, delivery)
                yield from as_part(steps, done / len(armatures), (done + 1) / len(armatures))
            except PoiseError as refusal:
                delivery.is_written, delivery.problem = False, str(refusal)
                self.was_blocked |= isinstance(refusal, files.Unwritable)


def _deliver(armature: Any, path: Path, preset: Preset, delivery: Delivery) -> Steps[None]:
    if reason := why_not_posable(armature):
        raise PoiseError(reason)
    scene, skins = bpy.context.scene, skins_of(armature)
    signature = yield from as_part(signature_in_steps(armature), 0, 0.05)
    span = scene.frame_start, scene.frame_end
    bones = [(bone.parent and bone.parent.name, bone.use_deform) for bone in armature.data.bones]
    outlines = [skin.outline for skin in skins]
    stamp = signature.digest, bones, outlines, span, frame_rate(), metres_a_unit(), preset, path
    delivery.sources = {block.session_uid for skin in skins for block in skin.sources}
    if (packed := delivery.packed) is None or stamp != delivery.stamp:
        files.require_ours(path)
        packed = yield from as_part(pack(armature, *span, preset, packed.model if packed else None), 0.05, 1)
        delivery.stamp, delivery.packed, delivery.is_written = stamp, packed, False
    if not (delivery.is_written and os.path.exists(path)):
        files.require_ours(path)
        if deliver(path, packed.data, preset) or not delivery.sent_at:
            delivery.sent_at = time.strftime("%H:%M:%S")
        delivery.path, delivery.is_written, delivery.problem = path, True, ""


def deliver(path: Path, data: bytes, preset: Preset) -> bool:
    """Write a packed character, and tell whether its file changed."""
    if preset.engine == "godot":
        godot.set_up_import(path, frame_rate())
    return files.publish(path, data)
