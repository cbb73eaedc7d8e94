"""What each cue moves on one character: its shape keys, its jaw and eye bones, and the poses assigned to it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...model_server.errors import PoiseError
from ...model_server.face.cues import CUES, LOOKS, REST, SPOKEN
from ...model_server.face.wiring import MOUTHS, Wire, wire_shapes, wires_of
from ..scene.channels import Channel
from .bones import OPENING, find_jaw
from .character import Character, shape_path
from .poses import Pose, holds, is_shape, resting

KINDS = ("auto", *MOUTHS, "jaw", "poses")
JAW = "jaw"  # the target that stands for the jaw bone's opening
Target = tuple[Any, Channel]  # the shape keys or the armature, and a channel of it


@dataclass(frozen=True, eq=False)
class FaceRig:
    mouth: str  # one of `KINDS`, or empty if there is none
    wires: list[Wire]
    starts: dict[Target, float]  # what targets without keys rest at, whatever they were left at

    @classmethod
    def of(cls, character: Character, mouth: str, poses: Mapping[str, Pose]) -> "FaceRig":
        by_poses = mouth in ("auto", "poses") and "aa" in poses
        kinds, wires = _shape_wires(character, "poses" if by_poses else mouth)
        kind = "poses" if by_poses else next((one for one in MOUTHS if one in kinds), "")
        if kind not in MOUTHS:
            wires = [wire for wire in wires if wire.cue not in SPOKEN]
        if not kind and mouth in ("auto", "jaw") and character.armature and find_jaw(character.armature):
            kind = "jaw"
            wires += [Wire(cue, JAW, opening) for cue, opening in OPENING.items()]
            wires.append(Wire("surprised", JAW, 0.4, "jawOpen"))
        mixes = {cue: _mix(character, pose, poses) for cue, pose in poses.items() if cue != REST}
        wires = [wire for wire in wires if wire.cue not in mixes]
        wired = {wire.cue for wire in wires}
        assigned = wires_of(mixes, [cue for cue in CUES if cue not in wired])
        speaking = [wire for wire in wires if wire.cue in SPOKEN and wire.target != JAW]
        return cls(kind, wires + assigned, {one.target: resting(one.target[1], poses) for one in speaking + assigned})

    def shows(self, cue: str) -> bool:
        return any(wire.cue == cue for wire in self.wires)

    @property
    def can_look(self) -> bool:
        return any(map(self.shows, LOOKS))

    def require_mouth(self, character: Character, mouth: str) -> None:
        if self.mouth:
            return
        name = character.owner.name
        if mouth != "auto":
            wanted = {"jaw": "jaw bone", "poses": 'pose for "aa"'}.get(mouth, f"shape keys of the kind {mouth!r}")
            raise PoiseError(f'"{name}" has no {wanted}. Choose another kind of mouth, or let Poise find one.')
        driven = any(keys.animation_data and keys.animation_data.drivers for keys in character.shape_keys)
        raise PoiseError(
            f'"{name}" has no mouth shapes that Poise knows{" and that are free of drivers" * driven}: '
            "no ARKit shapes, visemes or vowels, and no jaw bone. "
            'Pose its open mouth, and assign that to "aa" under Face > Poses.'
        )


def _shape_wires(character: Character, mouth: str) -> tuple[set[str], list[Wire]]:
    """Shape keys that have a driver are left to it."""
    free = {}
    for keys in character.shape_keys:
        driven = {curve.data_path for curve in getattr(keys.animation_data, "drivers", ()) if not curve.mute}
        free[keys] = tuple(name for name in keys.key_blocks.keys()[1:] if shape_path(name) not in driven)
    all_names, kinds, wires = sum(free.values(), ()), set(), []
    for keys, names in free.items():
        kind, found = wire_shapes(names, mouth, all_names)
        kinds.add(kind)
        wires += [replace(wire, target=(keys, (shape_path(wire.target), 0))) for wire in found]
    return kinds, wires


def _mix(character: Character, pose: Pose, poses: Mapping[str, Pose]) -> dict[Target, float]:
    """How far a pose lies from the resting one, on each target that the character still has."""
    mix: dict[Target, float] = {}
    for channel in {**poses.get(REST, {}), **pose}:
        change = pose.get(channel, resting(channel, {})) - resting(channel, poses)
        holders = character.shape_keys if is_shape(channel) else filter(None, [character.armature])
        mix |= {(holder, channel): change for holder in holders if holds(holder, channel)}
    return mix
